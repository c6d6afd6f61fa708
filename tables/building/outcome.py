"""Rows and their target, from events alone."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...schemas.brief import rough_days
from ...schemas.building import AS_OF, Link, Measured, Summary
from ...schemas.errors import BadInput
from ...schemas.spans import Span
from .events import OUTCOME_TIME, Events
from .feed import PATIENCE, Feed, as_seconds, earlier, later
from .history import OUTCOME
from .related import Related
from .summaries import NEARLY_ALL
from .syntax import DAY

MOST_CELLS = 200_000_000


@dataclass(frozen=True, repr=False, eq=False)
class EventOutcome:
    events: Events
    recipe: Measured
    delay: str | None

    @property
    def related(self) -> Related:
        return self.events.related

    @property
    def feed(self) -> Feed:
        return self.events.feed

    @property
    def known_until(self) -> pd.Timestamp:
        """Events of the last `delay` have not all arrived."""
        return earlier(pd.Series([self.feed.last]), self.delay).iloc[0]

    def places(self, rows: pd.DataFrame) -> np.ndarray:
        return self.events.places(rows)

    def rows(self, dates: pd.Series, columns: int = 1) -> tuple[pd.DataFrame, np.ndarray]:
        """A row for each key at each date on which it is active and live, and the numbers of those keys.

        `columns` is how many the rows will have in the end.
        """
        keys, active = self.events.lifetimes(), self.recipe.active
        opens = np.searchsorted(as_seconds(earlier(dates, self.delay)), keys["first_t"], side="right")
        closes = np.full(len(keys), len(dates))
        if active:
            closes = np.searchsorted(as_seconds(earlier(dates, active)), keys["last_t"], side="right")
        places, times = keys_at_dates(opens, closes, dates, columns)
        kept = ~self.has_ended(places, times)
        if active:
            kept &= self.events.between(places, earlier(times, active), earlier(times, self.delay), None) > 0
        spelt = [keys.loc[:, f"k{at}"] for at in range(len(self.related.link.key))]
        return rows_of(self.related.link, spelt, places[kept], times.loc[kept]), places[kept]

    def has_ended(self, places: np.ndarray, times: pd.Series) -> np.ndarray:
        """Whether a key's outcome has ended its life, and no later event has brought it back."""
        if not self.recipe.ends:
            return np.zeros(len(places), bool)
        self.events.need(self.recipe.reads)
        name = self.related.name
        asked = [Summary(table=name, statistic="max", column=OUTCOME_TIME), Summary(table=name, statistic="since_last")]
        ended, idle_days = self.events.summarise(places, times, asked, self.delay)
        return (as_seconds(times) - ended) / DAY <= idle_days + self.recipe.grace_days

    def outcomes(self, recipe: Measured, places: np.ndarray, times: pd.Series, until: pd.Timestamp) -> pd.Series:
        """Blank where a row's period reaches past `until`, or its key had ended already."""
        ends = later(times, recipe.within)
        found = self.events.between(places, times, ends, OUTCOME)
        values = {"any": found > 0, "none": found == 0}.get(recipe.measure, found)
        return pd.Series(values, dtype=float).where((ends <= until).to_numpy() & ~self.has_ended(places, times))

    def settled(self, ends: bool | None) -> Self:
        """Unless the brief says, the outcome ends a key's life if silence nearly always follows it."""
        if ends is False or not self.recipe.may_end:
            return self
        events, last = self.events, self.feed.last.timestamp()
        found = events.outcome_events()
        places, seconds = found["k"].to_numpy(), found["t"].to_numpy()
        # Where most keys begin with it, as one-off buyers do with a sale, it is no end to them.
        has_history = np.count_nonzero(seconds > events.lifetimes()["first_t"].to_numpy()[places]) > len(found) / 2
        wait = PATIENCE * float(np.nan_to_num(events.usual_gap_days(last)))
        silence = max(rough_days(self.recipe.within), 2 * wait) * DAY

        def is_final(grace_days: float) -> bool:
            starts = seconds + grace_days * DAY + 1
            seen = starts + silence <= last
            seen = seen if seen.any() else starts <= last
            edges = (pd.Series(pd.to_datetime(edge[seen], unit="s")) for edge in (starts, starts + silence))
            return bool(seen.any() and np.mean(events.between(places[seen], *edges, column=None) == 0) >= NEARLY_ALL)

        grace = next(filter(is_final, (0, wait)), None) if has_history else None
        if grace is None and not ends:
            return self
        return replace(self, recipe=self.recipe.model_copy(update={"ends": True, "grace_days": grace or 0}))


def as_of_dates(first: pd.Timestamp, last: pd.Timestamp, every: str) -> pd.Series:
    """Whole hours, midnights, Mondays or firsts of the month, after `first` and up to `last`."""
    span = Span.parse(every)
    period = {"h": "h", "d": "D", "w": "W-SUN"}.get(span.unit, "M")
    start = (first.to_period(period) + 1).start_time
    return pd.Series(pd.date_range(start, last, freq=span.offset, unit="us"))


def keys_at_dates(
    opens: np.ndarray, closes: np.ndarray, dates: pd.Series, columns: int
) -> tuple[np.ndarray, pd.Series]:
    """Each place of `opens`, once for each date from there up to its place in `closes`; in order of date."""
    counts = np.maximum(closes - opens, 0)
    check_cells(int(counts.sum()), columns)
    places = np.repeat(np.arange(len(counts)), counts)
    at = np.arange(len(places)) - np.repeat(counts.cumsum() - counts - opens, counts)
    order = np.argsort(at, kind="stable")
    return places[order], pd.Series(dates.to_numpy()[at[order]])


def rows_of(link: Link, spelt: Sequence[pd.Series], places: np.ndarray, times: pd.Series) -> pd.DataFrame:
    """`spelt` has each part of every key."""
    keys = {name: part.astype("str").array.take(places) for name, part in zip(link.key, spelt, strict=True)}
    return pd.DataFrame({**keys, AS_OF: times.to_numpy()})


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise BadInput(
            f"[outcome] would make up to {rows:,} rows of {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            "Lengthen outcome.every, shorten outcome.active, or drop columns of the events."
        )
