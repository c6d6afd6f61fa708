"""Scheduled scoring."""

from typing import Any

from ..schemas.brief import Brief
from ..schemas.brief_file import as_brief
from ..store import DEFAULT_WORKSPACE, Project, load_model
from ..store.inbox import Inbox
from ..tasks.artifacts import end_as
from ..tasks.scoring.pending import Pending
from ..tasks.scoring.scores import Layout, Refused, Scored
from ..tasks.scoring.steps import announce_scores, score_batch
from .attempts import attempting
from .batches import each_new_batch, listed, which
from .phase import table_flow


@table_flow("score")
def score(brief: Brief | str, workspace: str = DEFAULT_WORKSPACE) -> Any:
    """Score each new batch of `schedule.batch` with the champion. With [outcome] and no batch, score today's keys."""
    brief = as_brief(brief)
    project = Project.at(workspace, brief.project)
    with attempting(project, "score"):
        return _score_new_batches(brief, project)


def _score_new_batches(brief: Brief, project: Project) -> Any:
    if project.registry().champion is None:
        return end_as("Skipped", f"{project.name}: no champion to score with", "There is no champion yet.", ())
    model = load_model(project.folder)
    title = f"{project.name} v{model.version}"
    layout = Layout(brief.schedule.reasons, brief.schedule.top, brief.schedule.carry)

    def handle(batch: Pending, inbox: Inbox) -> Scored | Refused:
        outcome = score_batch(batch, layout, project, inbox)
        announce_scores(project.name, batch, outcome)
        return outcome

    done = each_new_batch(brief, model, project, "score", handle)
    scored = [outcome.batch for outcome in done if isinstance(outcome, Scored)]
    if refused := [(outcome.batch, outcome.reason) for outcome in done if isinstance(outcome, Refused)]:
        verdict = f"rejected {which([batch for batch, _ in refused])}" + (f", scored {which(scored)}" if scored else "")
        return end_as("Rejected", f"{title}: {verdict}", listed(refused), done)
    if not done:
        return end_as("Skipped", f"{title}: nothing new to score", "There is no new batch.", done)
    return end_as("Scored", f"{title}: scored {which(scored)}", f"The scores are in {project.folder / 'scores'}.", done)
