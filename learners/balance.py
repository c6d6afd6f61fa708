"""Rebalancing the classes of training rows.

Rows are repeated or left out whole, never blended, which is sound for categories and gaps alike.
"""

import numpy as np

from ..schemas.brief import Balance

MOST_GROWTH = 3  # over-sampling many rare classes may multiply the rows by at most this
LEAST_ROWS_KEPT = 10  # a class of one row must not cut every other down to one


def rebalance(y: np.ndarray, balance: Balance, seed: int) -> tuple[np.ndarray | slice, np.ndarray | None]:
    """Which rows to train on, and their weights."""
    if balance == "none" or len(present := np.unique(y)) < 2:
        return slice(None), None
    counts = np.bincount(y)
    if balance == "weights":
        return slice(None), len(y) / (len(present) * counts[y])

    from imblearn.over_sampling import RandomOverSampler
    from imblearn.under_sampling import RandomUnderSampler

    smallest, largest = counts[present].min(), counts.max()
    size = {
        "under": max(smallest, min(LEAST_ROWS_KEPT, largest)),
        "over": min(largest, MOST_GROWTH * len(y) // len(present)),
        "hybrid": round(np.sqrt(smallest * largest)),
    }[balance]
    rows = np.arange(len(y))[:, None]
    if balance != "over":
        fewer = {code: min(size, counts[code]) for code in present}
        rows = RandomUnderSampler(sampling_strategy=fewer, random_state=seed).fit_resample(rows, y)[0]  # pyright: ignore[reportArgumentType]
    if balance != "under":
        labels = y[np.ravel(rows)]
        more = {code: max(size, count) for code, count in zip(*np.unique(labels, return_counts=True), strict=True)}
        rows = RandomOverSampler(sampling_strategy=more, random_state=seed).fit_resample(rows, labels)[0]  # pyright: ignore[reportArgumentType]
    return np.sort(np.ravel(rows)), None
