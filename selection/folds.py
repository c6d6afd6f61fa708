"""Folds, each prepared once from its own training rows and shared by every candidate."""

from collections.abc import Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..learners.balance import rebalance
from ..learners.cross_fitting import Outcomes
from ..learners.families import families
from ..learners.features import encode
from ..learners.learner import Learner, Settings
from ..learners.preparation import Preparation, Recipe, ReductionNotes, fit_preparation
from ..schemas.brief import Balance, Missing
from ..schemas.building import Summary
from .dataset import Dataset, Fold, sample_places
from .summaries import useful_summaries
from .time_forms import TimeForm, lay_over

TUNING_ROWS = 100_000  # of a larger table, a fold trains on a sample
MEASURED_ROWS = 30_000  # for a fold's training figure, and again for its validation figure
MEASURED_OUTPUTS = 1_000_000  # those rows times the classes


@dataclass(frozen=True, repr=False, eq=False)
class TrainingPlan:
    """What is done to any training rows before a model is fitted to them."""

    recipe: Recipe
    missing: Missing
    balance: Balance
    summaries: Mapping[str, Summary]  # those that are used only where the training rows show that they help
    form: TimeForm | None = field(default=None, kw_only=True)
    # Under a time split, the seconds until a row's outcome is known. Rates are then learned from earlier rows only.
    horizon: float | None = field(default=None, kw_only=True)

    @property
    def columns(self) -> list[str]:
        return self.recipe.columns

    def training_rows(self, rows: Dataset) -> Dataset:
        return rows.take(rows.complete(self.columns)) if self.missing == "listwise" else rows


@dataclass(frozen=True, repr=False, eq=False)
class Training:
    """Real rows, prepared, with the rebalancing that fitting applies to them."""

    preparation: Preparation
    notes: ReductionNotes
    X: np.ndarray
    real: Dataset
    seed: int
    drawn: np.ndarray | slice = field(default_factory=lambda: slice(None))  # the rows that rebalancing keeps or repeats
    class_weight: np.ndarray | None = None  # by row
    shift: np.ndarray | None = None  # by row: the trend, or the key's past
    recency: np.ndarray | None = None  # by row

    @property
    def is_rebalanced(self) -> bool:
        return self.class_weight is not None or not isinstance(self.drawn, slice)

    @property
    def is_never_negative(self) -> bool:
        """Of what the learner is given: a number, less any shift that is added to its output."""
        is_added = self.shift is not None and not self.preparation.multiplies
        return not (self.real.kind.has_classes or is_added) and bool(self.real.y.min() >= 0)

    def balanced(self, balance: Balance) -> Self:
        drawn, class_weight = rebalance(self.real.y, balance, self.seed)
        return replace(self, drawn=drawn, class_weight=class_weight)

    def take(self, chosen: np.ndarray | slice) -> Self:
        """Of rows that are not rebalanced."""
        shift, recency = (None if values is None else values[chosen] for values in (self.shift, self.recency))
        return replace(self, X=self.X[chosen], real=self.real.take(chosen), shift=shift, recency=recency)

    def timed(self, form: TimeForm, source: Dataset) -> Self:
        """Of rows that are not rebalanced. `source` has their cells."""
        laid = lay_over(form, self.preparation, self.X, source.same_as(self.real))
        timed = replace(self, preparation=laid.preparation, X=laid.X, shift=laid.shift, recency=laid.recency)
        return timed if laid.usable.all() else timed.take(laid.usable)

    def fit(self, model: str, settings: Settings, threads: int = 1) -> Learner:
        features = self.preparation.outputs
        learner = families()[model](settings, self.preparation.levels, self.real.classes, self.seed, threads, features)
        if model == "baseline":
            return learner.fit(self.X, self.real.y, self.real.weight, self.real.exposure)
        rows = self.real.take(self.drawn)
        weight = self.class_weight if rows.weight is None else rows.weight
        if rows.weight is not None and self.is_rebalanced:  # weights must not undo the balance that was asked for
            weight = rows.weight / np.bincount(rows.y, rows.weight)[rows.y].clip(1e-300)
        if self.recency is not None:
            weight = self.recency[self.drawn] * (1 if weight is None else weight)
        y, exposure = rows.y, rows.exposure
        if self.shift is not None and self.preparation.multiplies:
            exposure = self.shift * (1 if exposure is None else exposure)
        elif self.shift is not None:
            y = y - self.shift * (1 if exposure is None else exposure)
        return learner.fit(self.X[self.drawn], y, weight, exposure)


