"""After a stop or a kill: ending the runs that died, and making up the work that was missed."""

from collections.abc import Iterator
from contextlib import suppress
from datetime import UTC, datetime
from typing import Any
from uuid import UUID, uuid4

from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.client.schemas.actions import GlobalConcurrencyLimitUpdate
from prefect.client.schemas.filters import FlowRunFilter, TaskRunFilter
from prefect.client.schemas.objects import FlowRun
from prefect.client.schemas.responses import DeploymentResponse
from prefect.client.schemas.sorting import FlowRunSort
from prefect.exceptions import ObjectNotFound
from prefect.states import Completed, Crashed

from ..tasks.artifacts import started_by_hand, this_run
from ..tasks.step import if_recorded
from .liveness import killed

UNDER_WAY = ("PENDING", "RUNNING", "CANCELLING")


def end_killed_runs(client: SyncPrefectClient) -> None:
    """Any of this machine's runs whose process is gone, served or not."""
    for run_id in killed(".run"):
        with suppress(ObjectNotFound):
            _crash(client, client.read_flow_run(UUID(run_id)))


def take_over(client: SyncPrefectClient, deployment: DeploymentResponse, parameters: dict[str, Any]) -> None:
    """Nothing else serves it, so whatever seems under way has died. `parameters` are its new defaults."""
    client.pause_deployment(deployment.id)  # drops the times that went by, which one run then makes up
    for run in runs_in(client, UNDER_WAY, deployment_id={"any_": [deployment.id]}):
        _crash(client, run)
    for run in runs_in(client, ("SCHEDULED",), deployment_id={"any_": [deployment.id]}):
        if run.parameters == deployment.parameters != parameters:  # or the old defaults would pass for a choice
            client.update_flow_run(run.id, parameters=parameters)
    # Prefect counts slots in its database and frees them by leases, which died with the last server.
    if slots := deployment.global_concurrency_limit:
        client.update_global_concurrency_limit(slots.name, GlobalConcurrencyLimitUpdate(active_slots=0))


def make_up(client: SyncPrefectClient, deployment: DeploymentResponse, since: datetime, owed: bool) -> None:
    """Start one run if work is `owed` or the last run crashed, unless one is waiting. A custom run is not repeated."""
    crashed = any(
        run.state and run.state.timestamp > since and run.parameters == deployment.parameters
        for run in runs_in(client, ("CRASHED",), 1, deployment_id={"any_": [deployment.id]})
    )
    if (owed or crashed) and not any(_waiting(client, deployment.id)):
        client.create_flow_run_from_deployment(deployment.id, idempotency_key=f"made up {uuid4()}")


@if_recorded
def stand_in_for_waiting_runs(project: str) -> None:
    """This run has yet to read its data, so it does the work of every run like it that has fallen due."""
    if (run := this_run()).deployment_id is None:
        return
    with get_client(sync_client=True) as client:
        for waiting in _waiting(client, run.deployment_id):
            if waiting.parameters == run.parameters and not started_by_hand(waiting):
                client.update_flow_run(waiting.id, name=f"{project}: left to another run")
                client.set_flow_run_state(waiting.id, Completed(name="Skipped", message="Another run does its work."))


def _waiting(client: SyncPrefectClient, deployment_id: UUID) -> Iterator[FlowRun]:
    due = {"before_": datetime.now(UTC)}
    yield from runs_in(client, ("SCHEDULED",), deployment_id={"any_": [deployment_id]}, expected_start_time=due)


def _crash(client: SyncPrefectClient, run: FlowRun) -> None:
    for phase in runs_in(client, UNDER_WAY, parent_flow_run_id={"any_": [run.id]}):
        _crash(client, phase)
    crashed = Crashed(message="Its process was killed. Nothing stored earlier has changed.")
    unfinished = {"flow_run_id": {"any_": [run.id]}, "state": {"type": {"any_": UNDER_WAY}}}
    for task in client.read_task_runs(task_run_filter=TaskRunFilter.model_validate(unfinished)):
        client.set_task_run_state(task.id, crashed, force=True)
    if run.state_type in UNDER_WAY:
        client.set_flow_run_state(run.id, crashed, force=True)


def runs_in(
    client: SyncPrefectClient, states: tuple[str, ...], limit: int | None = None, **where: Any
) -> list[FlowRun]:
    """The latest first."""
    matching = FlowRunFilter.model_validate({"state": {"type": {"any_": list(states)}}, **where})
    return client.read_flow_runs(flow_run_filter=matching, sort=FlowRunSort.START_TIME_DESC, limit=limit)
