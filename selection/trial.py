"""One family at one setting, judged by cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np

from ..learners.calibration import calibrated, fit_calibration, shifted_to
from ..learners.learner import Settings
from ..learners.predictor import Predictor, Rule, expected_saving
from ..measures.business_score import business_score
from ..measures.metrics import METRICS, mean_of_defined, measure
from ..measures.objective import Objective
from ..measures.outcome import Outcome
from ..measures.stakes import mean_costs
from ..measures.threshold import NOBODY, choose_class_costs, choose_least_saving, choose_threshold
from ..schemas.brief import Weights
from ..schemas.criteria import GAP
from ..schemas.objections import IsBaseline, MissedCriterion, NoBetterThanBaseline, Objection, Unmeasurable
from ..schemas.progress import SMALL_ROWS, reporting
from .dataset import Dataset
from .folds import TUNING_ROWS, PreparedFold, Training

TOLERANCE = 1e-9
LEAST_ROWS_TO_CALIBRATE = 30  # a sigmoid fitted to fewer is mostly noise
Standing = tuple[bool, float, float]


@dataclass(frozen=True, repr=False, eq=False)
class FoldRun:
    """Uncalibrated outputs on a fold's real training rows and on its validation rows."""

    training: np.ndarray
    validation: np.ndarray
    explainability: float


