"""What C4.5 and OneR share: a table as one matrix of numbers and level codes, and the way they settle ties."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from pandas.api.types import infer_dtype, is_bool_dtype, is_object_dtype
from sklearn.base import BaseEstimator, ClassifierMixin
from sklearn.utils import Tags, check_array, check_consistent_length, column_or_1d
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import _check_sample_weight, check_is_fitted, validate_data

TOLERANCE = 1e-6  # computed figures this close are equal
Levels = list[list[Any] | None]


class TrainingRows(NamedTuple):
    """The rows that have weight."""

    values: np.ndarray  # columns x rows: a number or the position of a level; NaN when unknown
    classes: np.ndarray  # positions in `labels_`
    weights: np.ndarray


class TableClassifier(ClassifierMixin, BaseEstimator):
    """A classifier that takes numbers, categories, text, booleans and gaps as they are.

    A categorical keeps its order of levels, unused ones too; so does a categorical target, in `labels_`, which is the
    order that ties and `probabilities_` follow. Other levels are sorted, and so are `classes_` and the columns of
    `predict_proba`, as scikit-learn's scorers assume. An unseen level or an infinite number is an unknown value.
    """

    classes_: np.ndarray
    labels_: np.ndarray
    levels_: Levels
    n_features_in_: int

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()
        tags.input_tags.allow_nan = True
        return tags

    def _shares(self, X: Any) -> np.ndarray:
        raise NotImplementedError

    def predict_proba(self, X: Any) -> np.ndarray:
        return self._shares(X)[:, np.argsort(self.labels_)]

    def predict(self, X: Any) -> np.ndarray:
        """The likeliest class; the earlier one on a tie."""
        likeliest = best_in_rows(self._shares(X))
        return self.labels_[likeliest]

    def _learn_columns(self, X: Any, y: Any, sample_weight: Any) -> TrainingRows:
        table: Any = _as_frame(X)
        validate_data(self, table, y, skip_check_array=True)
        self.labels_, classes = _class_codes(y)
        self.classes_ = np.sort(self.labels_)
        check_consistent_length(table, classes)
        weights = _check_sample_weight(sample_weight, classes, dtype=np.float64, ensure_non_negative=True)
        if not weights.all():
            table, classes, weights = table.loc[weights > 0], classes[weights > 0], weights[weights > 0]
        self.levels_ = [_levels(column) for _, column in table.items()]
        return TrainingRows(_encode(table, self.levels_), classes, weights)

    def _read_columns(self, X: Any, used: np.ndarray) -> np.ndarray:
        """The columns at the positions `used`, encoded as in training."""
        check_is_fitted(self)
        table: Any = _as_frame(X)
        validate_data(self, table, reset=False, skip_check_array=True)
        return _encode(table.iloc[:, used], [self.levels_[column] for column in used])

    def _column_names(self) -> list[str]:
        return list(getattr(self, "feature_names_in_", (f"x{column}" for column in range(self.n_features_in_))))


def best_in_runs(figures: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """The position of the winner in each run of figures, where a later one must beat the best so far."""
    ends = np.append(starts[1:], len(figures))
    lengths = ends - starts

    def first_near(marks: np.ndarray) -> np.ndarray:
        near = np.flatnonzero(figures >= np.repeat(marks - TOLERANCE, lengths))
        return near[np.searchsorted(near, starts)]

    winners = first_near(np.maximum.reduceat(figures, starts))
    # The first figure near the top wins, unless an earlier one is near to it in turn. Only then does the path matter.
    for run in np.flatnonzero(first_near(figures[winners]) < winners):
        so_far = np.maximum.accumulate(figures[starts[run] : ends[run]])
        best = 0
        while (better := np.searchsorted(so_far, so_far[best] + TOLERANCE, side="right")) < len(so_far):
            best = better
        winners[run] = starts[run] + best
    return winners


def best_in_rows(figures: np.ndarray) -> np.ndarray:
    """The winning column of each row, by the same rule."""
    starts = np.arange(0, figures.size, figures.shape[1])
    return best_in_runs(figures.ravel(), starts) - starts


def _as_frame(X: Any) -> pd.DataFrame:
    if isinstance(X, pd.DataFrame) and not X.empty:
        return X
    # NumPy would turn the numbers of a mixed list into text.
    dtype: Any = object if isinstance(X, list | tuple) else None
    array = check_array(X, dtype=dtype, ensure_all_finite=False)
    return pd.DataFrame(array, copy=False)


def _class_codes(y: Any) -> tuple[np.ndarray, np.ndarray]:
    if isinstance(getattr(y, "dtype", None), pd.CategoricalDtype):
        labels = pd.Categorical(y)
        classes, codes = np.array(_plain(labels.categories)), labels.codes.astype(np.intp)
        if (codes < 0).any():
            raise ValueError("y has blanks. Leave out the rows that have no class.")
        return classes, codes
    labels = column_or_1d(y, warn=True)
    if pd.isna(labels).any():
        raise ValueError("y has blanks (NaN). Leave out the rows that have no class.")
    check_classification_targets(labels)
    return np.unique(labels, return_inverse=True)


def _levels(column: pd.Series) -> list[Any] | None:
    if isinstance(column.dtype, pd.CategoricalDtype):
        return _plain(column.cat.categories)
    if column.dtype.kind in "mMc":
        raise ValueError(f"Column {column.name!r} holds {column.dtype}. Turn it into numbers or categories.")
    if is_bool_dtype(column) or infer_dtype(column) == "boolean":
        return [False, True]
    if column.dtype.kind in "iuf":
        return None
    distinct = column.dropna().drop_duplicates()
    is_text = not is_object_dtype(column) or any(isinstance(value, str) for value in distinct)
    return sorted(_plain(distinct), key=str) if is_text else None


def _plain(levels: pd.Index | pd.Series) -> list[Any]:
    """Levels that can be stored: intervals, dates and the like become their text."""
    values = (level.item() if isinstance(level, np.generic) else level for level in levels.tolist())
    return [value if isinstance(value, str | int | float) else str(value) for value in values]


def _encode(table: pd.DataFrame, levels: Levels) -> np.ndarray:
    values = np.empty(table.shape[::-1])
    for encoded, (_, column), known in zip(values, table.items(), levels, strict=True):
        if known is None:
            encoded[:] = column.to_numpy(dtype=np.float64, na_value=np.nan)
            encoded[np.isinf(encoded)] = np.nan
        else:
            codes, seen = pd.factorize(column)
            position = {level: code for code, level in enumerate(known)}
            encoded[:] = np.array([*(position.get(level, np.nan) for level in _plain(pd.Index(seen))), np.nan])[codes]
    return values
