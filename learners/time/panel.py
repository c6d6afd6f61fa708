"""Outcomes by key and period, and what of them was known at the start of each step."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from .years import DAY, YEAR_SECONDS

# The length of a period, and how many make a year. Days and weeks go by 52 weeks, which keeps the weekday.
PERIODS = {DAY: 364, 7 * DAY: 52, 1 / 12: 12, 1 / 4: 4, 1.0: 1}
SECOND = 1 / YEAR_SECONDS


@dataclass(frozen=True)
class Periods:
    """The periods and steps of a table. Every fit shares them, so that a row's past does not depend on the fit."""

    keys: tuple[str, ...]  # none, where the table is a single series
    edge: float  # the start of some period
    length: float
    steps: tuple[tuple[float, float], ...]  # when each starts, and the latest time whose outcome is known by then
    reach: float  # how far ahead a model is tested
    regular: bool = True  # most keys have a row on most dates. Else a column only happens to tell a date's rows apart

    @property
    def cycle(self) -> int:
        return PERIODS[self.length]

    def period_of(self, years: np.ndarray | float) -> np.ndarray:
        return np.floor((np.asarray(years) - self.edge + SECOND / 2) / self.length).astype(np.int64)


class Stretch(NamedTuple):
    known: int  # how many periods were known
    first: int
    stop: int


@dataclass(frozen=True, repr=False, eq=False)
class Panel:
    grid: Periods
    members: list[list[float | str]]  # the values of the keys, for each row of `means`
    start: int  # the grid's number of the first period
    means: np.ndarray  # keys by periods; NaN where a key has no row
    earliest: np.ndarray  # the first time in each period or a later one
    latest: np.ndarray  # the last time in each period or an earlier one

    @classmethod
    def of(cls, grid: Periods, keys: pd.DataFrame, years: np.ndarray, y: np.ndarray, weight: np.ndarray) -> Self | None:
        """None where no row has both a time and a key."""
        kept = ~np.isnan(years) & keys.notna().to_numpy().all(axis=1)
        if not kept.any():
            return None
        keys, years, y, weight = keys.loc[kept], years[kept], y[kept], weight[kept]
        members = keys.drop_duplicates().astype(object).to_numpy().tolist() if grid.keys else [[]]
        periods = grid.period_of(years)
        start, count = int(periods.min()), int(np.ptp(periods)) + 1
        cells = places_of(members, keys) * count + periods - start
        totals, cases = (np.bincount(cells, part, len(members) * count) for part in (y * weight, weight))
        means = (totals / np.where(cases > 0, cases, np.nan)).reshape(-1, count)
        times = pd.DataFrame(pd.Series(years).groupby(periods - start).agg(["min", "max"])).reindex(range(count))
        return cls(grid, members, start, means, times["min"].bfill().to_numpy(), times["max"].ffill().to_numpy())

    @property
    def seasonal_from(self) -> float:
        """The time from which a row's past covers a whole year."""
        firsts = (step.first for step in self.steps() if step.known >= self.grid.cycle)
        return next((self.earliest[first] for first in firsts), np.inf)

    def steps(self) -> Iterator[Stretch]:
        """Those that have a past. The first is split up, or else a long stretch of rows would have none."""
        count = len(self.latest)
        starts = {
            int(np.searchsorted(self.earliest, start)): int(np.searchsorted(self.latest, ripe, "right"))
            for start, ripe in self.grid.steps
        }
        wait = self.grid.steps[-1][0] - self.grid.steps[-1][1]
        until = min((first for first, known in starts.items() if known > 1), default=count)
        for known in 2 ** np.arange(count.bit_length()):
            if (first := int(np.searchsorted(self.earliest, self.latest[known - 1] + wait))) < until:
                starts[first] = int(known)
        firsts = sorted(first for first, known in starts.items() if known and first < count)
        for first, stop in zip(firsts, [*firsts[1:], count], strict=False):
            yield Stretch(starts[first], first, stop)


def places_of(members: Sequence[Sequence[float | str]], keys: pd.DataFrame) -> np.ndarray:
    """Each row's place among the members, or -1."""
    if not len(keys.columns):
        return np.zeros(len(keys), np.intp)
    return pd.MultiIndex.from_tuples(list(map(tuple, members))).get_indexer(pd.MultiIndex.from_frame(keys))
