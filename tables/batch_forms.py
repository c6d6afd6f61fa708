"""Settle the decimal mark and the order of day and month for a batch, which may be saved unlike the training file."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from ..schemas.brief import Reading
from ..schemas.contract import Column
from ..schemas.findings import Cell
from .blocks import Block, in_chunks
from .cells import Cells
from .conforming import ColumnReader
from .dates import are_dotted
from .inference import agreed, ambiguity
from .kernels import may_hold
from .readings import Readings, Votes

EVIDENCE_ROWS = 5000  # looked at together, whatever the size of the chunks that are scored


class Evidence:
    """What one column's cells have shown so far."""

    def __init__(self, reader: ColumnReader) -> None:
        self.column: Column = reader.column
        self.votes = Votes()
        self.cells: tuple[Cell, ...] = ()
        self.hint: bool | None = None
        self._reader = reader

    def add(self, block: Block, source: str) -> None:
        raw = block.columns[source]
        if not self._reader.has_forms(raw):
            return
        cells = Cells.of(raw)
        readings = self._reader.readings(cells)
        self.votes += readings.votes(cells.counts)
        if self.votes.open and not self.cells:
            self.cells = cells.listed(readings.open, block.lines)
            self.hint = self._hint(cells, readings)

    @property
    def stored(self) -> bool | None:
        decimal = self.column.decimal
        return self.column.day_first if self.column.type == "date" else None if decimal is None else decimal == ","

    def _hint(self, cells: Cells, readings: Readings) -> bool | None:
        is_open, column = readings.open, self.column
        texts = cells.values.filter(is_open)
        if column.type == "date":
            return are_dotted(texts) or None
        if column.decimal == "," or not may_hold(texts, ",") or column.low is None or column.high is None:
            return None
        # The two readings of 1,234 are a thousand times apart, so the training range tells them apart.
        first, second = (
            np.mean((side[is_open] >= column.low) & (side[is_open] <= column.high))
            for side in (readings.first, readings.second)
        )
        return None if first == second else bool(second > first)


class BatchForms:
    """Each column's form, from its first cells that show one. It is sought only once a cell needs it."""

    def __init__(
        self,
        readers: Mapping[str, ColumnReader],
        blocks: Callable[[], Iterable[Block]],
        reading: Reading | None,
        label: str,
    ) -> None:
        """`readers` are keyed by the batch's own names, and `blocks` reads the batch from its start."""
        self._readers = {source: reader for source, reader in readers.items() if reader.kind in ("number", "date")}
        self._blocks, self._label = blocks, label
        self._stated = {
            "date": reading.day_first if reading else None,
            "number": reading.decimal == "," if reading and reading.decimal else None,
        }
        self._evidence: dict[str, Evidence] = {}
        self._forms: dict[str, bool] = {}

    def second(self, source: str) -> bool:
        """Whether the column has a decimal comma, or the day first."""
        if source not in self._forms:
            self._forms[source] = self._settle(source)
        return self._forms[source]

    def _gather(self, wanted: str) -> None:
        """Read on until the wanted column, and every other one in doubt, has shown its form or is borne out."""
        self._evidence = {source: Evidence(reader) for source, reader in self._readers.items()}
        silent = dict(self._evidence)
        for block in in_chunks(self._blocks(), EVIDENCE_ROWS):
            for source, entry in silent.items():
                entry.add(block, source)
            silent = {
                source: entry
                for source, entry in silent.items()
                if not entry.votes.first + entry.votes.second and (entry.votes.open or source == wanted)
            }
            if all(entry.stored is not None and entry.stored == self._others(entry) for entry in silent.values()):
                return

    def _others(self, entry: Evidence) -> bool | None:
        """Other columns speak for this one only if they all had one form in training."""
        alike = [other for other in self._evidence.values() if other.column.type == entry.column.type]
        uniform = len({other.stored for other in alike} - {None}) <= 1
        return agreed([other.votes for other in alike]) if uniform else None

    def _settle(self, source: str) -> bool:
        if source not in self._evidence or self._evidence[source].votes == Votes():
            self._gather(source)
        entry = self._evidence[source]
        kind, others = entry.column.type, self._others(entry)
        guesses = [others, entry.hint, entry.stored, False] if kind == "number" else [entry.hint, others, entry.stored]
        for choice in (entry.votes.against(self._stated[kind]), *guesses):
            if choice is not None:
                return bool(choice)
        raise ambiguity(kind, entry.column.name, self._label, entry.votes, entry.cells)
