"""What scheduled scoring and monitoring share: each new batch is handled once, and none holds up another."""

import time
from collections.abc import Callable, Sequence
from datetime import UTC, date, datetime
from typing import TypeVar
from zoneinfo import ZoneInfo

from ..schemas.brief import Brief
from ..schemas.errors import BadInput
from ..store import Project
from ..store.inbox import Inbox, Job
from ..store.model import StoredModel
from ..tasks.artifacts import name_this_run, this_run
from ..tasks.scoring import arrivals
from ..tasks.scoring.pending import Pending, Scheduled
from ..tasks.scoring.scores import Refused
from ..tasks.scoring.steps import find_batches
from ..tasks.step import is_recorded

R = TypeVar("R")

BATCHES_NAMED = 20
LONGEST_REASON = 400


def each_new_batch(
    brief: Brief, model: StoredModel, project: Project, job: Job, handle: Callable[[Pending, Inbox], R]
) -> tuple[R, ...]:
    """A batch that meets a fault of ours stays for the next run, and fails this one when the others are done."""
    name_this_run(f"{project.name} v{model.version}: {job}")
    done: list[R] = []
    faults: dict[str, Exception] = {}
    deadline = time.monotonic() + arrivals.STALL_SECONDS + arrivals.SETTLE_SECONDS
    with Inbox.opened(project, job) as inbox:
        scheduled = Scheduled(brief, model, project, inbox, _date_of_run(brief))
        while True:
            last_look = time.monotonic() > deadline
            batches, unsettled = find_batches(scheduled)
            for batch in (batch for batch in batches if batch.digest not in faults):
                inbox.begin(batch.digest)
                try:
                    done.append(handle(batch, inbox))
                    inbox.finish(batch.digest, for_good=not isinstance(done[-1], Refused))
                except BadInput:  # a full disk or a lost database would stop the rest too
                    raise
                except Exception as fault:
                    faults[batch.digest] = fault
            if last_look or not unsettled:
                break
            time.sleep(arrivals.SETTLE_SECONDS)
    for fault in faults.values():
        raise fault
    return tuple(done)


def _date_of_run(brief: Brief) -> date:
    """The date for which it was scheduled, which a run that starts late keeps."""
    moment = (this_run().expected_start_time if is_recorded() else None) or datetime.now(UTC)
    return moment.astimezone(ZoneInfo(brief.schedule.timezone or "UTC")).date()


def listed(reasons: Sequence[tuple[str, str]]) -> str:
    """Each batch with its reason, for a run's message."""
    more = [f"And {len(reasons) - BATCHES_NAMED:,} more."] if len(reasons) > BATCHES_NAMED else []
    return " ".join([*(f"{batch}: {reason[:LONGEST_REASON]}" for batch, reason in reasons[:BATCHES_NAMED]), *more])


def which(batches: Sequence[str]) -> str:
    return batches[0] if len(batches) == 1 else f"{len(batches):,} batches"
