"""A table with a start and an end for each spell of a key, such as a subscription. sql/spells.py reads it alike.

A spell is running at a time that is after its start and not after its end. Spells that overlap, or follow on by the
next day as renewals do, are one life: the key has not left in between.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ...schemas.building import Measured, Summary
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding
from .. import counted, quoted
from .feed import Feed, as_seconds, by_day, later
from .history import in_order
from .keys import plain_keys
from .lookups import one_row_a_key
from .outcome import keys_at_dates, rows_of
from .related import Related
from .syntax import DAY

FEWEST_RUNNING = 20  # fewer may all have one value by chance


class SpellTable:
    """Its arrays have a place for each spell, in order of key and start. Rows that share both are one spell."""

    def __init__(self, related: Related, start: str, end: str, planned_ends: bool) -> None:
        self.related, link, self.planned_ends = related, related.link, planned_ends
        frame = pd.concat(related.chunks(), ignore_index=True)
        keys, starts = plain_keys(frame, link.key.values(), link.ignores), as_seconds(frame.loc[:, start])
        ends = np.nan_to_num(as_seconds(frame.loc[:, end]), nan=np.inf)
        usable = keys.notna().to_numpy() & (ends >= starts)
        self._note_unusable(int(np.count_nonzero(~usable)), len(frame), start, end)
        codes, distinct = pd.factorize(keys.loc[usable], sort=True)
        self.keys = pd.Index(distinct)
        self._order, spell = np.unique(in_order(codes, starts[usable]), return_inverse=True)
        self._key, self._start = np.real(self._order).astype(int), np.imag(self._order)
        self._end = np.asarray(pd.Series(ends[usable]).groupby(spell).max())
        frame = frame.loc[usable].set_axis(spell)
        self._spelt = [plain_keys(frame, [name], ()).groupby(codes).first() for name in link.key.values()]
        # While a spell runs, its end is not known.
        frame = frame.drop(columns=list(link.key.values())).assign(**{end: np.full(len(frame), "NaT", "M8[us]")})
        self._rows, self._row_ends = frame, ends[usable]
        frame, repeated, disputed = one_row_a_key(frame)
        self._frame = frame.sort_index()
        self._note_disputed(repeated, disputed, start)

        self._reach = pd.Series(self._end).groupby(self._key).cummax().to_numpy()  # the latest end so far
        self._before = pd.Series(self._reach).groupby(self._key).shift().to_numpy()
        is_new = ~(self._start <= self._before + DAY)
        life = is_new.cumsum() - 1
        self._began, self._left = self._start[is_new][life], self._before[is_new][life]
        self._finished = self._reach[np.searchsorted(life, life, "right") - 1]
        self._returns = life - life[np.searchsorted(self._key, self._key)]
        self.continued = int(np.count_nonzero(~is_new))
        self.starts = Feed.of(by_day(self._start))
        self._changes = Feed.of(by_day(np.append(self._start, self._end[np.isfinite(self._end)])))

    @property
    def feed(self) -> Feed:
        """The dates that show the table to have been kept up."""
        return self.starts if self.planned_ends else self._changes

    @property
    def known_until(self) -> pd.Timestamp:
        return self.feed.last

    def places(self, rows: pd.DataFrame) -> np.ndarray:
        """For each row, the number of its key here, or -1."""
        return self.keys.get_indexer(pd.Index(plain_keys(rows, self.related.link.key, self.related.link.ignores)))

    def rows(self, dates: pd.Series, columns: int = 1) -> tuple[pd.DataFrame, np.ndarray]:
        """A row for each key at each date on which it is live, and the numbers of those keys."""
        opens, closes = (
            np.searchsorted(as_seconds(dates), edge, "right")
            for edge in (np.fmax(self._start, self._before), self._end)
        )
        spells, times = keys_at_dates(opens, closes, dates, columns)
        return rows_of(self.related.link, self._spelt, self._key[spells], times), self._key[spells]

    def has_ended(self, places: np.ndarray, times: pd.Series) -> np.ndarray:
        """Or has not started."""
        return self._running(places, times) < 0

    def outcomes(self, recipe: Measured, places: np.ndarray, times: pd.Series, until: pd.Timestamp) -> pd.Series:
        spells, ends = self._running(places, times), later(times, recipe.within)
        ended = pd.Series(self._finished[spells] < as_seconds(ends), dtype=float)
        return ended.where((spells >= 0) & (ends <= until).to_numpy())

    def columns(self, places: np.ndarray, times: pd.Series, names: Sequence[str]) -> list[pd.Series]:
        """Of the running spell that started last."""
        self.related.need(names, list(self._frame))
        spells = self._running(places, times)
        return [pd.Series(self._frame[name].array.take(spells, allow_fill=True)) for name in names]

    def summarise(self, places: np.ndarray, times: pd.Series, summaries: Sequence[Summary]) -> np.ndarray:
        spells = self._running(places, times)
        began = self._began[spells]
        figures = {
            "age": (as_seconds(times) - began) / DAY,
            "spells": self._returns[spells],
            "away": (began - self._left[spells]) / DAY,
        }
        return np.where(spells < 0, np.nan, [figures[summary.statistic] for summary in summaries])

    def filled_in_at_the_end(self, until: float) -> list[str]:
        """The columns that differ only among spells that have ended, as a status or a reason for leaving does."""
        running = self._rows.loc[self._row_ends > until]
        if len(running) < FEWEST_RUNNING:
            return []
        return [
            str(name)
            for name, cells in running.items()
            if cells.nunique(dropna=False) == 1 < self._rows[name].nunique(dropna=False)
        ]

    def ends_expected_before_the_first(self, until: float) -> tuple[float, float]:
        """At the rate of the whole table; and the time of that first end."""
        ended = self._end[self._end <= until]
        first = float(ended.min(initial=until))
        before, ever = (np.maximum(np.minimum(self._end, time) - self._start, 0).sum() for time in (first, until))
        return len(ended) * before / (ever or 1), first

    def _running(self, places: np.ndarray, times: pd.Series) -> np.ndarray:
        """Each row's spell, or -1."""
        now = as_seconds(times)
        spells = np.searchsorted(self._order, in_order(places, now)) - 1
        is_live = (spells >= 0) & (self._key[spells] == places) & (self._reach[spells] >= now)
        while (is_over := is_live & (self._end[spells] < now)).any():  # a short spell inside a longer one
            spells -= is_over
        return np.where(is_live, spells, -1)

    def _note_unusable(self, rows: int, of: int, start: str, end: str) -> None:
        name = self.related.name
        cause = f"no {' or '.join(self.related.link.key.values())}, no {start}, or {end} before {start}"
        if rows > of / 2:
            raise BadInput(f"{rows:,} of the {of:,} rows of {name} have {cause}. Check outcome.start and outcome.end.")
        if rows:
            message = f"{name} has {counted(rows, 'row')} with {cause}, of {of:,}. They were left out."
            self.related.findings.append(Finding(code=Code.UNTIMED_EVENTS, severity="warning", message=message))

    def _note_disputed(self, spells: int, disputed: list[str], start: str) -> None:
        if disputed:
            message = (
                f"{self.related.name} has several rows with the same key and {start} for {counted(spells, 'spell')}. "
                f"Where they differ, in {quoted(disputed)}, the value was left blank."
            )
            self.related.findings.append(Finding(code=Code.REPEATED_KEY, severity="warning", message=message))
