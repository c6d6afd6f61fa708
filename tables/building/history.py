"""What events say at a time. sql/summaries.py has the same figures for a database, and a test holds the two equal.

Events are in order of key and time, so those of a row's window are one stretch, and its total is the difference between
two running totals. The work follows events plus rows, not events times rows.
"""

from collections.abc import Callable, Hashable, Mapping, Sequence
from functools import cache, cached_property
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.building import Summary
from ..blocks import pc
from .feed import as_seconds, earlier, later
from .syntax import DAY

OUTCOME = "\0outcome"  # what each event adds to it; no column can have this name
PARTS = 1e9  # of a unit. Whole units and parts are added apart, and exactly, so the order of the events cannot show


class Stretch(NamedTuple):
    """For each row, places among the events."""

    first: np.ndarray  # of its key
    start: np.ndarray
    stop: np.ndarray


def column_of(summary: Summary) -> str | None:
    return OUTCOME if summary.outcome else summary.column


def summarised_columns(summaries: Sequence[Summary]) -> list[str]:
    return list(dict.fromkeys(filter(None, map(column_of, summaries))))


def in_order(keys: np.ndarray, seconds: np.ndarray) -> np.ndarray:
    """One array that sorts by key and then by time, as complex numbers do. A blank time comes first."""
    pairs = keys.astype(complex)
    pairs.imag = np.where(np.isnan(seconds), -np.inf, seconds)
    return pairs


