"""OneR: one rule on the best single column."""

from collections.abc import Sized
from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils import Tags
from sklearn.utils.validation import check_is_fitted, check_scalar

from .encoding import number_text
from .table_classifier import TOLERANCE, TableClassifier, TrainingRows, best_in_rows


class OneRClassifier(TableClassifier):
    """Holte's rule, as Weka learns it. A row of weight 3 counts as three rows.

    An interval of a number grows until its majority class has `min_rows` rows.

    `feature_` is the rule's column, and `boundaries_` cuts it if it is a number; a value on a boundary goes right.
    `probabilities_` and `weight_` have a row for each interval or level, and a last one for unknown values.
    A bucket without training rows has equal shares, and so predicts the first class.
    """

    def __init__(self, min_rows: float = 6) -> None:
        self.min_rows = min_rows

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        if tags.classifier_tags:
            tags.classifier_tags.poor_score = True  # one column cannot part three blobs in a plane
        return tags

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        check_scalar(self.min_rows, "min_rows", Real, min_val=0, include_boundaries="neither")
        training = self._learn_columns(X, y, sample_weight)
        usable = [
            column
            for column, levels in enumerate(self.levels_)
            if levels is not None or not np.isnan(training.values[column]).all()
        ] or [0]
        rules = [self._rule(training, column) for column in usable]
        best = best_in_rows(np.array([[counts.max(axis=1).sum() for _, counts in rules]]))[0]
        self.feature_ = usable[best]
        self.boundaries_, counts = rules[best]
        self.weight_ = counts.sum(axis=1)
        counts[self.weight_ == 0] = 1
        self.probabilities_ = counts / counts.sum(axis=1, keepdims=True)
        return self

    def _shares(self, X: Any) -> np.ndarray:
        """The class shares of each row's bucket."""
        check_is_fitted(self)
        values = self._read_columns(X, np.array([self.feature_]))[0]
        return self.probabilities_[buckets_of(values, self.levels_[self.feature_], self.boundaries_)]

    def to_text(self) -> str:
        """The rule in Weka's layout."""
        check_is_fitted(self)
        tests = self.levels_[self.feature_]
        if tests is None:
            cuts = [number_text(boundary) for boundary in self.boundaries_]
            tests = [*(f"< {cut}" for cut in cuts), f">= {cuts[-1]}"] if cuts else ["not ?"]
        if self.weight_[-1] > 0:
            tests = [*tests, "?"]
        labels = self.labels_[best_in_rows(self.probabilities_)]
        right, total = self.weight_ @ self.probabilities_.max(axis=1), self.weight_.sum()
        lines = [
            f"{self._column_names()[self.feature_]}:",
            *(f"\t{test}\t-> {label}" for test, label in zip(tests, labels, strict=False)),
            f"({number_text(round(right, 2))}/{number_text(round(total, 2))} instances correct)",
        ]
        return "\n".join(lines) + "\n"

    def _rule(self, training: TrainingRows, column: int) -> tuple[np.ndarray, np.ndarray]:
        """A column's boundaries, and the weight of each class in each of its buckets."""
        values, levels, n_classes = training.values[column], self.levels_[column], len(self.classes_)
        boundaries = np.empty(0)
        if levels is None and (known := ~np.isnan(values)).any():
            distinct, position = np.unique(values[known], return_inverse=True)
            counts = _count(position, training.classes[known], training.weights[known], len(distinct), n_classes)
            starts = _interval_starts(counts, self.min_rows)[1:]
            below, above = distinct[starts - 1], distinct[starts]
            # Between adjacent floats the midpoint may round down onto the value that must stay left.
            boundaries = np.maximum(below / 2 + above / 2, np.nextafter(below, np.inf))
        n_buckets = 1 + (len(boundaries) + 1 if levels is None else len(levels))
        buckets = buckets_of(values, levels, boundaries)
        return boundaries, _count(buckets, training.classes, training.weights, n_buckets, n_classes)


def buckets_of(values: np.ndarray, levels: Sized | None, boundaries: np.ndarray) -> np.ndarray:
    if levels is None:
        return np.where(np.isnan(values), len(boundaries) + 1, np.searchsorted(boundaries, values, side="right"))
    return np.nan_to_num(values, nan=len(levels)).astype(np.intp)


def _count(buckets: np.ndarray, classes: np.ndarray, weights: np.ndarray, n_buckets: int, n_classes: int) -> np.ndarray:
    return np.bincount(buckets * n_classes + classes, weights, n_buckets * n_classes).reshape(n_buckets, n_classes)


def _interval_starts(counts: np.ndarray, min_rows: float) -> np.ndarray:
    """Where intervals begin among a number's distinct values, given each value's class weights."""
    theirs = best_in_rows(counts).tolist()
    values, classes = np.nonzero(counts)
    starts, majorities = [0], []
    interval: dict[int, float] = {}
    majority, most, previous = 0, 0.0, 0
    for value, label, weight in zip(values.tolist(), classes.tolist(), counts[values, classes].tolist(), strict=True):
        if value != previous and most >= min_rows - TOLERANCE and theirs[value] != majority:
            starts.append(value)
            majorities.append(majority)
            interval, majority, most = {}, 0, 0.0
        previous = value
        total = interval[label] = interval.get(label, 0.0) + weight
        if total > most + TOLERANCE or (label <= majority and total >= most - TOLERANCE):
            majority, most = label, total
    return np.array(starts)[np.diff([-1, *majorities, majority]) != 0]
