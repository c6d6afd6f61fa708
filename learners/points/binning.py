"""Cutting an input's effect into a few steps, at round numbers."""

from itertools import count, pairwise
from math import floor, log10

import numpy as np

MARKS = np.array([0, 0.005, 0.01, *np.linspace(0.02, 0.98, 33), 0.99, 0.995, 1])  # quantiles to cut between
SAMPLE_ROWS = 50_000
EMPTY = 1e-9  # of weights that add up to 1, no more than rounding


def candidate_cuts(column: np.ndarray) -> list[float]:
    """A value on a cut belongs above it."""
    known = column[~np.isnan(column)]
    values = np.sort(known[:: 1 + len(known) // SAMPLE_ROWS])
    if not len(values):
        return []
    marks, times = np.unique(values[(MARKS * (len(values) - 1)).astype(int)], return_counts=True)
    # A pile of equal values, such as zeros, can be cut from its neighbours on both sides.
    piles = marks[times > 1]
    beside = np.append(values.searchsorted(piles) - 1, values.searchsorted(piles, "right")).clip(0, len(values) - 1)
    return [_roundest(low, high) for low, high in pairwise(np.union1d(marks, values[beside]).tolist())]


def _roundest(low: float, high: float) -> float:
    """The number of fewest digits that is above `low` and not above `high`."""
    for exponent in count(floor(log10(max(abs(low), abs(high)))) + 1, -1):
        if 10.0**exponent <= abs(high) * 1e-15 or exponent < -300:
            break
        tens = floor(high / 10.0**exponent + 1e-9)
        if low < (cut := float(f"{tens}e{exponent}")) <= high:
            return cut
    return high


def best_steps(effects: np.ndarray, weights: np.ndarray, price: float) -> np.ndarray:
    """Each cell's step, counted from 0, where a step is a run of cells that are not all empty.

    The steps minimise the weighted squared error of the effects about their step's mean, plus `price` for each.
    """
    weight, total = (np.append(0, np.cumsum(part)) for part in (weights, weights * effects))
    spans, sums = weight[:, None] - weight, total[:, None] - total  # by end, then start
    costs = np.where(spans > EMPTY, price - sums**2 / np.maximum(spans, EMPTY), np.inf)
    best, start = np.zeros(len(weight)), np.zeros(len(weight), np.intp)
    for end in range(1, len(weight)):
        options = best[:end] + costs[end, :end]
        start[end] = options.argmin()
        best[end] = options[start[end]]
    opens, end = np.zeros(len(effects), np.intp), len(effects)
    while end := start[end]:
        opens[end] = 1
    return opens.cumsum()
