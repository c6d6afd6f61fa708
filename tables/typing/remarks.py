"""Findings on how a column's cells were taken, where its owner might mean them otherwise."""

import datetime as dt
from collections.abc import Iterator, Sequence

import numpy as np

from ...schemas.contract import Column, holds_code
from ...schemas.findings import Cell, Code, Finding, Severity
from ..blocks import may_hold, number_text
from ..names import joined, quoted
from ..notes import CELLS_LISTED, cell, counted
from .cells import SAMPLE_SIZE, Cells
from .dates import FIRST_SURE_SERIAL, may_be_serials
from .detection import DATE_NAME, MANY_VALUES, QUANTITY_LIKE, Stated, looks_like
from .numbers import code_cells, read_numbers
from .parsing import Parsed, ParsedText
from .quantities import TWO_PARTS, split_quantities
from .sentinels import has_far_zeros
from .units import CLOCK, LAP, factor
from .zones import UTC

CURRENCIES = {"$": "USD", "€": "EUR", "£": "GBP", "¥": "JPY", "₹": "INR", "CHF": "CHF"}
UNITS_NAMED = 5
UNIX_SECONDS = (3e8, 4.2e9)
YEARS_AHEAD = 10
FAR_DAYS = 5 * 365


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
    if may_be_serials(values, column.low, column.high) and column.unit is None:
        doubt = f"""its values could be a spreadsheet's dates. If so, set data.columns.{name}.type = "date"."""
        yield _remark(column, f"was read as a number, but {doubt}")
    elif DATE_NAME.search(name) and (3000 < reach < 2 * FIRST_SURE_SERIAL or UNIX_SECONDS[0] < reach < UNIX_SECONDS[1]):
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


def on_spellings(column: Column, parsed: Parsed, stated: Stated, lines: np.ndarray) -> Iterator[Finding]:
    """For numbers that were written as text."""
    if not isinstance(parsed, ParsedText):
        return
    cells, quantities = parsed.cells, parsed.quantities
    if not stated.type and (padded := code_cells(cells.values, parsed.ways.first)).any() and quantities is None:
        count = counted(int(cells.counts.sum(where=padded)), "cell")
        message = f"has {count} with a leading zero or over 15 digits, read as a number like the others."
        yield _remark(column, message, cells.listed(padded, lines))
    signs = [sign for sign, word in CURRENCIES.items() if may_hold(cells.values, sign) or may_hold(cells.values, word)]
    if len(signs) > 1:
        yield _remark(
            column, f"mixes the currencies {joined(signs)}. The amounts were read as they stand, unconverted."
        )
    if quantities is None or column.unit is None:
        return
    if count := int(cells.counts.sum(where=quantities.limits)):
        message = f"gives only a limit in {counted(count, 'cell')}, as in <5 or 100+. Each was read as that limit."
        yield _remark(
            column, message, cells.listed(quantities.limits, lines), "warning" if stated.is_target else "info"
        )
    units = [unit for unit in quantities.rows_by_unit(cells.counts) if unit not in (TWO_PARTS, CLOCK, LAP)]
    sizes = {unit: factor(unit, column.unit) for unit in units[:UNITS_NAMED]}
    if column.unit and (others := [unit for unit, size in sizes.items() if size is None]):
        message = (
            f"is in {column.unit}, but also has {quoted(others)}, which cannot be converted and is taken as missing."
        )
        yield _remark(column, message)
    if column.unit and (others := [unit for unit, size in sizes.items() if size not in (None, 1)]):
        yield _remark(column, f"mixes units: {quoted(others)} was converted to {column.unit}.", severity="info")
    elif column.unit:
        unit = {CLOCK: "hours", LAP: "minutes"}.get(column.unit, column.unit)
        yield _remark(column, f"was read as a number, in {unit}.", severity="info")


def on_zone(column: Column, several: bool) -> Iterator[Finding]:
    """For times with a zone, where the brief names none."""
    if several:
        message = (
            "has times in several zones, so they were converted to UTC, and some may fall on another day. "
            'To have them on your own clock, set data.timezone, such as "Europe/London".'
        )
        yield _remark(column, message)
    elif column.zone not in (None, UTC):
        message = f"keeps its times as written, on the clock of {column.zone}. For another zone, set data.timezone."
        yield _remark(column, message, severity="info")


def on_far_dates(column: Column, values: np.ndarray, lines: np.ndarray) -> Iterator[Finding]:
    """For the few dates, such as 2202 among 2022, that lie further from the others than those lie apart."""
    days = values.astype("datetime64[D]")
    sample = days[:: max(len(days) // SAMPLE_SIZE, 1)]
    sample = np.sort(sample[~np.isnat(sample)])
    if len(sample) < MANY_VALUES:
        return
    inset = max(len(sample) // 100, 1)
    first, last = sample[inset], sample[-1 - inset]
    reach = max(last - first, np.timedelta64(FAR_DAYS, "D"))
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
    ahead = parsed.cells.by_row(parsed.short_years) & (values > np.datetime64(str(dt.date.today().year + YEARS_AHEAD)))
    if ahead.mean() > 0.1 or (ahead.any() and (values < np.datetime64("2000")).any()):
        message = "has years of two digits that were read as far in the future. If they are past, write all four."
        yield _remark(column, message, parsed.listed(ahead, lines))


def on_digits(column: Column, cells: Cells, stated: Stated, lines: np.ndarray) -> Iterator[Finding]:
    """For labels that are mostly numbers."""
    if stated.type or cells.declared or column.type == "boolean" or not looks_like(QUANTITY_LIKE, cells, 0.3):
        return
    places = np.argsort(-cells.counts, kind="stable")[:SAMPLE_SIZE]
    missing, _ = cells.spelled_as({"", *column.missing_words})
    texts, counts = cells.values.take(places), (cells.counts * ~missing)[places]
    quantities = split_quantities(texts, numbers := read_numbers(texts))
    readable, units = quantities.figures.readable, quantities.rows_by_unit(counts)
    named = [unit for unit, _ in units.most_common(UNITS_NAMED)]
    rows = counts.sum(where=readable) - units.total() + sum(units[unit] for unit in named)
    many, are_keys = readable.sum() > MANY_VALUES, numbers.readable[counts > 0].all() and counts.mean() < 2
    if 2 * rows <= counts.sum() or are_keys or (stated.is_target and not many):
        return
    mixed = any(factor(unit, named[0]) is None for unit in named if unit != TWO_PARTS)
    if units and not many and (mixed or readable.sum() <= 2):
        return  # labels such as 1Fam and 2Story, or two that lose nothing as levels
    odd = np.zeros(len(cells.values), bool)
    odd[places] = ~numbers.readable & (counts > 0)
    kind = "text" if column.type == "text" else "a category"
    remedy = f'If it is an amount, set data.columns.{column.name}.type = "number".'
    if mixed:
        message = f"was read as {kind}, since it mixes the units {quoted(named)}. Give it one unit to make it a number."
    elif not odd.any():
        message = f"is all digits, but was read as {kind}, to keep its leading zeros or its length. {remedy}"
    else:
        message = f"is mostly digits, but was read as {kind}, since some cells hold more than a number. {remedy}"
    yield _remark(column, message, cells.listed(odd, lines), "warning" if many and odd.any() else "info")
