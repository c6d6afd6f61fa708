"""Segments as a scikit-learn estimator."""

from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils import gen_batches
from sklearn.utils.validation import check_is_fitted

from ...schemas.errors import BadInput
from ...schemas.segments import Distance, Structure
from .axes import Axis, CategoryAxis, NumberAxis, blocks, learn_axis, place
from .centres import directions, fill_gaps, means_from, nearest
from .search import Clustering, ClusterSearch, choose
from .signs import has_two_peaks, related

SAMPLE_ROWS = 3000  # the most rows whose pairs are ever held
CELLS_AT_ONCE = 10_000_000
MAX_AUTOMATIC_K = 10
MAX_OUTLIER_SHARE = 0.1  # where more rows than this have a far value, they are the table and not its outliers
VALLEY_CAUTION = 10  # one noise column taken as telling would be split, and reported as structure
CLEAR = 0.8  # the share of pairs of segments that are apart
WEAK_SILHOUETTE = 0.25


class Segmenter(ClusterMixin, BaseEstimator):
    """Groups the rows of a DataFrame of numbers, categories and gaps.

    `distance` is Gower's (k-medoids) by default where a category is used, and else Euclidean (k-means).
    Without `k`, it is chosen by silhouette. A column that shows no sign of groups is left out, unless it is in `keep`.

    `labels_` count from 0, largest segment first. `outliers_` marks the rows that had no say in the centres.
    `points_` are the coordinates of the rows `sample_`, on which each of `trials_` was made.
    """

    def __init__(
        self, k: int | None = None, distance: Distance | None = None, keep: Sequence[str] = (), seed: int = 0
    ) -> None:
        self.k = k
        self.distance: Distance | None = distance
        self.keep = keep
        self.seed = seed

    def fit(self, X: pd.DataFrame, y: object = None) -> Self:
        random = np.random.default_rng(self.seed)
        learned = (learn_axis(name, X.loc[:, name], self.distance or "euclidean") for name in X.columns)
        axes = [axis for axis in learned if axis is not None]
        if not axes:
            raise BadInput("All rows are alike in the columns that can be used, so there are no segments to find.")
        order = random.permutation(len(X))
        telling = _telling(axes, X.iloc[order[:SAMPLE_ROWS]], random)
        self.axes_ = self._worth_using(axes, telling, X.iloc[order[:SAMPLE_ROWS]])
        has_category = any(isinstance(axis, CategoryAxis) for axis in self.axes_)
        self.distance_: Distance = self.distance or ("gower" if has_category else "euclidean")

        self.outliers_, self.blank_ = _odd_rows(self.axes_, X)
        usual = order[~(self.outliers_ | self.blank_)[order]]
        self.sample_ = usual[:SAMPLE_ROWS]
        self.points_ = fill_gaps(place(self.axes_, X.iloc[self.sample_]), blocks(self.axes_), self.distance_, random)
        search = ClusterSearch(self.points_, self.axes_, self.distance_, self.seed)
        self.trials_ = [search.attempt(k) for k in self._ks_to_try()]
        chosen = choose(self.trials_)
        self.silhouette_ = chosen.silhouette
        self.structure_: Structure = _structure(chosen, telling)

        self.centres_ = chosen.centres
        if self.distance_ != "gower" and len(usual) > SAMPLE_ROWS:
            self.centres_ = self._settled_on(X.iloc[usual[: max(self._rows_at_once(), SAMPLE_ROWS)]])
        self._number_by_size(self.predict(X))
        return self

    def predict(self, X: pd.DataFrame) -> np.ndarray:
        """Each row's nearest centre, on the columns that it has. With none of them, that is the largest segment."""
        check_is_fitted(self)
        parts = (place(self.axes_, X.iloc[rows]) for rows in gen_batches(len(X), self._rows_at_once()))
        return np.concatenate([nearest(points, self.centres_, self.distance_) for points in parts])

    def _rows_at_once(self) -> int:
        return max(1, CELLS_AT_ONCE // max(self.centres_.shape))

    def _worth_using(self, axes: list[Axis], telling: list[Axis], sample: pd.DataFrame) -> list[Axis]:
        # A row's direction rests on every amount, telling or not.
        if not telling or self.distance == "cosine":
            return axes
        wanted = {*self.keep, *(axis.name for axis in telling)}
        chosen = [axis for axis in axes if axis.name in wanted]
        variety = len(sample[[axis.name for axis in chosen]].dropna().drop_duplicates())
        return axes if self.k is not None and 0 < variety < self.k else chosen

    def _ks_to_try(self) -> Sequence[int]:
        most = min(len(np.unique(self.points_.round(9), axis=0)), len(self.points_) - 1)
        if most < (self.k or 2):
            advice = f"Ask for {most} or fewer." if most > 1 else "Add columns that tell them apart."
            raise BadInput(f"Too few of the rows differ to make {self.k or 2} segments. {advice}")
        return [self.k] if self.k else range(2, min(most, MAX_AUTOMATIC_K, max(2, len(self.points_) // 5)) + 1)

    def _settled_on(self, table: pd.DataFrame) -> np.ndarray:
        """k-means carried on from the sample's centres. A gap takes its centre's value, and so does not move it."""
        points = place(self.axes_, table)
        if self.distance_ == "cosine":
            points = directions(points)
        points = np.where(np.isnan(points), self.centres_[nearest(points, self.centres_, self.distance_)], points)
        return means_from(self.centres_, points)

    def _number_by_size(self, labels: np.ndarray) -> None:
        sizes = np.bincount(labels[~self.blank_], minlength=len(self.centres_))
        order = np.argsort(-sizes, kind="stable")
        self.centres_ = self.centres_[order[: np.count_nonzero(sizes)]]
        self.labels_ = np.where(self.blank_, 0, np.argsort(order)[labels])


def _telling(axes: list[Axis], sample: pd.DataFrame, random: np.random.Generator) -> list[Axis]:
    """The columns that show a sign of groups. The others would only blur them, or be split for no reason."""
    columns = [np.where(axis.is_outlier(values := axis.read(sample)), np.nan, values) for axis in axes]
    is_number = [isinstance(axis, NumberAxis) for axis in axes]
    return [
        axis
        for axis, values, number, is_related in zip(axes, columns, is_number, related(columns, is_number), strict=True)
        if is_related or (number and has_two_peaks(values, VALLEY_CAUTION * len(axes), random))
    ]


def _odd_rows(axes: list[Axis], table: pd.DataFrame) -> tuple[np.ndarray, np.ndarray]:
    """The outliers, and the rows that are blank throughout."""
    outliers, blank = np.zeros(len(table), bool), np.ones(len(table), bool)
    for axis in axes:
        values = axis.read(table)
        outliers |= axis.is_outlier(values)
        blank &= np.isnan(values)
    return outliers & (outliers.mean() <= MAX_OUTLIER_SHARE), blank


def _structure(chosen: Clustering, telling: list[Axis]) -> Structure:
    if not telling or chosen.unbroken:
        return "none"
    return "clear" if chosen.parted >= CLEAR and chosen.silhouette >= WEAK_SILHOUETTE else "weak"
