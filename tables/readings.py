"""Cells that can be read two ways: with a decimal point or comma, or with the month or the day first."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

STRAY_SHARE = 0.05  # up to this share of cells may go against their column's form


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
        """A column's own evidence outweighs a setting for the whole file, unless it is only a few stray cells."""
        weak = self.first + self.second <= STRAY_SHARE * self.open
        return stated if self.second_wins is None or (weak and stated is not None) else self.second_wins

    @property
    def mixed(self) -> bool:
        return self.first > 0 and self.second_wins is None


@dataclass(frozen=True, repr=False, eq=False)
class Readings:
    """Each value read both ways, with NaN or NaT where that way fails."""

    first: np.ndarray
    second: np.ndarray

    @cached_property
    def readable(self) -> np.ndarray:
        return ~(np.isnan(self.first) & np.isnan(self.second))

    @property
    def open(self) -> np.ndarray:
        return ~np.isnan(self.first) & ~np.isnan(self.second) & (self.first != self.second)

    def votes(self, counts: np.ndarray) -> Votes:
        sides = (self.readable & np.isnan(self.second), self.readable & np.isnan(self.first), self.open)
        return Votes(*(int(counts.sum(where=side)) for side in sides))

    def settled(self, second: bool | None) -> np.ndarray:
        """A value that can be read only one way is read that way, whatever its column does."""
        chosen, other = (self.second, self.first) if second else (self.first, self.second)
        return np.where(np.isnan(chosen), other, chosen)
