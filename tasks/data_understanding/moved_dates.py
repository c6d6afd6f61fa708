"""Dates that the outcome moves, such as the day a customer was last seen. They cannot say when a row arose."""

import math

import numpy as np

from .ranks import rank_correlation, ranks_of

MOST_ROWS = 20_000
FEWEST_ROWS = 5
STANDARD_ERRORS = 4
CLASS_ORDER = 0.5  # twice the ROC AUC, less 1
OWNED_SHARE = 0.7
NUMBER_ORDER = 0.6
NUMBER_LEAD = 0.4


def moved_dates(dates: dict[str, np.ndarray], y: np.ndarray, classes: int) -> list[str]:
    """Those of the dates, as numbers with NaN, that follow the target far more closely than a drift would."""
    rows = _some_rows(y, classes)
    if classes:
        return [name for name, values in dates.items() if _sorts_a_class(values[rows], y[rows], np.bincount(y))]
    # A number may well have a trend, so a date stands out only beside another that shows none.
    orders = {name: abs(rank_correlation(values[rows], y[rows]) or 0.0) for name, values in dates.items()}
    bar = max(NUMBER_ORDER, min(orders.values(), default=0.0) + NUMBER_LEAD)
    filled = {name: np.count_nonzero(~np.isnan(values[rows])) for name, values in dates.items()}
    return [name for name, order in orders.items() if order >= bar and order**2 * filled[name] > STANDARD_ERRORS**2]


def _some_rows(y: np.ndarray, classes: int) -> np.ndarray:
    """Thins only the large classes."""
    share = MOST_ROWS / classes / np.maximum(1, np.bincount(y))[y] if classes else MOST_ROWS / len(y)
    return np.flatnonzero(np.random.default_rng(0).random(len(y)) < share)


def _sorts_a_class(values: np.ndarray, y: np.ndarray, class_rows: np.ndarray) -> bool:
    """Whether a class lies towards one end of the dates, and has that end to itself.

    Outcomes that are slow to show also thin out at one end, but they do not take over the other.
    """
    weights = class_rows[y] / np.bincount(y)[y]
    filled = ~np.isnan(values)
    ranks, y, weights = ranks_of(values[filled]), y[filled], weights[filled]
    for label in np.flatnonzero(class_rows <= class_rows.sum() / 2):
        members = y == label
        inside, outside = np.count_nonzero(members), np.count_nonzero(~members)
        if min(inside, outside) < FEWEST_ROWS:
            continue
        order = 2 * (ranks[members].mean() - ranks.mean()) / outside
        if abs(order) >= max(CLASS_ORDER, STANDARD_ERRORS * math.sqrt(len(y) / (3 * inside * outside))):
            towards = ranks * np.sign(order)
            end = towards >= np.quantile(towards[members], 2 / 3)
            if np.average(members[end], weights=weights[end]) >= OWNED_SHARE:
                return True
    return False
