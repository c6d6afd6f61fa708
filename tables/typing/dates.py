"""Dates as people write them. 01/02/2024 is read both ways until that is settled."""

from dataclasses import dataclass

import numpy as np
import pyarrow as pa

from ...schemas.contract import Column
from ..blocks import TEXT, among, matches, pc, to_numpy
from .cells import spread
from .enough import FEW_VALUES
from .months import language_of, month_of
from .notation import TwoWays
from .zones import NO_OFFSET, ZoneMarks

STAMP = np.dtype("datetime64[us]")
NOT_A_DATE = np.datetime64("NaT", "us")
WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? )?"
GAP = r"(?:[-/., ]|[.,] | de |[年月] ?)"
ZONE = (
    r"(?P<utc>z|utc|gmt)?(?:(?P<zone>[-+]\d\d??):?(?P<zone_minute>\d\d)?)?"
    r"(?P<zone_name> ?(?:[a-z]{1,4}[tzk]|utc|[a-z]+/[a-z_/-]+|\[[a-z_/-]+\]|\([a-z_/ -]+\)))?"
)
TIME = (
    r"(?:(?:[-t:_]|,? +| at | - )(?P<hour>\d\d?)[:.](?P<minute>\d\d)(?:[:.](?P<second>\d\d)(?P<fraction>\.\d+)?)?"
    rf" ?(?P<half>[ap]m)? ?{ZONE})?"
)
WORD = r"(?:[a-zà-\x{1fff}]{3,14}|[\x{900}-\x{1fff}]{2})"  # the class of all letters takes long to compile
PART = rf"\d{{1,4}}|{WORD}"
DATE = rf"^{WEEKDAY}(?P<a>{PART})(?P<gap>{GAP})(?P<b>{PART})(?:{GAP}(?P<c>\d{{1,4}})[日.]?)?{TIME}$"
RESPELLINGS = (
    (r"(\d)(?:st|nd|rd|th)\b", r"\1"),
    (r"^(\d\d?)([a-z]{3})(\d\d)", r"\1 \2 \3"),
    (r"^((?:19|20)\d\d)(\d\d)(\d\d)$", r"\1-\2-\3"),
)
RESPELLINGS_SINCE_EDITION_2 = (
    (r"^(?:\+?infinity|99991231)$", "9999-12-31"),
    (rf"^{WORD}(?:-{WORD})?\.?,? (\d\d?\.? (?:de )?{WORD}\.? (?:de )?\d{{4}})", r"\1"),  # a weekday in any language
    (r"\. de ", " de "),
    (r"( \d{4}) ?[a-zа-я]\.", r"\1"),  # a letter that stands for "year"
)
LAST_YEAR = 2068  # as POSIX has it: 68 is 2068, and 69 is 1969
SERIAL_START = np.datetime64("1899-12-30", "us")
SERIAL_RANGE = (10_000, 80_000)  # a spreadsheet's day numbers from 1927 to 2119
LAST_SERIAL = 2_958_465  # 9999-12-31
FIRST_SURE_SERIAL = 29_221  # 1980. Lower numbers are also today's dates as SAS, Stata and R count them
MILLISECONDS = (5e9, 4.2e12)  # either side of 1970, as JSON has dates
RECENT_SERIALS = (36_526, 51_136)  # from 2000 to 2040
FEWEST_MONTHS = 6


@dataclass(frozen=True, repr=False, eq=False)
class Dates(TwoWays):
    """Times as they are written, each on its own clock."""

    marks: ZoneMarks | None = None


def read_dates(values: pa.Array, column: Column) -> Dates:
    """Each value with the month first, and with the day first."""
    try:
        _iso_dates(spread(values))  # a cast is slow to fail on a long column
        dates = _iso_dates(values)
        return Dates(dates, dates)
    except pa.ArrowInvalid:
        return _written_dates(values, column)


