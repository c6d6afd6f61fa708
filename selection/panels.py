"""Whether a table follows the same keys from date to date, such as sales by store and week."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..learners.time.panel import PERIODS, Periods
from ..learners.time.years import DAY, as_years
from .splits import Split
from .timeline import Timeline, moved

FEWEST_VISITS = 4  # dates on which a key has a row, on average
ROWS_A_VISIT = 1.1
MOST_KEYS = 3
MOST_CELLS_A_ROW = 4


def find_panel(split: Split, timeline: Timeline, candidates: Sequence[str]) -> Periods | None:
    """By the fewest columns that tell the rows of one date apart, or else by the key that rows are grouped by."""
    rows = split.development
    assert rows.time is not None
    rows = rows.take(~np.isnan(rows.time))
    assert rows.time is not None
    keys = _telling_apart(rows.columns(candidates), pd.factorize(rows.time)[0])
    if keys is None and split.group_column not in candidates:
        return None
    keys = (split.group_column or "",) if keys is None else keys
    members = len(rows.columns(keys).drop_duplicates()) if keys else 1
    years = as_years(np.unique(rows.time))
    if min(len(years), len(rows) / members) < FEWEST_VISITS:
        return None
    gap = max(np.median(np.diff(years)), members * np.ptp(years) / (MOST_CELLS_A_ROW * len(rows)))
    length = min(PERIODS, key=lambda length: abs(np.log(length / gap)))
    # Months are unequal, so the dates of a regular series are kept in the middle of their periods.
    edge = as_years(timeline.start // 86_400 * 86_400) - DAY * (length / DAY // 2)
    starts = timeline.steps_since(rows.time.min())
    ripe = [moved(start, split.horizon, -1) if split.horizon else start - 1 for start in starts]
    steps = tuple(zip(map(as_years, starts), map(as_years, ripe), strict=True))
    return Periods(keys, edge, length, steps, timeline.reach, regular=2 * len(rows) > members * len(years))


def _telling_apart(frame: pd.DataFrame, visits: np.ndarray) -> tuple[str, ...] | None:
    # A store's floor area tells the rows apart as well as its name does, and a tie goes to the first.
    columns = sorted(frame.items(), key=lambda column: _sparseness(column[1]))
    codes = {str(name): pd.factorize(values)[0] + 1 for name, values in columns}
    keys, members, dates = [], np.zeros(len(frame), np.int64), visits.max() + 1
    while len(frame) > ROWS_A_VISIT * (visits.max() + 1):
        # A key's values come back. Those of a measurement may tell rows apart too, but they do not.
        joined = {name: _paired(members, each) for name, each in codes.items()}
        told = {
            name: _paired(visits, codes[name])
            for name in codes
            if (joined[name].max() + 1) * max(FEWEST_VISITS, dates / MOST_CELLS_A_ROW) <= len(frame)
        }
        best = max(told, key=lambda name: told[name].max() / (joined[name].max() + 1) ** 0.1, default=None)
        if best is None or len(keys) == MOST_KEYS:
            return None
        keys, members, visits = [*keys, best], joined[best], told[best]
        del codes[best]
    return tuple(keys)


def _sparseness(values: pd.Series) -> float:
    """0 for names, 1 for numbers such as 1 to 45, and more for measurements."""
    if not pd.api.types.is_numeric_dtype(values):
        return 0
    distinct = np.unique(values.dropna().to_numpy(float))
    return np.inf if len(distinct) < 2 or np.any(distinct % 1) else (np.ptp(distinct) + 1) / len(distinct)


def _paired(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return pd.factorize(one * (other.max() + 1) + other)[0]
