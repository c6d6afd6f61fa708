"""A batch's use of the related tables, and what that shows to be wrong with them."""

from collections import Counter
from collections.abc import Callable, Iterator
from datetime import timedelta
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.building import Measured, Summary
from ...schemas.findings import Code, Finding
from .. import counted
from .events import Events
from .keys import lost_digits
from .outcome import earlier, measure
from .syntax import DAY

MOST_STALE_SHARE = 0.1  # of the rows
FEWEST_TO_JUDGE = 20  # rows that would have matched in training
LEAST_MATCHED = 0.25  # of those
SHORT_HISTORY, TOO_SHORT_HISTORY = 0.9, 0.5  # of its length in training; an extract that rolls forward is as long


class BatchJoins:
    """`table` opens a Lookup or Events by its name. Findings are of all chunks so far, and cautions of the latest."""

    def __init__(self, table: Callable[[str], Any], time: str) -> None:
        self._table, self._time, self._rows = table, time, 0
        self._matched, self._stale = Counter[str](), Counter[str]()
        self._lost_digits: dict[str, str] = {}
        self.cautions: dict[str, np.ndarray] = {}

    def start_chunk(self, rows: int) -> None:
        self._rows, self.cautions = self._rows + rows, {}

    def join(self, table: str, columns: list[str], frame: pd.DataFrame) -> list[pd.Series]:
        lookup, places = self._table(table), self._places(table, frame)
        self.cautions[f"{' and '.join(lookup.related.link.key)} is not in {table}"] = places < 0
        return lookup.columns(places, columns)

    def summarise(self, table: str, summaries: list[Summary], frame: pd.DataFrame) -> list[pd.Series]:
        events, places, times = self._table(table), self._places(table, frame), frame.loc[:, self._time]
        history = events.related.link.history
        known = earlier(times, history.delay)
        stale = (events.feed.silent_days(known) > history.quiet_days) & (known > history.first).to_numpy()
        self._stale[table] += int(np.count_nonzero(stale))
        self.cautions[f"no {table} arrived in the time before this row"] = stale
        self.cautions[f"{self._time} is blank, so {table} cannot be summarised"] = times.isna().to_numpy()
        return events.summarise(places, times, summaries, history.delay)

    def measure(self, outcome: Measured, frame: pd.DataFrame) -> list[pd.Series]:
        events, times = self._table(outcome.table), frame.loc[:, self._time]
        return [measure(events, outcome, events.places(frame), times, events.feed.last)] if events.has_outcome else []

    def findings(self) -> Iterator[Finding]:
        for name, matched in self._matched.items():
            table = self._table(name)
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
            if stale := self._stale[name]:
                severity = "error" if stale > MOST_STALE_SHARE * self._rows else "warning"
                yield Finding(code=Code.STALE_EVENTS, severity=severity, message=stopped_arriving(table, stale))
            if link.history:
                yield from _on_short_history(table)

    def _places(self, name: str, frame: pd.DataFrame) -> np.ndarray:
        table = self._table(name)
        places = table.places(frame)
        self._matched[name] += int(np.count_nonzero(places >= 0))
        loss = (places < 0).any() and lost_digits(frame, places, table.keys, table.related.link, "the rows")
        if loss and loss.breaks_join:
            self._lost_digits[name] = loss.message
        return places


def stopped_arriving(events: Events, rows: int | None = None) -> str:
    name, feed = events.related.name, events.feed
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