def month_language(values: pa.Array, column: Column) -> str | None:
    """The language of the month names, where it is none of the usual ones."""
    parts = _parts(spread(values), column)
    dated = ~among(parts["c"], [""]) | matches(parts["a"], r"^(?:19|20)\d\d$")
    dated |= matches(parts["b"], r"^(?:19|20)\d\d$")
    short = matches(parts["b"], r"^\d\d$") & among(parts["gap"], "-/")
    if len(parts["a"].filter(short).unique()) >= FEWEST_MONTHS:  # Pro-12 alone is a product, though a month in Croatian
        dated |= short
    words = {word for name in "ab" for word in parts[name].filter(dated).unique().to_pylist() if _is_word(word)}
    return language_of(words) if 2 * dated.sum() > np.count_nonzero(~among(spread(values), [""])) else None


def from_serials(numbers: np.ndarray, open_ends: bool) -> np.ndarray:
    valid = (numbers >= SERIAL_RANGE[0]) & (numbers <= SERIAL_RANGE[1]) | (numbers == LAST_SERIAL) & open_ends
    seconds = np.round(np.where(valid, numbers, 0) * 86_400).astype("timedelta64[s]")
    instants = are_milliseconds(numbers)
    milliseconds = np.where(instants, numbers, 0).astype("datetime64[ms]").astype(STAMP)
    return np.select([valid, instants], [SERIAL_START + seconds, milliseconds], NOT_A_DATE)


def are_milliseconds(numbers: np.ndarray) -> np.ndarray:
    return (np.abs(numbers) >= MILLISECONDS[0]) & (np.abs(numbers) < MILLISECONDS[1])


def may_be_serials(numbers: np.ndarray, low: float, high: float) -> bool:
    """Whether numbers look like the day numbers of recent years, which only their owner can confirm."""
    recent = RECENT_SERIALS[0] <= low and high <= RECENT_SERIALS[1]
    return recent and len(np.unique(numbers)) >= FEW_VALUES


def are_dotted(values: pa.Array) -> bool:
    """No country writes 01.02.2024 with the month first."""
    return bool(matches(values, r"^\d\d?\. ?\d\d?\.").all())


def _iso_dates(values: pa.Array) -> np.ndarray:
    filled = pc.if_else(pc.equal(values, ""), pa.scalar(None, TEXT), values)
    return to_numpy(filled.cast(pa.timestamp("us")))


def _parts(values: pa.Array, column: Column) -> dict[str, pa.Array]:
    text = pc.utf8_lower(values)
    if not pc.all(pc.string_is_ascii(text)).as_py():
        text = pc.utf8_normalize(text, "NFKC")
    for pattern, replacement in RESPELLINGS + (RESPELLINGS_SINCE_EDITION_2 if column.edition > 1 else ()):
        text = pc.replace_substring_regex(text, pattern, replacement)
    found = pc.extract_regex(text, DATE)
    unnamed = among(found.field("zone_name"), [""])
    if not unnamed.all():
        # A word after the time is a zone if it is in capitals, is a place or follows an offset. Edition 1 knew none.
        zoned = matches(values, r"[A-Z]{3}$|[A-Za-z]/") | ~among(found.field("zone"), [""])
        found = pc.if_else(unnamed | (zoned & (column.edition > 1)), found, None)
    return {field.name: part.fill_null("") for field, part in zip(found.type, found.flatten(), strict=True)}


