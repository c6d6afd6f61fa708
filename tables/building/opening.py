"""Related tables, read by their stored contracts."""

from collections.abc import Iterable, Iterator, Mapping
from copy import copy
from typing import Self

import pandas as pd

from ...schemas.brief import Reading
from ...schemas.building import Measured, Summary
from ...schemas.contract import Contract
from .. import Batch, conform, label_of, read_batches
from . import related
from .events import Events
from .lineage import made_from, related_columns
from .lookups import Lookup
from .outcome import EventOutcome
from .related import Related, Source, as_read, need_source
from .spells import SpellTable

Opened = Lookup | Events | SpellTable


class OpenTables:
    """The tables that are joined to one. Each is read once, when it is first needed."""

    def __init__(self, contract: Contract, sources: Mapping[str, Source]) -> None:
        self._contract, self.sources, self._opened = contract, sources, dict[str, Opened]()
        self.outcome = next((column.built for column in contract.columns if isinstance(column.built, Measured)), None)

    def __getitem__(self, name: str) -> Opened:
        if name not in self._opened:
            self._opened[name] = self._open(name)
        return self._opened[name]

    def with_source(self, name: str, source: Source) -> Self:
        other = copy(self)
        other.sources = {**self.sources, name: source}
        other._opened = {known: table for known, table in self._opened.items() if known != name}
        return other

    def lives(self) -> EventOutcome | SpellTable:
        """What tells which keys have a row on a date, and their outcomes."""
        assert self.outcome
        table = self[self.outcome.table]
        if isinstance(table, SpellTable):
            return table
        assert isinstance(table, Events)
        return EventOutcome(table, self.outcome, table.related.link.history and table.related.link.history.delay)

    def join(self, table: str, columns: list[str], frame: pd.DataFrame) -> list[pd.Series]:
        lookup = self[table]
        assert isinstance(lookup, Lookup)
        return lookup.columns(lookup.places(frame), columns)

    def _open(self, name: str) -> Opened:
        columns = self._contract.columns
        table = open_table(name, self._contract.related[name], self.sources, related_columns(columns, name))
        link = table.link
        if link.spells:
            return SpellTable(table, link.spells.start, link.spells.end, link.spells.planned_ends)
        if not (link.history or link.summarised):
            return Lookup(table, link.ignores)
        summarised = related_columns((column for column in columns if isinstance(column.built, Summary)), name)
        outcome = self.outcome if self.outcome and self.outcome.table == name else None
        events = Events(table, link.history and link.history.time, summarised, outcome)
        events.match_keys(link.ignores)
        return events


def open_table(name: str, contract: Contract, sources: Mapping[str, Source], wanted: Iterable[str]) -> Related:
    """The table with those of the wanted columns that its source has or can build."""
    source, link, raw, wanted = sources[name], contract.link, as_read(contract), list(wanted)
    need_source(name, source)
    assert link
    read = raw.by_name()
    needed, optional = (
        [each for each in made_from(contract, names) if each in read] for names in (link.columns, wanted)
    )

    def batches() -> Iterator[Batch]:
        if isinstance(source, Reading):
            yield from read_batches(source, raw, needed, optional, related.CHUNK_ROWS)
        else:
            yield conform(source, raw, needed, optional)

    label = label_of(source.source) if isinstance(source, Reading) else link.label
    contract = contract.model_copy(update={"link": link.model_copy(update={"label": label})})
    return Related(name, contract, batches(), [], [*link.columns, *wanted], OpenTables(contract, sources))
