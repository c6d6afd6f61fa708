"""A first look at one column: its type, and what its cells say about their form."""

import re
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa

from ..schemas.brief import ColumnType
from ..schemas.findings import Cell
from .blocks import EXACT_INTEGERS, is_number, number_text
from .cells import SAMPLE_SIZE, Cells, spread
from .dates import are_dotted, from_serials, is_date, native_dates, read_dates
from .kernels import matches, may_hold, to_numpy
from .notes import CELLS_LISTED, cell
from .numerals import holds_codes, plain_numbers, point_votes, read_numerals, with_points
from .readings import Readings, Votes
from .words import MISSING_IN_NUMBERS, MISSING_IN_TEXT, fold

UNPARSED_SHARE = 0.05  # "a few cells"
FEWEST_READABLE = 4  # beside which one stray cell is still a few
FEW_VALUES = 10  # among so few numbers, a repeated word such as 3+ is one more level
MANY_VALUES = 20  # among so many, one or two repeated words stand for missing
LONGEST_FIGURE = 60
NUMBER_LIKE = re.compile(r"\W{0,4}([^\W\d]{2,3}\W{0,4}|[ACR]\$ ?)?\d[\d\W]*([eE][-+]?\d+)?\W?[^\W\d]{0,3}\W?")
DATE_LIKE = re.compile(r".*(\d\W+\w+\W+\d|\d{4}\W+\w|\d\W+\d{4}|[^\W\d]{3}\W+\d\d|\d[^\W\d]+\d).*")
DATE_NAME = re.compile(r"(?<![a-z])(date|datum|fecha)(?![a-z])|[a-z](?-i:Date)|_(on|at)$", re.IGNORECASE)


@dataclass(frozen=True, repr=False, eq=False)
class Measures:
    """A column of numbers or dates, by row."""

    type: ColumnType
    values: np.ndarray  # cells that can be read two ways are read the first way
    open_rows: np.ndarray = field(default_factory=lambda: np.empty(0, int))
    open_values: np.ndarray = field(default_factory=lambda: np.empty(0))  # the second reading of those rows
    open_cells: tuple[Cell, ...] = ()
    votes: Votes = field(default_factory=Votes)
    hint: bool | None = None  # the reading that the look of the open cells suggests
    unparsed: int = 0
    unparsed_cells: tuple[Cell, ...] = ()
    missing_words: frozenset[str] = frozenset()
    percent: bool = False


@dataclass(frozen=True)
class Wishes:
    """What the brief says about a column."""

    name: str
    type: ColumnType | None
    missing_words: frozenset[str]
    is_target: bool


def draft(column: pa.ChunkedArray, wishes: Wishes, lines: np.ndarray) -> Measures | Cells:
    """Numbers or dates where the cells are such, and otherwise their text."""
    stated = wishes.type
    if stated not in (None, "number", "date"):
        return Cells.of(column)
    if is_date(column.type) and stated != "number":
        return Measures("date", native_dates(column).copy())
    if is_number(column.type) and stated != "date":
        numbers = native_numbers(column)
        exact = stated or pa.types.is_floating(column.type) or not (np.abs(numbers) >= EXACT_INTEGERS).any()
        if exact and (stated or not _may_be_dates(numbers, wishes)):
            infinite = np.flatnonzero(np.isinf(numbers))
            listed = tuple(map(cell, lines[infinite[:CELLS_LISTED]], map(number_text, numbers[infinite])))
            numbers[infinite] = np.nan
            return Measures("number", numbers, unparsed=len(infinite), unparsed_cells=listed)
    if stated != "date" and (plain := _plain(column, wishes)):
        return plain
    cells = Cells.of(column)
    if stated == "date":
        return _measures("date", cells, dates_or_serials(cells.values), wishes, lines) or cells
    if cells.declared and stated is None:
        return cells
    return _numbers(cells, wishes, lines) or _dates(cells, wishes, lines) or cells


def native_numbers(column: pa.ChunkedArray) -> np.ndarray:
    return np.array(to_numpy(column.cast(pa.float64(), safe=False)))


def dates_or_serials(values: pa.Array) -> Readings:
    """For a column known to hold dates, where a number is a spreadsheet's count of days."""
    dates = read_dates(values)
    others = np.flatnonzero(~dates.readable)
    if not len(others):
        return dates
    first, second = dates.first.copy(), dates.second.copy()
    first[others] = second[others] = from_serials(read_numerals(values.take(others)).readings.settled(None))
    return Readings(first, second)


