"""A column's skill: how well a tree on it alone predicts the target in cross-validation. 0 is chance, 1 is perfect.

The tree has one leaf for each level of a category. It cuts a number at its quartiles, then cuts each part again, to
the depth that validates best. That needs only counting, so thousands of columns take a second.
"""

from dataclasses import dataclass

import numpy as np

from ...selection.dataset import Dataset
from ...selection.stratify import assign_folds, stratify
from .facts import by_frequency
from .statistics import MOST_ROWS, SLIP_SHARE

FOLDS = 5
BRANCHES = 4
FEWEST_LEAVES = 256
MOST_COUNTS = 1_000_000  # levels times classes; rarer levels than fit share a leaf
PARENT_WEIGHT = 0.001  # so little that a parent only speaks for an empty or tied leaf


@dataclass(frozen=True, repr=False, eq=False)
class Sample:
    """Development rows on which skills are measured."""

    rows: np.ndarray
    y: np.ndarray  # class codes from 0, or centred numbers
    classes: int  # 0 for a number target
    weights: np.ndarray  # every class weighs the same, and the mean is 1
    fold: np.ndarray
    labels: np.ndarray  # each class's code in the target
    shares: np.ndarray  # of each class, before the large ones were thinned
    groups: np.ndarray | None

    def independent(self, among: np.ndarray) -> int:
        """How many of the marked rows count as evidence: one for each group."""
        return int(np.count_nonzero(among)) if self.groups is None else len(np.unique(self.groups[among]))

    def skill(self, balanced_accuracy: float) -> float:
        return max(0.0, (balanced_accuracy * self.classes - 1) / (self.classes - 1))


def draw_sample(development: Dataset, seed: int) -> Sample | None:
    """None when the rows hold too few outcomes to measure anything."""
    rng = np.random.default_rng([seed, 2])
    y, groups, rows = development.y, development.groups, np.arange(len(development))
    is_number = not development.kind.has_classes
    rows = _at_most(MOST_ROWS, rows, rng) if is_number else _of_each_class(y, rows, rng)
    if not len(rows) or not np.ptp(y[rows]):
        return None
    if is_number:
        clipped = np.clip(y[rows], *np.quantile(y[rows], [SLIP_SHARE / 2, 1 - SLIP_SHARE / 2]))
        outcome = clipped if np.ptp(clipped) else y[rows]
        outcome, classes, weights = outcome - outcome.mean(), 0, np.ones(len(rows))
        labels = shares = np.empty(0)
    else:
        labels, outcome, counts = np.unique(y[rows], return_inverse=True, return_counts=True)
        shares = np.bincount(y)[labels] / np.bincount(y)[labels].sum()
        classes, weights = len(counts), (len(rows) / len(counts) / counts)[outcome]
    # Without whole groups in each fold, any value that is fixed for a customer would seem to predict that customer.
    groups = None if groups is None else groups[rows]
    fold = assign_folds(stratify(outcome, groups, fewest=1), FOLDS, rng).astype(np.intp)
    return Sample(development.rows[rows], outcome, classes, weights, fold, labels, shares, groups)


def skill_of(values: np.ndarray, sample: Sample) -> float:
    """`values` are the sample's numbers, or its integer codes of levels. A blank is a value of its own."""
    if values.dtype.kind != "f":
        leaf = by_frequency(values, MOST_COUNTS // max(1, sample.classes))
        return _as_skill(_validated(_tally(leaf, int(leaf.max()) + 1, sample), 0.0, sample)[0], sample)
    leaves = FEWEST_LEAVES * (BRANCHES if sample.classes * BRANCHES > FEWEST_LEAVES else 1)
    tally = _tally(range_leaves(values, leaves), leaves + 1, sample)
    depths = [tally[:, :, :-1]]
    while depths[-1].shape[2] > BRANCHES:
        depths.append(depths[-1].reshape(len(tally), FOLDS, -1, BRANCHES) @ np.ones(BRANCHES))
    best, parents = -np.inf, 0.0
    for depth in reversed(depths):
        gain, estimates = _validated(depth, parents, sample)
        best, parents = max(best, gain), np.repeat(estimates, BRANCHES, axis=2)
    return _as_skill(best + _validated(tally[:, :, -1:], 0.0, sample)[0], sample)


def _at_most(most: int, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(rng.choice(rows, most, replace=False))


def _of_each_class(y: np.ndarray, rows: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Rows of the classes that are large enough to learn, thinning only the largest."""
    classes = y[rows].astype(np.int16)
    counts = np.bincount(classes, minlength=1)
    fewest = FOLDS if np.count_nonzero(counts >= FOLDS) > 1 else 2
    by_class = np.split(rows[np.argsort(classes, kind="stable")], np.cumsum(counts)[:-1])
    by_class = [members for members in by_class if len(members) >= fewest]
    most = len(rows) if len(rows) <= MOST_ROWS else MOST_ROWS // max(1, len(by_class))
    return np.sort(np.concatenate([rows[:0], *(_at_most(most, members, rng) for members in by_class)]))


def range_leaves(values: np.ndarray, leaves: int) -> np.ndarray:
    """Ranges of about equal rows, and a last leaf for blanks. Edges that looked at the target would flatter noise."""
    filled = ~np.isnan(values)
    _, place, rows = np.unique(values[filled], return_inverse=True, return_counts=True)
    widths = rows if len(rows) > leaves else np.ones(len(rows))  # where they can, all values get a leaf of their own
    leaf = np.full(len(values), leaves)
    leaf[filled] = ((np.cumsum(widths) - widths / 2) / widths.sum() * leaves).astype(int)[place]
    return leaf


def _tally(leaf: np.ndarray, leaves: int, sample: Sample) -> np.ndarray:
    """By fold and leaf: the weight of each class, or else the rows and the sum of their targets."""
    cell, cells = sample.fold * leaves + leaf, FOLDS * leaves
    if sample.classes:
        sums = np.bincount(sample.y * cells + cell, sample.weights, sample.classes * cells)
    else:
        sums = np.stack([np.bincount(cell, sample.weights, cells), np.bincount(cell, sample.y, cells)])
    return sums.reshape(-1, FOLDS, leaves)


def _validated(tally: np.ndarray, parents: np.ndarray | float, sample: Sample) -> tuple[float, np.ndarray]:
    """The weight predicted rightly or the squared error saved, and each leaf's estimate from the other folds."""
    training = tally.sum(axis=1, keepdims=True) - tally
    if sample.classes:
        estimates = (training + PARENT_WEIGHT * parents) / (training.sum(axis=0) + PARENT_WEIGHT)
        return float(np.take_along_axis(tally, estimates.argmax(axis=0)[None], axis=0).sum()), estimates
    estimates = (training[1:] + PARENT_WEIGHT * parents) / (training[0] + PARENT_WEIGHT)
    return float((estimates * (2 * tally[1] - estimates * tally[0])).sum()), estimates


def _as_skill(gain: float, sample: Sample) -> float:
    skill = sample.skill(gain / len(sample.y)) if sample.classes else gain / float(sample.y @ sample.y)
    return round(min(1.0, max(0.0, skill)), 6)
