"""The holdout and the folds: shuffled, or in order of time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from ..schemas.brief import ModellingSettings
from .dataset import Dataset, Fold
from .stratify import ALWAYS_TRAINING, FEWEST_FOLDS, assign_folds, assign_holdout, holdout_size, stratify


@dataclass(frozen=True, repr=False, eq=False)
class Split:
    kind: Literal["random", "group", "time"]
    all_rows: Dataset
    development: Dataset
    holdout: Dataset
    folds: tuple[Fold, ...]
    in_time_folds: tuple[Fold, ...] = ()  # with a time column: shuffled folds of the same development rows
    time_column: str | None = None
    group_column: str | None = None
    group_overlap: float | None = None  # with both: the share of holdout rows whose group is also in development


def shuffled_holdout(rows: Dataset, settings: ModellingSettings) -> np.ndarray:
    """Whether each row is held out."""
    return assign_holdout(stratify(rows.y, rows.groups), settings.holdout, np.random.default_rng([settings.seed, 0]))


def shuffled_folds(rows: Dataset, held: np.ndarray, settings: ModellingSettings) -> tuple[Fold, ...]:
    """Of the rows that are not held out."""
    whole, development = stratify(rows.y, rows.groups), rows.take(~held)
    testable = whole.of_group[whole.of_row[~held]] != ALWAYS_TRAINING
    if not len(tested := development.take(testable)):
        return ()
    strata = stratify(tested.y, tested.groups, fewest=FEWEST_FOLDS)
    count = max(FEWEST_FOLDS, min(settings.folds, strata.scarcest))
    fold = np.full(len(development), ALWAYS_TRAINING)
    fold[testable] = assign_folds(strata, count, np.random.default_rng([settings.seed, 1]))
    return _usable(Fold(development.take(fold != each), development.take(fold == each)) for each in range(count))


def latest_holdout(times: np.ndarray, settings: ModellingSettings) -> np.ndarray:
    """Whether each row is held out. Rows without a time never are."""
    moments, before = _moments(times)
    # The folds need one moment to start from, and one each to validate on.
    earliest = FEWEST_FOLDS + 1
    if len(moments) <= earliest:
        return np.zeros(len(times), dtype=bool)
    held = np.count_nonzero(~np.isnan(times)) - before[earliest:]
    return times >= moments[earliest + np.argmin(np.abs(held - holdout_size(settings.holdout, len(times))))]


def forward_folds(development: Dataset, settings: ModellingSettings) -> tuple[Fold, ...]:
    """Each fold trains on all that came before its own period, and on the rows without a time."""
    when = development.time
    assert when is not None
    moments, before = _moments(when)
    if len(moments) <= FEWEST_FOLDS:
        return ()
    even = np.count_nonzero(~np.isnan(when)) * np.arange(1, settings.folds + 1) / (settings.folds + 1)
    starts = np.unique([1 + np.argmin(np.abs(before[1:] - rows)) for rows in even])
    if len(starts) < FEWEST_FOLDS:  # one moment holds most of the rows
        starts = np.arange(len(moments))[-FEWEST_FOLDS:]
    periods = pairwise([*moments[starts], np.inf])
    return _usable(Fold(development.take(~(when >= a)), development.take((when >= a) & (when < b))) for a, b in periods)


def _moments(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times in order, and the rows before each."""
    moments, rows = np.unique(times[~np.isnan(times)], return_counts=True)
    return moments, np.cumsum(rows) - rows


def _usable(folds: Iterable[Fold]) -> tuple[Fold, ...]:
    """The folds that have rows to validate on, and more than one outcome to learn from."""
    return tuple(fold for fold in folds if len(fold.validation) and len(fold.training) and np.ptp(fold.training.y))
