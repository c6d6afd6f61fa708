"""Monitoring: batches against what the champion was trained on."""

from collections.abc import Iterable
from typing import Any

from prefect.states import Completed

from ..schemas.brief import Brief, Reading
from ..schemas.brief_file import as_brief
from ..schemas.monitoring import MonitorResult
from ..store import DEFAULT_WORKSPACE, Project, load_model
from ..store.batches import was_monitored
from ..store.model import StoredModel
from ..tasks.artifacts import name_this_run
from ..tasks.monitoring.steps import inspect_source, raise_alert, record_check
from ..tasks.scoring.pending import Pending
from ..tasks.scoring.steps import as_pending, find_batches
from .phase import table_flow


@table_flow("monitor")
def monitor(brief: Brief | str, workspace: str = DEFAULT_WORKSPACE) -> Any:
    """Check each batch of `schedule.batch` that has not been checked yet."""
    brief = as_brief(brief)
    project = Project.at(workspace, brief.project)
    name_this_run(f"{brief.project}: monitor")
    if (champion := project.registry().champion) is None:
        return Completed(name="Skipped", message="There is no champion yet.", data=())
    model = load_model(project.path_of(champion))
    new = (batch for batch in find_batches(brief, model) if not was_monitored(project, batch.digest))
    return _check(project, model, new, True)


@table_flow("monitor a batch")
def monitor_batch(project: Project, model: StoredModel, reading: Reading) -> tuple[MonitorResult]:
    """Check one batch, whether or not it has been checked before."""
    return _check(project, model, [as_pending(reading, model)], False)


def _check(project: Project, model: StoredModel, batches: Iterable[Pending], scheduled: bool) -> Any:
    name_this_run(f"{project.name} v{model.version}: monitor")
    results = tuple(record_check(project, model, new, inspect_source(model, new.reading, scheduled)) for new in batches)
    if alerts := [result for result in results if result.alerts]:
        raise_alert(alerts[-1])
        return Completed(name="Alert", message=" ".join(alerts[-1].alerts[:5]), data=results)
    if not results:
        return Completed(name="Skipped", message="There is no new batch.", data=results)
    return Completed(name="Healthy", message=f"{sum(result.rows for result in results):,} rows checked.", data=results)
