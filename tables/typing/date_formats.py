"""Dates in one strftime format: the brief's, or the one that six digits such as 240131 show."""

import datetime as dt
import re

import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.contract import Column
from ...schemas.errors import BadInput
from ..blocks import matches, pc
from .calendar_fit import fills_months
from .dates import LAST_YEAR, STAMP, Dates, read_dates
from .enough import STRAY_SHARE
from .zones import NO_OFFSET, ZoneMarks

SIX_DIGITS = ("%y%m%d", "%d%m%y", "%m%d%y")
ZONE_CODE = re.compile(r" ?%[zZ].*")
EXAMPLE = dt.datetime(2024, 12, 31, 23, 59, 59, tzinfo=dt.UTC)


def read_formatted(values: pa.Array, column: Column) -> Dates:
    """A cell that does not fit the format is still read if it is like 2024-01-31, as a batch from a database is."""
    assert column.date_format
    try:
        times, offsets = _parse(values, column.date_format)
    except (ValueError, re.error) as error:
        raise BadInput(
            f"data.columns.{column.name}.format is not a date format: {error}. "
            'Use the codes of strftime, such as "%d/%m/%Y" for 31/01/2024.'
        ) from None
    if "%y" in column.date_format:
        years = times.astype("datetime64[Y]").astype(int) + 1970
        centuries = ((column.last_year or LAST_YEAR) - years) // 100
        for shift in (-1, 1):
            moved = (centuries == shift) & ~np.isnat(times)
            times[moved] = (pd.DatetimeIndex(times[moved]) + pd.DateOffset(years=100 * shift)).to_numpy()
    others = np.isnat(times) & matches(values, r"^\d{4}-\d\d-\d\d")
    standard = read_dates(values.filter(others), column)
    times[others] = standard.first
    if standard.marks:
        offsets[others] = standard.marks.offsets_at(standard.first, column.clock)
    return Dates(times, times, None if np.isnat(offsets).all() else ZoneMarks(offsets))


def six_digit_formats(numbers: np.ndarray) -> dict[str, bool]:
    """The formats in which nearly all the numbers are dates, and for each whether its days fill their months."""
    numbers = np.unique(numbers[np.isfinite(numbers) & (numbers != 0)])
    fitting = (numbers >= 1_01_00) & (numbers <= 99_12_31) & (numbers % 1 == 0)
    are_months = (numbers >= 1900_00) & (numbers < 2100_00) & (numbers % 100 <= 12)  # 201112 is December 2011
    if len(numbers) < 2 or fitting.mean() < 1 - STRAY_SHARE or are_months.all():
        return {}
    texts = pa.array(numbers[fitting].astype(int)).cast(pa.string())
    readings = {form: _parse(texts, form)[0] for form in SIX_DIGITS}
    formats = {
        form: fills_months(dates[~np.isnat(dates)])
        for form, dates in readings.items()
        if np.count_nonzero(~np.isnat(dates)) >= (1 - STRAY_SHARE) * len(numbers)
    }
    # Five digits alone are more often a spreadsheet's count of days: 41231 is not 12 April 2031.
    return {form: fills for form, fills in formats.items() if fills or numbers.max() >= 1e5}


def _parse(values: pa.Array, form: str) -> tuple[np.ndarray, np.ndarray]:
    """The times as written, and their offsets."""
    if (example := EXAMPLE.strftime(form)).isdecimal():
        # A number may have lost one leading zero. With fewer digits still, strptime would guess where the parts end.
        values = pc.replace_substring_regex(values, r"\.0+$", "")
        whole = matches(values, rf"^\d{{{len(example) - 1},}}$")
        values = pc.if_else(whole, pc.utf8_lpad(values, len(example), "0"), None)
    texts = values.to_pandas()
    instants = _in_utc(texts, form, exact=True)
    if not ZONE_CODE.search(form):
        return instants, np.full(len(instants), NO_OFFSET)
    times = _in_utc(texts.where(~np.isnat(instants)), ZONE_CODE.sub("", form), exact=False)
    return times, (times - instants).astype(NO_OFFSET.dtype)


def _in_utc(texts: pd.Series, form: str, exact: bool) -> np.ndarray:
    texts = texts.mask(texts.isin(["now", "today"]))  # which pandas reads in any format
    times = pd.to_datetime(texts, format=form, exact=exact, utc=True, errors="coerce")
    return times.dt.tz_localize(None).to_numpy().astype(STAMP)
