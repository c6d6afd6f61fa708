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
from functools import partial
from pathlib import Path
from uuid import UUID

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
from ..service.server import serving
from ..store import Project
from ..store.batches import Checks
from ..store.files import writing_to
from ..store.history import History
from ..store.status import open_review
from ..tables.writing import clear_leftovers
from ..tasks.artifacts import slug
from . import recovery
from .deployments import FLOWS, SCHEDULED, cron_of, deployments_for, next_time
from .liveness import taking_runs_along
from .overview import Overview
from .server import Server, configured_api, connected, prefect_home, using

__all__ = ["Served", "deployments_for", "serve_briefs"]

WATCH_SECONDS = 2
DEFAULT_PORT = 8000  # as for `crispflow api`


@dataclass(frozen=True)
class Served:
    name: str
    cron: str | None
    next_run: datetime | None


def serve_briefs(
    paths: Sequence[Path],
    workspace: Path,
    port: int,
    announce: Callable[[str, str, list[Served]], None],
    api_port: int | None = 0,
) -> None:
    """Serve until interrupted. `announce` is given the addresses of the status page and the UI, and the deployments."""
    plans = [(load_brief(path), deployments_for(path, workspace)) for path in paths]
    names = [slug(brief.project) for brief, _ in plans]
    if repeated := [name for name in names if names.count(name) > 1]:
        raise BadInput(f"Two briefs would share the deployment {repeated[0]}-train. Give each brief its own name.")
    with ExitStack() as stack:
        for brief, _ in plans:
            stack.enter_context(_sole_server_of(Project.at(workspace, brief.project)))
        page = _start_api(stack, workspace, api_port)
        server, ui = _start_prefect(stack, port)
        stack.enter_context(taking_runs_along())
        client, runner = stack.enter_context(get_client(sync_client=True)), _runner()
        served, overviews = [], []
        for brief, deployments in plans:
            project, jobs = Project.at(workspace, brief.project), dict(zip(FLOWS, deployments, strict=True))
            ids = {job: _resume(client, runner, brief, project, job, plan) for job, plan in jobs.items()}
            served += [Served(plan.name, cron_of(brief, job), next_time(brief, job)) for job, plan in jobs.items()]
            stack.enter_context(History(project).served(page, ui, {job: str(ids[job]) for job in ids}))
            overviews.append(Overview(client, project, ids))
        chores = [partial(recovery.end_killed_runs, client), *(overview.refresh for overview in overviews)]
        for chore in chores:
            chore()
        stack.enter_context(_watching(chores, server))
        announce(page, ui, served)
        asyncio.run(runner.start())


def _start_api(stack: ExitStack, workspace: Path, port: int | None) -> str:
    """Unless a port was asked for, one that is taken stops no schedule."""
    try:
        return stack.enter_context(serving(workspace, port=DEFAULT_PORT if port is None else port))
    except BadInput:
        if port is not None:
            raise BadInput(f"Port {port} cannot be used: it may be taken. Choose another with --api-port.") from None
        return stack.enter_context(serving(workspace, port=0))


def _start_prefect(stack: ExitStack, port: int) -> tuple[Server | None, str]:
    """Our own server, if none is configured, and the address of the UI."""
    if configured_api():
        stack.enter_context(connected())
        return None, hide_password(get_current_settings().ui_url or "")
    server = Server(port)
    stack.callback(server.stop)
    stack.enter_context(using(server))
    return server, server.address


def _runner() -> Runner:
    """By Prefect's default, a person who starts a run would wait up to ten seconds for it to begin."""
    is_chosen = "poll_frequency" in get_current_settings().runner.model_fields_set
    return Runner(limit=None, query_seconds=None if is_chosen else WATCH_SECONDS)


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
) -> UUID:
    with suppress(ObjectNotFound):
        recovery.take_over(client, client.read_deployment_by_name(plan.full_name), plan.parameters)
    runner.add_deployment(plan)  # pyright: ignore[reportUnusedCoroutine]
    deployment = client.read_deployment_by_name(plan.full_name)
    if job in SCHEDULED:
        since = History(project).last_attempt(job)
        missed = (due := next_time(brief, job, since)) is not None and due < datetime.now(UTC)
        owed = missed or (job == "train" and (_alerted(project, since) or _answered(project, since)))
        recovery.make_up(client, deployment, since, owed)
    return deployment.id


def _answered(project: Project, since: datetime) -> bool:
    with suppress(BadInput):
        if (result := open_review(project)) and (answered := History(project).review(result.version).answered):
            return answered > since
    return False


def _alerted(project: Project, since: datetime) -> bool:
    alerts = (datetime.fromisoformat(check.time) for check in Checks(project).recent() if check.alerts)
    return any(alert.timestamp() >= int(since.timestamp()) for alert in alerts)  # a check's time is in whole seconds


@contextmanager
def _watching(chores: Sequence[Callable[[], None]], server: Server | None) -> Iterator[None]:
    stopping = threading.Event()

    def watch() -> None:
        while not stopping.wait(WATCH_SECONDS):
            if server and not server.is_usable():
                # The runner cannot stop in order without its server. Our runs end with us, and a restart recovers.
                print(f"{server.trouble()} Start `crispflow serve` again.", file=sys.stderr, flush=True)
                os._exit(1)
            for chore in chores:
                with suppress(Exception):  # a server that is busy or away is asked again at the next round
                    chore()

    threading.Thread(target=copy_context().run, args=(watch,), daemon=True).start()
    try:
        yield
    finally:
        stopping.set()
