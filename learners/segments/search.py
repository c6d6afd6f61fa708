"""Trying each number of segments on a sample, and choosing one."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import combinations

import numpy as np
from scipy.spatial.distance import pdist, squareform
from sklearn.metrics import pairwise_distances, silhouette_score

from ...schemas.segments import Distance
from .axes import Axis, CategoryAxis, blocks, most_strays
from .centres import means, medoids, nearest
from .signs import has_valley, unround

NEARLY_BEST = 0.7  # of the best silhouette
OTHER_LEVELS = 0.75  # the share of two segments' rows whose levels must differ for a category to part them
OVERLAP = 0.1  # the share of a segment's rows that may lie among those of another that is apart


@dataclass(frozen=True, eq=False)
class Clustering:
    centres: np.ndarray
    silhouette: float
    has_strays: bool  # a centre went to a handful of rows
    parted: float  # the share of the pairs of segments that are plainly apart

    @property
    def k(self) -> int:
        return len(self.centres)


def choose(trials: Sequence[Clustering]) -> Clustering:
    """The best silhouette. As that favours lumping near groups together, more segments win if all are apart."""
    sound = [trial for trial in trials if not trial.has_strays] or trials
    best = max(sound, key=lambda trial: trial.silhouette)
    finer = [trial for trial in sound if trial.parted == 1 and trial.silhouette >= NEARLY_BEST * best.silhouette]
    return max([best, *finer], key=lambda trial: trial.k)


class Search:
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
        self.numbers = points[:, [block.start for block in blocks(axes) if block not in self.categories]]
        random = np.random.default_rng(seed)
        for values in self.numbers.T:
            values[:] = unround(values, random)

    def attempt(self, k: int) -> Clustering:
        if self.distance == "gower":
            centres = medoids(self.points, self.pairs, k, self.seed)
        else:
            centres = means(self.points, k, self.seed)
        labels = nearest(self.points, centres, self.distance)
        members = [np.flatnonzero(labels == segment) for segment in range(k)]
        return Clustering(
            centres,
            silhouette=float(silhouette_score(self.pairs, labels, metric="precomputed")),
            has_strays=min(map(len, members)) <= max(most_strays(len(labels)), 1),
            parted=float(np.mean([self._are_apart(one, other) for one, other in combinations(members, 2)])),
        )

    def _are_apart(self, one: np.ndarray, other: np.ndarray) -> bool:
        """By a valley in their numbers, or by two categories: any group of rows can be split by one."""
        if min(len(one), len(other)) < 2:
            return False
        ours, theirs = _along_the_line(self.numbers[one], self.numbers[other])
        if np.quantile(ours, OVERLAP) > np.quantile(theirs, 1 - OVERLAP) and has_valley(np.append(ours, theirs)):
            return True
        difference = np.abs((self.points[one] != 0).mean(axis=0) - (self.points[other] != 0).mean(axis=0))
        return sum(difference[block].sum() / 2 >= OTHER_LEVELS for block in self.categories) >= 2


def _along_the_line(one: np.ndarray, other: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where two segments' rows lie on the line from the second to the first."""
    spread = len(one) * one.var(axis=0) + len(other) * other.var(axis=0) + 1e-9
    direction = (one.mean(axis=0) - other.mean(axis=0)) / spread
    return one @ direction, other @ direction
