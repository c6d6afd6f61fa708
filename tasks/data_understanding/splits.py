"""Positions of the holdout and of the folds: shuffled, or in order of time."""

from collections.abc import Iterable
from itertools import pairwise

import numpy as np

from ...schemas.brief import ModellingSettings
from .dealing import ALWAYS_TRAINING, FEWEST_FOLDS, build_deck, deal_folds, deal_holdout, holdout_size
from .records import Fold


def shuffled_holdout(y: np.ndarray, groups: np.ndarray | None, settings: ModellingSettings) -> np.ndarray:
    """Whether each row is held out."""
    return deal_holdout(build_deck(y, groups), settings.holdout, np.random.default_rng([settings.seed, 0]))


def shuffled_folds(
    y: np.ndarray, groups: np.ndarray | None, development: np.ndarray, settings: ModellingSettings
) -> tuple[Fold, ...]:
    whole = build_deck(y, groups)
    testable = whole.strata[whole.of_row[development]] != ALWAYS_TRAINING
    dealt = development[testable]
    if not len(dealt):
        return ()
    deck = build_deck(y[dealt], None if groups is None else groups[dealt], fewest=FEWEST_FOLDS)
    count = max(FEWEST_FOLDS, min(settings.folds, deck.scarcest))
    fold = np.full(len(development), ALWAYS_TRAINING)
    fold[testable] = deal_folds(deck, count, np.random.default_rng([settings.seed, 1]))
    return _usable((Fold(development[fold != each], development[fold == each]) for each in range(count)), y)


def latest_holdout(times: np.ndarray, settings: ModellingSettings) -> np.ndarray:
    """Whether each row is held out. Rows without a time never are."""
    moments, before = _moments(times)
    # The folds need one moment to start from, and one each to validate on.
    earliest = FEWEST_FOLDS + 1
    if len(moments) <= earliest:
        return np.zeros(len(times), dtype=bool)
    held = np.count_nonzero(~np.isnan(times)) - before[earliest:]
    return times >= moments[earliest + np.argmin(np.abs(held - holdout_size(settings.holdout, len(times))))]


def forward_folds(
    y: np.ndarray, times: np.ndarray, development: np.ndarray, settings: ModellingSettings
) -> tuple[Fold, ...]:
    """Each fold trains on all that came before its own period, and on the rows without a time."""
    when = times[development]
    moments, before = _moments(when)
    if len(moments) <= FEWEST_FOLDS:
        return ()
    even = np.count_nonzero(~np.isnan(when)) * np.arange(1, settings.folds + 1) / (settings.folds + 1)
    starts = np.unique([1 + np.argmin(np.abs(before[1:] - rows)) for rows in even])
    if len(starts) < FEWEST_FOLDS:  # one moment holds most of the rows
        starts = np.arange(len(moments))[-FEWEST_FOLDS:]
    periods = pairwise([*moments[starts], np.inf])
    return _usable((Fold(development[~(when >= a)], development[(when >= a) & (when < b)]) for a, b in periods), y)


def _moments(times: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The distinct times in order, and the rows before each."""
    moments, rows = np.unique(times[~np.isnan(times)], return_counts=True)
    return moments, np.cumsum(rows) - rows


def _usable(folds: Iterable[Fold], y: np.ndarray) -> tuple[Fold, ...]:
    """The folds that have rows to validate on, and more than one outcome to learn from."""
    return tuple(fold for fold in folds if len(fold.validation) and len(fold.training) and np.ptp(y[fold.training]))
