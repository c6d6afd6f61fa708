"""Spearman's rank correlation, without the second that importing SciPy's statistics costs."""

import numpy as np


def rank_correlation(one: np.ndarray, other: np.ndarray) -> float | None:
    """Over the rows that have both values; None when either never varies there."""
    both = ~(np.isnan(one) | np.isnan(other))
    first, second = ranks_of(one[both]), ranks_of(other[both])
    spread = np.sqrt((first @ first) * (second @ second))
    return float(first @ second / spread) if spread else None


def ranks_of(values: np.ndarray) -> np.ndarray:
    """Ranks that average 0. Equal values share one."""
    _, place, rows = np.unique(values, return_inverse=True, return_counts=True)
    return (np.cumsum(rows) - rows / 2 - len(values) / 2)[place]
