"""The one look at the holdout: the chosen setting is fitted on the development rows, and measured."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace

import numpy as np

from ...judging.bounds import low_and_high
from ...learners.predictor import Predictor
from ...measures.conformal import check_bounds
from ...measures.grades import grade_table
from ...measures.intervals import estimates, for_one_period, gains_without_any_block, over_blocks, with_unseen_losses
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...schemas.bounds import BoundsCheck
from ...schemas.grades import Grade
from ...schemas.monitoring import Bounds
from ...schemas.results import Estimate
from ...selection.dataset import Dataset
from ...selection.folds import PreparedFold, Training, prepare_training
from ...selection.late_columns import is_late
from ...selection.splits import Split
from ...selection.timeline import Step
from ...selection.trial import Trial
from ..data_preparation.plan import Plan
from ..data_preparation.prepare import Prepared
from .bounds import learn_bounds


@dataclass(frozen=True, repr=False, eq=False)
class Holdout:
    rows: Dataset
    predictor: Predictor  # the first fit, on the development rows
    outcome: Outcome
    estimates: dict[str, Estimate]
    baseline: dict[str, float | None]
    figure: float | None  # the metric on the business score's scale
    at_best: float | None  # the same, at the good end of its interval
    steps: Sequence[Step]
    last_fit: Predictor
    last_training: Training
    first_fit: Outcome  # on all of the rows, however much later
    without_model: Outcome
    # With dates, `estimates` are for the next life. These are for the holdout's own dates, the most cautious first.
    of_these_rows: Sequence[dict[str, Estimate]]
    bounds: Bounds | None = None
    interval: BoundsCheck | None = None
    grades: tuple[Grade, ...] = ()


def measure_on_holdout(
    chosen: Trial, baseline: Trial, prepared: Prepared, split: Split, objective: Objective, workers: int
) -> Holdout:
    """As the model will be used: under a time split, it is fitted again before each step. Nothing is chosen here."""
    rows, timeline, seed = split.holdout, prepared.plan.timeline, prepared.development.seed
    steps = timeline.walk(split) if timeline else [Step(split.development, slice(None))]
    first = last = chosen.fit(prepared.development, workers)
    blanket, first_outputs = baseline.fit(prepared.development), _outputs(first, rows)
    outputs, floor_outputs = first_outputs.copy(), _outputs(blanket, rows)
    training, plan = prepared.development, _as_tested(prepared.plan, split, seed) if steps[1:] else prepared.plan
    for known, places in steps[1:]:
        training, tested = prepare_training(plan, known, seed, workers), rows.take(places)
        last = chosen.fit(training, workers)
        outputs[places], floor_outputs[places] = _outputs(last, tested), _outputs(baseline.fit(training), tested)
    stakes = first.preparation.stakes_of(rows.columns(cost["column"] for cost in first.preparation.stakes))
    weight = None if rows.weight is None else rows.weight / rows.weight.mean()  # so that counts add up to the rows
    outcome, first_fit, without_model = (
        objective.outcome(rows.y, answers, fitted.rule.decide, weight, rows.exposure, stakes)
        for answers, fitted in ((outputs, first), (first_outputs, first), (floor_outputs, blanket))
    )
    names = objective.metrics
    found, of_these_rows = estimates(names, outcome, rows.groups, seed), []
    if timeline and (blocks := timeline.blocks(rows)) is not None:
        by_row = [found] * gains_without_any_block(outcome, without_model, blocks)
        found = over_blocks(found, outcome, blocks)
        of_these_rows = [found, *by_row]
    if stakes is not None:
        found["cost"] = with_unseen_losses(found["cost"], outcome, rows.groups, seed)
    floor = {name: measure(name, without_model) for name in names}
    estimate = found[objective.metric]
    good_end = estimate.low if METRICS[objective.metric].is_loss else estimate.high
    figure, at_best = (objective.figure(value, floor[objective.metric]) for value in (estimate.value, good_end))
    if timeline and of_these_rows:
        found = for_one_period(found, len(steps))
    return Holdout(
        rows,
        first,
        outcome,
        found,
        floor,
        figure,
        at_best,
        steps,
        last,
        training,
        first_fit,
        without_model,
        of_these_rows,
    )


def _as_tested(plan: Plan, split: Split, seed: int) -> Plan:
    """A later fit would learn from a late column, which the stored model may not."""
    late = {name for name in plan.columns if is_late(split.development, split.holdout, name, seed)}
    return replace(plan, recipe=recipe) if (recipe := plan.recipe.without(late)).inputs else plan


def _outputs(predictor: Predictor, rows: Dataset) -> np.ndarray:
    return predictor.outputs(rows.columns(predictor.preparation.columns))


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
