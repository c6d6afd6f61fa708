"""Whether a column holds numbers, dates or labels."""

import re
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...schemas.brief import ColumnType
from ...schemas.contract import Column
from ..blocks import EXACT_INTEGERS
from ..words import MISSING_IN_TEXT, fold
from .cells import SAMPLE_SIZE, Cells, spread
from .dates import from_serials, read_dates
from .numbers import holds_codes, read_numbers
from .parsing import Parsed, ParsedRows, ParsedText, parse_plain, parse_text, parse_typed

UNPARSED_SHARE = 0.05  # "a few cells"
FEWEST_READABLE = 4  # beside which one stray cell is still a few
FEW_VALUES = 10  # among so few numbers, a repeated word such as 3+ is one more level
MANY_VALUES = 20  # among so many, one or two repeated words stand for missing
LONGEST_FIGURE = 60
NUMBER_LIKE = re.compile(r"\W{0,4}([^\W\d]{2,3}\W{0,4}|[ACR]\$ ?)?\d[\d\W]*([eE][-+]?\d+)?\W?[^\W\d]{0,3}\W?")
DATE_LIKE = re.compile(r".*(\d\W+\w+\W+\d|\d{4}\W+\w|\d\W+\d{4}|[^\W\d]{3}\W+\d\d|\d[^\W\d]+\d).*")
DATE_NAME = re.compile(r"(?<![a-z])(date|datum|fecha)(?![a-z])|[a-z](?-i:Date)|_(on|at)$", re.IGNORECASE)


@dataclass(frozen=True)
class Stated:
    """What the brief says about a column."""

    column: Column  # with its names, its rules and the words of data.na_values
    type: ColumnType | None
    is_target: bool
    kept: bool
    dropped: bool


def detect(raw: pa.ChunkedArray, stated: Stated) -> Parsed | Cells:
    """The cells parsed if they are numbers or dates, and otherwise as they are."""
    if stated.type not in (None, "number", "date"):
        return Cells.of(raw)
    if stated.type != "number" and (dates := parse_typed(raw, "date")):
        return dates
    if stated.type != "date" and (numbers := _typed_numbers(raw, stated) or _plain_numbers(raw, stated)):
        return numbers
    cells = Cells.of(raw)
    if stated.type:
        return parse_text(cells, stated.type)
    return cells if cells.declared else _numbers(cells, stated) or _dates(cells, stated) or cells


def _typed_numbers(raw: pa.ChunkedArray, stated: Stated) -> ParsedRows | None:
    parsed = parse_typed(raw, "number")
    if parsed is None or stated.type:
        return parsed
    are_keys = pa.types.is_integer(raw.type) and (np.abs(parsed.values) >= EXACT_INTEGERS).any()
    return None if are_keys or _may_be_dates(parsed.values, stated) else parsed


def _plain_numbers(raw: pa.ChunkedArray, stated: Stated) -> ParsedRows | None:
    """Only where they leave nothing in doubt."""
    parsed = parse_plain(raw)
    if parsed is None or np.isinf(parsed.values).any() or _may_be_dates(parsed.values, stated):
        return None
    commas = parsed.commas
    if holds_codes(raw, parsed.values) if commas is None else parsed.votes.against(not commas) != commas:
        return None
    blanks = np.isnan(parsed.values)
    spelled = raw.filter(blanks).unique().drop_null().to_pylist() if blanks.sum() > raw.null_count else []
    return None if spelled and blanks.all() else replace(parsed, missing_words=frozenset(map(fold, spelled)) - {""})


def _may_be_dates(numbers: np.ndarray, stated: Stated) -> bool:
    """Numbers such as 20240131, or day numbers under a name that says date."""
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if stated.is_target or not low < high:
        return False
    if low >= 1900_00_00 and high < 2100_00_00:
        return True
    return DATE_NAME.search(stated.column.name) is not None and not np.isnan(from_serials(np.array([low, high]))).any()


def _looks_like(pattern: re.Pattern[str], cells: Cells) -> bool:
    """A quick look that spares a column of words the full parse."""
    typical = cells.typical()
    return not typical or any(pattern.fullmatch(value) for value in typical if len(value) <= LONGEST_FIGURE)


def _numbers(cells: Cells, stated: Stated) -> ParsedText | None:
    if not _looks_like(NUMBER_LIKE, cells):
        return None
    if len(cells.values) > SAMPLE_SIZE and not read_numbers(spread(cells.values)).readable.any():
        return None
    parsed = parse_text(cells, "number")
    if holds_codes(cells.values, parsed.ways.first):
        return None
    if _may_be_dates(parsed.ways.first, stated):
        dates = parse_text(cells, "date")
        parsed = dates if dates.ways.readable[parsed.ways.readable].all() else parsed
    return parsed if _few_strays(parsed, stated) else None


def _dates(cells: Cells, stated: Stated) -> ParsedText | None:
    if not _looks_like(DATE_LIKE, cells):
        return None
    if len(cells.values) > SAMPLE_SIZE and not read_dates(spread(cells.values)).readable.any():
        return None
    parsed = ParsedText("date", cells, read_dates(cells.values))
    return parsed if _few_strays(parsed, stated) else None


def _few_strays(parsed: ParsedText, stated: Stated) -> bool:
    cells, readable = parsed.cells, parsed.ways.readable
    strays = ~readable & ~parsed.missing(stated.column.missing_words)
    good, bad = cells.counts.sum(where=readable), cells.counts.sum(where=strays)
    if not bad:
        return bool(good) or not parsed.missing_words - MISSING_IN_TEXT
    if good < bad:
        return False
    distinct = len(np.unique(parsed.ways.settled(None)[readable]))
    words = {fold(word) for word in cells.values.filter(strays).unique()[:FEW_VALUES].to_pylist()}
    if distinct <= FEW_VALUES and len(words) < FEW_VALUES and bad > 2 * len(words):
        return False
    return bool(
        bad <= UNPARSED_SHARE * (good + bad)
        or (bad == 1 and good >= FEWEST_READABLE)
        or (len(words) <= 2 and distinct > MANY_VALUES)
    )
