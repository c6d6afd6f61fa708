"""The tasks of modelling: one for each candidate."""

from ...report import leaderboard_markdown
from ...schemas.brief import Brief
from ..artifacts import publish
from ..data_preparation.prepare import Prepared
from ..step import step
from . import vote
from .dispatch import tune_all
from .leaderboard import Leaderboard, rank
from .lineup import line_up
from .tuning import Tuned

tune_vote = step(vote.tune_vote, task_run_name="vote")


def tune_candidates(brief: Brief, prepared: Prepared) -> Leaderboard:
    lineup = line_up(brief, prepared)
    tuned = tune_all(prepared.folds, lineup, brief.compute.dask)
    if "vote" in lineup.shown:
        members = [own for name in lineup.voters if isinstance(own := tuned[name], Tuned)]
        try:
            tuned["vote"] = tune_vote(prepared.folds, prepared.objective, members)
        except Exception as error:  # reported on the scorecard, like any candidate's failure
            tuned["vote"] = error
    return rank(prepared, lineup, tuned)


def publish_leaderboard(brief: Brief, board: Leaderboard) -> None:
    metric = board.prepared.objective.metric
    markdown = leaderboard_markdown(brief.project, board.candidates, metric, board.left_out, board.step_back)
    publish(brief.project, "leaderboard", markdown)
