"""When each of a project's jobs last ran. The workspace keeps that, since a server may delete its old runs."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

from ..store import Project
from ..store.files import replace_durably


@contextmanager
def attempting(project: Project, job: str) -> Iterator[None]:
    """A run that fails has been seen through too. One that is stopped or killed has not."""
    started = datetime.now(UTC)
    try:
        yield
    except Exception:
        _note(project, job, started)
        raise
    _note(project, job, started)


def last_attempt(project: Project, job: str) -> datetime:
    """When it was last begun and seen through, or else first served. Whatever fell due before then is not owed."""
    try:
        return datetime.fromisoformat(_path(project, job).read_text(encoding="utf-8"))
    except (FileNotFoundError, ValueError):
        _note(project, job, now := datetime.now(UTC))
        return now


def _note(project: Project, job: str, time: datetime) -> None:
    with suppress(OSError):  # the run's own outcome matters more, and the worst result is one run too many
        _path(project, job).parent.mkdir(parents=True, exist_ok=True)
        replace_durably(_path(project, job), time.isoformat())


def _path(project: Project, job: str) -> Path:
    return project.folder / ".attempts" / job
