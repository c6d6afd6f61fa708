"""Building new rows as a stored contract says that the training rows were built."""

import hashlib
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import date, datetime, timedelta
from itertools import groupby
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, Reading
from ...schemas.building import AS_OF, Derived, Distance, Joined, Measured, Summary
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput, NoRows, RejectedBatch
from ...schemas.findings import Code, Finding
from .. import Batch, Problem, conform, counted, read_batches
from .columns import as_contracted, as_of_column
from .distances import days_between
from .events import Events
from .expressions import evaluate, holds
from .keys import lost_digits
from .lineage import made_together, parents, related_columns
from .lookups import Lookup
from .outcome import active_rows, earlier, measure
from .portable import DAY
from .related import Related, as_read, open_table
from .sources import Sources, stand_ins

MOST_STALE_SHARE = 0.1  # of the rows
FEWEST_TO_JUDGE = 20  # rows that would have matched in training
LEAST_MATCHED = 0.25  # of those
SHORT_HISTORY, TOO_SHORT_HISTORY = 0.9, 0.5  # of its length in training; an extract that rolls forward is as long


@dataclass
class _Tally:
    """Of all chunks so far, by related table."""

    rows: int = 0
    matched: Counter[str] = field(default_factory=Counter)
    stale: Counter[str] = field(default_factory=Counter)
    lost_digits: dict[str, str] = field(default_factory=dict)  # the message, where keys did not match for that reason


