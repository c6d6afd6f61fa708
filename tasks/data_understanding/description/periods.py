"""The target by calendar period."""

import numpy as np
import pandas as pd

from ....schemas.profile import Period
from ..bands import FEWEST_ROWS_SHOWN, describe_bands
from ..table import TimeAxis, TypedTable
from .profile import as_bands

MOST_PERIODS = 36
ROWS_A_PERIOD = 25


def describe_periods(table: TypedTable, axis: TimeAxis, unripe: np.ndarray) -> tuple[Period, ...]:
    dated = ~np.isnan(axis.times)
    codes, labels = _cut(axis.times[dated], axis.dated)
    assert table.target is not None
    bands = as_bands(table.target.kind, table.y[dated], codes, labels)
    return tuple(
        Period(**dict(band), unripe=2 * left_out > band.rows)
        for band, left_out in zip(bands, np.bincount(codes, unripe[dated]).tolist(), strict=True)
        if band.rows >= FEWEST_ROWS_SHOWN
    )


def _cut(times: np.ndarray, dated: bool) -> tuple[np.ndarray, tuple[str, ...]]:
    """By the longest unit that loses nothing, or else the shortest that leaves few enough periods."""
    most = int(np.clip(len(times) // ROWS_A_PERIOD, 4, MOST_PERIODS))
    if dated:
        moments, place = np.unique(times, return_inverse=True)
        dates = pd.Series(moments.astype("datetime64[s]"))
        cuts = [pd.factorize(dates.dt.to_period(unit)) for unit in ("Y", "Q", "M", "W", "D", "h")]
        if fitting := [(codes, periods) for codes, periods in cuts if len(periods) <= most]:
            codes, periods = max(fitting, key=lambda cut: len(cut[1]))
            return codes[place], tuple(str(period).split("/")[0] for period in periods)
    return describe_bands(pd.Series(times.astype("datetime64[s]") if dated else times), most)