class SortedEvents:
    """Running totals are kept for the next rows that ask."""

    def __init__(self, keys: np.ndarray, seconds: np.ndarray, columns: Mapping[str, pa.ChunkedArray]) -> None:
        self._keys, self._times, self._columns = keys, seconds, columns
        self._order, self._kept = in_order(self._keys, self._times), dict[Hashable, Any]()

    def summarise(
        self, places: np.ndarray, times: pd.Series, summaries: Sequence[Summary], delay: str | None
    ) -> np.ndarray:
        """Summaries by rows."""

        @cache
        def cut(back: str | None, ahead: str | None = None) -> np.ndarray:
            return np.searchsorted(self._order, in_order(places, as_seconds(later(earlier(times, back), ahead))))

        first, now = np.searchsorted(self._keys, places.astype(self._keys.dtype)), as_seconds(times)
        figures = np.empty((len(summaries), len(places)))
        for figure, summary in zip(figures, summaries, strict=True):
            if outcome := summary.outcome:
                start, stop = cut(outcome.year), cut(outcome.year, outcome.within)
                figure[:] = np.where(start > first, self._total(OUTCOME, None, start, stop), np.nan)
            else:
                stretch = Stretch(first, cut(summary.window) if summary.window else first, cut(delay))
                figure[:] = (
                    self._of_column(summary, stretch) if summary.column else self._of_times(summary, stretch, now)
                )
        figures[:, np.isnan(now)] = np.nan
        return figures

    def between(self, places: np.ndarray, starts: np.ndarray, ends: np.ndarray, column: str | None) -> np.ndarray:
        start, stop = (np.searchsorted(self._order, in_order(places, seconds)) for seconds in (starts, ends))
        total = self._total(column, None, start, stop) if column else stop - start
        return np.where(np.isnan(starts), np.nan, total)

    def _of_times(self, summary: Summary, stretch: Stretch, now: np.ndarray) -> np.ndarray:
        _, start, stop = stretch
        if summary.statistic == "count":
            return stop - start
        # A window may open on a day that has had events already.
        days = np.where(stop > start, self._days[stop] - self._days[np.minimum(start + 1, stop)] + 1, 0)
        first, last = (_taken(self._times, place, stop > start) for place in (start, stop - 1))
        match summary.statistic:
            case "days":
                return days
            case "since_first" | "since_last":
                return (now - (first if summary.statistic == "since_first" else last)) / DAY
            case "pace":
                return days / (np.floor(now / DAY) - np.floor(first / DAY) + 1)
        gap = _ratio(np.floor(last / DAY) - np.floor(first / DAY), days - 1)
        return gap if summary.statistic == "gap" else (now - last) / DAY / gap

    def _of_column(self, summary: Summary, stretch: Stretch) -> np.ndarray:
        (_, start, stop), column, level, statistic = stretch, summary.column or "", summary.level, summary.statistic
        if statistic == "distinct":
            seen = self._once((column, statistic), lambda: _running(self._is_first_of_its_value(column)))
            return seen[stop] - seen[start]
        if statistic in ("min", "max"):
            return _taken(
                self._once((column, statistic), lambda: self._extremes(column, statistic)), stop - 1, stop > start
            )
        if statistic == "last":  # events of one instant share it
            start = np.where(stop > start, self._ties[stop], stop)
        total = self._total(column, level, start, stop)
        if statistic == "sum":
            return total
        filled = self._once((column, level, "filled"), lambda: _running(~np.isnan(self._values(column, level))))
        return _ratio(total, filled[stop] - filled[start])

    def _total(self, column: str, level: str | None, start: np.ndarray, stop: np.ndarray) -> np.ndarray:
        before, after, parts = self._once((column, level), lambda: self._running_totals(column, level))
        units = np.nan_to_num(_taken(after, stop - 1, stop > start) - _taken(before, start, stop > start))
        return units if parts is None else (units * PARTS + (parts[stop] - parts[start])) / PARTS

    def _running_totals(self, column: str, level: str | None) -> tuple[np.ndarray, np.ndarray, np.ndarray | None]:
        """The whole units before each event and after it, and the parts before it. A level has no parts."""
        values = np.nan_to_num(self._values(column, level))
        units = np.floor(values)
        parts = None if level is not None else _running(np.floor((values - units) * PARTS + 0.5).astype(np.int64))
        if np.abs(units).sum() < 2**53:
            totals = _running(units)
            return totals[:-1], totals[1:], parts
        # One key's huge amount would round away the amounts of all later keys.
        after = pd.Series(units).groupby(self._keys).cumsum().to_numpy()
        return np.where(_changes(self._keys), 0, np.roll(after, 1)), after, parts

    def _values(self, column: str, level: str | None) -> np.ndarray:
        cells = self._columns[column]
        return (cells if level is None else pc.equal(cells, level).fill_null(False)).to_numpy().astype(float)

    def _extremes(self, column: str, statistic: str) -> np.ndarray:
        values, none = self._values(column, None), np.inf if statistic == "min" else -np.inf
        by_key = pd.Series(np.where(np.isnan(values), none, values)).groupby(self._keys)
        extremes = (by_key.cummin() if statistic == "min" else by_key.cummax()).to_numpy()
        return np.where(extremes == none, np.nan, extremes)

    def _is_first_of_its_value(self, column: str) -> np.ndarray:
        cells = self._columns[column].combine_chunks()
        cells = cells if pa.types.is_floating(cells.type) else pc.utf8_lower(cells.cast(pa.large_string()))
        codes = cells.dictionary_encode().indices.fill_null(-1).to_numpy()
        return (codes >= 0) & ~pd.Index(self._keys.astype(np.int64) * (len(codes) + 1) + codes).duplicated()

    @cached_property
    def _days(self) -> np.ndarray:
        return _running(_changes(self._keys) | _changes(np.floor(self._times / DAY)))

    @cached_property
    def _ties(self) -> np.ndarray:
        """By the end of a stretch, the first event of its last instant."""
        return np.append(0, np.maximum.accumulate(np.where(_changes(self._order), np.arange(len(self._order)), 0)))

    def _once(self, key: Hashable, work: Callable[[], Any]) -> Any:
        if key not in self._kept:
            self._kept[key] = work()
        return self._kept[key]


def _running(values: np.ndarray) -> np.ndarray:
    """The total before each place."""
    return np.append(0, np.cumsum(values))


def _changes(values: np.ndarray) -> np.ndarray:
    return np.append(True, values[1:] != values[:-1])[: len(values)]


def _taken(values: np.ndarray, places: np.ndarray, where: np.ndarray) -> np.ndarray:
    return np.where(where, values.take(places, mode="clip"), np.nan) if len(values) else np.full(len(places), np.nan)


def _ratio(total: np.ndarray, count: np.ndarray) -> np.ndarray:
    return total / np.where(count > 0, count, np.nan)
