"""The tasks of modelling: one for each candidate."""

from ...measures.objective import Objective
from ...report import leaderboard_markdown
from ...schemas.brief import Brief
from ...selection import vote
from ...selection.trial import Judge
from ...selection.tuning import Tuned
from ..artifacts import publish
from ..data_preparation.prepare import Prepared
from ..step import step
from .dispatch import tune_all
from .leaderboard import Leaderboard, rank
from .lineup import line_up, shape_of

tune_vote = step(vote.tune_vote, task_run_name="vote")


def tune_candidates(brief: Brief, objective: Objective, prepared: Prepared) -> Leaderboard:
    lineup = line_up(brief, objective, shape_of(prepared, objective, brief.modelling.loss))
    tuned = tune_all(prepared.folds, lineup, brief.compute.dask)
    if "vote" in lineup.shown:
        members = [member for name in lineup.voters if isinstance(member := tuned[name], Tuned)]
        try:
            tuned["vote"] = tune_vote(prepared.folds, objective, members)
        except Exception as error:  # reported on the scorecard, like any candidate's failure
            tuned["vote"] = error
    return rank({name: tuned[name] for name in lineup.shown}, Judge(prepared.folds, objective), lineup.left_out)


def publish_leaderboard(project: str, metric: str, board: Leaderboard) -> None:
    markdown = leaderboard_markdown(project, board.candidates, metric, board.left_out, board.step_back)
    publish(project, "leaderboard", markdown)
