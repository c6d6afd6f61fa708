"""When a table's events arrived, whatever their key: where they begin and end, and where they fall silent."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.spans import Span
from .syntax import DAY

STRAY_SHARE = 0.01  # of the events, at either end
STRAY_GAPS, LEAST_STRAY_DAYS = 3, 7  # strays lie beyond this many of the longest silences among the rest
PATIENCE = 1.5  # of the longest silence so far, and then a day more


@dataclass(frozen=True, repr=False, eq=False)
class Feed:
    """A day's first and last event, in seconds, for each day that has one."""

    firsts: np.ndarray
    lasts: np.ndarray
    counts: np.ndarray  # of the events on each of those days
    strays: int  # events long before or after all the others, such as a mistyped year; not among those days

    @classmethod
    def of(cls, days: pd.DataFrame) -> "Feed":
        """`days` has first_t, last_t and n, in order."""
        firsts, lasts, counts = (days[name].to_numpy(float) for name in ("first_t", "last_t", "n"))
        if not len(days):
            return cls(firsts, lasts, counts, 0)
        gaps, spare = firsts[1:] - lasts[:-1], max(STRAY_SHARE * counts.sum(), counts.sum() >= 20)
        low = int(np.searchsorted(counts.cumsum(), spare, side="right"))
        high = len(days) - 1 - int(np.searchsorted(counts[::-1].cumsum(), spare, side="right"))
        breaks = np.flatnonzero(gaps > max(STRAY_GAPS * gaps[low:high].max(initial=0), LEAST_STRAY_DAYS * DAY))
        kept = slice(breaks[breaks < low].max(initial=-1) + 1, breaks[breaks >= high].min(initial=len(days)) + 1)
        return cls(firsts[kept], lasts[kept], counts[kept], int(counts.sum() - counts[kept].sum()))

    @property
    def first(self) -> pd.Timestamp:
        return as_time(self.firsts[0])

    @property
    def last(self) -> pd.Timestamp:
        return as_time(self.lasts[-1])

    def quiet_days(self) -> float:
        return float(PATIENCE * (self.firsts[1:] - self.lasts[:-1]).max(initial=0) / DAY + 1)

    def silent_days(self, times: pd.Series) -> np.ndarray:
        """How long before each time the last event came. Infinite where none had, and NaN for a blank."""
        at = as_seconds(times)
        latest = np.append(-np.inf, self.lasts)[np.searchsorted(self.firsts, at)]
        return np.maximum(at - latest, 0) / DAY


def as_seconds(times: pd.Series) -> np.ndarray:
    return (times.to_numpy("M8[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "s")


def by_day(seconds: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(pd.Series(seconds).groupby(seconds // DAY).agg(first_t="min", last_t="max", n="size"))


def earlier(times: pd.Series, span: str | None) -> pd.Series:
    return times - _length(span) if span else times


def later(times: pd.Series, span: str | None) -> pd.Series:
    return times + _length(span) if span else times


def _length(text: str) -> Any:
    """A fixed length is quicker to add than an offset of the calendar."""
    span = Span.parse(text)
    return span.offset if span.unit in ("mo", "y") else np.timedelta64(span.seconds, "s")


def as_time(seconds: float) -> pd.Timestamp:
    return pd.to_datetime(round(seconds * 1e6), unit="us")


def has_times_of_day(times: pd.Series) -> bool:
    return bool((times.dropna() != times.dropna().dt.normalize()).any())
