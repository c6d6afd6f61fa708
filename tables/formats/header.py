"""Find the header among the first rows of a text file or a sheet."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice, pairwise
from typing import NamedTuple

from ...schemas.errors import BadInput
from ..blocks import Request
from ..names import distinct_names, name_key, position_name
from ..notes import Irregularity
from ..words import MISSING_IN_NUMBERS, fold
from .limits import check_width

HEAD_ROWS = 100  # rows with something in them that are searched for the header
ROWS_COMPARED = 30
COLUMNS_COMPARED = 200
FIGURE = re.compile(r"[-+($€£ ]*[.,]?\d[-+\d.,:/ eETZ\u00a0\u202f]*[%)€ ]*")  # a number, date or time
COMMENT = "# "
RULING = re.compile(r"[-–—=_]+")  # a line under the header, or the unit of a plain count


class Row(NamedTuple):
    line: int
    cells: list[str]

    @property
    def filled(self) -> list[str]:
        return [cell for cell in self.cells if cell]


@dataclass(frozen=True)
class Header:
    names: list[str]
    written: list[str]  # as the file has them, with "" where it has none
    last_line: int  # the rows start after it
    unnamed: frozenset[str]

    @property
    def named_width(self) -> int:
        return max((index + 1 for index, name in enumerate(self.written) if name), default=len(self.names))


def head_rows(request: Request) -> int:
    return HEAD_ROWS + (request.reading.header or 0)


def first_filled(rows: Iterable[Row], request: Request) -> list[Row]:
    """The rows that are searched for the header: the first that are not empty, with their cells trimmed."""
    trimmed = (Row(line, list(map(str.strip, cells))) for line, cells in rows)
    return list(islice((row for row in trimmed if row.filled), head_rows(request)))


def is_figure(cell: str) -> bool:
    return FIGURE.fullmatch(cell) is not None


def names_found(row: Row, request: Request) -> int:
    return len(request.expected.intersection(map(name_key, row.filled))) if request.expected else 0


def find_header(rows: Sequence[Row], request: Request) -> Header:
    if not rows:
        raise BadInput(f"{request.label} is empty.")
    check_width(max(len(row.filled) for row in rows), request.label)
    setting = request.reading.header
    at = _stated_row(rows, setting, request.label) if setting else _likely_row(rows, request)
    by_position = setting is False or (not setting and request.positions and not names_found(rows[at], request))
    if by_position:
        at = _first_of_table(rows)
    for row in rows[:at]:
        request.notes.add(Irregularity.TITLE, row.line, row.cells)
    if by_position:
        return _positions(rows[at:], request)
    if not setting and not names_found(rows[at], request) and _is_data(rows[at], rows[at + 1 :]):
        raise BadInput(
            f"{request.label} seems to have no header: line {rows[at].line} reads like the rows below it. "
            "Set data.header = false to call its columns column_1, column_2 and so on, "
            "or set data.header to the number of the header's line."
        )
    return _named(rows[at], rows[at + 1 :], request)


def _stated_row(rows: Sequence[Row], line: int, label: str) -> int:
    for index, row in enumerate(rows):
        if row.line == line:
            return index
    raise BadInput(f"data.header is {line}, but {label} has nothing on line {line}.")


def _first_of_table(rows: Sequence[Row]) -> int:
    """A title or a note fills far fewer cells than the rows below it."""
    usual = sorted(len(row.filled) for row in rows)[len(rows) * 3 // 4]
    return next(index for index, row in enumerate(rows) if 2 * len(row.filled) > usual)


def _likely_row(rows: Sequence[Row], request: Request) -> int:
    """The best of the rows that come before the data: export details, group names, names and units."""
    first = best = _first_of_table(rows)
    for index in range(first + 1, min(first + ROWS_COMPARED, len(rows))):
        row, below = rows[index], rows[index + 1 :]
        if _is_data(row, below):
            if len(row.filled) >= len(rows[-1].filled):
                break
            continue
        gain = names_found(row, request) - names_found(rows[best], request)
        if (gain > 0 and not _recurs(row, below)) or (gain == 0 and _has_better_names(row, rows[best], below)):
            best = index
    return best


def _figure_columns(below: Sequence[Row], width: int) -> list[int]:
    columns = []
    for index in range(min(width, COLUMNS_COMPARED)):
        cells = [cell for cell in _column(below, index) if fold(cell) not in MISSING_IN_NUMBERS]
        if 2 * sum(map(is_figure, cells)) > len(cells):
            columns.append(index)
    return columns


def _column(rows: Sequence[Row], index: int) -> list[str]:
    return [row.cells[index] for row in rows[:ROWS_COMPARED] if index < len(row.cells)]


def _recurs(row: Row, below: Sequence[Row]) -> int:
    """How many of the row's cells come again in their column, other than in a repeat of the whole row."""
    others = [other for other in below if other.cells != row.cells]
    cells = enumerate(row.cells[:COLUMNS_COMPARED])
    return sum(bool(cell) and cell in _column(others, index) for index, cell in cells)


