"""Every metric, with all that is known of it. One whose denominator is empty is None, not 0."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Literal

import numpy as np
from scipy.special import kl_div

from ..schemas.kinds import Task
from .outcome import Outcome, ratio

CLASSES: tuple[Task, ...] = ("binary", "multiclass")
LEAST_RATE = 1e-3  # of the usual one: a prediction of 0 would make one case infinitely wrong
Counted = Callable[[Any, Any, Any, Any], tuple[Any, Any]]  # from tp, fn, fp and tn: a part, and the whole behind it


@dataclass(frozen=True)
class Metric:
    title: str
    compute: Callable[[Outcome], Any]  # NaN where undefined; an array for resamples
    meaning: str  # a sentence, to be filled with {share}, {amount}, {target}, and the classes {yes} and {no}
    meaning_of_many: str = ""  # with many classes, where it differs
    tasks: tuple[Task, ...] = CLASSES
    default_for: Task | None = None
    unit: Literal["share", "index", "amount"] = "index"  # shown as a percentage, to three places, or as it is
    is_loss: bool = False
    at_most_one: bool = True
    by_rank: bool = False  # neither calibration nor the threshold changes it, with two classes
    counted: Counted | None = None  # of a share that the threshold moves
    over_classes: bool = False  # an error in one class moves it by that class's share only
    of_one_class: bool = False  # with many classes, the mean of each against the rest
    needs_probabilities: bool = False
    needs_costs: bool = False
    helped_by_balance: bool = False
    is_class_recall: bool = False  # with many classes, the mean share of a class that is found
    on_request: bool = False  # measured only where it is the run's metric, or a criterion names it
    is_name: bool = False  # its title keeps its capital inside a sentence

    @property
    def in_text(self) -> str:
        return self.title if self.is_name or not self.title[1].islower() else self.title[0].lower() + self.title[1:]


def measure(name: str, outcome: Outcome) -> float | None:
    value = METRICS[name].compute(outcome)
    return float(value) if np.isfinite(value) else None


def default_metric(task: Task) -> str:
    return next(name for name, metric in METRICS.items() if metric.default_for == task)


def mean_of_defined(values: Sequence[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return sum(defined) / len(defined) if defined else None


def _mean_over_classes(values: np.ndarray) -> np.ndarray:
    """Of those for which it is defined. They are on the last axis."""
    return ratio(np.nansum(values, axis=-1), np.count_nonzero(~np.isnan(values), axis=-1))


def _one_against_rest(counted: Counted, outcome: Outcome) -> np.ndarray:
    """The positive class's share, or its mean over many classes."""
    return _mean_over_classes(ratio(*counted(*outcome.class_counts))[..., outcome.kind.watched.start :])


def _of_a_class(title: str, counted: Counted, meaning: str, meaning_of_many: str, **facts: Any) -> Metric:
    meaning_of_many += ", on average over the classes."
    facts = {"unit": "share", "counted": counted, "of_one_class": True, **facts}
    return Metric(title, partial(_one_against_rest, counted), meaning, meaning_of_many, **facts)


def _ranked(figure: Callable[[np.ndarray, np.ndarray], np.ndarray]) -> Callable[[Outcome], Any]:
    """A figure of a class's rows and the others' at each probability, or its mean over many classes."""

    def compute(outcome: Outcome) -> Any:
        by_class = [figure(*ranking) for ranking in outcome.rankings] or [np.nan]
        return by_class[0] if len(by_class) == 1 else _mean_over_classes(np.stack(by_class, axis=-1))

    return compute


def _share_of_rows(outcome: Outcome, are_right: bool) -> np.ndarray:
    right, wrong = (counts.sum(axis=-1) for counts in outcome.class_counts[:2])
    return ratio(right if are_right else wrong, right + wrong)


def _balanced_accuracy(outcome: Outcome) -> np.ndarray:
    tp, fn, _, _ = outcome.class_counts
    return np.where(np.count_nonzero(tp + fn, axis=-1) > 1, _mean_over_classes(ratio(tp, tp + fn)), np.nan)


def _balanced_counts(tp: Any, fn: Any, fp: Any, tn: Any) -> tuple[Any, Any]:
    positives, negatives = np.maximum(tp + fn, 1), np.maximum(tn + fp, 1)
    rows = 4 / (1 / positives + 1 / negatives)
    return rows * (tp / positives + tn / negatives) / 2, rows


