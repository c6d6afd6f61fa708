"""Whether a column holds numbers, dates or labels."""

import datetime as dt
import re
from collections.abc import Mapping
from dataclasses import dataclass, replace

import numpy as np
import pyarrow as pa

from ...schemas.brief import ColumnType
from ...schemas.contract import Column
from ...schemas.names import BIRTH_NAME, DATE_NAME, MOMENT_NAME, is_named
from ..blocks import EXACT_INTEGERS, is_number, is_text, matches, pc, to_numpy
from ..words import MISSING_IN_TEXT, fold
from .calendar_fit import are_counters
from .cells import SAMPLE_SIZE, Cells, spread
from .currencies import rows_by_currency
from .date_formats import six_digit_formats
from .dates import FIRST_SURE_SERIAL, are_milliseconds, from_serials, month_language, read_dates
from .enough import FAR_YEARS, FEW_VALUES, LEAST_HABIT_ROWS, MANY_VALUES, STRAY_SHARE
from .numbers import code_cells, read_numbers
from .parsing import Parsed, ParsedRows, ParsedText, in_unit, parse_plain, parse_text, parse_typed
from .quantities import BEFORE, likely_unit, split_quantities
from .units import CREDIT, DEBIT
from .value_labels import are_labelled, labelled

FEWEST_READABLE = 4  # cells, beside which one that cannot be read is a stray
LONGEST_FIGURE = 60  # characters; the patterns below are slow on long texts
OTHER_UNIT_SHARE = 0.25  # of a column's cells, that may be in a unit that cannot be converted
SLIP_ROWS, SLIP_SHARE = 200, 0.0005  # from so many rows, one cell or this share of them never settles the type
DAY_MILLISECONDS = 86_400_000
LETTERED = r"(?i)^(?:[A-HJKMNP-Z][A-Z]{0,2}[-.]?\d[\d.]*[A-Z]?|\d+-?[A-HJKMNP-Z][A-Z]?\d*)$"  # O, I and l are slips
QUANTITY_LIKE = re.compile(rf"(?:{BEFORE})?\W{{0,4}}([^\W\d]{{2,3}}\W{{0,4}}|[ACR]\$ ?|P)?\d.*")
DATE_LIKE = re.compile(r".*(\d\W+\w+\W+\d|\d{4}\W+\w|\d\W+\d{4}|[^\W\d]{3}\W+\d\d|\d[^\W\d]+\d|\d \S+ \d{4}).*")
THREE_PARTS = r"^\d\d?[-/.]\d\d?[-/.]\d\d$"


@dataclass(frozen=True)
class Stated:
    """What the brief and the file say about a column."""

    column: Column  # with its names, its rules, and the words and codes that are said to mean missing
    type: ColumnType | None
    is_target: bool
    kept: bool
    dropped: bool
    labels: Mapping[str, str]  # what the file calls its codes


def detect(raw: pa.ChunkedArray, stated: Stated) -> Parsed | Cells:
    """The cells parsed if they are numbers or dates, and otherwise as they are."""
    if stated.labels and stated.type not in ("number", "date", "id"):
        cells = Cells.of(raw, encode=True)
        if stated.type or are_labelled(cells, stated.labels):
            return labelled(cells, stated.labels)
    if stated.type not in (None, "number", "date"):
        return Cells.of(raw)
    if stated.type != "number" and (dates := parse_typed(raw, "date")):
        return dates
    if stated.type != "number" and (dates := _six_digit_dates(raw, stated)):
        return dates
    if stated.type != "date" and (numbers := _typed_numbers(raw, stated) or _plain_numbers(raw, stated)):
        return numbers
    cells = Cells.of(raw)
    if stated.type == "date":
        return _in_its_century(parse_text(cells, _as_date(cells, stated)), stated)
    if stated.type == "number":
        return _in_one_currency(_with_unit(ParsedText("number", cells, read_numbers(cells.values)), stated))
    return cells if cells.declared else _numbers(cells, stated) or _dates(cells, stated) or cells


