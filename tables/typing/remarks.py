"""Findings on how a column's cells were taken, where its owner might mean them otherwise."""

import datetime as dt
import re
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from ...schemas.contract import Column, holds_code
from ...schemas.findings import Cell, Code, Finding, Severity
from ...schemas.names import DATE_NAME, is_named
from ..blocks import matches, number_text, pc
from ..names import joined, quoted
from ..notes import CELLS_LISTED, cell, counted
from .cells import SAMPLE_SIZE, Cells, spread
from .currencies import currency_signs, rows_by_currency
from .date_formats import six_digit_formats
from .dates import FIRST_SURE_SERIAL, may_be_serials, read_dates
from .detection import QUANTITY_LIKE, Stated, are_numbered, looks_like
from .enough import FAR_YEARS, MANY_VALUES
from .numbers import code_cells, read_numbers
from .parsing import Parsed, ParsedText
from .quantities import MOST_UNITS, TWO_PARTS, split_quantities
from .sentinels import has_far_zeros
from .units import CLOCK, CREDIT, DEBIT, KNOWN, LAP, factor, unit_key
from .zones import UTC

YEAR = r"(?:19|20)\d\d"
WRITTEN_DATE = re.compile(rf"(?:\S+ )?(?:\d\d?\W{{1,2}}\w+\W{{1,2}}{YEAR}|{YEAR}\D{{1,2}}\d\d?\D{{1,2}}\d\d?)(?:\D.*)?")
ONE_CURRENCY = "Convert the amounts to one currency, or put the currency in a column of its own."
UNIX_SECONDS = (3e8, 4.2e9)


def _remark(
    column: Column, message: str, cells: tuple[Cell, ...] = (), severity: Severity = "warning", code: Code = Code.LAYOUT
) -> Finding:
    return Finding(code=code, severity=severity, column=column.name, message=f"{column.name} {message}", cells=cells)


def on_codes(column: Column, codes: Sequence[float], values: np.ndarray) -> Finding:
    rows, one = sum(int(holds_code(values, code).sum()) for code in codes), len(codes) == 1
    message = (
        f"has {joined(list(map(number_text, codes)))} in {counted(rows, 'row')}, far from its other values, so "
        f"{'that was taken as a code' if one else 'those were taken as codes'} for missing. "
        f"If {'it is a real value' if one else 'they are real values'}, add the column to data.keep."
    )
    return _remark(column, message, code=Code.SENTINEL)


def on_kept_codes(column: Column, codes: Sequence[float]) -> Finding:
    message = (
        f"has {joined(list(map(number_text, codes)))}, far from its other values. Rows of the target are not left out "
        "on a guess, so that counts as real. If it means missing, add it to data.na_values."
    )
    return _remark(column, message, code=Code.SENTINEL)


