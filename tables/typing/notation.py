"""The two notations. The first is a decimal point, or the month first; the second a comma, or the day first."""

from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...schemas.brief import Reading
from ...schemas.contract import Column
from ...schemas.errors import BadInput
from ...schemas.findings import Cell, Code, Finding
from .enough import STRAY_SHARE


@dataclass(frozen=True)
class Votes:
    """How many cells can be read only the first way, only the second, and both ways with different results."""

    first: int = 0
    second: int = 0
    open: int = 0

    def __add__(self, other: "Votes") -> "Votes":
        return Votes(self.first + other.first, self.second + other.second, self.open + other.open)

    @property
    def second_wins(self) -> bool | None:
        """None where there is no evidence, or real evidence for both."""
        if self.first == self.second:
            return None
        strays = min(self.first, self.second)
        return self.second > self.first if strays <= max(1, STRAY_SHARE * (self.first + self.second)) else None

    def against(self, stated: bool | None) -> bool | None:
        """A column's evidence outweighs a setting for the whole file, unless it is only a few stray cells."""
        weak = self.first + self.second <= STRAY_SHARE * self.open
        return stated if self.second_wins is None or (weak and stated is not None) else self.second_wins

    @property
    def mixed(self) -> bool:
        return self.first > 0 and self.second_wins is None


@dataclass(frozen=True, repr=False, eq=False)
class TwoWays:
    """Each value read both ways, with NaN or NaT where that way fails."""

    first: np.ndarray
    second: np.ndarray

    @cached_property
    def readable(self) -> np.ndarray:
        return ~(np.isnan(self.first) & np.isnan(self.second))

    @cached_property
    def open(self) -> np.ndarray:
        return ~np.isnan(self.first) & ~np.isnan(self.second) & (self.first != self.second)

    def votes(self, counts: np.ndarray) -> Votes:
        sides = (self.readable & np.isnan(self.second), self.readable & np.isnan(self.first), self.open)
        return Votes(*(int(counts.sum(where=side)) for side in sides))

    def settled(self, second: bool | None) -> np.ndarray:
        """A value that can be read only one way is read that way, whatever its column does."""
        chosen, other = (self.second, self.first) if second else (self.first, self.second)
        return np.where(np.isnan(chosen), other, chosen)


def notation_in(record: Reading | Column | None, kind: str) -> bool | None:
    """Whether a brief states, or a contract stores, the second notation for numbers or for dates."""
    if record is None:
        return None
    return record.day_first if kind == "date" else None if record.decimal is None else record.decimal == ","


def agreed(votes: Iterable[Votes]) -> bool | None:
    """The notation that all columns with evidence share."""
    sides = {vote.second_wins for vote in votes} - {None}
    return sides.pop() if len(sides) == 1 else None


def first_known(*choices: bool | None) -> bool | None:
    return next((bool(choice) for choice in choices if choice is not None), None)


def ambiguity(kind: str, name: str, label: str, votes: Votes, cells: tuple[Cell, ...]) -> BadInput:
    if kind == "date":
        doubt = "some dates have the day first and some the month" if votes.mixed else "day and month could be swapped"
        remedy = "Set data.day_first to true (31/01/2024) or false (01/31/2024)."
    else:
        doubt = "a point or comma could mark decimals or thousands"
        remedy = 'Set data.decimal to "." (1,234.5) or "," (1.234,5).'
    message = f"{name} in {label} is ambiguous from line {cells[0].line}: {doubt}. {remedy}"
    return BadInput(message, [Finding(code=Code.UNPARSED, severity="error", column=name, message=message, cells=cells)])
