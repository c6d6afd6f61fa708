"""How much of the target the means of a column's levels explain, out of fold."""

import numpy as np

from ..skill import Sample
from ..statistics import CHOICE_ERROR, critical_z

MOST_OUTPUTS = 3
SHRINKAGES = (0.25, 1, 4, 16)


def outcome_columns(sample: Sample) -> np.ndarray:
    """The target as centred columns whose variances add up to 1."""
    columns = sample.y[:, None]
    if sample.classes:
        columns = columns == np.argsort(-np.bincount(sample.y))[: 1 if sample.classes == 2 else MOST_OUTPUTS]
    centred = columns - columns.mean(axis=0)
    return centred / np.sqrt(centred.var(axis=0).sum())


def variance_explained(codes: np.ndarray, outcomes: np.ndarray, fold: np.ndarray) -> float:
    """By each level's mean in the other folds. It is 0 unless that is clearly more than none."""
    cells = np.unique(codes * (fold.max() + 2) + fold + 1, return_inverse=True)[1]

    def elsewhere(values: np.ndarray) -> np.ndarray:
        return np.bincount(codes, values)[codes] - np.bincount(cells, values)[cells]

    sums, rows = np.column_stack([elsewhere(each) for each in outcomes.T]), elsewhere(np.ones(len(codes)))[:, None]
    # With no effect, a row's outcome and the mean of its fellows are unrelated. Each pair comes up twice.
    agreement = (outcomes * sums / np.sqrt(np.maximum(rows, 1))).sum(axis=1)
    if agreement.sum() <= critical_z(CHOICE_ERROR) * np.sqrt(2 * agreement @ agreement):
        return 0.0
    saved = (float((outcomes**2 - (outcomes - sums / (rows + each)) ** 2).sum()) for each in SHRINKAGES)
    return max(saved) / len(codes)