def _given_to_actual(outcome: Outcome) -> np.ndarray:
    return outcome.outputs[np.arange(len(outcome.actual)), outcome.actual]


def _brier(outcome: Outcome) -> np.ndarray:
    if outcome.kind.has_positive:
        return outcome.means((outcome.outputs[:, 1] - outcome.actual) ** 2)
    return outcome.means(np.einsum("ij,ij->i", outcome.outputs, outcome.outputs) - 2 * _given_to_actual(outcome) + 1)


def _cost(outcome: Outcome) -> Any:
    return np.nan if (costs := outcome.case_costs) is None else outcome.means(costs)


def _squared_error(outcome: Outcome) -> np.ndarray:
    return outcome.means((outcome.actual - outcome.predicted) ** 2)


def _share_explained(left: np.ndarray, total: np.ndarray) -> np.ndarray:
    """Where the rows that count all have one outcome, the total is only rounding, and there is no figure."""
    return 1 - ratio(left, total * (total > 1e-12 * left))


def _r2(outcome: Outcome) -> Any:
    if not len(outcome.actual) or not np.ptp(outcome.actual):
        return np.nan
    spread = outcome.means((outcome.actual - outcome.means(outcome.actual)[..., None]) ** 2)
    return _share_explained(_squared_error(outcome), spread)


def _auc(hits: np.ndarray, others: np.ndarray) -> np.ndarray:
    return ratio(np.vecdot(others, hits.cumsum(axis=-1) - hits / 2), hits.sum(axis=-1) * others.sum(axis=-1))


def _average_precision(hits: np.ndarray, others: np.ndarray) -> np.ndarray:
    precision = hits.cumsum(axis=-1) / (hits + others).cumsum(axis=-1).clip(1e-12)
    return ratio((hits * precision).sum(axis=-1), hits.sum(axis=-1) * others.any(axis=-1))


def _ks(hits: np.ndarray, others: np.ndarray) -> np.ndarray:
    caught, alarms = (ratio(rows.cumsum(axis=-1), rows.sum(axis=-1, keepdims=True)) for rows in (hits, others))
    return (caught - alarms).max(axis=-1)


def _deviance_explained(outcome: Outcome) -> Any:
    """Against one rate for every row. With exposure, rates are compared, and a row counts by its exposure."""
    exposure = np.ones(len(outcome.actual)) if outcome.exposure is None else outcome.exposure
    actual, power = outcome.actual / exposure, outcome.power
    if not len(actual) or not np.ptp(actual) or (power and actual.min() < 0):
        return np.nan
    rate, usual = outcome.predicted / exposure, ratio(outcome.means(outcome.actual), outcome.means(exposure))[..., None]
    if power:
        usual = np.where(usual > 0, usual, np.nan)
        rate = np.maximum(rate, LEAST_RATE * usual)
    left, total = (outcome.means(exposure * _deviance(actual, mean, power)) for mean in (rate, usual))
    return _share_explained(left, total)


def _deviance(actual: np.ndarray, mean: np.ndarray, power: float) -> np.ndarray:
    """Half of each row's Tweedie deviance. scikit-learn gives only the mean, after checks too slow for a bootstrap."""
    if power in (1, 2):
        return kl_div(actual, mean) if power == 1 else kl_div(1, np.maximum(actual / mean, 1e-300))
    one, two = 1 - power, 2 - power
    return actual**two / (one * two) - actual * mean**one / one + mean**two / two


