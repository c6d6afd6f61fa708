"""What a workbook's values do not tell: how its numbers are shown, and which formulas were never computed."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

from ..blocks import Request, cell_text
from ..names import name_key, quoted
from ..notes import CELLS_LISTED, cell, counted
from .header import Header

BUILT_IN = {9: "0%", 10: "0.00%"}
LITERALS = re.compile(r'"[^"]*"|\\.|\[[^]]*]|[_*].')
ZEROS = re.compile(r"0{2,}")
PERCENT = 0  # in place of a width to pad to

Lines = Iterable[tuple[int, Sequence[Any]]]


def style_of(format_code: str) -> int | None:
    """PERCENT, a width to pad to, or None for a format that leaves a number's meaning alone."""
    if "%" in LITERALS.sub("", format_code):
        return PERCENT
    return len(format_code) if ZEROS.fullmatch(format_code) else None


@dataclass
class CellStyles:
    """Lines count from 1 and columns from 0. Without these, 8.9% is 0.089 and the postcode 01234 is 1234."""

    lines: dict[int, dict[int, int]] = field(default_factory=dict)  # the style of each column that has one
    uncomputed: list[tuple[int, int]] = field(default_factory=list)  # the line and column of each such formula

    def add(self, line: int, column: int, style: int) -> None:
        self.lines.setdefault(line, {})[column] = style


class ShownCells:
    """A table's cells as text, with one scale for all the numbers of a column."""

    def __init__(self, styles: CellStyles, first_column: int, header: Header, lines: Lines, request: Request) -> None:
        self._styles, self._first, self._names, self._request = styles, first_column, header.names, request
        self._cell_by_cell = request.predates(2)
        self._percent_columns = set() if self._cell_by_cell else self._find_percent_columns(lines)
        self._name_uncomputed([place for place in styles.uncomputed if place[0] > header.last_line])

    def of(self, line: int, values: Sequence[Any]) -> list[str]:
        cells, styles = list(map(cell_text, values)), self._numbers_styled(line, values)
        percents = [index for index in styles if styles[index] == PERCENT] if self._cell_by_cell else []
        for index, width in styles.items():
            if cells[index].isdecimal():
                cells[index] = cells[index].zfill(width)
        for index in (*percents, *self._percent_columns):
            if _is_number(values[index]):
                cells[index] = cell_text(float(f"{values[index] * 100:.15g}")) + "%"
        return cells

    def _numbers_styled(self, line: int, values: Sequence[Any]) -> dict[int, int]:
        styles = ((column - self._first, style) for column, style in self._styles.lines.get(line, {}).items())
        return {index: style for index, style in styles if 0 <= index < len(values) and _is_number(values[index])}

    def _find_percent_columns(self, lines: Lines) -> set[int]:
        """Those in which most numbers are shown as percents. A batch follows its model instead."""
        columns = {column for row in self._styles.lines.values() for column in row if row[column] == PERCENT}
        indexes = [column - self._first for column in sorted(columns) if 0 <= column - self._first < len(self._names)]
        percents, plain = Counter[int](), Counter[int]()
        for line, values in lines if indexes else ():
            styles = self._numbers_styled(line, values)
            for index in indexes:
                if index < len(values) and _is_number(values[index]):
                    (percents if styles.get(index) == PERCENT else plain)[index] += 1
        known = self._request.contract.columns if self._request.contract else ()
        trained = {name_key(name): column.percent for column in known for name in (column.name, column.source_name)}
        chosen = {i for i in percents if trained.get(name_key(self._names[i]), percents[i] > plain[i])}
        for index in sorted(percents.keys() & plain.keys()):
            scale = "as percents, so a plain 0.05 is 5" if index in chosen else "as they are stored, so 5% is 0.05"
            self._request.notes.say(
                f"{self._names[index]} has {counted(percents[index], 'number')} formatted as percents, and "
                f"{plain[index]:,} not. All are read {scale}. Check that they were typed on one scale.",
                "warning",
            )
        return chosen

    def _name_uncomputed(self, places: list[tuple[int, int]]) -> None:
        names = dict(enumerate(self._names, self._first))
        if found := [(line, names[column]) for line, column in places if column in names]:
            self._request.notes.say(
                f"{self._request.label} stores no result for {counted(len(found), 'formula')} in "
                f"{quoted(list(dict.fromkeys(name for _, name in found)))} (the first on line {found[0][0]}), so "
                "those cells are blank or 0. Open it in a spreadsheet, recalculate it, and save it again.",
                "warning",
                tuple(cell(line, f"a formula in {name}") for line, name in found[:CELLS_LISTED]),
            )


def _is_number(value: Any) -> bool:
    return type(value) in (int, float)
