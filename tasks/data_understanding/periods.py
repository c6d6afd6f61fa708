"""The target by calendar period."""

import numpy as np
import pandas as pd

from ...schemas.profile import Period
from .bands import FEWEST_ROWS_SHOWN, describe_bands
from .clocks import Clock
from .study import Study

MOST_PERIODS = 36
ROWS_A_PERIOD = 25


def describe_periods(study: Study, clock: Clock, unripe: np.ndarray) -> tuple[Period, ...]:
    dated = ~np.isnan(clock.times)
    codes, labels = _cut(clock.times[dated], clock.dated)
    y, rows, left_out = study.y[dated], np.bincount(codes), np.bincount(codes, unripe[dated])
    return tuple(
        Period(
            label=label,
            rows=int(rows[at]),
            class_rows=np.bincount(y[codes == at], minlength=study.classes).tolist() if study.classes else (),
            mean=None if study.classes else float(y[codes == at].mean()),
            unripe=bool(2 * left_out[at] > rows[at]),
        )
        for at, label in enumerate(labels)
        if rows[at] >= FEWEST_ROWS_SHOWN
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
