"""What scheduled scoring and monitoring share: each new batch is handled once, and none holds up another."""

import time
from collections.abc import Callable
from typing import TypeVar

from ..schemas.brief import Brief
from ..schemas.errors import BadInput
from ..store import Project
from ..store.inbox import Inbox, Job
from ..store.model import StoredModel
from ..tasks.artifacts import name_this_run
from ..tasks.scoring import arrivals
from ..tasks.scoring.pending import Pending, Scheduled
from ..tasks.scoring.scores import Refused
from ..tasks.scoring.steps import find_batches
from .endings import date_of_run

R = TypeVar("R")


def each_new_batch(
    brief: Brief, model: StoredModel, project: Project, job: Job, handle: Callable[[Pending, Inbox], R]
) -> tuple[R, ...]:
    """A batch that meets a fault of ours stays for the next run, and fails this one when the others are done."""
    name_this_run(f"{project.name} v{model.version}: {job}")
    done: list[R] = []
    faults: dict[str, Exception] = {}
    deadline = time.monotonic() + arrivals.STALL_SECONDS + arrivals.SETTLE_SECONDS
    with Inbox.opened(project, job) as inbox:
        scheduled = Scheduled(brief, model, project, inbox, date_of_run(brief))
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
