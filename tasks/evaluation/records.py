"""What evaluation hands to deployment."""

from dataclasses import dataclass

from ...schemas.results import Check, Choice, Incumbent, Money, TimeComparison
from .holdout import Holdout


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
