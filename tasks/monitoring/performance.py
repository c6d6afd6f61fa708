"""How well the model does on a batch: estimated from its own probabilities, and realised where there are labels."""

from collections.abc import Iterator

import numpy as np

from ...judging.effects import amount, percent
from ...judging.tally import SAMPLE_CELLS
from ...measures.intervals import estimates
from ...measures.level import class_level, number_level
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective, aim_at
from ...schemas.monitoring import FALSE_ALARMS, LEAST_ROWS, Level, Performance
from ...schemas.results import Estimate, RunResult
from ...store.model import StoredModel
from .scored import ScoredRows

# A large batch shows any small fall beyond doubt, so a fall must also be this large.
SKILL_LOST = 0.2  # of the holdout's lead over the baseline
ERROR_GROWN = 1.5
BLIND_SPOT = (
    "The estimate comes from the model's own probabilities, "
    "so it cannot see a change in how the target depends on the inputs."
)


def judge_performance(model: StoredModel, scored: ScoredRows | None) -> tuple[Performance, list[str]]:
    """The figures, and a sentence for each that is an alert. `scored` is None where an input is missing."""
    tested, metric = model.result, model.result.metric
    if scored is None:
        note = "The batch could not be scored, so its performance is unknown."
        return Performance(metric=metric, estimated=None, realised=None, holdout=tested.holdout[metric], note=note), []
    objective, known, figures = (
        aim_at(model.brief.evaluation, model.target, len(scored), tested.loss),
        scored.known(),
        {},
    )
    y = known.actual.astype(model.target.kind.dtype)
    kind, enough = model.target.kind, len(scored) >= LEAST_ROWS
    if len(known) >= LEAST_ROWS:
        outcome = objective.outcome(
            y, known.outputs, model.predictor.rule.decide, known.weight, known.exposure, known.stakes
        )
        figures = estimates(objective.metrics, outcome, None, 0, 1 - FALSE_ALARMS)
    realised, level = figures.get(metric, Estimate(value=None)), None
    if scored.can_be_judged and kind.has_classes:
        level = class_level(y, known.outputs, model.target.labels, known.weight)
    elif scored.can_be_judged:
        level = number_level(y, known.outputs[:, 0], tested.holdout["rmse"].value or 0.0, known.weight)
    performance = Performance(
        metric=metric,
        estimated=_estimate(model, objective, scored) if kind.has_classes and enough else None,
        mean_prediction=np.average(scored.outputs[:, -1], weights=scored.weight) if kind.is_ranked and enough else None,
        realised=realised.value,
        low=realised.low,
        high=realised.high,
        labelled_rows=len(known),
        holdout=tested.holdout[metric],
        figures={name: figure for name, figure in figures.items() if figure.value is not None},
        level=level,
        note=" ".join(_notes(objective, len(known), len(scored), realised)),
    )
    return performance, [] if level is None else list(_alerts(performance, level, objective, tested))


def _estimate(model: StoredModel, objective: Objective, scored: ScoredRows) -> float | None:
    """Each row counts once as each class, weighted by its probability."""
    classes = objective.classes
    some = slice(None, None, 1 + scored.outputs.size * classes // SAMPLE_CELLS)
    outputs = scored.outputs[some]
    cases = outputs if scored.weight is None else outputs * scored.weight[some, None]
    actual, copies = np.tile(np.arange(classes), len(outputs)), np.repeat(outputs, classes, axis=0)
    stakes = None if scored.stakes is None else np.repeat(scored.stakes[some], classes, axis=0)
    outcome = objective.outcome(actual, copies, model.predictor.rule.decide, cases.ravel(), stakes=stakes)
    return measure(objective.metric, outcome)


def _notes(objective: Objective, labelled: int, rows: int, realised: Estimate) -> Iterator[str]:
    if not labelled:
        yield "The batch has no outcomes, so the model's real performance on it is unknown."
    elif labelled < rows:
        yield f"{labelled:,} of the {rows:,} rows have an outcome, and the measured figures cover only those."
    if labelled >= LEAST_ROWS and realised.value is None:
        yield f"{METRICS[objective.metric].title} is undefined here, as when the outcomes are a single class."
    if 0 < labelled < LEAST_ROWS:
        yield f"Fewer than {LEAST_ROWS} outcomes are too few to judge."
    if objective.kind.has_classes and rows >= LEAST_ROWS > labelled:
        yield BLIND_SPOT


def _alerts(performance: Performance, level: Level, objective: Objective, tested: RunResult) -> Iterator[str]:
    if level.departed:
        show = percent if level.label else amount
        subject = f"The share of '{tested.target} = {level.label}'" if level.label else f"The mean of {tested.target}"
        actual, predicted = show(level.actual), show(level.predicted)
        yield f"Outcomes have left the predicted level. {subject} is {actual}, where the model predicted {predicted}."
    if _has_fallen(performance, tested):
        figure, title = _figure(performance.figures[tested.metric]), METRICS[tested.metric].title
        yield f"{title} is {figure}, clearly worse than {amount(performance.holdout.value or 0)} when tested."
    for criterion in objective.criteria:
        figure = performance.figures.get(criterion.metric)
        if (
            figure is not None
            and figure.low is not None
            and not (criterion.holds(figure.low) or criterion.holds(figure.high))
        ):
            yield f"The criterion {criterion} clearly fails: {_figure(figure)}."


def _has_fallen(performance: Performance, tested: RunResult) -> bool:
    def lost(name: str) -> float:
        """How much worse a figure is than on the holdout, or 0 where chance may explain that."""
        new, old = performance.figures.get(name, Estimate(value=None)), tested.holdout[name]
        top, bottom = (old.high, new.low) if METRICS[name].is_loss else (new.high, old.low)
        return (
            abs((new.value or 0) - (old.value or 0)) if top is not None and bottom is not None and top < bottom else 0
        )

    def much_skill_lost(name: str) -> bool:
        return lost(name) > SKILL_LOST * abs((tested.holdout[name].value or 0) - (tested.baseline[name] or 0))

    if tested.kind.has_classes:
        return much_skill_lost(tested.metric)
    # R² alone falls in a month whose outcomes vary little, and the error alone rises in one whose outcomes are large.
    error_grown = lost("rmse") > (ERROR_GROWN - 1) * (tested.holdout["rmse"].value or 0)
    return all(map(lost, {tested.metric, "r2", "rmse"})) and (much_skill_lost("r2") or error_grown)


def _figure(estimate: Estimate) -> str:
    value, low, high = (amount(figure or 0) for figure in (estimate.value, estimate.low, estimate.high))
    return f"{value} (99% interval {low} to {high})"
