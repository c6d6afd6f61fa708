"""The whole lifecycle, run once or on a schedule."""

import time
from pathlib import Path
from typing import Any

import pandas as pd

from ..schemas.brief import Brief, Weights
from ..schemas.brief_file import as_brief, build_brief
from ..schemas.results import RunResult
from ..selection.threads import single_threaded_algebra
from ..store import DEFAULT_WORKSPACE, Project
from ..store.fingerprints import brief_digest
from ..store.history import History, LastRun
from ..tables.building import Sources
from ..tasks.answers import in_words
from ..tasks.artifacts import announce_version, end_as, form_default, is_run_by_hand, making_a_version, name_this_run
from ..tasks.deployment.steps import table_fingerprint
from ..tasks.withheld import withheld_in
from .attempts import attempting
from .endings import end_idle
from .phase import BriefOrPath, table_flow
from .phases import business_understanding, data_understanding, deployment, up_to_the_decision
from .recovery import stand_in_for_waiting_runs
from .review import ask_in_the_ui


@table_flow("CRISP-DM")
def crisp_dm(
    brief: Brief | str | Path,
    table: pd.DataFrame | None = None,
    workspace: str | Path = DEFAULT_WORKSPACE,
    tables: Sources | None = None,
    note: str | None = None,
) -> RunResult:
    """Take a table through the six phases.

    `table` stands in for the brief's source, and `tables` for its related tables, by name. None of them is changed.
    `note` is kept beside the version.
    """
    brief = as_brief(brief)
    if table is not None:  # the stored brief must not name a source that was never read
        brief = brief.model_copy(update={"data": brief.data.model_copy(update={"source": "", "query": None})})
    return _six_phases(brief, workspace, table, tables, note)


@table_flow("train", has_form=True)
def train(
    brief: BriefOrPath, workspace: str = DEFAULT_WORKSPACE, weights: Weights | None = None, promote: bool = False
) -> RunResult | None:
    """The six phases, skipped when neither the data nor the brief has changed.

    Args:
        weights: Any that differ from the brief's make the run a trial, which is stored but not promoted.
        promote: Let a trial become the champion, if it earns that.
    """
    served = as_brief(brief)
    typed = weights.model_dump(exclude_unset=True) if isinstance(weights, Weights) else weights or {}
    # The form starts from the brief as it was when serving began. A schedule or an alert must not undo a later edit.
    if not is_run_by_hand() and typed == form_default("weights"):
        typed = {}
    tried = build_brief(served.model_dump(), [(("evaluation", "weights", name), typed[name]) for name in typed])
    if tried.evaluation.weights != served.evaluation.weights or form_default("brief") not in (None, brief):
        return _trial(tried, workspace, promote)
    with attempting(project := Project.at(workspace, served.project), "train"):
        stand_in_for_waiting_runs(served.project)
        ending = _six_phases(served, workspace, skip_repeat=True)
        ask_in_the_ui(project)
    return ending


def _trial(brief: Brief, workspace: str, promote: bool) -> Any:
    """It does no schedule's work. Held back, it has a brief of its own, so no later run is skipped as its repeat."""
    if not promote:
        brief = build_brief(brief.model_dump(), [(("deployment", "promote"), "manual")])
    weights = ", ".join(f"{name} {weight:g}" for name, weight in brief.evaluation.weights)
    return _six_phases(brief, workspace, note=f"Trial with the weights {weights}", skip_repeat=True, is_trial=True)


def _six_phases(
    brief: Brief,
    workspace: str | Path,
    table: pd.DataFrame | None = None,
    tables: Sources | None = None,
    note: str | None = None,
    skip_repeat: bool = False,
    is_trial: bool = False,
) -> Any:
    started, project = time.monotonic(), Project.at(workspace, brief.project)
    name_this_run(brief.project)
    project.check_writable()
    with single_threaded_algebra(), making_a_version():
        goals = business_understanding(brief)
        understanding = data_understanding(brief, table, tables)
        fingerprint = table_fingerprint(
            understanding.split.all_rows.table, tuple(understanding.contract.related.values())
        )
        if skip_repeat and (earlier := project.repeat_of(fingerprint, brief_digest(brief))):
            message = f"The data and the brief are those of version {earlier}."
            return end_idle(project, f"{brief.project}: unchanged since v{earlier}", message)
        run = up_to_the_decision(brief, goals, understanding)
        result = deployment(brief, run, project, fingerprint, started).result
        _note_version(project, result, note, is_trial)
        announce_version(result)
    questions = [question.message for question in result.questions]
    message = " ".join([*result.reasons, *questions, result.promotion.reason])
    standing = result.decision + ", trial" * is_trial + ", champion" * result.promoted
    name = f"{brief.project} v{result.version}: {standing}"
    return end_as(result.decision.capitalize(), name, message, result)


def _note_version(project: Project, result: RunResult, note: str | None, is_trial: bool) -> None:
    history = History(project)
    if is_trial:
        history.note_trial(result.version)
    elif history.last_run("train").failure:
        history.note_outcome("train", LastRun())
    if result.questions and not is_trial:
        texts = [text for asked in result.questions for text in (asked.message, *map(in_words, asked.choices))]
        history.note_review(result.version, withheld=withheld_in(" ".join(texts)))
    if note:
        project.keep_note(result.version, note)
