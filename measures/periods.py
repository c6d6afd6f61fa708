"""How a column changes from one period to the next, and how large its numbers are."""

from collections.abc import Sequence

import numpy as np
from scipy.special import chdtrc

from ..schemas.monitoring import FALSE_ALARMS, LEAST_ROWS, Size

FEWEST_PERIODS = 3
MOST_STEPS = 36  # into which a time that is no date is cut
TREND_CORRELATION = 0.7
MIDDLE = np.linspace(0.15, 0.85, 15)  # the quantiles that a size is measured on, clear of wild values
FEWEST_NUMBERS = 10


def cut_periods(times: np.ndarray) -> list[np.ndarray]:
    """The rows of each period, oldest first: months where there are a few, else weeks, days or equal steps."""
    known = np.flatnonzero(~np.isnan(times))
    known = known[np.argsort(times[known], kind="stable")]
    if times.dtype.kind == "M":
        cuts = (np.unique(times[known].astype(f"M8[{unit}]"), return_index=True)[1] for unit in "MWDh")
        starts = next((starts for starts in cuts if len(starts) >= FEWEST_PERIODS), np.zeros(1, int))
    else:
        starts = np.unique(times[known], return_index=True)[1]
        starts = starts[:: 1 + len(starts) // (MOST_STEPS + 1)]
    kept = [0]
    for start in starts:
        if min(start - kept[-1], len(known) - start) >= LEAST_ROWS:
            kept.append(start)
    return np.split(known, kept[1:]) if len(kept) > 1 else []


def months_of(dates: np.ndarray) -> np.ndarray:
    """Of those that are known, counted from 1970."""
    return dates[~np.isnat(dates)].astype("M8[M]").astype(np.int64)


def seasons_of(periods: Sequence[Size]) -> set[int]:
    return {period.month % 12 for period in periods if period.month is not None}


def displaced(usual: np.ndarray, rows: np.ndarray) -> float:
    """The share of `rows` that would have to change bins to match `usual`, less what chance alone displaces."""
    shares = usual / usual.sum()
    seen = np.abs(rows / rows.sum() - shares).sum() / 2
    by_chance = np.sqrt(shares * (1 - shares) / (2 * np.pi * rows.sum())).sum()
    return float(np.sqrt(max(0.0, seen**2 - by_chance**2)))


def widest_swing(periods: np.ndarray) -> float:
    """Of rows counted by period and bin: how far the most unusual period stands from the whole, or 0 if none does."""
    periods = periods[:, periods.any(axis=0)]
    usual = periods.sum(axis=0)
    expected = np.outer(periods.sum(axis=1), usual / usual.sum())
    # One is added, so that a single row in a thin bin proves nothing.
    statistics = ((periods - expected) ** 2 / (expected + 1)).sum(axis=1)
    freedom = max(1, len(usual) - 1)
    unusual = chdtrc(freedom, statistics) < FALSE_ALARMS / len(periods)
    swing = max((displaced(usual, rows) for rows in periods[unusual]), default=0.0)
    if not swing and chdtrc(freedom * (len(periods) - 1), statistics.sum()) < FALSE_ALARMS:
        return float(np.median([displaced(usual, rows) for rows in periods]))
    return swing


def trend_of(means: np.ndarray) -> int:
    """1 where the periods' means rise steadily, -1 where they fall, else 0."""
    if len(means) < 2 or not np.ptp(means):
        return 0
    correlation = np.corrcoef(np.arange(len(means)), means)[0, 1]
    return int(np.sign(correlation)) if abs(correlation) >= TREND_CORRELATION else 0


def with_unit(numbers: np.ndarray) -> np.ndarray:
    """Zeros and blanks are the same in every unit. So is a lone negative value, such as -1 for "never"."""
    negatives = numbers[numbers < 0]
    is_code = len(negatives) and np.ptp(negatives) == 0 and np.any(numbers > 0)
    return numbers > 0 if is_code else np.abs(numbers) > 0


def size_of(numbers: np.ndarray, shares: np.ndarray | None = None, month: int | None = None) -> Size | None:
    """None where too few of them have a unit."""
    kept = with_unit(numbers)
    if np.count_nonzero(kept) < (FEWEST_NUMBERS if shares is None else 1):
        return None
    weights = None if shares is None else shares[kept]
    logs = np.log(np.quantile(np.abs(numbers[kept]), MIDDLE, weights=weights, method="inverted_cdf"))
    return Size(mean=logs.mean(), shape=logs.std(), month=month)