OPEN_LOSS: dict[str, Any] = {"is_loss": True, "at_most_one": False}
METRICS: dict[str, Metric] = {
    "roc_auc": Metric(
        "ROC AUC",
        _ranked(_auc),
        "It ranks {yes} cases above {no} ones {share} of the time.",
        "It ranks a case of a class above a case of another {share} of the time.",
        default_for="binary",
        by_rank=True,
        over_classes=True,
    ),
    "accuracy": Metric(
        "Accuracy",
        partial(_share_of_rows, are_right=True),
        "{share} of all cases got the right class.",
        unit="share",
        counted=lambda tp, fn, fp, tn: (tp + tn, tp + fn + fp + tn),
    ),
    "misclassification": Metric(
        "Misclassification",
        partial(_share_of_rows, are_right=False),
        "{share} of all cases got the wrong class.",
        unit="share",
        is_loss=True,
        counted=lambda tp, fn, fp, tn: (fp + fn, tp + fn + fp + tn),
    ),
    "balanced_accuracy": Metric(
        "Balanced accuracy",
        _balanced_accuracy,
        "The mean of the shares of {yes} and of {no} cases that it got right.",
        "It got {share} of a class's cases right, on average over the classes.",
        default_for="multiclass",
        unit="share",
        counted=_balanced_counts,
        over_classes=True,
        helped_by_balance=True,
        is_class_recall=True,
    ),
    "precision": _of_a_class(
        "Precision",
        lambda tp, fn, fp, tn: (tp, tp + fp),
        "{share} of the cases that it called {yes} were {yes}.",
        "When it named a class it was right {share} of the time",
    ),
    "recall": _of_a_class(
        "Recall",
        lambda tp, fn, fp, tn: (tp, tp + fn),
        "It caught {share} of the {yes} cases. Also called sensitivity.",
        "It found {share} of a class's cases",
        helped_by_balance=True,
        is_class_recall=True,
    ),
    "specificity": _of_a_class(
        "Specificity",
        lambda tp, fn, fp, tn: (tn, tn + fp),
        "It cleared {share} of the {no} cases.",
        "It kept {share} of the other cases out of a class",
    ),
    "npv": _of_a_class(
        "Inverse precision (NPV)",
        lambda tp, fn, fp, tn: (tn, tn + fn),
        "{share} of the cases that it called {no} were {no}.",
        "When it ruled a class out it was right {share} of the time",
    ),
    "f1": _of_a_class(
        "F1",
        lambda tp, fn, fp, tn: (tp, tp + (fp + fn) / 2),
        "Precision and recall for {yes} in one figure, from 0 to 1.",
        "Precision and recall in one figure from 0 to 1",
        unit="index",
        helped_by_balance=True,
    ),
    "average_precision": Metric(
        "Average precision",
        _ranked(_average_precision),
        "The precision for {yes}, averaged over all thresholds.",
        tasks=("binary",),
        by_rank=True,
    ),
    "ks": Metric(
        "KS",
        _ranked(_ks),
        "At the best threshold, the share of {yes} cases flagged less the share of {no} cases flagged.",
        tasks=("binary",),
        by_rank=True,
    ),
    "gini": Metric(
        "Gini",
        _ranked(lambda hits, others: 2 * _auc(hits, others) - 1),
        "Twice ROC AUC, less 1: 0 is chance, and 1 is perfect.",
        tasks=("binary",),
        by_rank=True,
        on_request=True,
        is_name=True,
    ),
    "brier": Metric(
        "Brier score",
        _brier,
        "The mean squared error of the probabilities. Lower is better, and 0 is perfect.",
        needs_probabilities=True,
        is_name=True,
        **OPEN_LOSS,
    ),
    "log_loss": Metric(
        "Log loss",
        lambda outcome: outcome.means(-np.log(_given_to_actual(outcome).clip(1e-15))),
        "The penalty for being sure and wrong. Lower is better, and 0 is perfect.",
        needs_probabilities=True,
        **OPEN_LOSS,
    ),
    "cost": Metric(
        "Cost per case",
        _cost,
        "What a case costs on average, at the brief's costs. Lower is better.",
        unit="amount",
        needs_costs=True,
        **OPEN_LOSS,
    ),
    "r2": Metric(
        "R²",
        _r2,
        "The model accounts for {share} of the variation in {target}.",
        tasks=("regression",),
        default_for="regression",
    ),
    "deviance_explained": Metric(
        "Deviance explained",
        _deviance_explained,
        "The model removes {share} of the error of predicting the usual {target} for every case.",
        tasks=("regression",),
        on_request=True,
    ),
    "rmse": Metric(
        "RMSE",
        lambda outcome: np.sqrt(_squared_error(outcome)),
        "The typical error in {target}, with large errors counting more. Lower is better.",
        tasks=("regression",),
        unit="amount",
        **OPEN_LOSS,
    ),
    "mae": Metric(
        "Mean absolute error",
        lambda outcome: outcome.means(np.abs(outcome.actual - outcome.predicted)),
        "On average a prediction of {target} is off by {amount}.",
        tasks=("regression",),
        unit="amount",
        **OPEN_LOSS,
    ),
}
