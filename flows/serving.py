"""Serving the schedules: three deployments for each brief."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

from prefect import serve
from prefect.client.schemas.objects import ConcurrencyLimitConfig, ConcurrencyLimitStrategy
from prefect.client.schemas.schedules import CronSchedule
from prefect.deployments.runner import RunnerDeployment
from prefect.events import DeploymentEventTrigger
from prefect.schedules import Cron
from prefect.server.schemas.schedules import CronSchedule as ServerCron
from prefect.settings import get_current_settings
from prefect.types.entrypoint import EntrypointType
from prefect.utilities.asyncutils import run_coro_as_sync

from ..schemas.brief import Brief
from ..schemas.brief_file import QUERY, load_brief
from ..schemas.errors import BadInput
from ..schemas.secrets import hide_password
from ..tasks.artifacts import slug
from ..tasks.business_understanding.goals import fix_goals
from ..tasks.monitoring.steps import ALERT_EVENT, resource_of
from .lifecycle import train
from .monitoring import monitor
from .scoring import score
from .server import Server, configured_api, connected, using

FLOWS: dict[str, Any] = {"train": train, "score": score, "monitor": monitor}
ONE_AT_A_TIME = ConcurrencyLimitConfig(limit=1, collision_strategy=ConcurrencyLimitStrategy.CANCEL_NEW)


@dataclass(frozen=True)
class Served:
    name: str
    cron: str | None
    next_run: datetime | None


def deployments_for(brief_path: Path, workspace: Path) -> list[RunnerDeployment]:
    """Each run reads the brief again, so only a change of schedule needs a restart."""
    brief = load_brief(brief_path)
    fix_goals(brief)
    _check_schedule(brief, brief_path.name)
    on_alert = DeploymentEventTrigger(expect={ALERT_EVENT}, match=dict(resource_of(brief.project)))
    return [
        flow.to_deployment(
            f"{slug(brief.project)}-{kind}",
            schedule=Cron(cron, timezone=brief.schedule.timezone) if (cron := getattr(brief.schedule, kind)) else None,
            parameters={"brief": str(brief_path.absolute()), "workspace": str(workspace.absolute())},
            triggers=[on_alert] if kind == "train" else None,
            concurrency_limit=ONE_AT_A_TIME,
            tags=[brief.project],
            entrypoint_type=EntrypointType.MODULE_PATH,
        )
        for kind, flow in FLOWS.items()
    ]


def serve_briefs(
    paths: Sequence[Path], workspace: Path, port: int, announce: Callable[[str, list[Served]], None]
) -> None:
    """Serve until interrupted. `announce` is given the UI's address and the deployments."""
    deployments = [deployment for path in paths for deployment in deployments_for(path, workspace)]
    names = [deployment.name for deployment in deployments]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise BadInput(f"Two briefs would share the deployment {repeated[0]}. Give each brief its own name.")
    with ExitStack() as stack:
        if configured_api():
            stack.enter_context(connected())
            address = hide_password(get_current_settings().ui_url or "")
        else:
            server = Server(port)
            stack.callback(server.stop)
            stack.enter_context(using(server))
            address = server.address
        for deployment in deployments:
            deployment.apply()
        announce(address, list(_served(deployments)))
        serve(*deployments, print_starting_message=False)


def _check_schedule(brief: Brief, origin: str) -> None:
    schedule = brief.schedule
    for kind in FLOWS:
        if cron := getattr(schedule, kind):
            try:
                CronSchedule(cron=cron)
            except ValueError:
                raise BadInput(
                    f"{origin}: schedule.{kind} is '{cron}', which is not a cron schedule. "
                    "Give minute, hour, day, month and weekday: '0 3 * * 1' is Mondays at 03:00."
                ) from None
    if (schedule.score or schedule.monitor) and schedule.batch is None:
        raise BadInput(
            f"{origin}: scoring and monitoring need schedule.batch. Give the file, glob or query with new rows."
        )
    if schedule.batch and QUERY.match(schedule.batch) and brief.data.query is None:
        raise BadInput(
            f"{origin}: schedule.batch is a query, so data.source must be a database. Give a file or glob instead."
        )


def _served(deployments: list[RunnerDeployment]) -> Iterator[Served]:
    for deployment in deployments:
        if not deployment.schedules:
            yield Served(deployment.name, None, None)
            continue
        schedule: Any = deployment.schedules[0].schedule
        zone = schedule.timezone or "UTC"
        [upcoming] = run_coro_as_sync(ServerCron(cron=schedule.cron, timezone=zone).get_dates(n=1)) or [None]
        yield Served(deployment.name, schedule.cron, upcoming and upcoming.astimezone(ZoneInfo(zone)))
