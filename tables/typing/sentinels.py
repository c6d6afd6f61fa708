"""Numbers that stand for missing, such as -200, 9999, or a bureau's -7, -8 and -9.

A code lies beyond the column's other values, comes again and again, and looks chosen. The less that it looks so, the
more rows it needs, and the further out it must lie.
"""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from ...schemas.brief import Reading
from ..blocks import TEXT, number_text
from .enough import FEW_VALUES, MANY_VALUES
from .numbers import read_numbers

MOST_CODES = 8  # at one end of a column
FAR = 3  # times the nearest real value
HEAP_ROWS = 5  # that a code needs where it lies near real values
LONG_CODE = -111  # the shortest that is sought among real values as low
NINES = re.compile(r"-?9{2,}(\.9+|\.25)?")
CODE_LIKE = re.compile(r"-?(9+[0-8]|([5-8])\2|([1-8])\3{2,})")  # 98, 996, 8888: the neighbours of nines
MACHINE_LIMITS = frozenset({32_767, -32_768, 65_535, 2**31 - 1, -(2**31), 2**32 - 1})
CHEAPEST_ENDING = re.compile(r"\d*9|\d+\.(9|95|99|49)")


class ValueCounts(NamedTuple):
    """Distinct values, the outermost first, and their rows."""

    values: np.ndarray
    rows: np.ndarray


def stated_codes(reading: Reading) -> tuple[float, ...]:
    """The numbers among data.na_values."""
    codes = read_numbers(pa.array(reading.na_values, TEXT))
    return tuple(codes.settled(reading.decimal == ",")[codes.readable].tolist())


def find_sentinels(numbers: np.ndarray) -> list[float]:
    low, high = np.fmin.reduce(numbers), np.fmax.reduce(numbers)
    if not low < high or not (_may_be_code(numbers, low) or _may_be_code(numbers, high) or low < LONG_CODE):
        return []
    values, rows = np.unique(numbers[~np.isnan(numbers)], return_counts=True)
    codes = _heaps(ValueCounts(values, rows))
    for step in (1, -1, 1):  # the low end again, since a high code hides how far out it lies
        real = ~np.isin(values, codes)
        codes += _codes_at_end(ValueCounts(values[real][::step], rows[real][::step]), -step)
    return sorted(codes)


def _heaps(counts: ValueCounts) -> list[float]:
    """Codes such as -999 where real values go as low: they show only in having far more rows than those around them."""
    values, rows = counts
    if len(values) < MANY_VALUES:
        return []
    return [
        code
        for place in np.flatnonzero((values <= LONG_CODE) & (rows >= max(HEAP_ROWS, 0.01 * rows.sum()))).tolist()
        if _is_shaped(code := float(values[place]))
        and rows[place] >= HEAP_ROWS * max(np.median(rows[max(place - 5, 0) : place + 10]), rows[values == -code].sum())
    ]


def _may_be_code(numbers: np.ndarray, extreme: float) -> bool:
    """A quick look that spares most columns a sort."""
    if 0 <= extreme < 55 or (-7 < extreme < 0 and extreme % 1):
        return False
    return _is_shaped(extreme) or int(np.count_nonzero(numbers == extreme)) > 1


def _is_shaped(value: float) -> bool:
    text = number_text(value)
    return (
        bool(NINES.fullmatch(text) or CODE_LIKE.fullmatch(text))
        or value in MACHINE_LIMITS
        or -10 < value == int(value) < 0
    )


def looks_chosen(code: float) -> bool:
    """Whether two columns would hardly share this value by chance, or because one holds the other's amounts."""
    return _is_shaped(code) or code % 100 == 0


def _codes_at_end(counts: ValueCounts, sign: int) -> list[float]:
    """The largest family of outermost values that reads as codes."""
    for size in range(min(MOST_CODES, len(counts.values) - 1), 0, -1):
        family, rest = (
            ValueCounts(counts.values[part], counts.rows[part]) for part in (slice(size), slice(size, None))
        )
        if (family.values * sign > 0).all() and family.rows.max() > 1 and _are_codes(family, rest):
            return family.values.tolist()
    return []


