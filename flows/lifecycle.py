"""The whole lifecycle, run once or on a schedule."""

import time
from pathlib import Path
from typing import Any

import pandas as pd
from prefect.states import Completed

from ..schemas.brief import Brief, Weights
from ..schemas.brief_file import as_brief, build_brief
from ..schemas.results import RunResult
from ..selection.threads import single_threaded_algebra
from ..store import DEFAULT_WORKSPACE, Project
from ..store.fingerprints import brief_digest
from ..tasks.artifacts import name_this_run
from ..tasks.deployment.steps import table_fingerprint
from .phase import table_flow
from .phases import business_understanding, data_understanding, deployment, up_to_the_decision


@table_flow("CRISP-DM")
def crisp_dm(
    brief: Brief | str | Path, table: pd.DataFrame | None = None, workspace: str | Path = DEFAULT_WORKSPACE
) -> RunResult:
    """Take a table through the six phases. `table` stands in for the brief's source, and is left unchanged."""
    return _six_phases(as_brief(brief), table, workspace, skip_repeat=False)


@table_flow("train")
def train(brief: Brief | str, workspace: str = DEFAULT_WORKSPACE, weights: Weights | None = None) -> RunResult | None:
    """The six phases, skipped when neither the data nor the brief has changed. `weights` replace the brief's."""
    settings = [] if weights is None else [(("evaluation", "weights"), weights)]
    return _six_phases(build_brief(as_brief(brief).model_dump(), settings), None, workspace, skip_repeat=True)


def _six_phases(brief: Brief, table: pd.DataFrame | None, workspace: str | Path, skip_repeat: bool) -> Any:
    """Returns a named state, so that the UI's list tells runs apart. Prefect hands the caller its data."""
    started, project = time.monotonic(), Project.at(workspace, brief.project)
    name_this_run(brief.project)
    project.check_writable()
    with single_threaded_algebra():
        goals = business_understanding(brief)
        understanding = data_understanding(brief, table)
        fingerprint = table_fingerprint(understanding.split.all_rows.table)
        if skip_repeat and (earlier := project.repeat_of(fingerprint, brief_digest(brief))):
            name_this_run(f"{brief.project}: unchanged since v{earlier}")
            return Completed(name="Skipped", message=f"The data and the brief are those of version {earlier}.")
        run = up_to_the_decision(brief, goals, understanding)
        result = deployment(brief, run, project, fingerprint, started).result
    name_this_run(f"{brief.project} v{result.version}")
    message = " ".join([*result.reasons, result.promotion.reason])
    return Completed(name=result.decision.capitalize(), message=message, data=result)
