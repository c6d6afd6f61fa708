"""Numbers that stand for missing, such as -200 and 9999."""

import re

import numpy as np

from ..blocks import number_text

HIGHEST_NEGATIVE_CODE = -99
DISTANCE = 3  # times the nearest real value
NINES = re.compile(r"9{2,}(\.9+)?")


def find_sentinels(numbers: np.ndarray) -> list[float]:
    """The repeated extremes of a column that lie too far from its other values to be measurements."""
    low, high = float(np.fmin.reduce(numbers)), float(np.fmax.reduce(numbers))
    if not low < high:
        return []
    codes = []
    if low <= HIGHEST_NEGATIVE_CODE and (numbers == low).sum() > 1:
        nearest = numbers.min(where=numbers > low, initial=high)
        if nearest >= 0 or low <= DISTANCE * nearest:
            codes.append(low)
    if NINES.fullmatch(number_text(high)) and (numbers == high).sum() > 1:
        nearest = numbers.max(where=numbers < high, initial=low)
        if high > DISTANCE * abs(nearest):
            codes.append(high)
    return codes
