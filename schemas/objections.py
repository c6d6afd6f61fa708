"""Why a candidate cannot be chosen. Code decides on these records; their sentences are only for showing."""

from dataclasses import dataclass

from .criteria import Criterion


@dataclass(frozen=True)
class IsBaseline:
    def __str__(self) -> str:
        return "It ignores the inputs, and is shown only for comparison."


@dataclass(frozen=True)
class Unmeasurable:
    def __str__(self) -> str:
        return "Its figure is undefined in every fold."


@dataclass(frozen=True)
class NoBetterThanBaseline:
    def __str__(self) -> str:
        return "It does not beat the baseline."


@dataclass(frozen=True)
class MissedCriterion:
    criterion: Criterion
    value: float | None

    def __str__(self) -> str:
        return f"It misses {self.criterion}, with {'no figure' if self.value is None else f'{self.value:.4g}'}."


@dataclass(frozen=True)
class GivesUpTooMuch:
    given_up: float
    allowed: float

    def __str__(self) -> str:
        return f"It gives up {self.given_up:.3f} against the most accurate setting; {self.allowed:.3f} is allowed."


Objection = IsBaseline | Unmeasurable | NoBetterThanBaseline | MissedCriterion | GivesUpTooMuch
