"""Noting in the workspace that a job has run, and how it ended."""

from collections.abc import Iterator
from contextlib import contextmanager
from datetime import UTC, datetime

from ..schemas.errors import BadInput
from ..store import Project
from ..store.history import History, LastRun
from ..tasks.artifacts import id_of_this_run


@contextmanager
def attempting(project: Project, job: str) -> Iterator[None]:
    """A run that fails has been seen through too. One that is stopped or killed has not."""
    history, started = History(project), datetime.now(UTC)
    try:
        yield
    except Exception as error:
        cause = str(error) if isinstance(error, BadInput) else f"A fault in crispflow: {type(error).__name__}."
        history.note_attempt(job, started, LastRun(run=id_of_this_run(), failure=cause))
        raise
    history.note_attempt(job, started, LastRun(run=id_of_this_run()))