def _as_date(cells: Cells, stated: Stated) -> Column:
    return stated.column.updated(type="date", language=month_language(cells.values, stated.column))


def _six_digit_dates(raw: pa.ChunkedArray, stated: Stated) -> ParsedText | None:
    """Dates such as 240131, where only one order of year, month and day fits the calendar."""
    if stated.is_target or stated.column.date_format or not (is_text(raw.type) or is_number(raw.type)):
        return None
    sample = spread(raw).drop_null()
    if is_text(raw.type):
        digits = sample.filter(matches(sample, r"^\s*\d{5,6}(?:\.0+)?\s*$"))
        if 2 * len(digits) <= len(sample.filter(matches(sample, r"\d"))):
            return None
        sample = pc.utf8_trim_whitespace(digits)
    numbers = to_numpy(sample.cast(pa.float64(), safe=False))
    formats = six_digit_formats(numbers)
    named = stated.type == "date" or is_named(stated.column.name, DATE_NAME)
    fitting = list(formats) if named and len(formats) == 1 else [form for form, fills in formats.items() if fills]
    if len(fitting) != 1 or not (named or len(np.unique(numbers)) > MANY_VALUES):
        return None
    parsed = parse_text(Cells.of(raw), stated.column.updated(type="date", date_format=fitting[0]))
    fits = _few_strays(parsed, stated) and (named or not are_counters(parsed.ways.first))
    return _in_its_century(parsed, stated) if fits else None


def _typed_numbers(raw: pa.ChunkedArray, stated: Stated) -> ParsedRows | None:
    parsed = parse_typed(raw, "number")
    if parsed is None or stated.type:
        return parsed
    are_keys = pa.types.is_integer(raw.type) and (np.abs(parsed.values) >= EXACT_INTEGERS).any()
    return None if are_keys or _may_be_dates(parsed.values, stated) else parsed


def _plain_numbers(raw: pa.ChunkedArray, stated: Stated) -> ParsedRows | None:
    """The quick path: bare numbers that cannot be dates, codes, or in another notation."""
    parsed = parse_plain(raw)
    if parsed is None or np.isinf(parsed.values).any() or _may_be_dates(parsed.values, stated):
        return None
    commas = parsed.commas
    if code_cells(raw, parsed.values).any() if commas is None else parsed.votes.against(not commas) != commas:
        return None
    blanks = np.isnan(parsed.values)
    spelled = raw.filter(blanks).unique().drop_null().to_pylist() if blanks.sum() > raw.null_count else []
    return None if spelled and blanks.all() else replace(parsed, missing_words=frozenset(map(fold, spelled)) - {""})


