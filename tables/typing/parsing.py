"""A column's cells as numbers or dates, in both notations. Training and scoring both start here."""

from collections.abc import Collection
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal

import numpy as np
import pyarrow as pa

from ...schemas.contract import EDITION, Column
from ...schemas.findings import Cell
from ..blocks import is_date, is_number, is_text, matches, may_hold, number_text, pc, to_numpy
from ..notes import CELLS_LISTED, cell
from ..words import MISSING_IN_NUMBERS
from .cells import Cells, spread
from .currencies import are_foreign, currency_signs
from .date_formats import read_formatted
from .dates import Dates, from_serials, read_dates
from .notation import TwoWays, Votes
from .numbers import LIKE_THOUSANDS, plain_numbers, read_numbers
from .quantities import Quantities, split_quantities
from .units import MYRIADS, unit_key
from .zones import ZoneMarks, typed_times

MeasureType = Literal["number", "date"]


@dataclass(frozen=True, repr=False, eq=False)
class ParsedRows:
    """One value a row: the source typed them, or they are plain numbers."""

    kind: MeasureType
    values: np.ndarray
    votes: Votes = Votes()  # noqa: RUF009 - it is frozen
    commas: bool | None = None  # which mark the numbers were read with, if they have one
    missing_words: frozenset[str] = frozenset()
    marks: ZoneMarks | None = None

    def listed(self, marked: np.ndarray, lines: np.ndarray) -> tuple[Cell, ...]:
        rows = np.flatnonzero(marked)[:CELLS_LISTED]
        return tuple(map(cell, lines[rows], map(number_text, self.values[rows])))


@dataclass(frozen=True, repr=False, eq=False)
class ParsedText:
    """Two values for each spelling."""

    kind: MeasureType
    cells: Cells
    ways: TwoWays
    quantities: Quantities | None = None  # of numbers with a unit or limits
    unit: str | None = None
    currency: str | None = None
    column: Column | None = None  # of dates: the one that they were read by

    @property
    def marks(self) -> ZoneMarks | None:
        return self.ways.marks if isinstance(self.ways, Dates) else None

    @cached_property
    def short_years(self) -> np.ndarray:
        """The dates whose year has two digits."""
        if self.column and self.column.date_format:
            return self.ways.readable & ("%y" in self.column.date_format)
        return self.ways.readable & ~matches(self.cells.values, r"^\d{4}|\D\d{4}(?:\D|$)")

    @cached_property
    def votes(self) -> Votes:
        return self.ways.votes(self.cells.counts)

    @cached_property
    def missing_words(self) -> set[str]:
        return self.cells.spelled_as(MISSING_IN_NUMBERS, ~self.ways.readable)[1]

    @cached_property
    def percent(self) -> np.ndarray:
        texts = self.cells.values
        return self.ways.readable & (
            matches(texts, "[%％]") if may_hold(texts, "%") or may_hold(texts, "％") else False
        )

    @cached_property
    def signs(self) -> pa.Array:
        """Each spelling's currency."""
        return currency_signs(self.cells.values)

    def in_currency(self, currency: str | None) -> "ParsedText":
        """Without the amounts that are in another."""
        if currency is None:
            return self
        return replace(self.without(are_foreign(self.signs, currency)), currency=currency)

    def without(self, marked: np.ndarray) -> "ParsedText":
        """With these numbers unreadable."""
        sides = (np.where(marked, np.nan, side) for side in (self.ways.first, self.ways.second))
        return replace(self, ways=TwoWays(*sides))

    def missing(self, words: Collection[str]) -> np.ndarray:
        """The spellings that mean missing: the usual ones and `words`, which may hold a date."""
        found, _ = self.cells.spelled_as(MISSING_IN_NUMBERS.union(words), ~self.ways.readable)
        return found | self.cells.spelled_as(words, self.ways.readable)[0] if self.kind == "date" and words else found

    def listed(self, marked: np.ndarray, lines: np.ndarray) -> tuple[Cell, ...]:
        return self.cells.listed_rows(marked, lines)


Parsed = ParsedRows | ParsedText


def parse_typed(raw: pa.ChunkedArray, kind: str, edition: int = EDITION) -> ParsedRows | None:
    """None unless the source has given the column this type."""
    if kind == "date" and is_date(raw.type):
        times, marks = typed_times(raw)
        return ParsedRows("date", times, marks=marks)
    if kind == "number" and is_number(raw.type):
        if pa.types.is_float32(raw.type) and edition > 1:
            raw = raw.cast(pa.string())  # the number that it shows: 0.7, and not 0.699999988
        return ParsedRows("number", np.array(to_numpy(raw.cast(pa.float64(), safe=False))))
    return None


def parse_plain(raw: pa.ChunkedArray) -> ParsedRows | None:
    """The quick path, for bare numbers with only one kind of mark, which is taken for the decimal mark."""
    commas = is_text(raw.type) and may_hold(spread(raw), ",") and not may_hold(raw, ".")
    raw = pc.replace_substring(raw, ",", ".") if commas else raw
    numbers = plain_numbers(raw)
    if numbers is None or not may_hold(raw, "."):
        return None if numbers is None else ParsedRows("number", numbers)
    sample = spread(raw).drop_null()
    in_doubt = int(matches(sample, LIKE_THOUSANDS).sum())
    sure = int(matches(sample, r"\.").sum()) - in_doubt
    return ParsedRows("number", numbers, Votes(0, sure, in_doubt) if commas else Votes(sure, 0, in_doubt), commas)


def parse_text(cells: Cells, column: Column) -> ParsedText:
    """Among dates, a number is a spreadsheet's count of days."""
    if column.type == "number":
        parsed = _parse_numbers(cells, column).in_currency(column.currency)
        return parsed if column.edition > 1 else parsed.without(_new_since_edition_1(parsed))
    if column.date_format:
        return ParsedText("date", cells, read_formatted(cells.values, column), column=column)
    dates = read_dates(cells.values, column)
    if len(others := np.flatnonzero(~dates.readable)):
        dates = replace(dates, first=dates.first.copy(), second=dates.second.copy())
        numbers = read_numbers(cells.values.take(others)).settled(None)
        dates.first[others] = dates.second[others] = from_serials(numbers, open_ends=column.edition > 1)
    return ParsedText("date", cells, dates, column=column)


def _parse_numbers(cells: Cells, column: Column) -> ParsedText:
    numbers = read_numbers(cells.values)
    if column.unit is None:
        return ParsedText("number", cells, numbers)
    quantities = split_quantities(cells.values, numbers, any_letter=True)
    return in_unit(cells, quantities.with_crores() if column.crores else quantities, column.unit, column.limits)


def _new_since_edition_1(parsed: ParsedText) -> np.ndarray:
    """The numbers that were blanks to a model stored then, and must stay so: '-5, and sums or conversions of 万."""
    new = matches(parsed.cells.values, rf"^['’]|[{''.join(MYRIADS)}] ?\d")
    if parsed.quantities:
        converted = [
            not unit.isascii() and unit_key(unit) != unit_key(parsed.unit or "") for unit in parsed.quantities.units
        ]
        new |= np.array(converted)[parsed.quantities.places]
    return new


def in_unit(cells: Cells, quantities: Quantities, unit: str, limits: bool) -> ParsedText:
    return ParsedText("number", cells, quantities.in_unit(unit, limits), quantities, unit)
