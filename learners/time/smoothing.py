"""Forecasts for many series at once: plain exponential smoothings, averaged by how well each has done so far."""

from dataclasses import dataclass

import numpy as np
from scipy.ndimage import uniform_filter1d
from scipy.special import softmax

MEMORIES = np.array([0.3, 1, 3, 9, 27, 81])  # of the level, in periods
SEASON_MEMORIES = (6.0, 1.2)  # in years
SHARPNESS = (3.0, 1.0)  # how much a method's error counts against it: on the series itself, and on all series
RECORD_KEPT = 0.85  # from one step to the next
SCORED_PERIODS = 13
WEEK = 7


@dataclass(frozen=True, repr=False, eq=False)
class Methods:
    """Each pairs a season, a slope and a memory. The last axis but one is the series."""

    known: int
    seasons: np.ndarray  # seasons, series, phases
    slopes: np.ndarray  # slopes, series, 1
    levels: np.ndarray  # seasons, slopes, memories, series, 1

    def each(self, periods: np.ndarray) -> np.ndarray:
        phases = periods % self.seasons.shape[-1]
        return self.levels + (self.slopes * self._ahead(periods))[:, None] + self.seasons[:, None, None][..., phases]

    def blended(self, shares: np.ndarray, periods: np.ndarray, held_from: int) -> np.ndarray:
        """Series by periods. `shares` has the shape of `levels`."""
        season = (shares.sum(axis=(1, 2)) * self.seasons).sum(axis=0)
        slope = (shares.sum(axis=(0, 2)) * self.slopes).sum(axis=0)
        level = (shares * self.levels).sum(axis=(0, 1, 2))
        return level + slope * self._ahead(np.minimum(periods, held_from)) + season[:, periods % season.shape[-1]]

    def _ahead(self, periods: np.ndarray) -> np.ndarray:
        return damped(periods - self.known + 1, self.known)


def damped(ahead: np.ndarray, seen: float) -> np.ndarray:
    """A trend that has been `seen` for so long is expected to fade over as long again."""
    return seen * -np.expm1(-ahead / seen)


class Forecaster:
    """Give it more and more of the same series. No forecast depends on a period that it has not been given."""

    def __init__(self, cycle: int) -> None:
        self._cycle, self._methods, self._record = cycle, None, np.zeros(1)

    def forecast(self, series: np.ndarray, periods: np.ndarray, held_from: int) -> np.ndarray:
        """NaN for a series that has no value yet."""
        if self._methods is not None and series.shape[1] > self._methods.known:
            self._record = RECORD_KEPT * self._record + _penalties(self._methods, series)
        self._methods = methods = _fit(series, self._cycle)
        shares = softmax(-self._record + np.zeros(methods.levels.shape), axis=(0, 1, 2))
        return methods.blended(shares, periods, held_from)


def _penalties(methods: Methods, series: np.ndarray) -> np.ndarray:
    periods = np.arange(methods.known, series.shape[1])
    periods = periods[:: 1 + (len(periods) - 1) // SCORED_PERIODS]
    errors = mean_of_known(np.abs(methods.each(periods) - series[:, periods]))[..., None]
    floor = 1e-6 * np.nanmax(np.abs(series)) + 1e-300
    logs = (np.log(np.nan_to_num(each) + floor) for each in (errors, mean_of_known(errors[..., 0])[..., None, None]))
    # A single period says less than a stretch of them.
    return min(1, len(periods) / 4) * np.add(*map(np.multiply, SHARPNESS, logs))


def _fit(series: np.ndarray, cycle: int) -> Methods:
    known = series.shape[1]
    ages, seasons, slopes = np.arange(known)[::-1], _seasons(series, cycle), _slopes(series, cycle)
    weights, filled = np.exp(-ages[:, None] / MEMORIES) + 1e-12, ~np.isnan(series)
    total = np.where(filled.any(axis=1, keepdims=True), filled @ weights, np.nan)
    means = np.array([np.nan_to_num(series - season[:, np.arange(known) % cycle]) @ weights for season in seasons])
    # A mean of earlier periods lags behind a series that has a slope.
    levels = (means[:, None] + slopes * (filled @ (weights * ages[:, None]))) / total
    return Methods(known, seasons, slopes, levels.swapaxes(-1, -2)[..., None])


def _slopes(series: np.ndarray, cycle: int) -> np.ndarray:
    """None, that of all periods, and that of the last year. They compare like seasons, so they need over a year."""
    growth = (series[:, cycle:] - series[:, :-cycle]) / cycle
    if not growth.size:
        return np.zeros((3, len(series), 1))
    slopes = np.nan_to_num([np.zeros(len(series)), mean_of_known(growth), mean_of_known(growth[:, -max(cycle, 3) :])])
    return slopes[..., None] * min(1, 4 * growth.shape[1] / cycle)


def _seasons(series: np.ndarray, cycle: int) -> np.ndarray:
    """None, that of all series, a smooth one, halfway to a series' own, and its own over many years and over few."""
    count, known = series.shape
    weekdays = np.zeros((count, cycle))
    if cycle % WEEK == 0 and known >= 2 * WEEK:  # a daily series has its weekdays in every season
        weekdays = np.tile(np.nan_to_num(mean_of_known(_deviations(series, WEEK))), cycle // WEEK)
    if known < cycle or cycle == 1:
        return np.array([weekdays] * 6)
    periods = np.arange(known)
    by_year = _deviations(series - weekdays[:, periods % cycle] - _slopes(series, cycle)[1] * periods, cycle)
    years_ago = np.arange(by_year.shape[-1])[::-1]
    own, recent = (mean_of_known(by_year, np.exp(-years_ago / memory)) for memory in SEASON_MEMORIES)
    shared = np.nan_to_num(mean_of_known(own.T)) + np.zeros(own.shape)
    own, recent = (np.where(np.isnan(season), shared, season) for season in (own, recent))
    smooth = uniform_filter1d(own, max(1, cycle // 13), mode="wrap")
    return weekdays + np.array([0 * own, shared, smooth, (shared + own) / 2, own, recent])


def _deviations(series: np.ndarray, cycle: int) -> np.ndarray:
    """From the mean of the cycle around each period, as series by phases by cycles."""
    count, known = series.shape
    parts = np.nan_to_num(series), ~np.isnan(series)
    sums, rows = (np.pad(part.cumsum(axis=1), ((0, 0), (1, 0))) for part in parts)
    low = (np.arange(known) - cycle // 2).clip(0, known - cycle)
    deviations = series - (sums[:, low + cycle] - sums[:, low]) / (rows[:, low + cycle] - rows[:, low]).clip(1)
    padded = np.pad(deviations, ((0, 0), (0, -known % cycle)), constant_values=np.nan)
    return padded.reshape(count, -1, cycle).swapaxes(1, 2)


def mean_of_known(values: np.ndarray, weights: np.ndarray | float = 1.0) -> np.ndarray:
    """Along the last axis, of the values that are there; NaN where none is."""
    total = (~np.isnan(values) * weights).sum(axis=-1)
    return np.nansum(values * weights, axis=-1) / np.where(total > 0, total, np.nan)