class Builder:
    """Reads raw rows, and builds the wanted columns. Each related table is read once, when it is first needed.

    `tables` stand in for the brief's related tables. `as_of` stands in for the rows' time.
    """

    def __init__(
        self, contract: Contract, brief: Brief, tables: Sources | None = None, as_of: date | str | None = None
    ) -> None:
        self._contract, self._columns, self._raw = contract, contract.by_name(), as_read(contract)
        self._builds_nothing = len(self._raw.columns) == len(self._columns) and not contract.building
        self._trained = brief.data
        self._keys_table = next(iter(brief.keys_table), None)
        self._sources = stand_ins(brief.keys_table | brief.tables, tables)
        self._time = contract.building.time if contract.building else None
        self._outcome = next((column.built for column in contract.columns if isinstance(column.built, Measured)), None)
        if as_of is not None and self._time is None:
            raise BadInput("This model reads no events, so it cannot be scored as of a date. Leave out --as-of.")
        self._as_of = None if as_of is None else _as_time(as_of, self._columns[self._time or AS_OF])
        self._lookups: dict[str, Lookup] = {}
        self._events: dict[str, Events] = {}

    def conform(self, frame: pd.DataFrame, needed: Sequence[str], optional: Sequence[str] = ()) -> Batch:
        """As `tables.conform`, where the columns may be built. An optional one is built if the frame allows it."""
        return self._built(conform(frame, *self._to_read(needed, optional)), needed, optional, _Tally())

    def read_batches(
        self, reading: Reading | None, needed: Sequence[str], optional: Sequence[str] = (), chunk_rows: int = 100_000
    ) -> Iterator[Batch]:
        """As `tables.read_batches`. With no `reading`, the rows are the keys that are active as of the date."""
        if reading is None:
            rows = self.active_keys()
            chunks = (rows.iloc[at : at + chunk_rows].reset_index(drop=True) for at in range(0, len(rows), chunk_rows))
            batches = (Batch(chunk, {}) for chunk in chunks)
        else:
            batches = read_batches(reading, *self._to_read(needed, optional), chunk_rows, self._trained)
        tally = _Tally()
        return (self._built(batch, needed, optional, tally) for batch in batches)

    def active_keys(self) -> pd.DataFrame:
        """The rows that [outcome] makes for the as-of date."""
        if self._outcome is None:
            raise BadInput("Name the rows to score. Only a model with [outcome] can find its own.")
        if self._as_of is None:
            raise BadInput("Name the rows to score, or give --as-of DATE to score every active key.")
        name, events = self._outcome.table, self._events_of(self._outcome.table)
        history, dates = events.related.link.history, pd.Series([self._as_of])
        assert history
        rows, _ = active_rows(events, dates, self._outcome.active, history.delay)
        if len(rows):
            return rows
        if self._as_of > events.feed.last:
            raise RejectedBatch(self._stopped(name))
        raise NoRows(f"No key is active as of {self._as_of:%Y-%m-%d}: {name} begin on {events.feed.first:%Y-%m-%d}.")

    def digest(self) -> str:
        """Changes when the content of a related table does. Empty if there is none."""
        digests = [self._table(name).related.digest for name in self._contract.related]
        return hashlib.sha256(" ".join(digests).encode()).hexdigest() if digests else ""

    def _to_read(self, needed: Sequence[str], optional: Sequence[str]) -> tuple[Contract, list[str], list[str]]:
        if self._builds_nothing:
            return self._contract, list(needed), list(optional)
        stated = {self._time} if self._as_of is not None else set()
        sure, maybe = (self._lineage(names, stated) for names in (needed, [*optional, *self._filtered_on()]))
        # A batch may describe its own keys, as data.source did.
        described = [
            column.model_copy(update={"built": None})
            for column in map(self._columns.__getitem__, dict.fromkeys([*sure, *maybe]))
            if isinstance(column.built, Joined) and column.built.table == self._keys_table
        ]
        raw = self._raw.model_copy(update={"columns": (*self._raw.columns, *described)}) if described else self._raw
        sure, maybe = ([name for name in names if self._columns[name].built is None] for names in (sure, maybe))
        return raw, sure, [name for name in maybe if name not in sure] + [column.name for column in described]

    def _lineage(self, names: Sequence[str], given: set[str | None]) -> list[str]:
        """As `made_from`, without the given columns and what only they are made from."""
        found = set(names) - given
        for column in reversed(self._contract.columns):
            if column.name in found:
                found |= set(parents(self._contract, column)) - given
        return [name for name in self._columns if name in found]

    def _filtered_on(self) -> list[str]:
        where = self._contract.building and self._contract.building.where
        return list(where.reads) if where else []

    def _built(self, batch: Batch, needed: Sequence[str], optional: Sequence[str], tally: _Tally) -> Batch:
        if self._builds_nothing:
            return batch
        values, problems = {str(name): cells for name, cells in batch.frame.items()}, dict(batch.problems)
        rows, cautions = len(batch.frame), dict(batch.cautions)
        tally.rows += rows
        if self._as_of is not None and self._time:
            values[self._time] = pd.Series(np.full(rows, self._as_of.to_datetime64()))
        wanted = self._lineage([*needed, *optional, *self._filtered_on()], set(values))
        for _, group in groupby(map(self._columns.__getitem__, wanted), made_together):
            columns = list(group)
            sources = parents(self._contract, columns[0])
            if columns[0].built is None or not set(sources) <= set(values) or not rows:
                continue
            frame = pd.DataFrame({name: values[name] for name in sources}, index=pd.RangeIndex(rows), copy=False)
            if made := self._make(columns, frame, tally, cautions):
                built = as_contracted(columns, dict(zip((column.name for column in columns), made, strict=True)))
                values |= {str(name): cells for name, cells in built.frame.items()}
                for column in (column for column in columns if column.name in built.problems):
                    problems[column.name] = _inherited(column, built.problems[column.name], sources, problems)
        frame = pd.DataFrame(values, index=pd.RangeIndex(rows), copy=False)
        where = self._contract.building and self._contract.building.where
        if where and set(where.reads) <= set(values):
            cautions[f"outside data.where ({where.text})"] = ~holds(where, frame)
        cautions = {words: marked for words, marked in cautions.items() if marked.any()}
        return Batch(frame, problems, (*batch.findings, *self._findings(tally)), cautions, batch.written)

    def _make(
        self, columns: list[Column], frame: pd.DataFrame, tally: _Tally, cautions: dict[str, np.ndarray]
    ) -> list[pd.Series]:
        recipe, recipes = columns[0].built, [column.built for column in columns]
        if isinstance(recipe, Derived):
            return [evaluate(recipe.expression, frame)]
        if isinstance(recipe, Distance):
            return [days_between(recipe, frame)]
        assert recipe
        name, table = recipe.table, self._table(recipe.table)
        places = table.places(frame)
        loss = (places < 0).any() and lost_digits(frame, places, table.keys, table.related.link, "the rows")
        if loss and loss.breaks_join:
            tally.lost_digits[name] = loss.message
        if isinstance(table, Lookup):
            tally.matched[name] += int(np.count_nonzero(places >= 0))
            cautions[f"{' and '.join(table.related.link.key)} is not in {name}"] = places < 0
            return table.columns(places, [joined.column for joined in recipes if isinstance(joined, Joined)])
        times, history = frame.loc[:, self._time or AS_OF], table.related.link.history
        assert history
        if isinstance(recipe, Measured):
            return [measure(table, recipe, places, times, table.feed.last)] if table.has_outcome else []
        known = earlier(times, history.delay)
        stale = (table.feed.silent_days(known) > history.quiet_days) & (known > history.first).to_numpy()
        tally.matched[name] += int(np.count_nonzero(places >= 0))
        tally.stale[name] += int(np.count_nonzero(stale))
        cautions[f"no {name} arrived in the time before this row"] = stale
        cautions[f"{self._time} is blank, so {name} cannot be summarised"] = times.isna().to_numpy()
        return table.summarise(
            places, times, [summary for summary in recipes if isinstance(summary, Summary)], history.delay
        )

    def _findings(self, tally: _Tally) -> Iterator[Finding]:
        for name, matched in tally.matched.items():
            table = self._table(name)
            link = table.related.link
            yield from table.related.findings
            if name in tally.lost_digits:
                yield Finding(code=Code.UNMATCHED_KEY, severity="warning", message=tally.lost_digits[name])
            expected = link.matched * tally.rows
            if expected >= FEWEST_TO_JUDGE and matched < LEAST_MATCHED * expected:
                message = (
                    f"{name} has the {' and '.join(link.key)} of only {matched:,} of {tally.rows:,} rows, against "
                    f"{link.matched:.0%} in training. "
                ) + tally.lost_digits.get(name, f"Check that {link.label} is the right table.")
                yield Finding(code=Code.UNMATCHED_KEY, severity="error", message=message)
            if stale := tally.stale[name]:
                severity = "error" if stale > MOST_STALE_SHARE * tally.rows else "warning"
                yield Finding(code=Code.STALE_EVENTS, severity=severity, message=self._stopped(name, stale))
            if isinstance(table, Events) and (history := link.history):
                now, then = (
                    extent.last.timestamp() - extent.first.timestamp() + DAY for extent in (table.feed, history)
                )
                share = now / then
                if share < SHORT_HISTORY and table.feed.first > history.first + timedelta(history.quiet_days):
                    message = (
                        f"{name} now begin on {table.feed.first:%Y-%m-%d}, and in training on "
                        f"{history.first:%Y-%m-%d}, so totals over earlier events are too low. Give the whole history."
                    )
                    severity = "error" if share < TOO_SHORT_HISTORY else "warning"
                    yield Finding(code=Code.STALE_EVENTS, severity=severity, message=message)

    def _stopped(self, name: str, rows: int | None = None) -> str:
        feed = self._events_of(name).feed
        return (
            f"Events have stopped arriving: {name} run from {feed.first:%Y-%m-%d} to {feed.last:%Y-%m-%d}, and are "
            f"missing before the time of {'every row' if rows is None else counted(rows, 'row')}, whose keys would all "
            f"look idle. Bring {name} up to date, or give another file with --set tables.{name}.source=FILE."
        )

    def _table(self, name: str) -> Lookup | Events:
        link = self._contract.related[name].link
        assert link
        if link.history:
            return self._events_of(name)
        if name not in self._lookups:
            self._lookups[name] = Lookup(self._open(name), link.ignores)
        return self._lookups[name]

    def _events_of(self, name: str) -> Events:
        if name not in self._events:
            related = self._open(name)
            assert related.link.history
            summaries = [column for column in self._contract.columns if isinstance(column.built, Summary)]
            outcome = self._outcome if self._outcome and self._outcome.table == name else None
            events = Events(related, related.link.history.time, related_columns(summaries, name), outcome)
            events.match_keys(related.link.ignores)
            self._events[name] = events
        return self._events[name]

    def _open(self, name: str) -> Related:
        wanted = related_columns(self._contract.columns, name)
        return open_table(name, self._contract.related[name], self._sources[name], wanted)


def _inherited(column: Column, found: np.ndarray, sources: list[str], problems: dict[str, np.ndarray]) -> np.ndarray:
    """A built column's problems. A key with no events has no gap, and an unreadable cell spoils what is made of it."""
    if column.is_summary:
        return np.where(found == Problem.BLANK, Problem.NONE, found).astype(np.int8)
    for source in (problems[name] for name in sources if name in problems):
        passed_on = (source == Problem.UNREADABLE) | (source == Problem.RULE_BROKEN)
        found = np.where(passed_on, source, found)
    return found


def _as_time(written: date | str, time: Column) -> pd.Timestamp:
    """On the clock of the rows' time."""
    try:
        moment: Any = pd.Timestamp(datetime.fromisoformat(written) if isinstance(written, str) else written)
    except (ValueError, TypeError):
        raise BadInput(f"'{written}' is not a date to score as of. Write one as 2024-06-30.") from None
    if moment.tz and time.edition > 1:  # older models take it as it is written
        cells = {AS_OF: pd.Series([moment.isoformat()])}
        moment = as_contracted([as_of_column(time)], cells).frame.iloc[0, 0]
    return moment.tz_localize(None).as_unit("us")
