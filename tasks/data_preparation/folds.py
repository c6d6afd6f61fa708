"""Folds, each prepared once from its own training rows and shared by every candidate."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ...learners.balance import rebalance
from ...learners.families import families
from ...learners.learner import Learner, Settings
from ...learners.preparation import Preparation, ReductionNotes, fit_preparation
from ...schemas.brief import Balance
from ..data_understanding.records import Fold, Understanding
from .plan import Plan

TUNING_ROWS = 100_000  # of a larger table, a fold trains on a sample
MEASURED_ROWS = 30_000  # for a fold's training figure, and again for its validation figure
MEASURED_OUTPUTS = 1_000_000  # those rows times the classes


@dataclass(frozen=True, repr=False, eq=False)
class Training:
    """Real rows, prepared, with the rebalancing that fitting applies to them."""

    preparation: Preparation
    notes: ReductionNotes
    X: np.ndarray
    y: np.ndarray
    classes: int
    seed: int
    rows: np.ndarray | slice
    weight: np.ndarray | None

    @property
    def is_rebalanced(self) -> bool:
        return self.weight is not None or not isinstance(self.rows, slice)

    def balanced(self, balance: Balance) -> Self:
        rows, weight = rebalance(self.y, balance, self.seed)
        return replace(self, rows=rows, weight=weight)

    def fit(self, model: str, settings: Settings, threads: int = 1) -> Learner:
        learner = families()[model](settings, self.preparation.levels, self.classes, self.seed, threads)
        if model == "baseline":
            return learner.fit(self.X, self.y)
        return learner.fit(self.X[self.rows], self.y[self.rows], self.weight)


@dataclass(frozen=True, repr=False, eq=False)
class PreparedFold:
    training: Training
    measured: np.ndarray | slice
    X: np.ndarray  # the validation rows
    y: np.ndarray


def prepare_training(
    plan: Plan, understanding: Understanding, rows: np.ndarray, seed: int, threads: int = 1
) -> Training:
    rows = plan.training_rows(rows)
    columns = list(dict.fromkeys(column for column, _ in plan.recipe.inputs))
    frame, y, classes = understanding.frame[columns].iloc[rows], understanding.y[rows], len(understanding.target.labels)
    preparation, notes = fit_preparation(plan.recipe, frame, y, classes, seed, threads)
    return Training(
        preparation, notes, preparation.transform(frame), y, classes, seed, *rebalance(y, plan.balance, seed)
    )


def prepare_folds(
    plan: Plan, understanding: Understanding, folds: tuple[Fold, ...], seed: int, workers: int
) -> tuple[PreparedFold, ...]:
    most = min(MEASURED_ROWS, MEASURED_OUTPUTS // max(1, len(understanding.target.labels)))

    def prepare(fold: Fold) -> PreparedFold:
        training = prepare_training(plan, understanding, _sample(fold.training, TUNING_ROWS, seed), seed)
        count = len(training.y)
        measured = slice(None) if count <= most else _sample(np.arange(count), most, seed)
        validation = _sample(fold.validation, most, seed)
        X = training.preparation.transform(understanding.frame[training.preparation.columns].iloc[validation])
        return PreparedFold(training, measured, X, understanding.y[validation])

    with ThreadPoolExecutor(workers) as pool:
        return tuple(pool.map(prepare, folds))


def rebalanced(folds: tuple[PreparedFold, ...], balance: Balance) -> tuple[PreparedFold, ...]:
    return tuple(replace(fold, training=fold.training.balanced(balance)) for fold in folds)


def _sample(rows: np.ndarray, most: int, seed: int) -> np.ndarray:
    return rows if len(rows) <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
