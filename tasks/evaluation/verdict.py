"""From the holdout's figures to the decision, with the comparisons that the business asked for."""

from dataclasses import dataclass

from ...schemas.brief import Brief
from ...schemas.results import Check, Choice, Incumbent, Money, TimeComparison
from ..data_understanding.records import Understanding
from ..modelling.leaderboard import Leaderboard
from .decision import decide
from .holdout import Holdout, compare_with_in_time
from .incumbent import compare_with_incumbent
from .money import price


@dataclass(frozen=True, repr=False, eq=False)
class Evaluation:
    choice: Choice
    holdout: Holdout
    time: TimeComparison | None
    money: Money | None
    incumbent: Incumbent | None
    checks: tuple[Check, ...]

    @property
    def go(self) -> bool:
        return all(check.passed for check in self.checks)


def reach_decision(
    brief: Brief, understanding: Understanding, leaderboard: Leaderboard, choice: Choice, holdout: Holdout
) -> Evaluation:
    objective, seed = leaderboard.prepared.objective, brief.modelling.seed
    time = compare_with_in_time(brief, understanding, leaderboard, holdout)
    rival = compare_with_incumbent(brief.evaluation.incumbent, understanding, objective, holdout, seed)
    checks = decide(understanding, leaderboard, holdout, time)
    return Evaluation(choice, holdout, time, price(objective, holdout, rival, seed), rival and rival.comparison, checks)