def _written_dates(values: pa.Array, column: Column) -> Dates:
    parts, last_year = _parts(values, column), column.last_year or LAST_YEAR
    a, b, c = (_whole(parts[name]) for name in "abc")
    a_length, b_length, c_length = (to_numpy(pc.binary_length(parts[name])) for name in "abc")
    a_month, b_month = _month(parts["a"], column.language), _month(parts["b"], column.language)
    year_last = _year(c, c_length, last_year)
    year_first, no_day = (a_length == 4) & (a > 0), c_length == 0
    dashed = among(parts["gap"], "-/")
    one = np.ones_like(a)
    orders = [  # when, and then the year, month and day
        (year_first & ~no_day, a, np.maximum(b, b_month), c),
        (year_first & ((b_month > 0) | (dashed & (b_length == 2))), a, np.maximum(b, b_month), one),
        (no_day & (a_month > 0) & (dashed | (b_length == 4)), _year(b, b_length, last_year), a_month, one),
        (no_day & dashed & (b_length == 4) & (b >= 1900) & (b < 2200), b, a, one),
        (a_month > 0, year_last, a_month, b),
        (b_month > 0, year_last, b_month, a),
    ]
    when, years, months, days = (list(choices) for choices in zip(*orders, strict=True))
    year = np.select(when, years, np.where(among(parts["gap"], " ,"), -1, year_last))
    time = _time(parts)
    month_first = _date(year, np.select(when, months, a), np.select(when, days, b)) + time
    day_first = _date(year, np.select(when, months, b), np.select(when, days, a)) + time
    return Dates(month_first, day_first, _zone_marks(parts))


def _whole(part: pa.Array) -> np.ndarray:
    """-1 where the part is absent or a word."""
    return to_numpy(pc.if_else(pc.ascii_is_decimal(part), part, pa.scalar("-1", TEXT)).cast(pa.int64()))


def _month(part: pa.Array, language: str | None) -> np.ndarray:
    """-1 where the part is no month's name."""
    encoded = part.dictionary_encode()
    months = [month_of(word, language) if _is_word(word) else None for word in encoded.dictionary.to_pylist()]
    return np.array([month or -1 for month in months], int)[to_numpy(encoded.indices)]


def _is_word(part: str) -> bool:
    return bool(part) and not part.isdecimal()


def _year(number: np.ndarray, length: np.ndarray, last_year: int) -> np.ndarray:
    short = last_year - (last_year - number) % 100
    return np.select([length == 4, length == 2], [number, short], -1)


def _date(year: np.ndarray, month: np.ndarray, day: np.ndarray) -> np.ndarray:
    months = ((year - 1970) * 12 + month - 1).astype("datetime64[M]")
    dates = months.astype("datetime64[D]") + (day - 1).astype("timedelta64[D]")
    plausible = ((year >= 1600) & (year < 2300)) | (year == 9999)
    valid = plausible & (month >= 1) & (month <= 12) & (dates.astype("datetime64[M]") == months)
    return np.where(valid, dates.astype(STAMP), NOT_A_DATE)


def _time(parts: dict[str, pa.Array]) -> np.ndarray:
    hour, minute, second = (np.maximum(_whole(parts[name]), 0) for name in ("hour", "minute", "second"))
    valid = (hour <= 24) & (minute < 60) & (second <= 60)
    hour = np.where(among(parts["half"], [""]), hour, hour % 12 + 12 * among(parts["half"], ["pm"]))
    fraction = _whole(pc.utf8_rpad(pc.utf8_slice_codeunits(parts["fraction"], 1, 7), 6, "0"))
    time = (((hour * 60 + minute) * 60 + second) * 1_000_000 + fraction).astype("timedelta64[us]")
    return np.where(valid, time, np.timedelta64("NaT", "us"))


def _zone_marks(parts: dict[str, pa.Array]) -> ZoneMarks | None:
    names = pc.utf8_trim(parts["zone_name"], " []()")
    written, named = ~(among(parts["utc"], [""]) & among(parts["zone"], [""])), ~among(names, [""])
    if not written.any() and not named.any():
        return None
    hours, minutes = (np.maximum(_whole(pc.utf8_ltrim(parts[name], "+-")), 0) for name in ("zone", "zone_minute"))
    sign = np.where(to_numpy(pc.starts_with(parts["zone"], "-")), -1, 1)
    offsets = np.where(written, (sign * (hours * 60 + minutes)).astype(NO_OFFSET.dtype), NO_OFFSET)
    # Beside an offset, only a place adds anything.
    names = pc.if_else(written & ~matches(names, "/"), pa.scalar("", names.type), names)
    return ZoneMarks(offsets, None if among(names, [""]).all() else names.dictionary_encode())
