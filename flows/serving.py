"""Serving the schedules, from wherever the last `serve` left off."""

import asyncio
import os
import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from contextvars import copy_context
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from filelock import FileLock, Timeout
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.deployments.runner import RunnerDeployment
from prefect.exceptions import ObjectNotFound
from prefect.runner import Runner
from prefect.settings import get_current_settings

from ..schemas.brief import Brief
from ..schemas.brief_file import load_brief
from ..schemas.errors import BadInput
from ..schemas.secrets import hide_password
from ..store import Project
from ..store.batches import Checks
from ..store.files import writing_to
from ..tables.writing import clear_leftovers
from ..tasks.artifacts import slug
from . import recovery
from .attempts import last_attempt
from .deployments import FLOWS, deployments_for, next_time
from .liveness import taking_runs_along
from .server import Server, configured_api, connected, prefect_home, using

__all__ = ["Served", "deployments_for", "serve_briefs"]

WATCH_SECONDS = 2


@dataclass(frozen=True)
class Served:
    name: str
    cron: str | None
    next_run: datetime | None


def serve_briefs(
    paths: Sequence[Path], workspace: Path, port: int, announce: Callable[[str, list[Served]], None]
) -> None:
    """Serve until interrupted. `announce` is given the UI's address and the deployments."""
    plans = [(load_brief(path), deployments_for(path, workspace)) for path in paths]
    names = [slug(brief.project) for brief, _ in plans]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise BadInput(f"Two briefs would share the deployment {repeated[0]}-train. Give each brief its own name.")
    with ExitStack() as stack:
        for brief, _ in plans:
            stack.enter_context(_sole_server_of(Project.at(workspace, brief.project)))
        if configured_api():
            stack.enter_context(connected())
            server, address = None, hide_password(get_current_settings().ui_url or "")
        else:
            server = Server(port)
            stack.callback(server.stop)
            stack.enter_context(using(server))
            address = server.address
        stack.enter_context(taking_runs_along())
        client, runner = stack.enter_context(get_client(sync_client=True)), Runner(limit=None)
        served = [
            _resume(client, runner, brief, Project.at(workspace, brief.project), job, deployment)
            for brief, deployments in plans
            for job, deployment in zip(FLOWS, deployments, strict=True)
        ]
        recovery.end_killed_runs(client)
        stack.enter_context(_watching(client, server))
        announce(address, served)
        asyncio.run(runner.start())


@contextmanager
def _sole_server_of(project: Project) -> Iterator[None]:
    """Two would share the workspace, or else the deployments' names, and stopping either would pause both."""
    project.check_writable()
    with ExitStack() as stack:
        for path in (project.folder / ".serve.lock", prefect_home() / f"crispflow-serve-{slug(project.name)}.lock"):
            with writing_to(path.parent):
                try:
                    stack.enter_context(FileLock(path, timeout=1))
                except Timeout:
                    raise BadInput(
                        f"Another `crispflow serve` is already serving {project.name}. Stop it first, "
                        "or give this brief another name."
                    ) from None
        with project.locked():  # which clears what a killed run left
            clear_leftovers(project.folder / "scores")
        yield


def _resume(
    client: SyncPrefectClient, runner: Runner, brief: Brief, project: Project, job: str, plan: RunnerDeployment
) -> Served:
    with suppress(ObjectNotFound):
        recovery.take_over(client, client.read_deployment_by_name(plan.full_name), plan.parameters)
    runner.add_deployment(plan)  # pyright: ignore[reportUnusedCoroutine]
    since = last_attempt(project, job)
    missed = (due := next_time(brief, job, since)) is not None and due < datetime.now(UTC)
    owed = missed or (job == "train" and _alerted(project, since))
    recovery.make_up(client, client.read_deployment_by_name(plan.full_name), since, owed)
    return Served(plan.name, getattr(brief.schedule, job), next_time(brief, job))


def _alerted(project: Project, since: datetime) -> bool:
    alerts = (datetime.fromisoformat(check.time) for check in Checks(project).recent() if check.alerts)
    return any(alert.timestamp() >= int(since.timestamp()) for alert in alerts)  # a check's time is in whole seconds


@contextmanager
def _watching(client: SyncPrefectClient, server: Server | None) -> Iterator[None]:
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(WATCH_SECONDS):
            if server and server.has_ended():
                # The runner cannot stop in order without its server. Our runs end with us, and a restart recovers.
                print(f"{server.trouble()} Start `crispflow serve` again.", file=sys.stderr, flush=True)
                os._exit(1)
            with suppress(Exception):  # a server that is busy or away is asked again at the next round
                recovery.end_killed_runs(client)

    threading.Thread(target=copy_context().run, args=(watch,), daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
