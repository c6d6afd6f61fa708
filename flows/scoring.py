"""Scheduled scoring."""

from typing import Any

from prefect.states import Completed

from ..schemas.brief import Brief
from ..schemas.brief_file import as_brief
from ..store import DEFAULT_WORKSPACE, Project, load_model
from ..store.batches import was_scored
from ..tasks.artifacts import name_this_run
from ..tasks.scoring.scores import Refused
from ..tasks.scoring.steps import find_batches, score_batch
from .phase import table_flow


@table_flow("score")
def score(brief: Brief | str, workspace: str = DEFAULT_WORKSPACE) -> Any:
    """Score each batch of `schedule.batch` that has not been scored yet, with the champion."""
    brief = as_brief(brief)
    project = Project.at(workspace, brief.project)
    name_this_run(f"{brief.project}: score")
    if (champion := project.registry().champion) is None:
        return Completed(name="Skipped", message="There is no champion yet.", data=())
    name_this_run(f"{brief.project} v{champion}: score")
    model = load_model(project.path_of(champion))
    done = tuple(
        score_batch(model, new, project) for new in find_batches(brief, model) if not was_scored(project, new.digest)
    )
    if refused := [f"{bad.batch}: {bad.reason}" for bad in done if isinstance(bad, Refused)]:
        return Completed(name="Rejected", message=" ".join(refused), data=done)
    if not done:
        return Completed(name="Skipped", message="There is no new batch.", data=done)
    return Completed(
        name="Scored", message=f"New batches scored into {project.folder / 'scores'}: {len(done)}.", data=done
    )
