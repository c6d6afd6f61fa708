"""The rivals of time: what anyone would forecast for a key from its own earlier outcomes."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..learners.time.panel import Panel, Periods, places_of
from ..learners.time.smoothing import mean_of_known
from ..learners.time.years import as_years
from .dataset import Dataset

Forecast = Callable[[Panel, np.ndarray, np.ndarray], np.ndarray]  # for each row's member and period; NaN if it has none


@dataclass(frozen=True, repr=False, eq=False)
class PastRule:
    name: str
    grid: Periods
    forecast: Forecast

    def outputs(self, known: Dataset, rows: Dataset) -> np.ndarray:
        """Where the rule has nothing to go by, the key's mean stands in, or else that of all keys."""
        assert known.time is not None and rows.time is not None
        keys, overall = self.grid.keys, known.kind.baseline(known.rates, known.fitting_weight)
        panel = Panel.of(self.grid, known.columns(keys), as_years(known.time), known.rates, known.fitting_weight)
        if panel is None:
            return np.tile(overall, (len(rows), 1))
        members = places_of(panel.members, rows.columns(keys))
        periods = self.grid.period_of(as_years(np.nan_to_num(rows.time))) - panel.start
        found = pd.Series(self.forecast(panel, members, periods)).fillna(pd.Series(_mean(panel, members, periods)))
        return np.where(members < 0, overall, found)[:, None]


def past_rules(grid: Periods, years_seen: float) -> Iterator[PastRule]:
    whose = f"each {' and '.join(grid.keys)}'s" if grid.keys else "the"
    if grid.keys:
        yield PastRule(f"{whose} mean", grid, _mean)
    yield PastRule(f"{whose} last value", grid, _last)
    if years_seen >= 1 and grid.cycle > 1:
        yield PastRule(f"{whose} value a year before", grid, _year_before)
        yield PastRule(f"{whose} value a year before, with growth", grid, _year_before_with_growth)


def _mean(panel: Panel, members: np.ndarray, periods: np.ndarray) -> np.ndarray:
    return mean_of_known(panel.means)[members]


def _last(panel: Panel, members: np.ndarray, periods: np.ndarray) -> np.ndarray:
    return pd.DataFrame(panel.means.T).ffill().to_numpy()[-1, members]


def _years_back(panel: Panel, periods: np.ndarray) -> np.ndarray:
    return np.maximum(1, (periods - panel.means.shape[1]) // panel.grid.cycle + 1)


def _year_before(panel: Panel, members: np.ndarray, periods: np.ndarray) -> np.ndarray:
    then = periods - panel.grid.cycle * _years_back(panel, periods)
    return np.where(then >= 0, panel.means[members, then.clip(0)], np.nan)


def _year_before_with_growth(panel: Panel, members: np.ndarray, periods: np.ndarray) -> np.ndarray:
    """Growth is the latest quarter against the same one a year earlier."""
    cycle, before = panel.grid.cycle, _year_before(panel, members, periods)
    now, then = panel.means[:, cycle:][:, -(cycle // 4) :], panel.means[:, :-cycle][:, -(cycle // 4) :]
    now, then = (mean_of_known(np.where(np.isnan(now + then), np.nan, side))[members] for side in (now, then))
    if np.nanmin(panel.means) < 0:
        return before + np.nan_to_num(now - then)
    return before * np.divide(now, then, out=np.ones(len(now)), where=then > 0)
