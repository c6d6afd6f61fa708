"""A sheet's merged cells: a header of several rows gives joined names, and below it each cell takes the value."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from ..blocks import Request
from ..names import name_key
from ..words import TOTAL, fold
from .header import Row, is_figure

HEADER_ROWS = 4


class Merge(NamedTuple):
    last_line: int
    columns: range


class MergedCells:
    def __init__(self, ranges: Iterable[tuple[tuple[int, int], tuple[int, int]]], first_column: int) -> None:
        self._starting: dict[int, list[Merge]] = defaultdict(list)
        for (top, left), (bottom, right) in ranges:
            if left >= first_column:
                self._starting[top + 1].append(Merge(bottom + 1, range(left - first_column, right - first_column + 1)))

    def with_joined_header(self, head: list[Row], request: Request) -> list[Row]:
        """The first rows, with a header of several rows as one. Group names over complete names are only a title."""
        width = max((len(row.filled) for row in head), default=0)
        top = next((row for row in head if len(row.filled) > 1 and 2 * len(self._across(row).filled) > width), None)
        merges = self._starting.get(top.line, []) if top else []
        grouped = {column for merge in merges if len(merge.columns) > 1 for column in merge.columns}
        if top is None or not grouped:
            return head
        last_line = max(top.line + 1, *(merge.last_line for merge in merges))
        rows = [row for row in head if top.line <= row.line <= last_line]
        lowest = rows[-1]
        beneath = [lowest.cells[column] for column, cell in enumerate(top.cells) if cell and column not in grouped]
        repeats = len(set(lowest.filled)) < len(lowest.filled) and (
            not beneath or not any(map(is_figure, lowest.filled))
        )
        if not 1 < len(rows) <= HEADER_ROWS or not (repeats or (beneath and not any(beneath))):
            return head
        if any(beneath) and any(set(lowest.filled) & set(row.filled) for row in head if row.line > lowest.line):
            return head  # its words come again below, so it is data
        names = [
            parts[-1]
            if name_key(parts[-1]) in request.expected and lowest.cells.count(parts[-1]) == 1
            else _joined(parts)
            for parts in zip(*(self._across(row).cells for row in rows), strict=True)
        ]
        return [Row(lowest.line, names) if row is lowest else row for row in head if row is lowest or row not in rows]

    def filled(self, rows: Iterable[Row]) -> Iterator[Row]:
        """The rows below the header. A note or a total that spans columns stays one cell, so it is known for one."""
        above: list[tuple[Merge, str]] = []
        for row in rows:
            if merges := self._starting.get(row.line):
                spans = len(row.filled) > 1 and not TOTAL.fullmatch(fold(row.filled[0]))
                above += [
                    (merge if spans else merge._replace(columns=merge.columns[:1]), row.cells[merge.columns[0]])
                    for merge in merges
                    if merge.columns[0] < len(row.cells)
                ]
            above = [(merge, value) for merge, value in above if merge.last_line >= row.line]
            for merge, value in above:
                _fill(row.cells, merge.columns, value)
            yield row

    def _across(self, row: Row) -> Row:
        cells = list(row.cells)
        for merge in self._starting.get(row.line, []):
            _fill(cells, merge.columns, "".join(cells[merge.columns[0] :][:1]))
        return Row(row.line, cells)


def _fill(cells: list[str], columns: range, value: str) -> None:
    for column in range(columns.start, min(columns.stop, len(cells))):
        cells[column] = value


def _joined(parts: Iterable[str]) -> str:
    return " ".join(dict.fromkeys(filter(None, parts)))
