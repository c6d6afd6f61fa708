"""Telling a change in the latest rows from a trend, a season, or a level that wanders."""

import math
from dataclasses import dataclass

import numpy as np
import pandas as pd

from .reading import YEAR

MOST_PERIODS = 40
FEWEST_ROWS = 20  # in a period
FEWEST_FOR_AMOUNTS = 6  # periods
EARLIEST_START, LATE_START = 0.3, 0.55  # as shares of the span
CHANGE = 13  # chi-squared of a late change against none
BEYOND_TREND = 6  # and against a steady trend
FOLD = 1.7  # by which the level must change
VANISHED = 6  # a fall by this much is no ordinary season
WANDERS = 3  # standard deviations of the earlier periods' own level


@dataclass(frozen=True)
class LateChange:
    start: float
    before: float
    latest: float
    strength: float


@dataclass(frozen=True, repr=False, eq=False)
class Periods:
    """Runs of about equal rows. Means are compared by their roots, which vary about as much at any level."""

    first: np.ndarray
    when: np.ndarray
    rows: np.ndarray
    means: np.ndarray
    weights: np.ndarray  # of the roots
    is_share: bool

    def roots(self, means: np.ndarray) -> np.ndarray:
        return np.sqrt(np.maximum(0, means) + 0.375 * self.is_share / self.rows)

    def misfit(self, means: np.ndarray) -> np.ndarray:
        return (self.roots(self.means) - self.roots(means)) ** 2 @ self.weights

    def misfit_of_trend(self) -> float:
        """Of a straight line, or of steady growth or decay."""
        line, roots = (self.when - self.when[0])[None] / np.ptp(self.when), self.roots(self.means) + 1e-9
        curve = np.exp(_fitted(line, np.log(roots), self.weights * roots**2))
        curve = curve**2 * self.means.sum() / (curve**2).sum()
        return float(min(self.misfit(_fitted(line, self.means, self.rows))[0], self.misfit(curve)[0]))


def late_change(times: np.ndarray, values: np.ndarray, dated: bool) -> LateChange | None:
    """Of booleans, or of amounts from 0 up. Fits a level that holds, ramps and holds again, and then doubts it."""
    if values.dtype == bool and values.mean() > 0.5:  # a change shows as a multiple only in the rarer outcome
        found = late_change(times, ~values, dated)
        return found and LateChange(found.start, 1 - found.before, 1 - found.latest, found.strength)
    if (periods := _periods(times, values)) is None:
        return None
    when, count = periods.when, len(periods.when)
    passed = (when - when[0]) / np.ptp(when)
    starts, ends = np.triu_indices(count, 1)
    allowed = (passed[starts] >= EARLIEST_START) | (starts == count - 2)
    starts, ends = starts[allowed], ends[allowed]
    ramps = ((when - when[starts, None]) / (when[ends] - when[starts])[:, None]).clip(0, 1)
    fits = np.maximum(0, _fitted(ramps, periods.means, periods.rows))
    best = int((misfits := periods.misfit(fits)).argmin())
    start, before, latest = int(starts[best]), float(fits[best, 0]), float(fits[best, -1])
    scatter = max(1.0, misfits[best] / max(1, count - 4))
    strength = float(periods.misfit(np.full(count, values.mean())) - misfits[best]) / scatter
    beyond_trend = (periods.misfit_of_trend() - misfits[best]) / scatter
    is_late, has_vanished = passed[start] >= LATE_START or start == count - 2, latest * VANISHED < before
    # Growth is ordinary for amounts, so for them only a fall counts.
    is_large = latest * FOLD < before or (periods.is_share and before * (1 - latest) * FOLD < latest * (1 - before))
    is_no_trend = beyond_trend >= BEYOND_TREND or (periods.is_share and is_late and has_vanished)
    if strength < CHANGE or not (is_large and is_no_trend and (is_late or has_vanished)):
        return None
    # Unripe cases pile up ever higher towards the newest rows. A rise that levels off part of the way is growth.
    if latest > before and ends[best] < count - 2 and (1 - latest) * VANISHED > 1 - before:
        return None
    excess = (periods.roots(periods.means) - periods.roots(fits[best])) ** 2 - 1 / periods.weights
    if (math.sqrt(latest) - math.sqrt(before)) ** 2 < WANDERS**2 * excess[: start + 1].mean():
        return None
    middle, end = (when[start] + when[ends[best]]) / 2, times.max()
    year_ago = values[(times >= middle - YEAR) & (times <= end - YEAR)]
    was_so_then = len(year_ago) >= FEWEST_ROWS and (year_ago.mean() - before) / (latest - before) > 0.5
    if dated and end - middle < YEAR and was_so_then:
        return None
    return LateChange(float(periods.first[start]), before, latest, strength)


def _periods(times: np.ndarray, values: np.ndarray) -> Periods | None:
    moments, place, rows = np.unique(times, return_inverse=True, return_counts=True)
    count, is_share = min(MOST_PERIODS, len(times) // FEWEST_ROWS), values.dtype == bool
    of_moment = pd.factorize(((np.cumsum(rows) - rows / 2) / len(times) * count).astype(int))[0]
    rows = np.bincount(period := of_moment[place])
    if len(rows) < (2 if is_share else FEWEST_FOR_AMOUNTS) or not values.var():
        return None
    when, means = (np.bincount(period, each) / rows for each in (times, values))
    weights = 4 * rows * values.mean() / max(np.mean((values - means[period]) ** 2), 1e-9 * values.var())
    return Periods(moments[np.searchsorted(of_moment, np.arange(len(rows)))], when, rows, means, weights, is_share)


def _fitted(shapes: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted least-squares fit of the values to each row of `shapes`."""
    centred = shapes - np.average(shapes, axis=1, weights=weights)[:, None]
    slopes = centred @ (weights * values) / np.maximum(centred**2 @ weights, 1e-300)
    return np.average(values, weights=weights) + slopes[:, None] * centred
