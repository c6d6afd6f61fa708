"""How each input behaved over the periods of training, which is what a later batch may do too."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..measures.periods import cut_periods, months_of, size_of, trend_of, widest_swing
from ..schemas.monitoring import Bins, InputProfile
from .bins import bin_count, bin_of
from .usual import DAYS_A_YEAR, looks_like_clock

VALUES_KEPT = 50
SIZES_KEPT = 120
MONTHS = 12


@dataclass(frozen=True, repr=False, eq=False)
class TrainingPeriods:
    """The training rows of each period, oldest first. There are none where the rows have no time."""

    rows: list[np.ndarray]
    months: list[int | None]

    @classmethod
    def of(cls, times: np.ndarray | None, dated: bool) -> Self:
        """Where they are `dated`, times are seconds since 1970."""
        if times is None:
            return cls([], [])
        times = times.astype("M8[s]") if dated else times
        rows = cut_periods(times)
        return cls(rows, [int(np.median(months_of(times[period]))) if dated else None for period in rows])

    @classmethod
    def of_undated(cls, inputs: pd.DataFrame) -> Self:
        """A month, a season or a year among the inputs tells periods apart too, though not when they were."""
        clocks = []
        for name, values in inputs.select_dtypes(["float", "category"]).items():
            ends = (values.min(), values.max()) if values.dtype == float else (0, 0)
            if looks_like_clock(str(name), *ends) and values.nunique() <= MONTHS:
                clocks.append(pd.factorize(values, sort=True)[0].astype(float))
        return cls.of(max(clocks, key=np.max, default=None), dated=False)

    def period_shift(self, bins: Bins, values: pd.Series) -> float:
        if not self.rows:
            return 0.0
        found = bin_of(bins, values)
        return widest_swing(np.array([np.bincount(found[rows], minlength=bin_count(bins)) for rows in self.rows]))


def learn_profile(values: pd.Series, bins: Bins, periods: TrainingPeriods) -> InputProfile:
    if values.dtype.kind == "M":
        known = values.dropna().sort_values()
        return InputProfile(dates=tuple(known.iloc[:: 1 + len(known) // VALUES_KEPT]))
    period_shift = periods.period_shift(bins, values)
    blank = float(values.iloc[periods.rows[-1]].isna().mean()) if period_shift else 0.0
    if bins.edges is None:
        return InputProfile(
            period_shift=period_shift,
            blank=blank,
            clock=bool(period_shift) and _one_value_each(pd.factorize(values)[0], periods),
        )
    numbers = values.to_numpy(float)
    kept, shares = _summary(numbers[~np.isnan(numbers)])
    whole = size_of(numbers)
    if not period_shift:
        return InputProfile(values=tuple(kept), shares=tuple(shares), sizes=(whole,) if whole else ())
    sizes = [size_of(numbers[rows], month=month) for rows, month in zip(periods.rows, periods.months, strict=True)]
    filled = [known for rows in periods.rows if len(known := numbers[rows][~np.isnan(numbers[rows])])]
    means = np.array([known.clip(kept[0], kept[-1]).mean() for known in filled])
    small_and_whole = bool(np.all(kept == kept.round()) and np.all(np.abs(kept) <= DAYS_A_YEAR))
    return InputProfile(
        values=tuple(kept),
        shares=tuple(shares),
        sizes=tuple(filter(None, sizes))[-SIZES_KEPT:] or ((whole,) if whole else ()),
        period_shift=period_shift,
        mean_range=float(np.ptp(means)) if filled else 0.0,
        trend=trend_of(means),
        clock=small_and_whole and _one_value_each(numbers, periods),
        blank=blank,
    )


def _summary(known: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A few values with their shares. Zeros stand apart, so that the rest are kept however rare they are."""
    others = known[known != 0]
    ranks = (np.arange(VALUES_KEPT) + 0.5) / VALUES_KEPT
    picked = np.quantile(others, ranks, method="inverted_cdf") if len(others) else others
    rows = np.append(np.full(len(picked), len(others) / VALUES_KEPT), len(known) - len(others))
    values, places = np.unique(np.append(picked, 0.0), return_inverse=True)
    shares = np.bincount(places, rows) / max(1, len(known))
    return values[shares > 0], shares[shares > 0].round(6)


def _one_value_each(values: np.ndarray, periods: TrainingPeriods) -> bool:
    """Or two, where short months were joined or a season ends inside one."""
    distinct = [len(np.unique(values[rows])) for rows in periods.rows]
    return bool(np.mean(distinct) <= 1.5)
