"""How runs end, so that the list of runs tells what needs a person."""

from collections.abc import Sequence
from datetime import UTC, date, datetime
from textwrap import shorten
from typing import Any
from zoneinfo import ZoneInfo

from ..schemas.brief import Brief
from ..schemas.results import RunResult
from ..store import Project
from ..store.status import project_status
from ..tasks.artifacts import end_as, this_run
from ..tasks.step import is_recorded

LONGEST_MESSAGE = 8000


def end_idle(project: Project, name: str, message: str, result: Any = None, today: date | None = None) -> Any:
    """A run with nothing to do stands first in the list, so it repeats what is still open."""
    waiting = project_status(project, today or date.today()).waiting
    if still_open := [each for each in waiting if each.kind in ("alert", "review", "retrain")]:
        name += f"; still open: {', '.join(each.kind for each in still_open)}"
    return end_as("Skipped", name, " ".join([message, *(each.message for each in still_open)]), result)


def title_of(project: Project, champion: RunResult, today: date) -> str:
    """For the runs that use it."""
    overdue = champion.life and champion.life.retrain_by < today and f" (retrain was due {champion.life.retrain_by})"
    return f"{project.name} v{champion.version}{overdue or ''}"


def date_of_run(brief: Brief) -> date:
    """The date for which it was scheduled, which a run that starts late keeps."""
    moment = (this_run().expected_start_time if is_recorded() else None) or datetime.now(UTC)
    return moment.astimezone(ZoneInfo(brief.schedule.timezone or "UTC")).date()


def listed(reasons: Sequence[tuple[str, str]]) -> str:
    """Each batch with its reason, for a run's message. Its artifact has the whole text."""
    return shorten(" ".join(f"{batch}: {reason}" for batch, reason in reasons), LONGEST_MESSAGE)


def which(batches: Sequence[str]) -> str:
    return batches[0] if len(batches) == 1 else f"{len(batches):,} batches"
