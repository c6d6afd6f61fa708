"""The deployments of a brief: three jobs that can have a schedule, and two that a person takes part in."""

from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.schedules import Cron
from prefect.server.schemas.schedules import CronSchedule as ServerCron
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.asyncutils import run_coro_as_sync

from ..schemas.brief import Brief
from ..schemas.brief_file import QUERY, load_brief
from ..schemas.errors import BadInput
from ..tasks.artifacts import deployment_name, resource_of
from ..tasks.business_understanding.goals import fix_goals
from ..tasks.monitoring.steps import ALERT_EVENT
from ..tasks.scoring.database import scheduled_table
from .champion import champion
from .lifecycle import train
from .monitoring import monitor
from .review import review
from .scoring import score

SCHEDULED = ("train", "score", "monitor")
FLOWS: dict[str, Any] = {"train": train, "score": score, "monitor": monitor, "review": review, "champion": champion}
# Training waits its turn, since the run under way may have read its data before an alert. Batches wait in their folder.
IN_TURN = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.ENQUEUE)
UNLESS_BUSY = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)


def deployments_for(brief_path: Path, workspace: Path) -> list[RunnerDeployment]:
    """One for each of FLOWS. Each run reads the brief again, so only a new schedule needs a restart."""
    brief = load_brief(brief_path)
    fix_goals(brief)
    _check_schedule(brief, brief_path.name)
    places = {"brief": str(brief_path.absolute()), "workspace": str(workspace.absolute())}
    options: dict[str, dict[str, Any]] = {
        "train": {
            "parameters": {**places, "weights": brief.evaluation.weights.model_dump(), "promote": False},
            "triggers": [DeploymentEventTrigger(expect={ALERT_EVENT}, match=dict(resource_of(brief.project)))],
            "concurrency_limit": IN_TURN,
        },
        "score": {"concurrency_limit": UNLESS_BUSY},
        "monitor": {"concurrency_limit": UNLESS_BUSY},
    }
    return [
        flow.to_deployment(
            deployment_name(brief.project, job),
            schedules=[Cron(cron, timezone=brief.schedule.timezone)] if (cron := cron_of(brief, job)) else [],
            tags=[brief.project],
            entrypoint_type=EntrypointType.MODULE_PATH,
            **{"parameters": places, **options.get(job, {})},
        )
        for job, flow in FLOWS.items()
    ]


def cron_of(brief: Brief, job: str) -> str | None:
    return getattr(brief.schedule, job) if job in SCHEDULED else None


def next_time(brief: Brief, job: str, after: datetime | None = None) -> datetime | None:
    """When a job's schedule first falls due after a moment, by default now."""
    if (cron := cron_of(brief, job)) is None:
        return None
    zone = brief.schedule.timezone or "UTC"
    [upcoming] = run_coro_as_sync(ServerCron(cron=cron, timezone=zone).get_dates(n=1, start=after)) or [None]
    return upcoming and upcoming.astimezone(ZoneInfo(zone))


def _check_schedule(brief: Brief, origin: str) -> None:
    schedule = brief.schedule
    scheduled_table(schedule, brief.project)
    for job in SCHEDULED:
        if cron := cron_of(brief, job):
            try:
                CronSchedule(cron=cron)
            except ValueError:
                raise BadInput(
                    f"{origin}: schedule.{job} is '{cron}', which is not a cron schedule. "
                    "Give minute, hour, day, month and weekday: '0 3 * * 1' is Mondays at 03:00."
                ) from None
    # Monitoring also takes what the API has recorded.
    needs_batch = schedule.score or (schedule.monitor and not brief.deployment.record)
    if needs_batch and schedule.batch is None and brief.outcome is None:
        raise BadInput(
            f"{origin}: scoring and monitoring need schedule.batch. Give the file, glob or query with new rows."
        )
    if schedule.batch and QUERY.match(schedule.batch) and brief.data.query is None:
        raise BadInput(
            f"{origin}: schedule.batch is a query, so data.source must be a database. Give a file or glob instead."
        )
