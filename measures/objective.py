"""The goals, applied to this table's target."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from ..schemas.brief import VARIANCE_POWERS, EvaluationSettings, Loss, Weights
from ..schemas.contract import Target
from ..schemas.criteria import Criterion
from ..schemas.errors import BadInput, did_you_mean
from ..schemas.kinds import Kind
from .metrics import METRICS, default_metric
from .outcome import Outcome
from .stakes import mean_costs

NEEDS = dict.fromkeys(["capacity", "threshold", "grades"], "two classes") | {"interval": "a number", "costs": "classes"}


@dataclass(frozen=True, eq=False)
class Objective:
    target: Target
    metric: str
    weights: Weights
    criteria: tuple[Criterion, ...]  # on metrics
    other_criteria: tuple[Criterion, ...]  # such as on the gap
    max_gap: float
    max_sacrifice: float | None
    costs: np.ndarray | None  # actual class by predicted class
    capacity: float | None
    threshold: float | None
    loss: Loss
    holdout_rows: int
    has_grades: bool = False

    @property
    def kind(self) -> Kind:
        return self.target.kind

    @property
    def classes(self) -> int:
        return len(self.target.labels)

    @property
    def skill_metric(self) -> str:
        """The one by which a model must be better than chance, whatever the run's metric."""
        return self.kind.choose("roc_auc", "r2" if self.loss == "squared" else "deviance_explained")

    @property
    def needs_right_level(self) -> bool:
        """Whether amounts hang on the outputs themselves, and not only on their order."""
        return not self.kind.has_classes or self.costs is not None or self.has_grades

    @property
    def metrics(self) -> list[str]:
        """All that are measured on the holdout."""
        asked = {self.metric, self.skill_metric, *(criterion.metric for criterion in self.criteria)}
        return [
            name
            for name, metric in METRICS.items()
            if self.target.task in metric.tasks
            and (self.costs is not None or not metric.needs_costs)
            and (name in asked or not metric.on_request)
        ]

    def outcome(
        self,
        actual: np.ndarray,
        outputs: np.ndarray,
        decide: Callable[[np.ndarray, np.ndarray | None], np.ndarray],
        weight: np.ndarray | None = None,
        exposure: np.ndarray | None = None,
        stakes: np.ndarray | None = None,
    ) -> Outcome:
        costs = self.costs if stakes is None else mean_costs(actual, stakes, weight)
        power = VARIANCE_POWERS[self.loss]
        return Outcome(actual, outputs, decide(outputs, stakes), costs, weight, exposure, power, stakes, self.capacity)

    def figure(self, value: float | None, baseline: float | None) -> float | None:
        """The metric on the business score's scale, where 1 is perfect."""
        if value is None or not METRICS[self.metric].is_loss:
            return value
        return 1 - value / baseline if baseline else None


def aim_at(settings: EvaluationSettings, target: Target, holdout_rows: int, loss: Loss = "squared") -> Objective:
    parsed = list(map(Criterion.parse, settings.criteria))
    criteria = tuple(criterion for criterion in parsed if criterion.metric in METRICS)
    usual = default_metric(target.task) if loss == "squared" else "deviance_explained"
    metric = usual if settings.metric == "auto" else settings.metric
    kind = f"{target.name} {target.kind.described}"
    suitable = [name for name, known in METRICS.items() if target.task in known.tasks]
    for name in (metric, *(criterion.metric for criterion in criteria)):
        if name not in suitable:
            raise BadInput(f"{kind}, so {name} cannot be measured. Use one of {', '.join(suitable)}.")
    for setting, need in NEEDS.items():
        if getattr(settings, setting) is not None and setting not in target.kind.settings:
            raise BadInput(f"{kind}, and evaluation.{setting} needs {need}. Remove it.")
    return Objective(
        target=target,
        metric=metric,
        weights=settings.weights,
        criteria=criteria,
        other_criteria=tuple(criterion for criterion in parsed if criterion not in criteria),
        max_gap=settings.max_gap,
        max_sacrifice=settings.max_sacrifice,
        costs=None if settings.costs is None else _cost_matrix(settings.costs, target),
        capacity=settings.capacity,
        threshold=settings.threshold,
        loss=loss,
        holdout_rows=holdout_rows,
        has_grades=settings.grades is not None,
    )


def _cost_matrix(costs: dict[str, Any], target: Target) -> np.ndarray:
    if not isinstance(next(iter(costs.values())), dict):
        if not target.kind.has_positive:
            raise BadInput(f"{target.name} has many classes. Give evaluation.costs as costs.ACTUAL.PREDICTED = cost.")
        if any(isinstance(cost, str) for cost in costs.values()):
            return 1 - np.eye(2)  # each outcome is given its rows' stakes
        return np.array([[0, costs["false_positive"]], [costs["false_negative"], 0]], dtype=float)
    matrix = np.where(np.eye(len(target.labels)), 0, np.nan)
    for actual, row in costs.items():
        for predicted, amount in row.items():
            matrix[_code(actual, target), _code(predicted, target)] = amount
    for actual, predicted in np.argwhere(np.isnan(matrix)):
        raise BadInput(
            f"evaluation.costs gives no cost for predicting '{target.labels[predicted]}' when the class is "
            f"'{target.labels[actual]}'. Give every mistake a cost, 0 if it has none."
        )
    if target.kind.has_positive and (matrix[0, 1] <= matrix[0, 0] or matrix[1, 0] <= matrix[1, 1]):
        raise BadInput("In evaluation.costs a mistake costs no more than the right answer. Use costs.ACTUAL.PREDICTED.")
    return matrix


def _code(label: str, target: Target) -> int:
    folded = [known.casefold() for known in target.labels]
    if label.strip().casefold() not in folded:
        hint = did_you_mean(label, target.labels) or " Use its labels as costs.ACTUAL.PREDICTED."
        raise BadInput(f"evaluation.costs names '{label}', which is not a class of {target.name}.{hint}")
    return folded.index(label.strip().casefold())
