"""Settle the decimal mark and the order of day and month for a batch, which may be saved unlike the training file."""

from collections.abc import Callable, Iterable, Mapping

import numpy as np

from ...schemas.brief import Reading
from ...schemas.contract import Column
from ...schemas.findings import Cell
from ..blocks import Block, in_chunks, may_hold
from .cells import Cells
from .dates import are_dotted
from .notation import Votes, agreed, ambiguity, first_known, notation_in
from .parsing import ParsedText, parse_text, parse_typed
from .reader import ColumnReader

EVIDENCE_ROWS = 5000  # looked at together, whatever the size of the chunks that are scored


class NotationEvidence:
    """What one column's cells have shown so far."""

    def __init__(self, column: Column, source: str) -> None:
        self.column, self.source, self.stored = column, source, notation_in(column, column.type)
        self.votes = Votes()
        self.cells: tuple[Cell, ...] = ()
        self.hint: bool | None = None

    def add(self, block: Block) -> None:
        if parse_typed(raw := block.columns[self.source], self.column.type):
            return
        parsed = parse_text(Cells.of(raw), self.column)
        self.votes += parsed.votes
        if self.votes.open and not self.cells:
            self.cells, self.hint = parsed.cells.listed(parsed.ways.open, block.lines), self._hint(parsed)

    def _hint(self, parsed: ParsedText) -> bool | None:
        ways, column = parsed.ways, self.column
        texts = parsed.cells.values.filter(ways.open)
        if column.type == "date":
            return are_dotted(texts) or None
        if column.decimal == "," or not may_hold(texts, ",") or column.low is None or column.high is None:
            return None
        # The two values of 1,234 are a thousand times apart, so the training range tells them apart.
        sides = (side[ways.open] for side in (ways.first, ways.second))
        first, second = (np.mean((side >= column.low) & (side <= column.high)) for side in sides)
        return None if first == second else bool(second > first)


class BatchNotation:
    """Each column's notation, from its first cells that show one. It is sought only once a cell needs it."""

    def __init__(
        self,
        readers: Mapping[str, ColumnReader],
        sources: Mapping[str, str],
        blocks: Callable[[], Iterable[Block]],
        reading: Reading | None,
        label: str,
    ) -> None:
        """`sources` has the batch's name for each column, and `blocks` reads the batch from its start."""
        self._columns = [
            (readers[name].column, sources[name]) for name in sources if readers[name].kind in ("number", "date")
        ]
        self._blocks, self._reading, self._label = blocks, reading, label
        self._evidence: dict[str, NotationEvidence] = {}
        self._settled: dict[str, bool] = {}

    def second(self, name: str) -> bool:
        """Whether the column has a decimal comma, or the day first."""
        if name not in self._settled:
            self._settled[name] = self._settle(name)
        return self._settled[name]

    def _gather(self, wanted: str) -> None:
        """Read on until the wanted column, and every other one in doubt, has shown its notation or is borne out."""
        self._evidence = {column.name: NotationEvidence(column, source) for column, source in self._columns}
        silent = list(self._evidence.values())
        for block in in_chunks(self._blocks(), EVIDENCE_ROWS):
            for entry in silent:
                entry.add(block)
            silent = [entry for entry in silent if not entry.votes.first + entry.votes.second]
            silent = [entry for entry in silent if entry.votes.open or entry.column.name == wanted]
            if all(entry.stored is not None and entry.stored == self._others(entry) for entry in silent):
                return

    def _others(self, entry: NotationEvidence) -> bool | None:
        """Other columns speak for this one only if they all had one notation in training."""
        alike = [other for other in self._evidence.values() if other.column.type == entry.column.type]
        uniform = len({other.stored for other in alike} - {None}) <= 1
        return agreed(other.votes for other in alike) if uniform else None

    def _settle(self, name: str) -> bool:
        if name not in self._evidence or self._evidence[name].votes == Votes():
            self._gather(name)
        entry = self._evidence[name]
        kind, others = entry.column.type, self._others(entry)
        guesses = [others, entry.hint, entry.stored, False] if kind == "number" else [entry.hint, others, entry.stored]
        if (second := first_known(entry.votes.against(notation_in(self._reading, kind)), *guesses)) is None:
            raise ambiguity(kind, name, self._label, entry.votes, entry.cells)
        return second