def _may_be_dates(numbers: np.ndarray, wishes: Wishes) -> bool:
    """Numbers such as 20240131, or day numbers under a name that says date."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if wishes.is_target or not low < high:
        return False
    if low >= 1900_00_00 and high < 2100_00_00:
        return True
    return DATE_NAME.search(wishes.name) is not None and not np.isnan(from_serials(np.array([low, high]))).any()


def _plain(column: pa.ChunkedArray, wishes: Wishes) -> Measures | None:
    """The quick path, for plain numbers that leave nothing in doubt."""
    column, commas = with_points(column)
    numbers = plain_numbers(column)
    if numbers is None or np.isinf(numbers).any() or _may_be_dates(numbers, wishes):
        return None
    votes = Votes()
    if may_hold(column, "."):
        votes = point_votes(spread(column))
        if votes.against(True):
            return None
        votes = Votes(second=votes.first) if commas else Votes(first=votes.first)
    elif holds_codes(column, numbers):
        return None
    blanks = np.isnan(numbers)
    spelled = column.filter(blanks).unique().drop_null().to_pylist() if blanks.sum() > column.null_count else []
    if spelled and blanks.all():
        return None
    return Measures("number", numbers, votes=votes, missing_words=frozenset(map(fold, spelled)) - {""})


def _looks_like(pattern: re.Pattern[str], cells: Cells) -> bool:
    """A quick look that spares a column of words the full reading."""
    typical = cells.typical()
    return not typical or any(pattern.fullmatch(value) for value in typical if len(value) <= LONGEST_FIGURE)


def _numbers(cells: Cells, wishes: Wishes, lines: np.ndarray) -> Measures | None:
    if wishes.type is None and not _looks_like(NUMBER_LIKE, cells):
        return None
    if (
        wishes.type is None
        and len(cells.values) > SAMPLE_SIZE
        and not read_numerals(spread(cells.values)).readings.readable.any()
    ):
        return None
    numerals = read_numerals(cells.values)
    numbers = numerals.readings.first
    if wishes.type is None and holds_codes(cells.values, numbers):
        return None
    if wishes.type is None and _may_be_dates(numbers, wishes):
        dates = dates_or_serials(cells.values)
        if dates.readable[numerals.readings.readable].all():
            return _measures("date", cells, dates, wishes, lines)
    return _measures("number", cells, numerals.readings, wishes, lines, percent=bool(numerals.percent.any()))


def _dates(cells: Cells, wishes: Wishes, lines: np.ndarray) -> Measures | None:
    if not _looks_like(DATE_LIKE, cells):
        return None
    if len(cells.values) > SAMPLE_SIZE and not read_dates(spread(cells.values)).readable.any():
        return None
    return _measures("date", cells, read_dates(cells.values), wishes, lines)


def _measures(
    kind: ColumnType, cells: Cells, readings: Readings, wishes: Wishes, lines: np.ndarray, percent: bool = False
) -> Measures | None:
    """None if too many cells are something else."""
    values = readings.settled(None)
    missing, words = cells.spelled_as(MISSING_IN_NUMBERS | wishes.missing_words, ~readings.readable)
    if kind == "date" and wishes.missing_words:
        missing |= cells.spelled_as(wishes.missing_words, readings.readable)[0]
    strays = ~readings.readable & ~missing
    if wishes.type is None and not _few_strays(cells, values, strays, words):
        return None
    strays |= np.isinf(values)
    values[strays | missing] = np.nan if kind == "number" else np.datetime64("NaT", "s")
    votes = readings.votes(cells.counts)
    is_open = readings.open & ~missing
    open_rows = np.flatnonzero(cells.by_row(is_open)) if votes.open else np.empty(0, int)
    return Measures(
        kind,
        cells.by_row(values),
        open_rows,
        readings.second[open_rows if cells.codes is None else cells.codes[open_rows]],
        cells.listed(is_open, lines) if votes.open and votes.second_wins is None else (),
        votes,
        _hint(kind, cells.values, values, is_open) if votes.open and votes.second_wins is None else None,
        int(cells.counts.sum(where=strays)),
        cells.listed(strays, lines) if strays.any() else (),
        frozenset(words),
        percent,
    )


def _few_strays(cells: Cells, values: np.ndarray, strays: np.ndarray, missing_words: set[str]) -> bool:
    readable = ~np.isnan(values)
    good, bad = cells.counts.sum(where=readable), cells.counts.sum(where=strays)
    if not bad:
        return bool(good) or not missing_words - MISSING_IN_TEXT
    if good < bad:
        return False
    distinct = len(np.unique(values[readable]))
    words = {fold(word) for word in cells.values.filter(strays).unique()[:FEW_VALUES].to_pylist()}
    if distinct <= FEW_VALUES and len(words) < FEW_VALUES and bad > 2 * len(words):
        return False
    return bool(
        bad <= UNPARSED_SHARE * (good + bad)
        or (bad == 1 and good >= FEWEST_READABLE)
        or (len(words) <= 2 and distinct > MANY_VALUES)
    )


def _hint(kind: ColumnType, texts: pa.Array, values: np.ndarray, is_open: np.ndarray) -> bool | None:
    open_texts = texts.filter(is_open)
    if kind == "date":
        return are_dotted(open_texts) or None
    if matches(open_texts, "[$£]").any():
        return False
    # Beside 950, the mark in 1,234 groups thousands: a column with three decimals would have written 950,000.
    if (np.abs(values[~is_open]) >= 100).any():
        return not matches(open_texts, ",").any()
    return None
