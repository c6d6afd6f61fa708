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
from ..tables.building import Sources
from ..tasks.artifacts import announce_version, end_as, form_default, name_this_run
from ..tasks.deployment.steps import table_fingerprint
from .phase import table_flow
from .phases import business_understanding, data_understanding, deployment, up_to_the_decision
from .recovery import stand_in_for_waiting_runs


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


@table_flow("train")
def train(brief: Brief | str, workspace: str = DEFAULT_WORKSPACE, weights: Weights | None = None) -> RunResult | None:
    """The six phases, skipped when neither the data nor the brief has changed. `weights` replace the brief's."""
    brief = as_brief(brief)
    stand_in_for_waiting_runs(brief.project)
    given = weights.model_dump(exclude_unset=True) if isinstance(weights, Weights) else weights
    # The form starts from the brief as it was when serving began. Left alone, it must not undo a later edit.
    changed = given if given and given != form_default("weights") else {}
    settings = [(("evaluation", "weights", name), weight) for name, weight in changed.items()]
    return _six_phases(build_brief(brief.model_dump(), settings), workspace, skip_repeat=True)


def _six_phases(
    brief: Brief,
    workspace: str | Path,
    table: pd.DataFrame | None = None,
    tables: Sources | None = None,
    note: str | None = None,
    skip_repeat: bool = False,
) -> Any:
    started, project = time.monotonic(), Project.at(workspace, brief.project)
    name_this_run(brief.project)
    project.check_writable()
    with single_threaded_algebra():
        goals = business_understanding(brief)
        understanding = data_understanding(brief, table, tables)
        fingerprint = table_fingerprint(
            understanding.split.all_rows.table, tuple(understanding.contract.related.values())
        )
        if skip_repeat and (earlier := project.repeat_of(fingerprint, brief_digest(brief))):
            message = f"The data and the brief are those of version {earlier}."
            return end_as("Skipped", f"{brief.project}: unchanged since v{earlier}", message)
        run = up_to_the_decision(brief, goals, understanding)
        result = deployment(brief, run, project, fingerprint, started).result
    if note:
        project.keep_note(result.version, note)
    announce_version(result)
    questions = [question.message for question in result.questions]
    message = " ".join([*result.reasons, *questions, result.promotion.reason])
    name = f"{brief.project} v{result.version}: {result.decision}" + ", champion" * result.promoted
    return end_as(result.decision.capitalize(), name, message, result)