def _may_be_dates(numbers: np.ndarray, stated: Stated) -> bool:
    """Whether most are like 20240131, midnights in milliseconds, or counts of days under a name that says date."""
    sample = numbers[:: max(len(numbers) // SAMPLE_SIZE, 1)]
    sample = sample[np.isfinite(sample) & (sample != 0)]
    if stated.is_target or not len(sample) or sample.min() == sample.max():
        return False
    if is_named(stated.column.name, MOMENT_NAME) and (are_milliseconds(sample) & (sample > 1e12)).all():
        return True
    if is_named(stated.column.name, DATE_NAME):
        days = ~np.isnan(from_serials(sample, open_ends=True))
        if days.mean() > 0.5 and np.quantile(np.abs(sample[days]), 0.95) >= FIRST_SURE_SERIAL:
            return True
    return bool((_are_compact(sample) | (are_milliseconds(sample) & (sample % DAY_MILLISECONDS == 0))).mean() > 0.5)


def _are_compact(numbers: np.ndarray) -> np.ndarray:
    return (numbers >= 1900_00_00) & (numbers < 2100_00_00) | (numbers == 9999_12_31)


def looks_like(pattern: re.Pattern[str], cells: Cells, share: float = 0) -> bool:
    """Whether over this share of the typical values fit. It spares a column of words the full parse."""
    typical = cells.typical()
    fitting = sum(bool(pattern.fullmatch(value)) for value in typical if len(value) <= LONGEST_FIGURE)
    return not typical or fitting > share * len(typical)


def _numbers(cells: Cells, stated: Stated) -> ParsedText | None:
    if not looks_like(QUANTITY_LIKE, cells):
        return None
    if len(cells.values) > SAMPLE_SIZE:
        sample = spread(cells.values)
        if split_quantities(sample, read_numbers(sample)).figures.readable.mean() < 0.25:
            return None
    parsed = ParsedText("number", cells, read_numbers(cells.values))
    if _are_padded_codes(parsed):
        return None
    if _may_be_dates(parsed.ways.first, stated):
        compact = _are_compact(parsed.ways.first).sum() > parsed.ways.readable.sum() / 2
        dates = (
            ParsedText("date", cells, read_dates(cells.values, stated.column))
            if compact
            else parse_text(cells, stated.column.updated(type="date"))
        )
        if _few_strays(dates, stated):
            return dates
    parsed = _with_unit(parsed, stated)
    if not _few_strays(parsed, stated) or _are_lettered_codes(parsed, stated):
        return None
    amounts, kept = cells.counts.sum(where=parsed.ways.readable), _in_one_currency(parsed)
    return kept if cells.counts.sum(where=kept.ways.readable) >= (1 - OTHER_UNIT_SHARE) * amounts else None


def _in_one_currency(parsed: ParsedText) -> ParsedText:
    tally = rows_by_currency(parsed.signs, parsed.cells.counts * parsed.ways.readable)
    return parsed.in_currency(max(tally, key=tally.__getitem__, default=None))


def _with_unit(parsed: ParsedText, stated: Stated) -> ParsedText:
    """The numbers with those cells added that have a unit or are limits, unless they read better as labels."""
    cells = parsed.cells
    if not _strays(parsed, stated).any() or (stated.column.rules.allowed and not stated.type):
        return parsed
    quantities = split_quantities(cells.values, parsed.ways)
    quantities = quantities.with_crores() if quantities.has_lakhs else quantities
    unit, limits = likely_unit(quantities, cells.counts), quantities.limits
    if unit and unit not in (DEBIT, CREDIT) and not unit.startswith("/"):
        signed = quantities.figures.readable & matches(parsed.signs, ".")
        if signed.any() and not quantities.places[signed].any():
            return parsed  # $5 is not in the unit of 700 yen
    if unit is None and not limits.any():
        return parsed
    measured = in_unit(cells, quantities, unit or "", bool(limits.any()))
    distinct = len(np.unique(measured.ways.settled(None)[measured.ways.readable]))
    if stated.type or distinct > FEW_VALUES:
        return measured
    # Among so few values, 3+ or <=50K is a level, and so are a target's 1 star and 2 stars. A scale of 10+, 50+ is not.
    limited, rows = cells.counts.sum(where=limits), cells.counts.sum(where=measured.ways.readable)
    is_scale = 2 * limited > rows and not matches(cells.values.filter(limits), "^[^0-9]").any()
    repeated = limited > 2 * limits.sum()
    is_slip = unit is None and not repeated
    return measured if is_slip or (distinct > 2 and not stated.is_target and (is_scale or not repeated)) else parsed


def _are_padded_codes(parsed: ParsedText) -> bool:
    """Whether leading zeros or great length show codes. A lone one is a slip, unless the column numbers the rows."""
    cells, numbers = parsed.cells, parsed.ways.first
    rows, padded = cells.counts.sum(), cells.counts.sum(where=code_cells(cells.values, numbers))
    if not padded or rows < SLIP_ROWS or padded > max(1, SLIP_SHARE * rows):
        return bool(padded)
    return bool(np.nanmax(numbers) - np.nanmin(numbers) < rows <= len(np.unique(numbers)) + padded)


def _are_lettered_codes(parsed: ParsedText, stated: Stated) -> bool:
    """Whether cells such as V57 and E901 show the numbers beside them to be codes too."""
    cells, lettered = parsed.cells, _strays(parsed, stated)
    lettered[lettered] = matches(cells.values.filter(lettered), LETTERED)
    if cells.counts.sum(where=lettered) < max(LEAST_HABIT_ROWS, SLIP_SHARE * cells.counts.sum()):
        return False
    whole = not (parsed.ways.first % 1 > 0).any()
    return whole or len(cells.values.filter(lettered).unique()) >= LEAST_HABIT_ROWS


def _dates(cells: Cells, stated: Stated) -> ParsedText | None:
    if not looks_like(DATE_LIKE, cells):
        return None
    column = _as_date(cells, stated)
    if len(cells.values) > SAMPLE_SIZE and not read_dates(spread(cells.values), column).readable.any():
        return None
    parsed = ParsedText("date", cells, read_dates(cells.values, column), column=column)
    return _in_its_century(parsed, stated) if _few_strays(parsed, stated) and not are_numbered(cells, stated) else None


def are_numbered(cells: Cells, stated: Stated) -> bool:
    """Whether cells such as 5.3.21 are codes, whichever of their parts is taken for the day."""
    if is_named(stated.column.name, DATE_NAME, BIRTH_NAME):
        return False
    sample = spread(cells.values)
    parted = sample.filter(matches(sample, THREE_PARTS))
    if 2 * len(parted) <= len(sample):
        return False
    dates = read_dates(parted, stated.column)
    orders = [side for side in (dates.first, dates.second) if np.isnat(side).mean() <= STRAY_SHARE]
    return bool(orders) and all(map(are_counters, orders))


def _in_its_century(parsed: ParsedText, stated: Stated) -> ParsedText:
    """Years of two digits lie in the past if they are births, or if that brings them closer together."""
    column = parsed.column or stated.column
    if (parsed.ways.first is parsed.ways.second and not column.date_format) or not parsed.short_years.any():
        return parsed
    this_year = dt.date.today().year
    years = parsed.ways.settled(None)[parsed.short_years].astype("datetime64[Y]").astype(int) + 1970
    past = np.where(years > this_year, years - 100, years)
    if np.ptp(past) >= np.ptp(years) and not is_named(stated.column.name, BIRTH_NAME):
        return parsed
    last_year = int(np.clip(past.min() + 99, this_year, this_year + FAR_YEARS))
    return parse_text(parsed.cells, column.updated(type="date", last_year=last_year))


def _strays(parsed: ParsedText, stated: Stated) -> np.ndarray:
    return ~parsed.ways.readable & ~parsed.missing(stated.column.missing_words) & (parsed.cells.counts > 0)


def _few_strays(parsed: ParsedText, stated: Stated) -> bool:
    cells, readable = parsed.cells, parsed.ways.readable
    strays = _strays(parsed, stated)
    good, bad = cells.counts.sum(where=readable), cells.counts.sum(where=strays)
    if not bad:
        return bool(good) or not parsed.missing_words - MISSING_IN_TEXT
    if good < bad:
        return False
    distinct = len(np.unique(parsed.ways.settled(None)[readable]))
    words = {fold(word) for word in cells.values.filter(strays).unique()[:FEW_VALUES].to_pylist()}
    if distinct <= FEW_VALUES and len(words) < FEW_VALUES and bad > 2 * len(words):
        return False
    if parsed.quantities and distinct > MANY_VALUES and bad <= OTHER_UNIT_SHARE * (good + bad):
        bad = cells.counts.sum(where=strays & ~parsed.quantities.figures.readable)
    return bool(
        bad <= STRAY_SHARE * (good + bad)
        or (bad == 1 and good >= FEWEST_READABLE)
        or (len(words) <= 2 and distinct > MANY_VALUES)
    )
