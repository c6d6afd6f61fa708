"""A batch's use of the related tables, and what that shows to be wrong with them."""

from collections import Counter
from collections.abc import Hashable, Iterator
from datetime import timedelta

import numpy as np
import pandas as pd

from ...schemas.brief import rough_days
from ...schemas.building import Measured, Summary
from ...schemas.findings import Code, Finding
from .. import counted
from .events import Events
from .feed import earlier
from .keys import lost_digits, plain_keys
from .lookups import Lookup
from .opening import OpenTables
from .outcome import EventOutcome
from .spells import SpellTable
from .syntax import DAY

MOST_STALE_SHARE = 0.1  # of the rows
FEWEST_TO_JUDGE = 20  # rows that would have matched in training
LEAST_MATCHED = 0.25  # of those
SHORT_HISTORY, TOO_SHORT_HISTORY = 0.9, 0.5  # of its length in training; an extract that rolls forward is as long


class BatchJoins:
    """Findings are of all chunks so far, and cautions of the latest. `own` is a table that the batch itself holds."""

    def __init__(self, tables: OpenTables, time: str, own: str | None) -> None:
        self._tables, self._time, self._own, self._rows = tables, time, own, 0
        self._matched, self._stale, self._long_stale = Counter[str](), Counter[str](), Counter[str]()
        self._lost_digits: dict[str, str] = {}
        self._chunk_places: dict[str, np.ndarray] = {}
        self._chunk_keys: dict[Hashable, pd.Index] = {}
        self.cautions: dict[str, np.ndarray] = {}

    def start_chunk(self, rows: int) -> None:
        self._rows, self.cautions, self._chunk_places, self._chunk_keys = self._rows + rows, {}, {}, {}

    def join(self, table: str, columns: list[str], frame: pd.DataFrame) -> list[pd.Series]:
        opened, places = self._tables[table], self._places(table, frame)
        if isinstance(opened, SpellTable):
            return opened.columns(places, frame.loc[:, self._time], columns)
        assert isinstance(opened, Lookup)
        self.cautions[f"{' and '.join(opened.related.link.key)} is not in {table}"] = places < 0
        return opened.columns(places, columns)

    def summarise(self, table: str, summaries: list[Summary], frame: pd.DataFrame) -> np.ndarray:
        opened, places = self._tables[table], self._places(table, frame)
        if isinstance(opened, SpellTable):
            return opened.summarise(places, frame.loc[:, self._time], summaries)
        assert isinstance(opened, Events)
        if (history := opened.related.link.history) is None:
            return opened.summarise(places, None, summaries, None)
        times = frame.loc[:, self._time]
        known = earlier(times, history.delay)
        stale = (opened.feed.silent_days(known) > history.quiet_days) & (known > history.first).to_numpy()
        self._stale[table] += int(np.count_nonzero(stale))
        self._long_stale[table] = self._stale[table]
        self.cautions[f"no {table} arrived in the time before this row"] = stale
        self.cautions[f"{self._time} is blank, so {table} cannot be summarised"] = times.isna().to_numpy()
        return opened.summarise(places, times, summaries, history.delay)

    def measure(self, outcome: Measured, frame: pd.DataFrame) -> list[pd.Series]:
        lives = self._tables.lives()
        if isinstance(lives, EventOutcome) and not lives.events.has_outcome:
            return []
        return [lives.outcomes(outcome, lives.places(frame), frame.loc[:, self._time], lives.known_until)]

    def check_lives(self, outcome: Measured, frame: pd.DataFrame) -> None:
        """Mark the rows whose key has ended, or may have since the table was exported."""
        lives, name, times = self._tables.lives(), outcome.table, frame.loc[:, self._time]
        link = lives.related.link
        self.cautions[f"{' and '.join(link.key)} is not live on this date"] = lives.has_ended(
            self._places(name, frame), times
        )
        if link.spells and name != self._own:
            days = ((times - lives.feed.last) / pd.Timedelta(days=1)).to_numpy() - link.spells.quiet_days
            self.cautions[f"{name} is out of date, so it may have ended already"] = days > 0
            self._stale[name] += int(np.count_nonzero(days > 0))
            self._long_stale[name] += int(np.count_nonzero(days > rough_days(outcome.every)))

    def findings(self) -> Iterator[Finding]:
        for name, matched in self._matched.items():
            table = self._tables[name]
            link = table.related.link
            yield from table.related.findings
            if name in self._lost_digits:
                yield Finding(code=Code.UNMATCHED_KEY, severity="warning", message=self._lost_digits[name])
            expected = link.matched * self._rows
            if expected >= FEWEST_TO_JUDGE and matched < LEAST_MATCHED * expected:
                message = (
                    f"{name} has the {' and '.join(link.key)} of only {matched:,} of {self._rows:,} rows, against "
                    f"{link.matched:.0%} in training. "
                ) + self._lost_digits.get(name, f"Check that {link.label} is the right table.")
                yield Finding(code=Code.UNMATCHED_KEY, severity="error", message=message)
            if (stale := self._stale[name]) and not isinstance(table, Lookup):
                severity = "error" if self._long_stale[name] > MOST_STALE_SHARE * self._rows else "warning"
                yield Finding(code=Code.STALE_EVENTS, severity=severity, message=stopped_arriving(table, stale))
            if link.history and isinstance(table, Events):
                yield from _on_short_history(table)

    def _places(self, name: str, frame: pd.DataFrame) -> np.ndarray:
        if name in self._chunk_places:
            return self._chunk_places[name]
        table = self._tables[name]
        link = table.related.link
        if (key := (*link.key, link.ignores)) not in self._chunk_keys:  # tables often share one
            self._chunk_keys[key] = pd.Index(plain_keys(frame, link.key, link.ignores))
        places = self._chunk_places[name] = table.keys.get_indexer(self._chunk_keys[key])
        self._matched[name] += int(np.count_nonzero(places >= 0))
        loss = bool((places < 0).any()) and lost_digits(frame, places, table.keys, link, "the rows")
        if loss and loss.breaks_join:
            self._lost_digits[name] = loss.message
        return places


def stopped_arriving(table: Events | EventOutcome | SpellTable, rows: int | None = None) -> str:
    name, feed = table.related.name, table.feed
    if isinstance(table, SpellTable):
        return (
            f"The last start or end in {name} is on {feed.last:%Y-%m-%d}, so keys that ended since then look live. "
            f"Bring {name} up to date, or give another file with --set tables.{name}.source=FILE."
        )
    return (
        f"Events have stopped arriving: {name} run from {feed.first:%Y-%m-%d} to {feed.last:%Y-%m-%d}, and are "
        f"missing before the time of {'every row' if rows is None else counted(rows, 'row')}, whose keys would all "
        f"look idle. Bring {name} up to date, or give another file with --set tables.{name}.source=FILE."
    )


def _on_short_history(events: Events) -> Iterator[Finding]:
    feed, history = events.feed, events.related.link.history
    assert history
    now, then = (extent.last.timestamp() - extent.first.timestamp() + DAY for extent in (feed, history))
    if now < SHORT_HISTORY * then and feed.first > history.first + timedelta(history.quiet_days):
        message = (
            f"{events.related.name} now begin on {feed.first:%Y-%m-%d}, and in training on "
            f"{history.first:%Y-%m-%d}, so totals over earlier events are too low. Give the whole history."
        )
        severity = "error" if now < TOO_SHORT_HISTORY * then else "warning"
        yield Finding(code=Code.STALE_EVENTS, severity=severity, message=message)