@dataclass(frozen=True, repr=False, eq=False)
class PreparedFold:
    training: Training
    measured: np.ndarray | slice  # the training rows that give the training figure
    X: np.ndarray  # of the validation rows
    validation: Dataset
    shift: np.ndarray | None = None  # of the validation rows

    @cached_property
    def measured_rows(self) -> Dataset:
        return self.training.real.take(self.measured)

    @cached_property
    def shifts(self) -> np.ndarray | None:
        """Of the measured rows, and then of the validation rows."""
        if self.shift is None or self.training.shift is None:
            return None
        return np.concatenate([self.training.shift[self.measured], self.shift])


def prepare_training(plan: TrainingPlan, rows: Dataset, seed: int, threads: int = 1) -> Training:
    rows = plan.training_rows(rows)
    idle = _idle_summaries(plan, rows, seed)
    recipe = plan.recipe.without(idle)
    frame = rows.columns(recipe.columns)
    time = None if plan.horizon is None else rows.time
    outcomes = Outcomes(rows.rates, rows.kind, rows.fitting_weight, seed, rows.groups, time, plan.horizon or 0)
    preparation, X, notes = fit_preparation(recipe, frame, outcomes, threads)
    notes.dropped |= dict.fromkeys(idle, "this summary did no better than shuffled values")
    real = replace(rows.without_cells(), stakes=preparation.stakes_of(frame))
    training = Training(preparation, notes, X, real, seed)
    return (training.timed(plan.form, rows) if plan.form else training).balanced(plan.balance)


def _idle_summaries(plan: TrainingPlan, rows: Dataset, seed: int) -> set[str]:
    columns = [column for column, part in plan.recipe.inputs if part is None]
    offered = {name: plan.summaries[name] for name in columns if name in plan.summaries}
    return set(offered) - set(useful_summaries(rows, offered, [name for name in columns if name not in offered], seed))


def prepare_folds(plan: TrainingPlan, folds: Sequence[Fold], seed: int, workers: int) -> tuple[PreparedFold, ...]:
    def prepare(fold: Fold) -> PreparedFold:
        return _validated_on(fold.validation, prepare_training(plan, fold.training.sample(TUNING_ROWS, seed), seed))

    with ThreadPoolExecutor(workers) as pool:
        return tuple(pool.map(prepare, folds))


def _validated_on(validation: Dataset, training: Training) -> PreparedFold:
    most, preparation = min(MEASURED_ROWS, MEASURED_OUTPUTS // validation.kind.outputs), training.preparation
    validation = validation.sample(most, training.seed)
    frame = validation.columns(preparation.columns)
    encoded, measured = encode(frame, preparation.features), sample_places(len(training.real), most, training.seed)
    validation = replace(validation.without_cells(), stakes=preparation.stakes_of(frame))
    return PreparedFold(training, measured, preparation.project(encoded), validation, preparation.shift_of(encoded))


def timed_fold(fold: PreparedFold, form: TimeForm, source: Dataset, most_cells: float = np.inf) -> PreparedFold:
    """A fold that was prepared with no form and no rebalancing, with this form. `source` has its cells."""
    training = fold.training.timed(form, source)
    if training.X.size > most_cells:
        training = training.take(sample_places(len(training.X), int(most_cells / training.X.shape[1]), training.seed))
    return _validated_on(source.same_as(fold.validation), training)


def rebalanced(folds: Sequence[PreparedFold], balance: Balance) -> tuple[PreparedFold, ...]:
    return tuple(replace(fold, training=fold.training.balanced(balance)) for fold in folds)
