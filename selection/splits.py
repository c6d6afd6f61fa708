"""The holdout and the folds: shuffled, or in order of time."""

from collections.abc import Iterable
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np
import pandas as pd

from ..schemas.brief import ModellingSettings
from ..schemas.spans import Span
from .dataset import Dataset, Fold
from .identity import scrambled
from .stratify import ALWAYS_TRAINING, FEWEST_FOLDS, assign_folds, assign_holdout, stratify

LEAST_VALIDATED = 0.25  # of the development rows, or else forward folds say too little
ENOUGH_VALIDATED, ENOUGH_RARE_CASES = 12_000, 1_000  # past these, a further fold hardly changes a choice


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
    seen: np.ndarray | None = None  # with both: whether each holdout row's key is also in development
    dated: bool = False  # whether times are seconds since 1970, and not just in order
    latest: float | None = None  # the table's latest time, even if its row was left out
    horizon: Span | None = None

    @property
    def group_overlap(self) -> float | None:
        return None if self.seen is None else float(self.seen.mean())

    @property
    def gap_rows(self) -> int:
        """Those whose horizon reaches into the holdout. Only the stored model is fitted on them."""
        return len(self.all_rows) - len(self.development) - len(self.holdout)


def shuffled_holdout(rows: Dataset, settings: ModellingSettings) -> np.ndarray:
    """Whether each row is held out. That depends on the seed and on its identity, and hardly on the other rows."""
    assert rows.identity is not None
    strata = stratify(rows.y, rows.groups)
    of_group = np.full(len(strata.sizes), np.iinfo(np.uint64).max, dtype=np.uint64)
    np.minimum.at(of_group, strata.of_row, rows.identity)
    return assign_holdout(
        strata, settings.holdout, scrambled(of_group ^ scrambled(np.full(1, settings.seed, np.uint64)))
    )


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
    sides = ((np.flatnonzero(fold != each), np.flatnonzero(fold == each)) for each in range(count))
    return _usable(Fold(*map(development.take, places)) for places in sides)


def needed_folds(folds: tuple[Fold, ...], settings: ModellingSettings) -> tuple[Fold, ...]:
    """The first of these shuffled folds that together validate on enough. A thorough search uses all."""
    validated = rare = 0
    for count, (_, rows) in enumerate(() if settings.effort == "thorough" else folds, start=1):
        units = np.arange(len(rows)) if rows.groups is None else rows.groups  # a group's rows tell little more than one
        # A number's rare cases are those off its commonest value, as claims are among zeros.
        kinds = rows.y if rows.classes else rows.y != pd.Series(rows.y).mode()[0]
        validated += len(pd.unique(units))
        counted = range(rows.classes) if rows.classes else [True]
        rare += min(len(pd.unique(units[kinds == kind])) for kind in counted)
        if validated >= ENOUGH_VALIDATED and rare >= ENOUGH_RARE_CASES:
            return folds[:count]
    return folds


def known_at(times: np.ndarray, horizon: Span | None) -> np.ndarray:
    """When the outcome of each row is known."""
    if horizon is None:
        return times
    later = pd.DatetimeIndex(times.astype("datetime64[s]")) + horizon.offset
    return (later.to_numpy() - np.datetime64(0, "s")) / np.timedelta64(1, "s")


def latest_holdout(times: np.ndarray, settings: ModellingSettings, horizon: Span | None = None) -> np.ndarray:
    """Whether each row is held out: the brief's share of the rows outside the gap. Rows without a time never are."""
    starts, ripe, later = _cuts(times, horizon)
    if not len(starts):
        return np.zeros(len(times), dtype=bool)
    usable = ripe + later + np.count_nonzero(np.isnan(times))
    return times >= starts[np.argmin(np.abs(later - settings.holdout * usable))]


def before(rows: Dataset, start: float, horizon: Span | None) -> Dataset:
    """The rows that a model may be fitted on, if it is to be tested from `start` on."""
    assert rows.time is not None
    return rows.take(~(rows.time >= start) & ~(known_at(rows.time, horizon) > start))


def forward_folds(development: Dataset, settings: ModellingSettings, horizon: Span | None = None) -> tuple[Fold, ...]:
    """Each fold trains on all that was known before its own period, and on the rows without a time."""
    when = development.time
    assert when is not None
    moments, ripe, later = _cuts(when, horizon)
    if len(moments) < FEWEST_FOLDS:
        return ()
    # The first fold trains on about as many rows as each one validates on.
    first = np.argmin(np.abs(ripe * settings.folds - later)[: 1 - FEWEST_FOLDS])
    even = later[first] * np.arange(settings.folds, 0, -1) / settings.folds
    starts = np.unique([np.argmin(np.abs(later - rows)) for rows in even])
    if len(starts) < FEWEST_FOLDS:  # one moment holds most of the rows
        starts = np.arange(len(moments))[-FEWEST_FOLDS:]
    periods = pairwise([*moments[starts], np.inf])
    folds = _usable(
        Fold(before(development, a, horizon), development.take((when >= a) & (when < b))) for a, b in periods
    )
    is_enough = horizon is None or sum(len(fold.validation) for fold in folds) >= LEAST_VALIDATED * len(development)
    return folds if is_enough and len(folds) >= FEWEST_FOLDS else ()


def _cuts(times: np.ndarray, horizon: Span | None) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The times at which a test could start, the rows that are ripe by each, and the rows from each on."""
    moments, rows = np.unique(times[~np.isnan(times)], return_counts=True)
    earlier = np.append(0, np.cumsum(rows))
    ripe = earlier[:-1] if horizon is None else earlier[np.searchsorted(known_at(moments, horizon), moments, "right")]
    return moments[ripe > 0], ripe[ripe > 0], rows.sum() - earlier[:-1][ripe > 0]


def _usable(folds: Iterable[Fold]) -> tuple[Fold, ...]:
    """The folds that have rows to validate on, and more than one outcome to learn from."""
    return tuple(fold for fold in folds if len(fold.validation) and len(fold.training) and np.ptp(fold.training.y))
