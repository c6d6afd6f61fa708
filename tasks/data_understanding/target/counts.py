"""Telling counts, such as claims or visits, from numbers that stand for classes."""

import math
from collections.abc import Iterable

import numpy as np
import scipy

from ....selection.dataset import sample_places
from ..facts import Facts, by_frequency
from ..statistics import CHOICE_ERROR, FEW, FEWEST_ROWS, MOST_ROWS, QUESTION_ERROR, critical_z

MOST_INPUTS = 200
RANGES = 4
MOST_LEVELS = 12
LARGEST_MEDIAN = 30  # past it, whole numbers are more likely amounts


def falls_away(y: np.ndarray) -> bool:
    """Whether whole numbers start near 0, are commonest towards their low end, and grow rarer from there."""
    values, rows = np.unique(y, return_counts=True)
    if values[0] not in (0, 1) or len(values) < 3:
        return False
    if len(values) > 2 * MOST_LEVELS:
        is_small = np.median(y) <= LARGEST_MEDIAN and np.median(np.diff(values[: 2 * MOST_LEVELS])) == 1
        return bool(is_small and y.mean() > np.median(y) and np.median(y) < values[-1] / 4)
    # The last of many values may stand for "this many or more", and then says nothing of the shape.
    if len(rows) > 5 and rows[-1] > rows[-2]:
        rows = rows[:-1]
    most, noise, z = rows.max(), np.sqrt(rows[1:] + rows[:-1]), critical_z(CHOICE_ERROR)
    peak = int(np.argmax(rows >= most - math.sqrt(most)))
    rises = (np.diff(rows) > z * noise)[peak:-1]
    thins = rows[-1] < most / 2 and most - rows[-1] > z * math.sqrt(most + rows[-1])
    return bool(thins and not rises.any() and peak < (len(values) - 1) / 2 and np.median(np.diff(values)) == 1)


def is_in_order(y: np.ndarray, inputs: Iterable[Facts]) -> bool:
    """Whether the inputs move the target up and down its values, as opposed to picking out one value or another.

    Each input's chi-squared against the target is parted into what a rise or fall explains, and the rest.
    """
    places = sample_places(len(y), MOST_ROWS, 0)
    _, codes, rows = np.unique(y[places], return_inverse=True, return_counts=True)
    has_long_tail = len(rows) > 4 or rows[-1] < FEW * len(codes)
    codes = np.minimum(codes, max(2, np.count_nonzero(np.cumsum(rows[::-1]) >= FEWEST_ROWS) - 1))
    along = across = along_free = across_free = 0.0
    for facts, _ in zip(inputs, range(MOST_INPUTS), strict=False):
        trend, total, bands = _chi_squared(_bands(facts, places), codes)
        free = bands * int(codes.max())
        # Inputs that show nothing would only add noise.
        if _is_significant(total, free) or _is_significant(trend, bands):
            along, along_free = along + trend, along_free + bands
            across, across_free = across + total - trend, across_free + free - bands
    rising, picking = along - along_free, across - across_free
    if _is_significant(across, across_free):
        # Among few values, a rise or fall explains a good part of any pattern.
        return picking < rising * min(1.5, 0.2 * int(codes.max()))
    return bool(rising > 0 or has_long_tail)


def _is_significant(chi_squared: float, freedom: float) -> bool:
    return freedom > 0 and bool(scipy.special.chdtrc(freedom, chi_squared) < QUESTION_ERROR)


def _bands(facts: Facts, places: np.ndarray | slice) -> np.ndarray:
    values = facts.values[places]
    if facts.ordered and facts.distinct > RANGES:
        filled = values[~np.isnan(values)]
        edges = np.quantile(filled, np.arange(1, RANGES) / RANGES) if len(filled) else []
        values = np.where(np.isnan(values), -1, np.searchsorted(edges, values))
    return by_frequency(values, MOST_LEVELS)


def _chi_squared(bands: np.ndarray, codes: np.ndarray) -> tuple[float, float, int]:
    """The part that lies in the bands' mean codes, the whole, and the number of bands less one."""
    values = int(codes.max()) + 1
    table = np.bincount(bands * values + codes, minlength=(int(bands.max()) + 1) * values).reshape(-1, values)
    expected = np.outer(table.sum(axis=1), table.sum(axis=0)) / len(codes)
    scores = (np.arange(values) - codes.mean()) / (codes.std() or 1.0)
    trend = ((table @ scores) ** 2 / table.sum(axis=1)).sum()
    return float(trend), float(((table - expected) ** 2 / expected).sum()), len(table) - 1
