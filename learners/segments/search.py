"""Trying each number of segments on a sample, and choosing one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import pairwise_distances, silhouette_score

from ...schemas.segments import Distance
from .axes import Axis, CategoryAxis, blocks, most_strays
from .centres import means, medoids, nearest
from .signs import find_piles, has_valley, unround

NEARLY_BEST = 0.7  # of the best silhouette
OTHER_LEVELS = 0.75  # the share of two segments' rows whose levels must differ for a category to part them
SOME_OTHER_LEVELS = 0.5  # and for it to tell them apart at all
OVERLAP = 0.1  # the share of a segment's rows that may lie among those of another that is apart
PILED_PART = 1 / 3  # a row whose piles make up this much of a line says nothing about a valley on it


@dataclass(frozen=True, eq=False)
class Clustering:
    centres: np.ndarray
    silhouette: float
    has_strays: bool  # a centre went to a handful of rows
    parted: float  # the share of the pairs of segments that are plainly apart
    unbroken: bool  # each runs into the next, as slices of one group do, whose two ends are apart

    @property
    def k(self) -> int:
        return len(self.centres)


def choose(trials: Sequence[Clustering]) -> Clustering:
    """The best silhouette. As that favours lumping near groups together, more segments win if all are apart."""
    sound = [trial for trial in trials if not trial.has_strays] or trials
    best = max(sound, key=lambda trial: trial.silhouette)
    finer = [trial for trial in sound if trial.parted == 1 and trial.silhouette >= NEARLY_BEST * best.silhouette]
    return max([best, *finer], key=lambda trial: trial.k)


class ClusterSearch:
    def __init__(self, points: np.ndarray, axes: Sequence[Axis], distance: Distance, seed: int) -> None:
        """`points` have no gaps, and are few enough for all their pairs to be held."""
        self.points, self.seed = points, seed
        self.distance: Distance = distance
        pairs = (
            squareform(pdist(points, "cityblock"))
            if distance == "gower"
            else pairwise_distances(points, None, distance)
        )
        self.pairs = pairs.astype(np.float32)
        self.categories = [
            block for axis, block in zip(axes, blocks(axes), strict=True) if isinstance(axis, CategoryAxis)
        ]
        self.rounded = points[:, [block.start for block in blocks(axes) if block not in self.categories]]
        self.numbers = self.rounded.copy()
        random = np.random.default_rng(seed)
        self.piled, self.surplus = np.zeros((2, *self.numbers.shape), bool)
        for column, values in enumerate(self.numbers.T):
            self.piled[:, column], self.surplus[:, column] = find_piles(values, random)
            values[:] = unround(values, random)

    def attempt(self, k: int) -> Clustering:
        if self.distance == "gower":
            centres = medoids(self.points, self.pairs, k, self.seed)
        else:
            centres = means(self.points, k, self.seed)
        labels = nearest(self.points, centres, self.distance)
        members = [np.flatnonzero(labels == segment) for segment in range(k)]
        partings = np.array([self._parting(one, other) for one, other in combinations(members, 2)])
        return Clustering(
            centres,
            silhouette=float(silhouette_score(self.pairs, labels, metric="precomputed")),
            has_strays=min(map(len, members)) <= max(most_strays(len(labels)), 1),
            parted=float((partings >= OTHER_LEVELS).mean()),
            unbroken=connected_components(squareform(partings < SOME_OTHER_LEVELS))[0] == 1,
        )

    def _parting(self, one: np.ndarray, other: np.ndarray) -> float:
        """From 0 to 1: a valley in their numbers, or two categories or piles, as any rows can be split by one."""
        if min(len(one), len(other)) < 2:
            return 0
        # A segment that sits on a pile may still stand apart in the other columns.
        loose = np.maximum(self.piled[one].mean(axis=0), self.piled[other].mean(axis=0)) <= 0.5
        if self._valley_between(one, other, np.ones_like(loose)) or self._valley_between(one, other, loose):
            return 1
        difference = np.abs((self.points[one] != 0).mean(axis=0) - (self.points[other] != 0).mean(axis=0))
        piles = self._is_the_pile(one, other) | self._is_the_pile(other, one)
        return float(sorted([0, 0, *(difference[block].sum() / 2 for block in self.categories), *piles])[-2])

    def _valley_between(self, one: np.ndarray, other: np.ndarray, columns: np.ndarray) -> bool:
        """Whether the rows thin out on the line from one segment to the other, in the given number columns."""
        ours, theirs = self.numbers[one][:, columns], self.numbers[other][:, columns]
        gap = ours.mean(axis=0) - theirs.mean(axis=0)
        direction = gap / (len(one) * ours.var(axis=0) + len(other) * theirs.var(axis=0) + 1e-9)
        ours, theirs, parts = ours @ direction, theirs @ direction, gap * direction
        counted = self.surplus[np.append(one, other)][:, columns] @ parts < PILED_PART * parts.sum()
        overlap = np.quantile(ours, OVERLAP) <= np.quantile(theirs, 1 - OVERLAP)
        return not overlap and has_valley(np.append(ours, theirs)[counted])

    def _is_the_pile(self, one: np.ndarray, other: np.ndarray) -> np.ndarray:
        """For each number column, whether the border between the segments is the edge of a pile that `one` sits on."""
        on_it = self.piled & (self.rounded == np.median(self.rounded[one], axis=0))
        astray = (~on_it[one]).sum(axis=0) + on_it[other].sum(axis=0)
        return astray <= OVERLAP * min(len(one), len(other))