def on_numbers(column: Column, values: np.ndarray, stated: Stated) -> Iterator[Finding]:
    if column.low is None or column.high is None or stated.type or stated.is_target:
        return
    name, reach = column.name, max(-column.low, column.high)
    if is_named(name, DATE_NAME) and (formats := six_digit_formats(values[:: max(len(values) // SAMPLE_SIZE, 1)])):
        yield _remark(column, f"was read as a number. {_which_order(name, formats)}")
    elif may_be_serials(values, column.low, column.high) and column.unit is None:
        doubt = f"""its values could be a spreadsheet's dates. If so, set data.columns.{name}.type = "date"."""
        yield _remark(column, f"was read as a number, but {doubt}")
    elif is_named(name, DATE_NAME) and (
        3000 < reach < 2 * FIRST_SURE_SERIAL or UNIX_SECONDS[0] < reach < UNIX_SECONDS[1]
    ):
        yield _remark(
            column,
            "was read as a number. It may count days or seconds, but not from when: SAS and Stata start in 1960, R and "
            f'Unix in 1970. Export it as dates, or set data.columns.{name}.type = "date" if a spreadsheet made it.',
        )
    if column.low == 0 and column.unit != CLOCK and not stated.kept and has_far_zeros(values):
        message = (
            f"is 0 in {counted(int((values == 0).sum()), 'row')}, far below its other values. The zeros were kept. "
            "If they mean that nothing was measured, make them blank."
        )
        yield _remark(column, message, code=Code.SENTINEL)


def _which_order(name: str, formats: Iterable[str]) -> str:
    choices = " or ".join(f'"{form}"' for form in formats)
    return f"If it holds dates, nothing shows which digits are the day: set data.columns.{name}.format to {choices}."


def on_spellings(column: Column, parsed: Parsed, stated: Stated, lines: np.ndarray) -> Iterator[Finding]:
    """For numbers that were written as text."""
    if not isinstance(parsed, ParsedText):
        return
    cells, quantities = parsed.cells, parsed.quantities
    if not stated.type and (padded := code_cells(cells.values, parsed.ways.first)).any() and quantities is None:
        count = counted(int(cells.counts.sum(where=padded)), "cell")
        message = f"has {count} with a leading zero or over 15 digits, read as a number like the others."
        yield _remark(column, message, cells.listed(padded, lines))
    if column.currency and not parsed.ways.readable[cells.counts > 0].all():
        signs = list(rows_by_currency(parsed.signs, cells.counts))
        if len(signs) > 1:
            message = f"mixes the currencies {joined(signs)}. Amounts that are not in {column.currency} are missing."
            yield _remark(column, f"{message} {ONE_CURRENCY}")
    if quantities is None or column.unit is None:
        return
    if count := int(cells.counts.sum(where=quantities.limits)):
        message = f"gives only a limit in {counted(count, 'cell')}, as in <5 or 100+. Each was read as that limit."
        yield _remark(
            column, message, cells.listed(quantities.limits, lines), "warning" if stated.is_target else "info"
        )
    units = [unit for unit in quantities.rows_by_unit(cells.counts) if unit not in (TWO_PARTS, CLOCK, LAP)]
    sizes = {unit: factor(unit, column.unit) for unit in units[:MOST_UNITS]}
    if column.unit and (others := [unit for unit, size in sizes.items() if size is None]):
        message = (
            f"is in {column.unit}, but also has {quoted(others)}, which cannot be converted and is taken as missing."
        )
        yield _remark(column, message)
    if column.unit in (DEBIT, CREDIT) and -1 in sizes.values():
        side, other = (CREDIT, DEBIT) if column.unit == DEBIT else (DEBIT, CREDIT)
        message = f"was read as a balance: amounts marked {side} are negative, and the others positive."
        if unit_key(other) in map(unit_key, units):
            yield _remark(column, message, severity="info")
        else:
            yield _remark(column, f"{message} If {side} means something else, such as crores, write that in full.")
    elif column.unit and (others := [unit for unit, size in sizes.items() if size not in (None, 1)]):
        yield _remark(column, f"mixes units: {quoted(others)} was converted to {column.unit}.", severity="info")
    elif units and column.unit and unit_key(column.unit) not in KNOWN and _is_mostly_bare(parsed):
        message = (
            f"has '{column.unit}' after only some of its numbers. It was taken for the unit of them all. "
            "If it changes their size or sign, write those numbers in full."
        )
        yield _remark(column, message, cells.listed(quantities.places > 0, lines))
    elif column.unit:
        unit = {CLOCK: "hours", LAP: "minutes"}.get(column.unit, column.unit)
        yield _remark(column, f"was read as a number, in {unit}.", severity="info")


def _is_mostly_bare(parsed: ParsedText) -> bool:
    counts = parsed.cells.counts * parsed.ways.readable
    return parsed.quantities is not None and 2 * counts.sum(where=parsed.quantities.places == 0) > counts.sum()


def on_zone(column: Column, several: bool) -> Iterator[Finding]:
    """For times with a zone, where the brief names none."""
    if several:
        message = (
            "has times in several zones, so they were converted to UTC, and some may fall on another day. "
            'To have them on your own clock, set data.timezone, such as "Europe/London".'
        )
        yield _remark(column, message)
    elif column.zone not in (None, UTC):
        message = f"keeps its times as written. They fit the zone {column.zone}. To name another, set data.timezone."
        yield _remark(column, message, severity="info")


def on_open_ends(column: Column, parsed: Parsed, ends: np.ndarray, lines: np.ndarray) -> Iterator[Finding]:
    """`ends` marks the parsed values that stand for no date."""
    if not column.open_ends or not ends.any():
        return
    if isinstance(parsed, ParsedText):
        ends = parsed.cells.by_row(ends)
        cells = parsed.listed(ends, lines)
    else:
        rows = np.flatnonzero(ends)[:CELLS_LISTED]
        cells = tuple(map(cell, lines[rows], map(str, parsed.values[rows].astype("datetime64[D]"))))
    message = (
        f"has an open end, a date such as 9999-12-31 that stands for none, in {counted(int(ends.sum()), 'row')}. "
        "Those were taken as blanks. If they are real dates, add the column to data.keep."
    )
    yield _remark(column, message, cells, code=Code.SENTINEL)


def on_unread_dates(column: Column, cells: Cells, stated: Stated, lines: np.ndarray) -> Iterator[Finding]:
    """For labels that look like dates."""
    name, typical = column.name, cells.typical()
    if not typical or stated.is_target:
        return
    if are_numbered(cells, stated):
        message = (
            "was read as codes, since its parts never fill the range of a calendar. "
            f'If they are dates, set data.columns.{name}.type = "date".'
        )
        yield _remark(column, message)
    elif is_named(name, DATE_NAME) and all(map(str.isdecimal, typical)):
        if formats := six_digit_formats(read_numbers(spread(cells.values)).first):
            yield _remark(column, f"was read as codes. {_which_order(name, formats)}")
    elif looks_like(WRITTEN_DATE, cells, 0.5) and (len(typical) > MANY_VALUES or is_named(name, DATE_NAME)):
        message = (
            "looks like dates, but too many of its cells could not be read as one, so the rows cannot be split by it. "
            f'Say how they are written, as in data.columns.{name}.format = "%d/%m/%Y".'
        )
        unread = ~read_dates(cells.values, column).readable & ~cells.spelled_as({"", *column.missing_words})[0]
        yield _remark(column, message, cells.listed(unread, lines))


def on_far_dates(column: Column, values: np.ndarray, lines: np.ndarray) -> Iterator[Finding]:
    """For the few dates, such as 2202 among 2022, that lie further from the others than those lie apart."""
    days = values.astype("datetime64[D]")
    sample = days[:: max(len(days) // SAMPLE_SIZE, 1)]
    sample = np.sort(sample[~np.isnat(sample)])
    if len(sample) < MANY_VALUES:
        return
    inset = max(len(sample) // 100, 1)
    first, last = sample[inset], sample[-1 - inset]
    reach = max(last - first, np.timedelta64(365 * FAR_YEARS, "D"))
    rows = np.flatnonzero((days < first - reach) | (days > last + reach))
    if len(rows):
        message = (
            f"has {counted(len(rows), 'date')} far from the others. Correct any that is mistyped, or make it blank."
        )
        yield _remark(
            column, message, tuple(map(cell, lines[rows[:CELLS_LISTED]], map(str, days[rows[:CELLS_LISTED]])))
        )


def on_years(column: Column, parsed: Parsed, values: np.ndarray, lines: np.ndarray) -> Iterator[Finding]:
    """For dates whose years have two digits."""
    if not isinstance(parsed, ParsedText) or not parsed.short_years.any():
        return
    if column.last_year is not None:
        span = f"{column.last_year - 99} to {column.last_year}"
        yield _remark(column, f"has years of two digits, read as {span}.", severity="info")
        return
    ahead = parsed.cells.by_row(parsed.short_years) & (values > np.datetime64(str(dt.date.today().year + FAR_YEARS)))
    if ahead.mean() > 0.1 or (ahead.any() and (values < np.datetime64("2000")).any()):
        message = "has years of two digits that were read as far in the future. If they are past, write all four."
        yield _remark(column, message, parsed.listed(ahead, lines))


def on_digits(column: Column, cells: Cells, stated: Stated, lines: np.ndarray) -> Iterator[Finding]:
    """For labels that are mostly numbers."""
    if not stated.is_target and not looks_like(QUANTITY_LIKE, cells, 0.3):
        return
    places = np.argsort(-cells.counts, kind="stable")[:SAMPLE_SIZE]
    missing, _ = cells.spelled_as({"", *column.missing_words})
    texts, counts = cells.values.take(places), (cells.counts * ~missing)[places]
    quantities = split_quantities(texts, numbers := read_numbers(texts))
    readable, units = quantities.figures.readable, quantities.rows_by_unit(counts)
    named = [unit for unit, _ in units.most_common(MOST_UNITS)]
    rows = counts.sum(where=readable) - units.total() + sum(units[unit] for unit in named)
    many, are_keys = readable.sum() > MANY_VALUES, numbers.readable[counts > 0].all() and counts.mean() < 2
    kind = "text" if column.type == "text" else "a category"
    signs = rows_by_currency(currency_signs(texts), counts * readable)
    worded = [] if quantities.places[readable & matches(currency_signs(texts), ".")].any() else named
    if signs and len(currencies := [*signs, *(unit for unit in worded if not factor(unit, ""))]) > 1:
        message = f"was read as {kind}, since it mixes the currencies {joined(currencies)}. {ONE_CURRENCY}"
        yield _remark(column, message)
        return
    if are_keys or not (many if stated.is_target else 2 * rows > counts.sum()):
        return
    mixed = any(factor(unit, named[0]) is None for unit in named if unit != TWO_PARTS)
    if units and not many and (mixed or readable.sum() <= 2):
        return  # labels such as 1Fam and 2Story, or two that lose nothing as levels
    odd = np.zeros(len(cells.values), bool)
    odd[places] = ~numbers.readable & (counts > 0)
    remedy = f'If it is an amount, set data.columns.{column.name}.type = "number".'
    if mixed:
        message = f"was read as {kind}, since it mixes the units {quoted(named)}. Give it one unit to make it a number."
    elif stated.is_target and (notes := np.flatnonzero(~readable & (counts > 0))).size:
        yield _on_notes(column, cells, places[notes], lines)
        return
    elif not odd.any():
        message = f"is all digits, but was read as {kind}, to keep its leading zeros or its length. {remedy}"
    else:
        message = f"is mostly digits, but was read as {kind}, since some cells hold more than a number. {remedy}"
    yield _remark(column, message, cells.listed(odd, lines), "warning" if many and odd.any() else "info")


def _on_notes(column: Column, cells: Cells, notes: np.ndarray, lines: np.ndarray) -> Finding:
    """For a target of numbers and words. `notes` are the places of the words, and each is listed once."""
    shown = cells.values.take(notes).unique()[:CELLS_LISTED]
    rows = [pc.index(cells.rows(), note).as_py() for note in shown]
    message = (
        "has notes among its numbers, so it was read as labels. To predict the numbers and leave out the rows with a "
        f'note, set data.columns.{column.name}.type = "number", or list the notes in data.na_values.'
    )
    return _remark(column, message, tuple(map(cell, lines[rows], shown.to_pylist())))