def _is_data(row: Row, below: Sequence[Row]) -> bool:
    cells = [row.cells[index] for index in _figure_columns(below, len(row.cells))]
    cells = [cell for cell in cells if fold(cell) not in MISSING_IN_NUMBERS]
    if not cells:
        return 2 * _recurs(row, below) > len(row.filled[:COLUMNS_COMPARED])
    figures = list(filter(is_figure, cells))
    return 2 * len(figures) > len(cells) and not _is_series(figures)


def _is_series(figures: list[str]) -> bool:
    """Names such as 2019, 2020, 2021 or 0, 1, 2."""
    if len(figures) < 3 or not all(map(str.isdecimal, figures)):
        return False
    steps = {int(after) - int(before) for before, after in pairwise(figures)}
    return len(steps) == 1 and steps != {0}


def _has_better_names(row: Row, above: Row, below: Sequence[Row]) -> bool:
    """Whether `row` names every column, under a comment, group names or export details."""
    names = set(row.filled)
    if len(names) < max((len(other.filled) for other in below), default=0) or any(map(is_figure, names)):
        return False
    if above.cells[0].startswith(COMMENT) and _heads_figures(row, below):
        return not row.cells[0].startswith(COMMENT)
    sparser = len(set(above.filled)) < len(names)
    heads_all = 0 < _heads_figures(row, below) == len(_figure_columns(below, len(row.cells)))
    return sparser and heads_all and not _recurs(row, below)


def _heads_figures(row: Row, below: Sequence[Row]) -> int:
    """The number of words in the row that stand above a column of figures."""
    cells = [row.cells[index] for index in _figure_columns(below, len(row.cells))]
    return sum(fold(cell) not in MISSING_IN_NUMBERS and not is_figure(cell) for cell in cells)


def _is_units(row: Row, below: Sequence[Row]) -> bool:
    if all(map(RULING.fullmatch, row.filled)):
        return True
    if any(map(is_figure, row.filled)) or _recurs(row, below):
        return False
    words = _heads_figures(row, below)
    return words > 1 or (words == 1 == sum(not RULING.fullmatch(cell) for cell in row.filled) and len(row.cells) > 1)


def _named(row: Row, below: Sequence[Row], request: Request) -> Header:
    written, last_line = row.cells, row.line
    if below and below[0].cells != written and _is_units(below[0], below[1:]):
        request.notes.add(Irregularity.UNITS, below[0].line, below[0].cells)
        last_line, below = below[0].line, below[1:]
    if _has_row_names(written, below):
        written = ["", *written]
    names = distinct_names(written)
    unnamed = frozenset(name for name, cell in zip(names, written, strict=True) if not cell)
    return Header(names, written, last_line, unnamed)


def _has_row_names(written: list[str], below: Sequence[Row]) -> bool:
    """R's write.table leaves the row names out of the header, which is then one field short."""
    return (
        all(len(row.cells) == len(written) + 1 for row in below)
        and any(row.cells[-1] for row in below)
        and len({row.cells[0] for row in below}) == len(below)
    )


def _positions(rows: Sequence[Row], request: Request) -> Header:
    usual = Counter(len(row.cells) for row in rows).most_common(1)[0][0]
    names = [position_name(index) for index in range(usual)]
    if request.positions:
        filled = max(index + 1 for row in rows for index, cell in enumerate(row.cells) if cell)
        fitting = [names for names in request.positions if filled <= len(names) <= usual]
        if not fitting:
            raise BadInput(
                f"{request.label} has {usual} columns, but the model was trained on a file with no header and "
                f"{len(request.positions[0])} columns. Give the same columns in the same order; "
                "the target may be left out."
            )
        names = list(fitting[0])
    return Header(names, [""] * len(names), rows[0].line - 1, frozenset(names))
