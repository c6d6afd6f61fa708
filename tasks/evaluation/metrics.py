"""Every metric. One whose denominator is empty is None, not 0."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np

from ...schemas.contract import Task

CLASSES: tuple[Task, ...] = ("binary", "multiclass")


@dataclass(frozen=True, repr=False, eq=False)
class Outcome:
    """A model's outputs and decisions beside what happened. `weight` says how often each row counts."""

    actual: np.ndarray
    outputs: np.ndarray
    predicted: np.ndarray
    costs: np.ndarray | None = None
    weight: np.ndarray | None = None
    _ranks: dict[int, np.ndarray] = field(default_factory=dict)  # shared by every reweighting

    def weighted(self, weight: np.ndarray) -> Self:
        return type(self)(self.actual, self.outputs, self.predicted, self.costs, weight, self._ranks)

    def on(self, rows: np.ndarray) -> Self:
        return type(self)(self.actual[rows], self.outputs[rows], self.predicted[rows], self.costs)

    def mean(self, values: np.ndarray) -> float | None:
        if self.weight is None:
            return _ratio(values.sum(), len(values))
        return _ratio(float(values @ self.weight), self.weight.sum())

    @cached_property
    def confusion(self) -> np.ndarray:
        """Actual classes in rows, predicted ones in columns."""
        classes = self.outputs.shape[1]
        return np.bincount(self.actual * classes + self.predicted, self.weight, classes**2).reshape(classes, classes)

    @cached_property
    def rankings(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For the positive class, or each of many: its rows and the others' at each probability, highest first."""
        classes = self.outputs.shape[1]
        rankings = []
        for code in [1] if classes == 2 else range(classes):
            if code not in self._ranks:
                places = np.unique(-self.outputs[:, code], return_inverse=True)[1]
                self._ranks[code] = 2 * places + (self.actual == code)
            ranks = self._ranks[code]
            rows = np.bincount(ranks, self.weight, (ranks.max(initial=0) | 1) + 1).astype(float)
            if rows[0::2].any() and rows[1::2].any():
                rankings.append((rows[1::2], rows[0::2]))
        return rankings


@dataclass(frozen=True)
class Metric:
    compute: Callable[[Outcome], float | None]
    tasks: tuple[Task, ...]
    is_loss: bool
    by_rank: bool  # neither calibration nor the threshold changes it, with two classes


METRICS: dict[str, Metric] = {}
Compute = Callable[[Outcome], float | None]


def metric(tasks: tuple[Task, ...], *, is_loss: bool = False, by_rank: bool = False) -> Callable[[Compute], Compute]:
    def register(compute: Compute) -> Compute:
        METRICS[compute.__name__] = Metric(compute, tasks, is_loss, by_rank)
        return compute

    return register


def measure(name: str, outcome: Outcome) -> float | None:
    value = METRICS[name].compute(outcome)
    return float(value) if value is not None and np.isfinite(value) else None


def metrics_for(task: Task, with_costs: bool) -> list[str]:
    return [name for name, own in METRICS.items() if task in own.tasks and (with_costs or name != "cost")]


def mean_of_defined(values: list[float | None]) -> float | None:
    defined = [value for value in values if value is not None]
    return sum(defined) / len(defined) if defined else None


def _ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None


def _one_against_rest(outcome: Outcome, share: Callable[..., tuple[np.ndarray, np.ndarray]]) -> float | None:
    """`share(tp, fn, fp, tn)` of the positive class, or its mean over many classes."""
    rows = outcome.confusion
    tp = np.diag(rows)
    fn, fp = rows.sum(axis=1) - tp, rows.sum(axis=0) - tp
    parts, wholes = share(tp, fn, fp, rows.sum() - tp - fn - fp)
    if len(rows) == 2:
        return _ratio(parts[1], wholes[1])
    return _ratio((parts[wholes > 0] / wholes[wholes > 0]).sum(), int(np.count_nonzero(wholes)))


@metric(CLASSES, by_rank=True)
def roc_auc(outcome: Outcome) -> float | None:
    return mean_of_defined(
        [others @ (own.cumsum() - own / 2) / (own.sum() * others.sum()) for own, others in outcome.rankings]
    )


@metric(CLASSES)
def accuracy(outcome: Outcome) -> float | None:
    return _ratio(np.trace(outcome.confusion), outcome.confusion.sum())


@metric(CLASSES, is_loss=True)
def misclassification(outcome: Outcome) -> float | None:
    return _ratio(outcome.confusion.sum() - np.trace(outcome.confusion), outcome.confusion.sum())


@metric(CLASSES)
def balanced_accuracy(outcome: Outcome) -> float | None:
    rows = outcome.confusion.sum(axis=1)
    present = rows > 0
    return (np.diag(outcome.confusion)[present] / rows[present]).mean() if present.sum() > 1 else None


@metric(CLASSES)
def precision(outcome: Outcome) -> float | None:
    return _one_against_rest(outcome, lambda tp, fn, fp, tn: (tp, tp + fp))


@metric(CLASSES)
def recall(outcome: Outcome) -> float | None:
    return _one_against_rest(outcome, lambda tp, fn, fp, tn: (tp, tp + fn))


@metric(CLASSES)
def specificity(outcome: Outcome) -> float | None:
    return _one_against_rest(outcome, lambda tp, fn, fp, tn: (tn, tn + fp))


@metric(CLASSES)
def npv(outcome: Outcome) -> float | None:
    return _one_against_rest(outcome, lambda tp, fn, fp, tn: (tn, tn + fn))


@metric(CLASSES)
def f1(outcome: Outcome) -> float | None:
    return _one_against_rest(outcome, lambda tp, fn, fp, tn: (2 * tp, 2 * tp + fp + fn))


@metric(("binary",), by_rank=True)
def average_precision(outcome: Outcome) -> float | None:
    return mean_of_defined(
        [own @ (own.cumsum() / (own + others).cumsum().clip(1e-12)) / own.sum() for own, others in outcome.rankings]
    )


@metric(("binary",), by_rank=True)
def ks(outcome: Outcome) -> float | None:
    return mean_of_defined(
        [(own.cumsum() / own.sum() - others.cumsum() / others.sum()).max() for own, others in outcome.rankings]
    )


def _given_to_actual(outcome: Outcome) -> np.ndarray:
    return outcome.outputs[np.arange(len(outcome.actual)), outcome.actual]


@metric(CLASSES, is_loss=True)
def brier(outcome: Outcome) -> float | None:
    if outcome.outputs.shape[1] == 2:
        return outcome.mean((outcome.outputs[:, 1] - outcome.actual) ** 2)
    return outcome.mean(np.einsum("ij,ij->i", outcome.outputs, outcome.outputs) - 2 * _given_to_actual(outcome) + 1)


@metric(CLASSES, is_loss=True)
def log_loss(outcome: Outcome) -> float | None:
    return outcome.mean(-np.log(_given_to_actual(outcome).clip(1e-15)))


@metric(CLASSES, is_loss=True)
def cost(outcome: Outcome) -> float | None:
    return None if outcome.costs is None else _ratio((outcome.confusion * outcome.costs).sum(), outcome.confusion.sum())


@metric(("regression",))
def r2(outcome: Outcome) -> float | None:
    spread = outcome.mean((outcome.actual - (outcome.mean(outcome.actual) or 0)) ** 2)
    if not spread or not np.ptp(outcome.actual):
        return None
    return 1 - (outcome.mean((outcome.actual - outcome.predicted) ** 2) or 0) / spread


@metric(("regression",), is_loss=True)
def rmse(outcome: Outcome) -> float | None:
    squared = outcome.mean((outcome.actual - outcome.predicted) ** 2)
    return None if squared is None else squared**0.5


@metric(("regression",), is_loss=True)
def mae(outcome: Outcome) -> float | None:
    return outcome.mean(np.abs(outcome.actual - outcome.predicted))
