"""Numbers as people write them.

Most cells can be read only one way: 12.5, 12,5, 1,234.50, (1 200 €). Only those like 1,234 and 1.234 need to know the
column's decimal mark, so both values are kept until it is settled.
"""

import numpy as np
import pyarrow as pa

from ..blocks import EXACT_INTEGERS, TEXT, among, is_text, matches, may_hold, pc, to_numpy
from .cells import spread
from .notation import TwoWays

BLANKS = ("", "NA", "N/A", "n/a", "?", "NULL", "null", "None", "-", ".")  # the commonest, for the quick path
EXPONENT = r"(?:[eE][-+]?\d+)?"
PLAIN = rf"^[-+]?(?:\d+\.?\d*|\.\d+){EXPONENT}$"
CURRENCY = r"(?:US|[ACR]|AU|CA|NZ|HK)?\p{Sc}|USD|EUR|GBP|CHF|JPY|CAD|AUD|INR|SEK|NOK|DKK|PLN|CZK|BRL|kr\.?|zł|Kč|Rs\.?"
SIGNS = rf"^(?P<before>[-+(]?) ?(?:{CURRENCY})? ?(?P<after>[-+(]?) ?(?P<digits>[\d.,](?:[\d.,' ]*[\d.])?{EXPONENT})"
DRESSED = rf"{SIGNS} ?(?P<close>\)?) ?(?:{CURRENCY}|%)? ?(?P<end>[-)]?)$"
WITH_POINT = rf"^(?:(?:\d+|[1-9]\d{{0,2}}(?:[,' ]\d{{3}})+|[1-9]\d?(?:,\d\d)+,\d{{3}})(?:\.\d*)?|\.\d+){EXPONENT}$"
WITH_COMMA = rf"^(?:(?:\d+|[1-9]\d{{0,2}}(?:[.' ]\d{{3}})+)(?:,\d+)?|,\d+){EXPONENT}$"
LIKE_THOUSANDS = r"^[-+]?[1-9]\d{0,2}\.\d{3}$"
CODE = r"^(?:0\d+|\d{16,})$"


def read_numbers(values: pa.Array) -> TwoWays:
    """Each value with a decimal point, and with a decimal comma."""
    point = plain_numbers(pa.chunked_array([values]))
    if point is None:
        point = _floats(values, matches(values, PLAIN))
    comma = point.copy()
    if may_hold(values, "."):
        dot = to_numpy(pc.find_substring(values, "."))
        comma[dot >= 0] = np.nan
        grouped = np.flatnonzero((dot > 0) & (dot <= 4) & (to_numpy(pc.binary_length(values)) - dot == 4))
        grouped = grouped[matches(values.take(grouped), LIKE_THOUSANDS)] if len(grouped) else grouped
        comma[grouped] = np.round(point[grouped] * 1000)
    others = np.flatnonzero(np.isnan(point))
    if len(others):
        others = others[~among(values.take(others), BLANKS)]
    if len(others):
        point[others], comma[others] = _dressed_numbers(values.take(others))
    return TwoWays(point, comma)


def plain_numbers(column: pa.ChunkedArray) -> np.ndarray | None:
    """The quick path, for text such as 12 and -0.5 with the commonest blanks. None if it holds anything else."""
    if not is_text(column.type):
        return None
    sample = spread(column)
    words = pa.array(BLANKS, column.type)
    if pc.any(pc.is_in(sample, words)).as_py():
        sample, column = (pc.if_else(pc.is_in(part, words), None, part) for part in (sample, column))
    try:
        if len(sample) < len(column):
            sample.cast(pa.float64())  # a cast is slow to fail on a long column
        return np.require(to_numpy(column.cast(pa.float64())), requirements="W")
    except pa.ArrowInvalid:
        return None


def code_cells(values: pa.Array, numbers: np.ndarray) -> np.ndarray:
    """Among whole numbers, those with leading zeros or over 15 digits: postcodes or keys, which a float would spoil."""
    if (np.floor(numbers) < numbers).any():
        return np.zeros(len(numbers), bool)
    padded = pc.and_(pc.starts_with(values, "0"), pc.greater(pc.binary_length(values), 1))
    suspect = to_numpy(padded.fill_null(False)) | (numbers >= EXACT_INTEGERS)
    if suspect.any():
        suspect[suspect] = matches(values.filter(suspect), CODE)
    return suspect


def normalised(values: pa.Array) -> pa.Array:
    """With plain digits, minus signs and apostrophes, and without the one that keeps -5 from being a formula."""
    if not pc.all(pc.string_is_ascii(values), min_count=0).as_py():
        values = pc.replace_substring_regex(pc.utf8_normalize(values, "NFKC"), "[−–]", "-")
        values = pc.replace_substring(values, "’", "'")
    return pc.replace_substring_regex(values, "^'([-+])", r"\1") if may_hold(values, "'") else values


def _floats(values: pa.Array, valid: np.ndarray) -> np.ndarray:
    if valid.all():
        return to_numpy(values.cast(pa.float64())).copy()
    numbers = np.full(len(values), np.nan)
    numbers[valid] = to_numpy(values.filter(valid).cast(pa.float64()))
    return numbers


def _dressed_numbers(values: pa.Array) -> tuple[np.ndarray, np.ndarray]:
    values = normalised(values)
    if matches(values, r"^-?[\d.,]+$").all():
        negative, digits = to_numpy(pc.starts_with(values, "-")), pc.utf8_ltrim(values, "-")
    else:
        parts = pc.extract_regex(values, DRESSED)
        before, after, digits, close, end = (part.fill_null("") for part in parts.flatten())
        signs = pc.binary_join_element_wise(before, after, close, end, pa.scalar("", TEXT))
        negative = among(signs, ("-", "()"))
        digits = pc.if_else(negative | among(signs, ("", "+")), digits, pa.scalar("", TEXT))
    sign = np.where(negative, -1.0, 1.0)
    point = _floats(_without(digits, ",' "), matches(digits, WITH_POINT))
    comma = _floats(pc.replace_substring(_without(digits, ".' "), ",", "."), matches(digits, WITH_COMMA))
    return sign * point, sign * comma


def _without(values: pa.Array, characters: str) -> pa.Array:
    for character in characters:
        if may_hold(values, character):
            values = pc.replace_substring(values, character, "")
    return values
