"""The tasks of evaluation."""

from ...report import scorecard_markdown
from ...schemas.brief import Brief
from ..artifacts import publish
from ..modelling.leaderboard import Leaderboard
from ..step import step
from . import choice, holdout, verdict

explain_choice = step(choice.explain_choice)
measure_on_holdout = step(holdout.measure_on_holdout)
reach_decision = step(verdict.reach_decision)


def publish_scorecard(brief: Brief, board: Leaderboard, found: verdict.Evaluation) -> None:
    metric, held = board.prepared.objective.metric, found.holdout
    markdown = scorecard_markdown(
        brief.project, board.candidates, metric, found.choice, held.estimates, held.baseline, found.checks
    )
    publish(brief.project, "scorecard", markdown)