def _are_codes(family: ValueCounts, rest: ValueCounts) -> bool:
    codes, share = family.values.tolist(), family.rows.sum() / (family.rows.sum() + rest.rows.sum())
    inner, edge = codes[-1], rest.values[0]
    gap, span = abs(inner - edge), abs(edge - rest.values[-1])
    if -10 < inner < 0:
        return _are_small_codes(family, rest)
    if _are_prices(codes, rest):
        return False
    far = abs(inner) >= FAR * abs(edge) or inner < 0 <= edge
    if all(map(_is_shaped, codes)):
        classic = any(NINES.fullmatch(number_text(code)) or abs(code) > 100 for code in codes)
        if far and (classic or len(codes) > 1):
            return True
        # Nearer, as 99 among ages, it must be a heap beyond a clear end, which a long tail does not have.
        ends = len(rest.values) >= MANY_VALUES and gap >= max(span / 2, 8 * abs(edge - rest.values[3]))
        return bool(ends and share >= 0.005 and family.rows.max() >= HEAP_ROWS)
    if all(map(looks_chosen, codes)):  # a round number above the others is a cap, and a rare one below is a refund
        return bool(inner < 0 and far and family.rows.min() >= max(2, 0.01 * rest.rows.sum()))
    if len(codes) > 1:
        return False
    return bool(
        inner % 1 == 0
        and share >= 0.02
        and family.rows[0] >= 10
        and len(rest.values) >= MANY_VALUES
        and (gap >= 5 * span or inner < 0 <= edge)
    )


def _are_small_codes(family: ValueCounts, rest: ValueCounts) -> bool:
    """Negative digits under a column that is otherwise never negative, and that are not simply its lower tail."""
    codes = family.values
    edge = rest.values[0]
    if edge < 0 or not all(map(_is_shaped, codes.tolist())):
        return False
    if len(rest.values) > FEW_VALUES and edge >= max(10, 2 * (rest.values[3] - edge)):
        return True  # the others end well above zero, as a score from 40 to 95 does
    if codes[0] > -7:
        return False
    small = codes > -10
    unused = -codes[small][0] - small.sum()
    heap = family.rows[codes <= -7].max()
    wide = -9 in codes or rest.values[-1] > FAR * 9  # -8 and -5 beside 0, 1 and 9 are time zones
    enough = max(3 if codes[-1] <= -7 else 5, 0.005 * rest.rows.sum())
    return bool(unused >= 4 and heap >= enough and wide and len(rest.values) > 1)


def _are_prices(codes: list[float], rest: ValueCounts) -> bool:
    """Whether the values belong with the others: a top price such as 99.99, or the refund of a usual price."""
    inner, rows = codes[-1], rest.rows.sum()
    common = np.argsort(-rest.rows)[:MANY_VALUES]
    if inner < 0:
        return bool(rest.rows[rest.values == -inner].sum() >= (2 if inner % 1 else max(3, 0.05 * rows)))
    paid = common[rest.values[common] != 0]
    endings = [place for place in paid if CHEAPEST_ENDING.fullmatch(number_text(float(rest.values[place])))]
    if 2 * rest.rows[endings].sum() > rest.rows[paid].sum():
        return True
    if len(rest.values) > FEW_VALUES or rows < 3 * len(rest.values) or inner >= 1000:
        return False
    # Among a few repeated values, 99 is a code only above a scale such as 1 to 5.
    is_scale = len(rest.values) > 1 and (rest.values % 1 == 0).all() and rest.values[0] <= max(9, 2 * len(rest.values))
    return not is_scale


def has_far_zeros(numbers: np.ndarray) -> bool:
    """Whether some rows are 0 in a measurement that otherwise never comes near it, such as body mass."""
    zeros = np.count_nonzero(numbers == 0)
    if not 2 <= zeros < 0.3 * len(numbers):
        return False
    others = numbers[:: max(len(numbers) // 20_000, 1)]
    others = others[others > 0]
    if len(np.unique(others)) < MANY_VALUES:
        return False
    lowest, lower, upper = np.quantile(others, [0.005, 0.25, 0.75])
    return bool(lowest >= 0.75 * (upper - lower))
