"""One family at one setting, judged by cross-validation."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from ...learners.calibration import calibrated, fit_calibration
from ...learners.learner import Settings
from ...learners.predictor import Rule
from ...schemas.results import Candidate
from ..data_preparation.folds import PreparedFold
from ..evaluation.business_score import business_score, stability
from ..evaluation.metrics import METRICS, Outcome, mean_of_defined, measure
from ..evaluation.objective import Objective
from ..evaluation.threshold import blanket_rule, choose_rule

TOLERANCE = 1e-9
LEAST_ROWS_TO_CALIBRATE = 30  # a sigmoid fitted to fewer is mostly noise


@dataclass(frozen=True, repr=False, eq=False)
class FoldRun:
    """Uncalibrated outputs on a fold's real training rows and on its validation rows."""

    training: np.ndarray
    validation: np.ndarray
    explainability: float


@dataclass(frozen=True, repr=False, eq=False)
class Trial:
    candidate: Candidate
    runs: Sequence[FoldRun]
    by_fold: list[float | None]  # validation figures
    calibration: list[float]
    rule: Rule
    rule_reason: str
    inflation: np.ndarray | None = None  # on training rows, each class's mean probability over its real share


def run_fold(model: str, recipe: Settings, fold: PreparedFold, threads: int = 1) -> list[FoldRun]:
    """Fit once, and read every stage."""
    learner = fold.training.fit(model, recipe, threads)
    training = fold.training.X[fold.measured]
    runs = []
    for stage, outputs in enumerate(learner.predict_stages(np.vstack([training, fold.X]))):
        if not np.isfinite(outputs).all():
            raise ArithmeticError("its predictions are not all finite")
        runs.append(FoldRun(outputs[: len(training)], outputs[len(training) :], learner.explainability(stage)))
    return runs


class Judge:
    """Turns the runs of one setting into its figures. Runs may cover only the first folds."""

    def __init__(self, folds: Sequence[PreparedFold], objective: Objective) -> None:
        self.folds, self.objective = folds, objective
        metrics = [objective.metric, *(criterion.metric for criterion in objective.criteria)]
        self.by_rank_alone = objective.classes == 2 and all(METRICS[name].by_rank for name in metrics)

    @cached_property
    def baseline(self) -> Trial:
        runs, values = self._baseline_runs, self._baseline_values
        return self._trial("baseline", {}, runs, values, [], ([], blanket_rule(self.objective), ""))

    @cached_property
    def _baseline_runs(self) -> list[FoldRun]:
        return [run_fold("baseline", {}, fold)[0] for fold in self.folds]

    @cached_property
    def _baseline_values(self) -> list[list[float | None]]:
        return self._values(list(self._outcomes(self._baseline_runs, [], blanket_rule(self.objective))))

    def trial(self, model: str, settings: Settings, runs: Sequence[FoldRun], final: bool = False) -> Trial:
        """Calibration is skipped where it cannot change the figures, unless this is the `final` word on a setting."""
        calibration, rule, why = [], Rule(), ""
        if self.objective.classes and (final or not self.by_rank_alone):
            outputs = np.vstack([run.validation for run in runs])
            y = np.concatenate([fold.y for fold in self.folds[: len(runs)]])
            if len(y) >= LEAST_ROWS_TO_CALIBRATE or self.folds[0].training.is_rebalanced:
                calibration = fit_calibration(outputs, y)
            rule, why = choose_rule(calibrated(outputs, calibration), y, self.objective)
        outcomes = list(self._outcomes(runs, [] if self.by_rank_alone else calibration, rule))
        validation = [outcome for _, outcome in outcomes]
        return self._trial(model, settings, runs, self._values(outcomes), validation, (calibration, rule, why))

    def finalised(self, trial: Trial) -> Trial:
        trial = self.trial(trial.candidate.model, trial.candidate.settings, trial.runs, final=True)
        if not self.folds[0].training.is_rebalanced:
            return trial
        claimed = sum(calibrated(run.training, trial.calibration).sum(axis=0) for run in trial.runs)
        real = sum(np.bincount(fold.training.y[fold.measured], minlength=self.objective.classes) for fold in self.folds)
        return replace(trial, inflation=claimed / np.maximum(real, 1))

    def _outcomes(
        self, runs: Sequence[FoldRun], calibration: list[float], rule: Rule
    ) -> Iterator[tuple[Outcome, Outcome]]:
        for fold, run in zip(self.folds, runs, strict=False):
            yield (
                self.objective.outcome(fold.training.y[fold.measured], calibrated(run.training, calibration), rule),
                self.objective.outcome(fold.y, calibrated(run.validation, calibration), rule),
            )

    def _values(self, outcomes: list[tuple[Outcome, Outcome]]) -> list[list[float | None]]:
        """The metric in each fold: on training rows, then on validation rows."""
        return [[measure(self.objective.metric, pair[side]) for pair in outcomes] for side in (0, 1)]

    def _trial(
        self,
        model: str,
        settings: Settings,
        runs: Sequence[FoldRun],
        values: list[list[float | None]],
        outcomes: list[Outcome],
        decision: tuple[list[float], Rule, str],
    ) -> Trial:
        by_side = [
            list(map(self.objective.figure, own, baseline))
            for own, baseline in zip(values, self._baseline_values, strict=True)
        ]
        training, validation = map(mean_of_defined, by_side)
        explainability = float(np.mean([run.explainability for run in runs]))
        candidate = Candidate(model=model, settings=settings, training=training, validation=validation)
        if training is None or validation is None:
            update = {"objections": (f"Its {self.objective.metric} is undefined in every fold.",)}
        else:
            objections = tuple(self._objections(model, training, validation, outcomes))
            update = {
                "stability": stability(training, validation),
                "score": business_score(training, validation, self.objective.weights, explainability),
                "eligible": not objections,
                "objections": objections,
            }
        return Trial(
            candidate.model_copy(update={"explainability": explainability, **update}), runs, by_side[1], *decision
        )

    def _objections(self, model: str, training: float, validation: float, outcomes: list[Outcome]) -> Iterator[str]:
        if model == "baseline":
            yield "It ignores the inputs, and is shown only for comparison."
            return
        objective = self.objective
        if validation <= (mean_of_defined(self.baseline.by_fold[: len(outcomes)]) or 0.0) + TOLERANCE:
            yield "It does not beat the baseline."
        for criterion in objective.criteria:
            value = mean_of_defined([measure(criterion.metric, outcome) for outcome in outcomes])
            if not criterion.holds(value):
                yield f"It misses {criterion}, with {'no figure' if value is None else f'{value:.4g}'}."
        if over_the_gap(training, validation, objective):
            yield gap_objection(training - validation, objective)


def over_the_gap(training: float, validation: float, objective: Objective) -> bool:
    return objective.weights.stability > 0 and training - validation > objective.max_gap + TOLERANCE


def gap_objection(gap: float, objective: Objective) -> str:
    return f"It loses {gap:.3f} from training to validation, and max_gap is {objective.max_gap:g}."
