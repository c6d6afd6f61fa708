"""The tasks of monitoring."""

from datetime import UTC, datetime

from ...report import monitor_html, monitor_markdown
from ...schemas.monitoring import MOST_NAMED, MonitorResult
from ...store import Project
from ...store.batches import Checks
from ..artifacts import emit, publish
from ..scoring.pending import Pending
from ..source import RETRIED
from ..step import step
from . import inspection

ALERT_EVENT, CHECKED_EVENT = "crispflow.model.alert", "crispflow.batch.checked"

inspect_source = step(inspection.inspect_source, **RETRIED)


@step
def record_check(project: Project, batch: Pending, found: inspection.Inspection) -> MonitorResult:
    with project.locked():
        checks = Checks(project)
        result = MonitorResult(
            name=project.name,
            version=batch.model.version,
            number=checks.next_number,
            time=datetime.now(UTC).isoformat(timespec="seconds"),
            batch=batch.label,
            status=found.status,
            report=str(checks.next_report(batch.digest)),
            **vars(found),
        )
        checks.store(result, monitor_html(result, checks.up_to(result)))
    return result


def announce_check(project: Project, batch: Pending, result: MonitorResult) -> None:
    """An alert's event starts `train`, and an automation can pass it on to e-mail or chat."""
    markdown = monitor_markdown(result, Checks(project).up_to(result))
    publish(
        project.name,
        "monitoring",
        markdown,
        f"{result.batch}: {result.status.replace('_', ' ')}, version {result.version}",
    )
    payload = result.model_dump(
        mode="json", include={"version", "batch", "status", "rows", "cautions", "advice", "report"}
    )
    payload["alerts"] = list(result.alerts[:MOST_NAMED])
    emit(project.name, ALERT_EVENT if result.alerts else CHECKED_EVENT, payload, batch.arrival.event)
