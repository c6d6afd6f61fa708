"""Building new rows as a stored contract says that the training rows were built."""

import hashlib
from collections.abc import Hashable, Iterator, Sequence
from copy import copy
from dataclasses import replace
from datetime import date, datetime, timedelta
from typing import Any, Self

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, Reading
from ...schemas.building import AS_OF, Joined
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput, NoRows, RejectedBatch
from ...schemas.frames import array_of, frame_of
from .. import Batch, conform, read_batches
from ..batches import Rows
from .batch_joins import BatchJoins, stopped_arriving
from .columns import Retyper, as_of_column
from .events import Events
from .expressions import holds
from .lineage import made_from
from .opening import OpenTables
from .recipes import Walk
from .related import Source, as_read
from .sources import Sources, stand_ins

Layout = tuple[Contract, list[str], list[str]]  # what to read by, and the needed and the optional columns


class Builder:
    """Reads raw rows, and builds the wanted columns. Each related table is read once, when it is first needed.

    `tables` stand in for the brief's related tables. `as_of` stands in for the rows' time, and `today` does so only
    for rows that come without one.
    """

    def __init__(
        self,
        contract: Contract,
        brief: Brief,
        tables: Sources | None = None,
        as_of: date | str | None = None,
        today: date | None = None,
    ) -> None:
        self._contract, self._columns, self._raw = contract, contract.by_name(), as_read(contract)
        self._trained = brief.data
        self._keys_table = next(iter(brief.keys_table), None)
        self.sources = stand_ins(brief.keys_table | brief.tables, tables)
        dates = (name for name in contract.named("time") if self._columns[name].type == "date")
        self._time = (contract.building and contract.building.time) or next(dates, None)
        self._tables = OpenTables(contract, self.sources)
        self._outcome, self._own_table = self._tables.outcome, None
        self._spell_edges = self._edges_of_spells()
        self._walk, self._layouts = Walk(contract), dict[Hashable, Layout]()
        self._set_date(as_of, today)

    def at(self, as_of: date | str | None, today: date | None = None) -> Self:
        """For another date. It shares the related tables, whichever of the two reads them."""
        other = copy(self)
        other._set_date(as_of, today)
        return other

    @property
    def outside_where(self) -> str | None:
        """The key in `Batch.cautions` of the rows that data.where would not have kept."""
        where = self._contract.building and self._contract.building.where
        return f"outside data.where ({where.text})" if where else None

    def conform(self, frame: Rows, needed: Sequence[str], optional: Sequence[str] = ()) -> Batch:
        """As `tables.conform`, where the columns may be built. An optional one is built if the frame allows it."""
        builder = self._with_own_spells(frame) or self
        return builder._built(conform(frame, *builder._to_read(needed, optional)), needed, optional, builder._joins())

    def read_batches(
        self, reading: Reading | None, needed: Sequence[str], optional: Sequence[str] = (), chunk_rows: int = 100_000
    ) -> Iterator[Batch]:
        """As `tables.read_batches`. With no `reading`, or a table of spells, the rows are the keys that are active."""
        if reading is None:
            rows = self.active_keys()
            chunks = (rows.iloc[at : at + chunk_rows].reset_index(drop=True) for at in range(0, len(rows), chunk_rows))
            batches = (Batch(chunk, {}) for chunk in chunks)
        elif builder := self._with_own_spells(reading):
            return builder.read_batches(None, needed, optional, chunk_rows)
        else:
            batches = read_batches(reading, *self._to_read(needed, optional), chunk_rows, self._trained)
        joins = self._joins()
        return (self._built(batch, needed, optional, joins) for batch in batches)

    def default_date(self) -> date | None:
        """With spells, the day after the table's last. Any other model has to be told its date."""
        return self._tables.lives().feed.last.date() + timedelta(days=1) if self._spell_edges else None

    def active_keys(self) -> pd.DataFrame:
        """The rows that [outcome] makes for the as-of date."""
        if self._outcome is None:
            raise BadInput("Name the rows to score. Only a model with [outcome] can find its own.")
        if self.as_of is None and (day := self.default_date()):
            return self.at(day).active_keys()
        if self.as_of is None:
            raise BadInput("Name the rows to score, or give --as-of DATE to score every active key.")
        name, lives = self._outcome.table, self._tables.lives()
        rows, _ = lives.rows(pd.Series([self.as_of]))
        if len(rows):
            return rows
        if self.as_of > lives.feed.last:
            raise RejectedBatch(stopped_arriving(lives))
        raise NoRows(f"No key is active as of {self.as_of:%Y-%m-%d}: {name} begin on {lives.feed.first:%Y-%m-%d}.")

    def events_by_day(self, table: str) -> pd.Series:
        """How many events a dated table has on each day that has any. Stray dates are left out."""
        events = self._tables[table]
        assert isinstance(events, Events)
        return pd.Series(events.feed.counts, pd.to_datetime(events.feed.firsts, unit="s").normalize())

    def digest(self) -> str:
        """Changes when the content of a related table does. Empty if there is none."""
        digests = [self._tables[name].related.digest for name in self._contract.related]
        return hashlib.sha256(" ".join(digests).encode()).hexdigest() if digests else ""

    @property
    def _builds_nothing(self) -> bool:
        return len(self._raw.columns) == len(self._columns) and not self._contract.building and self.as_of is None

    def _set_date(self, as_of: date | str | None, today: date | None) -> None:
        if as_of is not None and self._time is None:
            raise BadInput("This model's rows have no date, so it cannot be scored as of one. Leave out --as-of.")
        written, self._overrides_time = today if as_of is None else as_of, as_of is not None
        self.as_of = None if written is None or self._time is None else _on_clock(written, self._columns[self._time])

    def _to_read(self, needed: Sequence[str], optional: Sequence[str]) -> Layout:
        if self._builds_nothing:
            return self._contract, list(needed), list(optional)
        if (key := (tuple(needed), tuple(optional), self.as_of is None, self._overrides_time)) not in self._layouts:
            self._layouts[key] = self._layout(needed, optional)
        return self._layouts[key]

    def _layout(self, needed: Sequence[str], optional: Sequence[str]) -> Layout:
        stated = [self._time] if self._time and self.as_of is not None else []
        sure, maybe = (
            made_from(self._contract, names, stated) for names in (needed, [*optional, *self._filtered_on()])
        )
        if stated and not self._overrides_time:
            maybe = list(dict.fromkeys([*maybe, *made_from(self._contract, stated)]))
        # A batch may describe its own keys, as data.source did.
        described = [
            column.model_copy(update={"built": None})
            for column in map(self._columns.__getitem__, dict.fromkeys([*sure, *maybe]))
            if isinstance(column.built, Joined) and column.built.table == self._keys_table
        ]
        raw = self._raw.model_copy(update={"columns": (*self._raw.columns, *described)}) if described else self._raw
        sure, maybe = ([name for name in names if self._columns[name].built is None] for names in (sure, maybe))
        return raw, sure, [name for name in maybe if name not in sure] + [column.name for column in described]

    def _filtered_on(self) -> list[str]:
        where = self._contract.building and self._contract.building.where
        return list(where.reads) if where else []

    def _built(self, batch: Batch, needed: Sequence[str], optional: Sequence[str], joins: BatchJoins) -> Batch:
        if self._builds_nothing:
            return batch
        frame = batch.frame
        if self.as_of is not None and self._time and (self._overrides_time or not self._has_time(frame)):
            columns = {name: array_of(frame, name) for name in frame}
            frame = frame_of(columns | {self._time: np.full(len(frame), self.as_of.to_datetime64())}, frame.index)
        joins.start_chunk(len(frame))
        built = self._walk.build(replace(batch, frame=frame), [*needed, *optional, *self._filtered_on()], joins)
        if (outcome := self._outcome) and outcome.ends:
            link = self._contract.related[outcome.table].link
            if link and {*link.key, AS_OF} <= set(built.frame):
                joins.check_lives(outcome, built.frame)
        cautions, where = batch.cautions | joins.cautions, self._contract.building and self._contract.building.where
        if where and set(where.reads) <= set(built.frame):
            cautions[self.outside_where or ""] = ~holds(where, built.frame)
        cautions = {words: marked for words, marked in cautions.items() if marked.any()}
        return replace(built, findings=(*batch.findings, *joins.findings()), cautions=cautions)

    def _has_time(self, frame: pd.DataFrame) -> bool:
        sources = made_from(self._contract, [self._time or AS_OF], list(frame))
        return all(self._columns[name].built for name in sources)

    def _joins(self) -> BatchJoins:
        return BatchJoins(self._tables, self._time or AS_OF, self._own_table)

    def _edges_of_spells(self) -> Contract | None:
        """The start, the end and as_of, to be looked for in a batch."""
        table = self._outcome and self._contract.related[self._outcome.table]
        if not (table and table.link and (spells := table.link.spells)):
            return None
        edges = (table.by_name()[name] for name in (spells.start, spells.end))
        return table.model_copy(update={"columns": (*edges, self._columns[AS_OF])})

    def _with_own_spells(self, source: Source) -> Self | None:
        """A batch that has a start and an end, and no as_of, is a newer table of spells."""
        if not (self._outcome and (known := self._spell_edges)):
            return None
        names = list(known.by_name())
        if isinstance(source, Reading):
            head = next(read_batches(source, known, [], names, 1, self._trained))
        else:
            head = conform(source, known, [], names)
        if list(head.frame) != names[:-1]:
            return None
        other = copy(self)
        other._own_table, other._tables = self._outcome.table, self._tables.with_source(self._outcome.table, source)
        return other if other.as_of is not None else other.at(other.default_date())


def _on_clock(written: date | str, time: Column) -> pd.Timestamp:
    """On the clock of the rows' time."""
    try:
        moment: Any = pd.Timestamp(datetime.fromisoformat(written) if isinstance(written, str) else written)
    except (ValueError, TypeError):
        raise BadInput(f"'{written}' is not a date to score as of. Write one as 2024-06-30.") from None
    if moment.tz and time.edition > 1:  # older models take it as it is written
        moment = pd.Timestamp(Retyper([as_of_column(time)])([pd.Series([moment.isoformat()])])[0][AS_OF][0])
    return moment.tz_localize(None).as_unit("us")
