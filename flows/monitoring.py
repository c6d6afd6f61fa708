"""Monitoring: batches against what the champion was trained on."""

from datetime import date
from typing import Any

from ..schemas.brief import Brief, Reading
from ..schemas.brief_file import as_brief
from ..schemas.monitoring import MonitorResult
from ..store import DEFAULT_WORKSPACE, Project, load_model
from ..store.batches import Checks
from ..store.inbox import Inbox
from ..store.model import StoredModel
from ..tasks.artifacts import end_as, name_this_run
from ..tasks.monitoring.steps import announce_check, inspect_source, record_check
from ..tasks.scoring.pending import Pending
from ..tasks.scoring.steps import as_pending
from ..tasks.withheld import withhold
from .attempts import attempting
from .batches import each_new_batch
from .endings import date_of_run, end_idle, listed, title_of, which
from .phase import BriefOrPath, table_flow

STATES = {"alert": "Alert", "healthy": "Healthy", "too_few": "Too few to judge"}


@table_flow("monitor", has_form=True)
def monitor(brief: BriefOrPath, workspace: str = DEFAULT_WORKSPACE) -> Any:
    """Check each new batch of `schedule.batch`, and each day that the API has served.

    With [outcome] and no batch, check today's keys, and earlier dates whose outcomes are now known.
    """
    brief = as_brief(brief)
    project = Project.at(workspace, brief.project)
    with attempting(project, "monitor"):
        return _monitor_new_batches(brief, project)


def _monitor_new_batches(brief: Brief, project: Project) -> Any:
    if project.registry().champion is None:
        return end_idle(project, f"{project.name}: no champion to monitor", "There is no champion yet.", ())
    model = load_model(project.folder)

    def handle(batch: Pending, _: Inbox) -> MonitorResult:
        # A killed run may have stored the check and told no one.
        result = Checks(project).of(batch.digest) or _check(project, batch, unattended=True)
        _announce(project, batch, result)
        return result

    title = title_of(project, model.result, today := date_of_run(brief))
    if results := each_new_batch(brief, model, project, "monitor", handle):
        return _ending(title, results)
    message = "There is no new batch." + " schedule.batch is not set." * (brief.schedule.batch is None)
    return end_idle(project, f"{title}: nothing new to check", message, results, today)


@table_flow("monitor a batch")
def monitor_batch(project: Project, model: StoredModel, reading: Reading | None) -> tuple[MonitorResult]:
    """Check one batch, whether or not it has been checked before."""
    name_this_run(f"{project.name} v{model.version}: monitor")
    batch = as_pending(reading, model)
    result = _check(project, batch, unattended=False)
    _announce(project, batch, result)
    return _ending(title_of(project, model.result, date.today()), (result,))


def _check(project: Project, batch: Pending, unattended: bool) -> MonitorResult:
    return record_check(project, batch, inspect_source(batch.model, batch.reading, unattended))


def _announce(project: Project, batch: Pending, result: MonitorResult) -> None:
    withhold(group.group for group in result.fairness if group.rows == 1)
    announce_check(project, batch, result)


def _ending(title: str, results: tuple[MonitorResult, ...]) -> Any:
    by_status = {status: [result.batch for result in results if result.status == status] for status in STATES}
    by_status = {status: batches for status, batches in by_status.items() if batches}
    counts = "; ".join(f"{STATES[status].lower()}, {which(batches)}" for status, batches in by_status.items())
    if alerts := [(result.batch, " ".join(result.alerts)) for result in results if result.alerts]:
        message = f"{listed(alerts)} In all: {counts}."
        return end_as("Alert", f"{title}: alert on {which(by_status['alert'])}", message, results)
    message = f"{sum(result.rows for result in results):,} rows checked."
    return end_as(STATES[next(iter(by_status))], f"{title}: {counts}", message, results)
