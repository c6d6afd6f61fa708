"""What an operator sees in Prefect: artifacts, events and the names of runs. None of it holds rows."""

import hashlib
import re
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar, copy_context
from functools import partial
from pathlib import Path
from typing import Any
from uuid import UUID, uuid4

from prefect.artifacts import create_markdown_artifact
from prefect.client.orchestration import get_client
from prefect.client.schemas.objects import FlowRun
from prefect.context import FlowRunContext
from prefect.events import Event
from prefect.states import Completed

from ..report.markdown import escape
from ..schemas.results import RunResult
from .step import if_recorded
from .withheld import without_withheld

PROSE = ("reasons", "questions", "reason", "alerts", "advice")  # in the payloads of events
MADE_UP_NAME = re.compile(r"[a-z]+\d*-[a-z]+", re.IGNORECASE)  # as Prefect gives to a run that no one has named
SEPARATOR = " · "


def slug(project: str) -> str:
    """The name in the letters that Prefect's keys allow. Names that differ keep different slugs."""
    plain = re.sub(r"[^a-z0-9]+", "-", project.lower()).strip("-")
    if project.isascii() and plain:
        return plain
    return f"{plain}-{hashlib.sha256(project.encode()).hexdigest()[:8]}".lstrip("-")


def deployment_name(project: str, job: str) -> str:
    return f"{slug(project)}-{job}"


def resource_of(project: str) -> dict[str, str]:
    return {"prefect.resource.id": f"crispflow.project.{slug(project)}"}


class _Draft:
    """A version in the making. Its artifacts are sent meanwhile, so that the work does not wait for the server."""

    def __init__(self, sender: ThreadPoolExecutor) -> None:
        self.sender = sender
        self.sending: list[Future[Any]] = []
        self.phases: dict[UUID, str] = {}  # the names of their runs

    def send(self, request: Callable[[], Any]) -> None:
        self.sending.append(self.sender.submit(copy_context().run, request))


_draft: ContextVar[_Draft | None] = ContextVar("draft", default=None)


@contextmanager
def making_a_version() -> Iterator[None]:
    """Ends once the server has all that was published inside."""
    with ThreadPoolExecutor(1) as sender:
        token = _draft.set(draft := _Draft(sender))
        try:
            yield
        finally:
            _draft.reset(token)
    for sent in draft.sending:
        sent.result()


@if_recorded
def publish(project: str, deliverable: str, markdown: str, title: str | None = None) -> None:
    """Add to the history under the key PROJECT-DELIVERABLE."""
    key, description = f"{slug(project)}-{deliverable}", escape(title or deliverable.capitalize())
    request = partial(create_markdown_artifact, without_withheld(markdown), key=key, description=description)
    if draft := _draft.get():
        draft.phases[this_run().id] = this_run().name
        draft.send(request)
    else:
        request()


@if_recorded
def announce_version(result: RunResult) -> None:
    """The report on the run itself, and an event named for the decision. The phase's copy keeps the history.

    The phases gain the version in their names, since those are all that an artifact's history shows.
    """
    if draft := _draft.get():
        for phase, name in draft.phases.items():
            draft.send(partial(_rename, phase, f"{name}, v{result.version}"))
    report = Path(result.report).with_suffix(".md").read_text(encoding="utf-8")
    publish(result.name, f"v{result.version}", report, f"Report of version {result.version}")
    payload = result.model_dump(mode="json", include={"version", "decision", "promoted", "reasons", "report"})
    questions = [question.message for question in result.questions]
    emit(result.name, f"crispflow.model.{result.decision}", {**payload, "questions": questions})


@if_recorded
def emit(project: str, name: str, payload: dict[str, Any], identity: str | None = None) -> None:
    """Returns once the server has the event. Prefect's emit_event only queues it, so a kill would lose it."""
    run = {"prefect.resource.id": f"prefect.flow-run.{this_run().id}", "prefect.resource.role": "flow-run"}
    resource = {**resource_of(project), "prefect.resource.name": project}
    sent = {key: _cleared(value) if key in PROSE else value for key, value in payload.items()}
    fields = {"id": identity or uuid4(), "event": name, "resource": resource, "related": [run], "payload": sent}
    with get_client(sync_client=True) as client:
        client.request("POST", "/events", json=[Event.model_validate(fields).model_dump(mode="json")])


def _cleared(prose: str | list[str] | None) -> Any:
    return list(map(without_withheld, prose)) if isinstance(prose, list) else prose and without_withheld(prose)


def this_run() -> FlowRun:
    """As it was when it started."""
    context = FlowRunContext.get()
    assert context is not None and context.flow_run is not None
    return context.flow_run


@if_recorded
def id_of_this_run() -> str:
    return str(this_run().id)


@if_recorded
def form_default(parameter: str) -> Any:
    """What the form of this run's deployment starts from."""
    if (deployment := this_run().deployment_id) is None:
        return None
    with get_client(sync_client=True) as client:
        return client.read_deployment(deployment).parameters.get(parameter)


def started_by_hand(run: FlowRun) -> bool:
    """From a deployment's page or the API, as against by a schedule, an alert or a restart, which give a key."""
    return run.deployment_id is not None and not (run.auto_scheduled or run.idempotency_key)


@if_recorded
def is_run_by_hand() -> bool:
    return started_by_hand(this_run())


@if_recorded
def name_this_run(name: str, tags: list[str] | None = None) -> None:
    """A name that a person has typed stays in front."""
    run = this_run()
    _rename(run.id, SEPARATOR.join(filter(None, [_typed_name(run), name])), tags)


def _rename(run: UUID, name: str, tags: list[str] | None = None) -> None:
    with get_client(sync_client=True) as client:
        client.update_flow_run(run, name=name, tags=tags)


def _typed_name(run: FlowRun) -> str | None:
    """A run that is retried or resumed starts with the name that we gave it before."""
    typed = run.name.rpartition(SEPARATOR)[0]
    if not (run.run_count > 1 or run.empirical_policy.pause_keys):
        typed = run.name
    return typed if started_by_hand(run) and not MADE_UP_NAME.fullmatch(typed) else None


def end_as(state: str, name: str, message: str, result: Any = None) -> Any:
    """What a flow returns, so that the list of runs gives its verdict. Prefect hands the caller the `result`."""
    name_this_run(name)
    return Completed(name=state, message=without_withheld(message), data=result)
