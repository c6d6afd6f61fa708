"""The one look at the holdout: the chosen setting is fitted on the development rows, and measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

from ...learners.predictor import Predictor
from ...measures.conformal import check_bounds
from ...measures.grades import grade_table
from ...measures.intervals import estimates, with_unseen_losses
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...schemas.bounds import BoundsCheck
from ...schemas.grades import Grade
from ...schemas.monitoring import Bounds
from ...schemas.results import Estimate
from ...selection.dataset import Dataset
from ...selection.folds import PreparedFold, Training
from ...selection.trial import Trial
from ...store.bounds import low_and_high
from .bounds import learn_bounds


@dataclass(frozen=True, repr=False, eq=False)
class Holdout:
    rows: Dataset
    predictor: Predictor
    outcome: Outcome
    estimates: dict[str, Estimate]
    baseline: dict[str, float | None]
    figure: float | None  # the metric on the business score's scale
    at_best: float | None  # the same, at the good end of its interval
    bounds: Bounds | None = None
    interval: BoundsCheck | None = None
    grades: tuple[Grade, ...] = ()


def measure_on_holdout(
    chosen: Trial, baseline: Trial, development: Training, rows: Dataset, objective: Objective, workers: int
) -> Holdout:
    predictor, blanket = (trial.fit(development, workers) for trial in (chosen, baseline))
    frame = rows.columns(predictor.preparation.columns)
    matrix, stakes = predictor.preparation.transform(frame), predictor.preparation.stakes_of(frame)
    weight = None if rows.weight is None else rows.weight / rows.weight.mean()  # so that counts add up to the rows
    outcome, without_model = (
        objective.outcome(
            rows.y, rows.totals(fitted.outputs_of_matrix(matrix)), fitted.rule.decide, weight, rows.exposure, stakes
        )
        for fitted in (predictor, blanket)
    )
    names = objective.metrics
    found = estimates(names, outcome, rows.groups, development.seed)
    if stakes is not None:
        found["cost"] = with_unseen_losses(found["cost"], outcome, rows.groups, development.seed)
    floor = {name: measure(name, without_model) for name in names}
    estimate = found[objective.metric]
    good_end = estimate.low if METRICS[objective.metric].is_loss else estimate.high
    figure, at_best = (objective.figure(value, floor[objective.metric]) for value in (estimate.value, good_end))
    return Holdout(rows, predictor, outcome, found, floor, figure, at_best)


def with_bounds(
    held: Holdout, chosen: Trial, folds: Sequence[PreparedFold], development: Dataset, level: float
) -> Holdout:
    """They are learned from the folds. The holdout only checks them."""
    inputs, predicted = held.predictor.preparation.columns, held.outcome.outputs[:, 0]
    bounds = learn_bounds(chosen, folds, development, inputs, level)
    low, high = low_and_high(bounds, held.rows.columns(inputs), predicted)
    return replace(
        held, bounds=bounds, interval=check_bounds(low, high, predicted, held.rows.y, level, held.rows.weight)
    )


def with_grades(held: Holdout, grades: Mapping[str, float]) -> Holdout:
    return replace(held, grades=grade_table(held.outcome.outputs[:, 1], held.rows.y, grades, held.rows.weight))
