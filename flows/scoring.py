"""Scheduled scoring."""

from typing import Any

from ..schemas.brief import Brief
from ..schemas.brief_file import as_brief
from ..store import DEFAULT_WORKSPACE, Project, load_model
from ..store.inbox import Inbox
from ..tasks.artifacts import end_as
from ..tasks.scoring.database import scheduled_table
from ..tasks.scoring.pending import Pending
from ..tasks.scoring.scores import Layout, Refused, Scored
from ..tasks.scoring.steps import announce_scores, score_batch
from .attempts import attempting
from .batches import each_new_batch
from .endings import date_of_run, end_idle, listed, title_of, which
from .phase import BriefOrPath, table_flow


@table_flow("score", has_form=True)
def score(brief: BriefOrPath, workspace: str = DEFAULT_WORKSPACE) -> Any:
    """Score each new batch of `schedule.batch` with the champion. With [outcome] and no batch, score today's keys."""
    brief = as_brief(brief)
    project = Project.at(workspace, brief.project)
    with attempting(project, "score"):
        return _score_new_batches(brief, project)


def _score_new_batches(brief: Brief, project: Project) -> Any:
    if project.registry().champion is None:
        return end_idle(project, f"{project.name}: no champion to score with", "There is no champion yet.", ())
    model = load_model(project.folder)
    title = title_of(project, model.result, today := date_of_run(brief))
    if brief.schedule.batch is None and model.brief.outcome is None:
        advice = "Set schedule.batch to the file, glob or query that holds new rows."
        return end_idle(project, f"{title}: no schedule.batch to score", advice, (), today)
    layout = Layout(brief.schedule.reasons, brief.schedule.top, brief.schedule.carry)
    table = scheduled_table(brief.schedule, project.name)

    def handle(batch: Pending, inbox: Inbox) -> Scored | Refused:
        outcome = score_batch(batch, layout, project, inbox, table)
        announce_scores(project.name, batch, outcome)
        return outcome

    done = each_new_batch(brief, model, project, "score", handle)
    scored = [outcome.batch for outcome in done if isinstance(outcome, Scored)]
    if refused := [(outcome.batch, outcome.reason) for outcome in done if isinstance(outcome, Refused)]:
        verdict = f"rejected {which([batch for batch, _ in refused])}" + (f", scored {which(scored)}" if scored else "")
        return end_as("Rejected", f"{title}: {verdict}", listed(refused), done)
    if not done:
        return end_idle(project, f"{title}: nothing new to score", "There is no new batch.", done, today)
    places = " and in ".join([*([table.label] if table else []), str(project.folder / "scores")])
    return end_as("Scored", f"{title}: scored {which(scored)}", f"The scores are in {places}.", done)
