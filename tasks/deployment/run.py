"""What deployment is given."""

from dataclasses import dataclass

from ...measures.objective import Objective
from ...schemas.brief import Brief
from ..data_preparation.prepare import Prepared
from ..data_understanding.records import Understanding
from ..evaluation.decision import Evaluation
from ..modelling.leaderboard import Leaderboard


@dataclass(frozen=True, repr=False, eq=False)
class Run:
    """The records of the first five phases."""

    brief: Brief
    objective: Objective
    understanding: Understanding
    prepared: Prepared
    leaderboard: Leaderboard
    evaluation: Evaluation
