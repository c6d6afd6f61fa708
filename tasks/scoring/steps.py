"""The tasks of scheduled scoring."""

from ..source import RETRIED
from ..step import step
from . import pending, scores

find_batches = step(pending.find_batches, **RETRIED)
as_pending = step(pending.as_pending, **RETRIED)
score_batch = step(scores.score_batch, **RETRIED)
