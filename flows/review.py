"""A review as a run that waits in the Prefect UI. It is suspended, so it needs no process and outlives a restart."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, Literal
from uuid import UUID

from prefect import suspend_flow_run
from prefect.client.orchestration import SyncPrefectClient, get_client
from prefect.exceptions import ObjectNotFound
from prefect.input import RunInput
from prefect.states import Completed
from pydantic import Field, create_model

from ..report.markdown import escape
from ..schemas.brief_file import load_brief
from ..schemas.findings import Question
from ..schemas.results import RunResult
from ..store import DEFAULT_WORKSPACE, Project
from ..store.history import History
from ..store.manifest import read_manifest
from ..store.status import open_review
from ..tasks.answers import answer_questions, in_words
from ..tasks.artifacts import deployment_name, emit, end_as, id_of_this_run, name_this_run, this_run
from ..tasks.step import if_recorded
from ..tasks.withheld import withhold, withholding, without_withheld
from .phase import table_flow
from .recovery import UNDER_WAY, runs_in

ANSWERED_EVENT = "crispflow.review.answered"


@table_flow("review", has_form=True)
def review(brief: str, workspace: str = DEFAULT_WORKSPACE, version: int | None = None) -> Any:
    """Ask the open questions: choose Resume in the suspended run's menu. The answers go into the brief, and retrain.

    Args:
        version: The version to ask about. By default the latest.
    """
    project = Project.at(workspace, load_brief(Path(brief)).project)
    result = _unanswered(project)
    if result is None or version not in (None, result.version):
        return end_as("Skipped", f"{project.name}: nothing to answer", "No question is open.")
    title, history = f"{project.name} v{result.version}", History(project)
    with withholding():
        withhold(history.review(result.version).withheld)
        labels = [_labels(question) for question in result.questions]
        form = _form(result, labels)
    name_this_run(f"{title}: review, choose Resume in ⋮ to answer")
    history.note_review(result.version, run=id_of_this_run())
    # The run ends here, and starts again from the top once the form has been sent.
    filled = suspend_flow_run(wait_for_input=form, timeout=None, key=f"v{result.version}")
    chosen = [own.index(label) for own, label in zip(labels, filled.model_dump().values(), strict=True)]  # pyright: ignore
    answer_questions(Path(brief), project, result, chosen)
    said = [own[place] for own, place in zip(labels, chosen, strict=True)]
    emit(project.name, ANSWERED_EVENT, {"version": result.version, "answers": said})
    with get_client(sync_client=True) as client:
        training = client.read_deployment_by_name(f"train/{deployment_name(project.name, 'train')}")
        client.create_flow_run_from_deployment(training.id, idempotency_key=f"answered in {this_run().id}")
    return end_as("Answered", f"{title}: answered", f"{' '.join(said)} This is in the brief, and training starts.")


def keep_review_waiting(client: SyncPrefectClient, project: Project, deployment: UUID, occasion: str = "") -> None:
    """Start a run for the open review, and end those of reviews that are over.

    A run that was cancelled or has died is replaced only on another `occasion`.
    """
    result = _unanswered(project)
    waiting = runs_in(client, ("SCHEDULED", "PAUSED", *UNDER_WAY), deployment_id={"any_": [deployment]})
    places = client.read_deployment(deployment).parameters  # a run from before a move would write to the old brief
    current = [
        run
        for run in waiting
        if result
        and run.parameters.get("version") in (None, result.version)
        and places.items() <= run.parameters.items()
    ]
    for run in waiting:
        if run not in current and run.state_type == "PAUSED":
            client.update_flow_run(run.id, name=f"{project.name}: review settled elsewhere")
            over = Completed(name="Skipped", message="It was answered or promoted, or there is a later version.")
            client.set_flow_run_state(run.id, over, force=True)
    if result and not current:
        created = read_manifest(project.path_of(result.version)).created  # another workspace has a version 1 too
        client.create_flow_run_from_deployment(
            deployment,
            parameters={"version": result.version},
            name=f"{project.name} v{result.version}: review",
            idempotency_key=f"review of {project.name} v{result.version} {created} {occasion}",
        )


@if_recorded
def ask_in_the_ui(project: Project) -> None:
    """After a deployed training, so that a work pool asks too. `serve` also asks of versions that were run by hand."""
    if this_run().deployment_id is None:
        return
    with get_client(sync_client=True) as client:
        try:
            deployment = client.read_deployment_by_name(f"review/{deployment_name(project.name, 'review')}")
        except ObjectNotFound:
            return
        if History(project).serving() is None:
            keep_review_waiting(client, project, deployment.id)


def _unanswered(project: Project) -> RunResult | None:
    result = open_review(project)
    return result if result and not History(project).review(result.version).answered else None


def _labels(question: Question) -> list[str]:
    return [f"{place}. {without_withheld(in_words(choice))}" for place, choice in enumerate(question.choices, 1)]


def _form(result: RunResult, labels: Sequence[Sequence[str]]) -> type[RunInput]:
    """No answer is chosen beforehand."""
    fields: dict[str, Any] = {
        f"question_{place}": (
            Literal[tuple(own)],  # pyright: ignore[reportInvalidTypeForm]
            Field(title=question.column or f"Question {place}", description=escape(without_withheld(question.message))),
        )
        for place, (question, own) in enumerate(zip(result.questions, labels, strict=True), 1)
    }
    about = f"Version {result.version} waits for these answers. They go into the brief, and retrain it."
    return create_model("Answers", __base__=RunInput, **fields).with_initial_data(description=escape(about))
