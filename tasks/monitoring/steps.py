"""The tasks of monitoring."""

from datetime import UTC, datetime

from prefect.events import emit_event

from ...report import monitor_html, monitor_markdown
from ...schemas.monitoring import MonitorResult
from ...store import Project
from ...store.batches import monitoring_history, monitoring_report, store_monitoring
from ...store.model import StoredModel
from ..artifacts import publish, slug
from ..scoring.pending import Pending
from ..source import RETRIED
from ..step import step
from . import inspection

ALERT_EVENT = "crispflow.model.alert"

inspect_source = step(inspection.inspect_source, **RETRIED)


def resource_of(project: str) -> dict[str, str]:
    return {"prefect.resource.id": f"crispflow.project.{slug(project)}"}


@step
def record_check(project: Project, model: StoredModel, batch: Pending, found: inspection.Inspection) -> MonitorResult:
    with project.locked():
        history = monitoring_history(project)
        number = history[-1].number + 1 if history else 1
        result = MonitorResult(
            name=project.name,
            version=model.version,
            number=number,
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            batch=batch.label,
            status="alert" if found.alerts else "healthy",
            report=str(monitoring_report(project, number, batch.digest)),
            **vars(found),
        )
        store_monitoring(result, monitor_html(result, [*history, result]))
    publish(project.name, "monitoring", monitor_markdown(result, [*history, result]))
    return result


def raise_alert(result: MonitorResult) -> None:
    """The event that starts `train`, and that an automation can pass on to e-mail or chat."""
    resource = {**resource_of(result.name), "prefect.resource.name": result.name}
    payload = {
        "version": result.version,
        "batch": result.batch,
        "alerts": list(result.alerts[:20]),
        "report": result.report,
    }
    emit_event(event=ALERT_EVENT, resource=resource, payload=payload)
