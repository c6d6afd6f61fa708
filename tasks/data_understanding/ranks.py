"""Spearman's rank correlation, without the second that importing SciPy's statistics costs."""

import numpy as np


def rank_correlation(one: np.ndarray, other: np.ndarray) -> float | None:
    """Over the rows that have both values; None when either never varies there."""
    both = ~(np.isnan(one) | np.isnan(other))
    first, second = ranks_of(one[both]), ranks_of(other[both])
    spread = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / spread) if spread else None


def order_of(values: np.ndarray, y: np.ndarray, scaled: bool = True) -> float:
    """How nearly the values put the target in order, from 0 to 1, over the rows that have one.

    For numbers it is the size of the rank correlation. Classes stand in the order that suits the values, and `scaled`
    makes 1 mean that they do not overlap. For two classes that is twice the ROC AUC, less 1.
    """
    if y.dtype.kind == "f":
        return abs(rank_correlation(values, y) or 0.0)
    filled = ~np.isnan(values)
    ranks, y = ranks_of(values[filled]), y[filled]
    rows = np.bincount(y)
    between = float((np.bincount(y, ranks) ** 2 / np.maximum(rows, 1)).sum())
    most = (float(len(y)) ** 3 - (rows.astype(float) ** 3).sum()) / 12 if scaled else float(ranks @ ranks)
    return float(np.sqrt(between / most)) if most else 0.0


def ranks_of(values: np.ndarray) -> np.ndarray:
    """Ranks that average 0. Equal values share one."""
    _, place, rows = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(rows) - rows / 2 - len(values) / 2)[place]
