"""Dates that the outcome moves, such as the day a customer was last seen. They cannot say when a row arose."""

import math

import numpy as np

from ....schemas.kinds import Kind
from ....selection.dataset import sample_places
from ..statistics import CHOICE_ERROR, MOST_ROWS, critical_z, rank_correlation, ranks_of

CLASS_ORDER = 0.5  # twice the ROC AUC, less 1
OWNED_SHARE = 0.7
CLOSE_ORDER = 0.6  # a rank correlation with a number target
LEAD = 0.4  # of that correlation, over another date's


def moved_dates(dates: dict[str, np.ndarray], y: np.ndarray, kind: Kind) -> list[str]:
    """Those of the dates, as numbers with NaN, that follow the target far more closely than a drift would."""
    if kind.has_classes:
        share = MOST_ROWS / kind.classes / np.bincount(y)[y]  # thins only the large classes
        rows = np.flatnonzero(np.random.default_rng(0).random(len(y)) < share)
        return [name for name, values in dates.items() if _sorts_a_class(values[rows], y[rows], np.bincount(y))]
    rows = sample_places(len(y), MOST_ROWS, 0)
    # A number may well have a trend, so a date stands out only beside another that shows none.
    orders = {name: abs(rank_correlation(values[rows], y[rows])) for name, values in dates.items()}
    bar = max(CLOSE_ORDER, min(orders.values(), default=0.0) + LEAD)
    filled = {name: np.count_nonzero(~np.isnan(values[rows])) for name, values in dates.items()}
    return [name for name, order in orders.items() if order >= bar and order * math.sqrt(filled[name]) > _critical()]


def _critical(tests: int = 1) -> float:
    return critical_z(CHOICE_ERROR / (2 * tests))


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
        if not inside or not outside:
            continue
        order = 2 * (ranks[members].mean() - ranks.mean()) / outside
        if abs(order) >= max(CLASS_ORDER, _critical(len(class_rows)) * math.sqrt(len(y) / (3 * inside * outside))):
            towards = ranks * np.sign(order)
            end = towards >= np.quantile(towards[members], 2 / 3)
            if np.average(members[end], weights=weights[end]) >= OWNED_SHARE:
                return True
    return False
