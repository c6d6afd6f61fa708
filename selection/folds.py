"""Folds, each prepared once from its own training rows and shared by every candidate."""

from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..learners.balance import rebalance
from ..learners.families import families
from ..learners.learner import Learner, Settings
from ..learners.preparation import Preparation, Recipe, ReductionNotes, fit_preparation
from ..schemas.brief import Balance, Missing
from .dataset import Dataset, Fold, sample_places

TUNING_ROWS = 100_000  # of a larger table, a fold trains on a sample
MEASURED_ROWS = 30_000  # for a fold's training figure, and again for its validation figure
MEASURED_OUTPUTS = 1_000_000  # those rows times the classes


@dataclass(frozen=True, repr=False, eq=False)
class TrainingPlan:
    """What is done to any training rows before a model is fitted to them."""

    recipe: Recipe
    missing: Missing
    balance: Balance

    @property
    def columns(self) -> list[str]:
        return list(dict.fromkeys(column for column, _ in self.recipe.inputs))

    def training_rows(self, rows: Dataset) -> Dataset:
        return rows.take(rows.complete(self.columns)) if self.missing == "listwise" else rows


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
    measured: np.ndarray | slice  # the training rows that give the training figure
    X: np.ndarray  # the validation rows
    y: np.ndarray


def prepare_training(plan: TrainingPlan, rows: Dataset, seed: int, threads: int = 1) -> Training:
    rows = plan.training_rows(rows)
    frame = rows.columns(plan.columns)
    preparation, notes = fit_preparation(plan.recipe, frame, rows.y, rows.classes, seed, threads)
    matrix = preparation.transform(frame)
    return Training(preparation, notes, matrix, rows.y, rows.classes, seed, *rebalance(rows.y, plan.balance, seed))


def prepare_folds(plan: TrainingPlan, folds: Sequence[Fold], seed: int, workers: int) -> tuple[PreparedFold, ...]:
    def prepare(fold: Fold) -> PreparedFold:
        most = min(MEASURED_ROWS, MEASURED_OUTPUTS // max(1, fold.training.classes))
        training = prepare_training(plan, fold.training.sample(TUNING_ROWS, seed), seed)
        validation = fold.validation.sample(most, seed)
        matrix = training.preparation.transform(validation.columns(training.preparation.columns))
        return PreparedFold(training, sample_places(len(training.y), most, seed), matrix, validation.y)

    with ThreadPoolExecutor(workers) as pool:
        return tuple(pool.map(prepare, folds))


def rebalanced(folds: Sequence[PreparedFold], balance: Balance) -> tuple[PreparedFold, ...]:
    return tuple(replace(fold, training=fold.training.balanced(balance)) for fold in folds)
