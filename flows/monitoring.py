"""Monitoring: batches against what the champion was trained on."""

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
from .batches import each_new_batch, listed, which
from .phase import table_flow


@table_flow("monitor")
def monitor(brief: Brief | str, workspace: str = DEFAULT_WORKSPACE) -> Any:
    """Check each new batch of `schedule.batch`. With [outcome] and no batch, check today's keys and ripened dates."""
    brief = as_brief(brief)
    project = Project.at(workspace, brief.project)
    with attempting(project, "monitor"):
        return _monitor_new_batches(brief, project)


def _monitor_new_batches(brief: Brief, project: Project) -> Any:
    if project.registry().champion is None:
        return end_as("Skipped", f"{project.name}: no champion to monitor", "There is no champion yet.", ())
    model = load_model(project.folder)

    def handle(batch: Pending, _: Inbox) -> MonitorResult:
        # A killed run may have stored the check and told no one.
        result = Checks(project).of(batch.digest) or _check(project, batch, unattended=True)
        _announce(project, batch, result)
        return result

    return _ending(f"{project.name} v{model.version}", each_new_batch(brief, model, project, "monitor", handle))


@table_flow("monitor a batch")
def monitor_batch(project: Project, model: StoredModel, reading: Reading | None) -> tuple[MonitorResult]:
    """Check one batch, whether or not it has been checked before."""
    name_this_run(f"{project.name} v{model.version}: monitor")
    batch = as_pending(reading, model)
    result = _check(project, batch, unattended=False)
    _announce(project, batch, result)
    return _ending(f"{project.name} v{model.version}", (result,))


def _check(project: Project, batch: Pending, unattended: bool) -> MonitorResult:
    return record_check(project, batch, inspect_source(batch.model, batch.reading, unattended))


def _announce(project: Project, batch: Pending, result: MonitorResult) -> None:
    withhold(group.group for group in result.fairness if group.rows == 1)
    announce_check(project, batch, result)


def _ending(title: str, results: tuple[MonitorResult, ...]) -> Any:
    if alerts := [(result.batch, " ".join(result.alerts)) for result in results if result.alerts]:
        return end_as("Alert", f"{title}: alert on {which([batch for batch, _ in alerts])}", listed(alerts), results)
    if not results:
        return end_as("Skipped", f"{title}: nothing new to check", "There is no new batch.", results)
    state = "Healthy" if any(result.status == "healthy" for result in results) else "Too few to judge"
    name = f"{title}: {state.lower()}, {which([result.batch for result in results])}"
    return end_as(state, name, f"{sum(result.rows for result in results):,} rows checked.", results)