@dataclass(frozen=True, repr=False, eq=False)
class Trial:
    """Its figures are means over the folds, on a scale where 1 is perfect."""

    model: str
    settings: Settings
    runs: Sequence[FoldRun]
    calibration: list[float] = field(default_factory=list)
    rule: Rule = field(default_factory=Rule)
    rule_reason: str = ""
    training: float | None = None
    validation: float | None = None
    by_fold: Sequence[float | None] = ()  # validation figures
    score: float | None = None
    objections: tuple[Objection, ...] = ()
    settings_tried: int = 0
    inflation: np.ndarray | None = None  # on training rows, each class's mean probability over its real share

    @property
    def explainability(self) -> float:
        return float(np.mean([run.explainability for run in self.runs]))

    @property
    def accuracy(self) -> float:
        """The validation figure, fit for sorting."""
        return -np.inf if self.validation is None else self.validation

    @property
    def gap(self) -> float:
        return (self.training or 0.0) - (self.validation or 0.0)

    @property
    def standing(self) -> Standing:
        """Orders trials: the eligible first, then by score, and a tie to the more explainable."""
        return not self.objections, -np.inf if self.score is None else round(self.score, 9), self.explainability

    def weighed(self, weights: Weights) -> "Trial":
        """With the score that these weights give it."""
        if self.training is None or self.validation is None:
            return replace(self, objections=(Unmeasurable(),))
        return replace(self, score=business_score(self.training, self.validation, weights, self.explainability))

    def fit(self, training: Training, threads: int = 1) -> Predictor:
        calibration, real = self.calibration, training.real
        with reporting(lambda: f"Fitting {self.model} on {len(real):,} rows", len(real) < SMALL_ROWS):
            learner = training.fit(self.model, self.settings, threads)
        if self.inflation is not None:
            # Each fit on rebalanced rows has an offset of its own: make this one stand to its rows as the folds' did.
            places = slice(None, None, 1 + len(real) // TUNING_ROWS)
            sample = real.take(places)
            mix = self.inflation * np.bincount(sample.y, sample.weight, real.classes)
            calibration = shifted_to(mix / mix.sum(), learner.predict(training.X[places]), calibration, sample.weight)
        preparation = training.preparation.with_time(()) if self.model == "baseline" else training.preparation
        return Predictor(preparation, learner, calibration, self.rule).finished(training.X, real.y, real.weight)


def run_fold(model: str, recipe: Settings, fold: PreparedFold, threads: int = 1) -> list[FoldRun]:
    """Fit once, and read every stage."""
    learner = fold.training.fit(model, recipe, threads)
    training = fold.training.X[fold.measured]
    runs = []
    for stage, outputs in enumerate(learner.predict_stages(np.vstack([training, fold.X]))):
        outputs = outputs if model == "baseline" else fold.training.preparation.shifted(outputs, fold.shifts)
        if not np.isfinite(outputs).all():
            raise ArithmeticError("its predictions are not all finite")
        runs.append(FoldRun(outputs[: len(training)], outputs[len(training) :], learner.explainability(stage)))
    return runs


class Judge:
    """Turns the runs of one setting into its figures. Runs may cover only the first folds."""

    def __init__(self, folds: Sequence[PreparedFold], objective: Objective) -> None:
        self.folds, self.objective = folds, objective
        metrics = [objective.metric, *(criterion.metric for criterion in objective.criteria)]
        self.by_rank_alone = objective.kind.has_positive and all(METRICS[name].by_rank for name in metrics)

    @cached_property
    def baseline(self) -> Trial:
        return self._measured(replace(self._blanket, objections=(IsBaseline(),)), self._baseline_values)

    def cross_validate(self, model: str, settings: Settings, threads: int = 1) -> Trial:
        return self.trial(model, settings, [run_fold(model, settings, fold, threads)[0] for fold in self.folds])

    def trial(self, model: str, settings: Settings, runs: Sequence[FoldRun], final: bool = False) -> Trial:
        """Calibration is skipped where it cannot change the figures, unless this is the `final` word on a setting."""
        trial = Trial(model, settings, runs)
        if self.objective.kind.has_classes and (final or not self.by_rank_alone):
            trial = self._with_rule(trial)
        training, validation = self._outcomes(replace(trial, calibration=[]) if self.by_rank_alone else trial)
        values = self._values(training), self._values(validation)
        trial = self._measured(trial, values)
        return trial if trial.score is None else replace(trial, objections=tuple(self._objections(trial, validation)))

    def finalised(self, trial: Trial) -> Trial:
        if self.by_rank_alone and not trial.rule_reason:
            trial = self._with_rule(trial)
        if not self.folds[0].training.is_rebalanced:
            return trial
        y, weight = _pooled([fold.measured_rows for fold in self.folds])
        outputs = calibrated(np.vstack([run.training for run in trial.runs]), trial.calibration)
        real = np.bincount(y, None if weight is None else weight / weight.mean(), self.objective.classes)
        return replace(
            trial, inflation=len(y) * np.average(outputs, axis=0, weights=weight) / np.where(real > 0, real, 1)
        )

    @cached_property
    def _blanket(self) -> Trial:
        """The commonest class, or with costs the cheapest, unless that flags more than allowed."""
        costs, capacity = self.objective.costs, self.objective.capacity or 1
        if (rows := self.folds[-1].training.real).stakes is not None:
            costs = mean_costs(rows.y, rows.stakes, rows.weight)
        rule = Rule(threshold=NOBODY) if capacity < 1 else Rule(costs=None if costs is None else costs.tolist())
        return Trial("baseline", {}, [run_fold("baseline", {}, fold)[0] for fold in self.folds], rule=rule)

    @cached_property
    def _baseline_values(self) -> tuple[list[float | None], ...]:
        return tuple(map(self._values, self._outcomes(self._blanket)))

    def _with_rule(self, trial: Trial) -> Trial:
        outputs = np.vstack([run.validation for run in trial.runs])
        validated = [fold.validation for fold in self.folds[: len(trial.runs)]]
        y, weight = _pooled(validated)
        enough = len(y) >= LEAST_ROWS_TO_CALIBRATE or self.folds[0].training.is_rebalanced
        calibration = fit_calibration(outputs, y, weight) if enough else []
        outputs = calibrated(outputs, calibration)
        stakes = [rows.stakes for rows in validated if rows.stakes is not None]
        if stakes and self.objective.threshold is None:
            saving = expected_saving(outputs[:, 1], np.vstack(stakes))
            least, why = choose_least_saving(saving, y, weight, self.objective)
            alarm, miss = np.median(np.vstack(stakes), axis=0).tolist()
            rule = Rule(threshold=(least + alarm) / (alarm + miss or 1), least_saving=least)
            bar = f"at least {least:,.4g}" if least else "anything"
            why = f"A case is flagged where, by its own costs, that is expected to save {bar}. {why}"
            return replace(trial, calibration=calibration, rule=rule, rule_reason=why)
        if self.objective.kind.has_positive:
            threshold, why = choose_threshold(outputs[:, 1], y, weight, self.objective)
            return replace(trial, calibration=calibration, rule=Rule(threshold=threshold), rule_reason=why)
        costs, why = choose_class_costs(outputs, y, weight, self.objective)
        return replace(trial, calibration=calibration, rule=Rule(costs=costs), rule_reason=why)

    def _outcomes(self, trial: Trial) -> tuple[list[Outcome], list[Outcome]]:
        """In each fold: on its training rows, and on its validation rows."""

        def outcome(rows: Dataset, outputs: np.ndarray) -> Outcome:
            outputs = rows.totals(calibrated(outputs, trial.calibration))
            return self.objective.outcome(rows.y, outputs, trial.rule.decide, rows.weight, rows.exposure, rows.stakes)

        pairs = list(zip(self.folds, trial.runs, strict=False))
        return (
            [outcome(fold.measured_rows, run.training) for fold, run in pairs],
            [outcome(fold.validation, run.validation) for fold, run in pairs],
        )

    def _values(self, outcomes: list[Outcome]) -> list[float | None]:
        return [measure(self.objective.metric, outcome) for outcome in outcomes]

    def _measured(self, trial: Trial, values: tuple[list[float | None], ...]) -> Trial:
        training, validation = (
            list(map(self.objective.figure, side, baseline))
            for side, baseline in zip(values, self._baseline_values, strict=True)
        )
        trial = replace(
            trial, training=mean_of_defined(training), validation=mean_of_defined(validation), by_fold=validation
        )
        return trial.weighed(self.objective.weights)

    def _objections(self, trial: Trial, outcomes: list[Outcome]) -> Iterator[Objection]:
        if (trial.validation or 0.0) <= (mean_of_defined(self.baseline.by_fold[: len(outcomes)]) or 0.0) + TOLERANCE:
            yield NoBetterThanBaseline()
        for criterion in self.objective.criteria:
            value = mean_of_defined([measure(criterion.metric, outcome) for outcome in outcomes])
            if not criterion.holds(value):
                yield MissedCriterion(criterion, value)
        for criterion in self.objective.other_criteria:
            if criterion.metric == GAP and not criterion.holds(max(0.0, trial.gap)):
                yield MissedCriterion(criterion, trial.gap)


def _pooled(parts: Sequence[Dataset]) -> tuple[np.ndarray, np.ndarray | None]:
    """Their targets and their weights, end to end."""
    weights = [part.weight for part in parts if part.weight is not None]
    return np.concatenate([part.y for part in parts]), np.concatenate(weights) if weights else None
