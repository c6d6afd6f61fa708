"""How well the model does on a batch: estimated from its own probabilities, and realised where there are labels."""

from collections.abc import Iterator

import numpy as np

from ...measures.intervals import estimates
from ...measures.level import class_level, number_level
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective, aim_at
from ...measures.outcome import Outcome
from ...schemas.monitoring import LEAST_ROWS, Level, Performance
from ...schemas.results import Estimate, RunResult
from ...store.effects import amount, percent
from ...store.model import StoredModel

LEVEL = 0.99
# A large batch shows any small fall beyond doubt, so a fall must also be this large.
SKILL_LOST = 0.2  # of the holdout's lead over the baseline
ERROR_GROWN = 1.5
ESTIMATE_CELLS = 1_000_000
BLIND_SPOT = (
    "The estimate comes from the model's own probabilities, "
    "so it cannot see a change in how the target depends on the inputs."
)


def judge_performance(
    model: StoredModel, outputs: np.ndarray | None, actual: np.ndarray
) -> tuple[Performance, list[str]]:
    """The figures, and a sentence for each that is an alert. `actual` is NaN where a row has no label."""
    settings, metric = model.brief.evaluation, model.result.metric
    objective = aim_at(settings, model.target, len(actual), model.result.loss)
    labelled, figures, level = np.flatnonzero(~np.isnan(actual)), {}, None
    if outputs is not None and len(labelled):
        y = actual[labelled].astype(np.intp if objective.classes else float)
        names = objective.metrics
        figures = estimates(names, objective.outcome(y, outputs[labelled], model.predictor.rule.decide), None, 0, LEVEL)
        # Where only one class has been filled in so far, the blanks are probably the other.
        if len(y) >= LEAST_ROWS and (len(y) == len(actual) or np.ptp(y) > 0):
            level = _level(model, y, outputs[labelled])
    realised = figures.get(metric, Estimate(value=None))
    performance = Performance(
        metric=metric,
        estimated=_estimate(model, objective, outputs) if outputs is not None and objective.classes else None,
        realised=realised.value,
        low=realised.low,
        high=realised.high,
        labelled_rows=len(labelled),
        holdout=model.result.holdout[metric],
        figures={name: figure for name, figure in figures.items() if figure.value is not None},
        level=level,
        note=" ".join(_notes(objective, outputs is not None, len(labelled), len(actual), realised)),
    )
    return performance, [] if level is None else list(_alerts(performance, level, objective, model.result))


def _level(model: StoredModel, y: np.ndarray, outputs: np.ndarray) -> Level:
    if model.target.labels:
        return class_level(y, outputs, model.target.labels, None)
    return number_level(y, outputs[:, 0], model.result.holdout["rmse"].value or 0.0, None)


def _estimate(model: StoredModel, objective: Objective, outputs: np.ndarray) -> float | None:
    """Each row counts once as each class, weighted by its probability."""
    classes = objective.classes
    outputs = outputs[:: 1 + outputs.size * classes // ESTIMATE_CELLS]
    copies = np.repeat(outputs, classes, axis=0)
    actual, predicted = np.tile(np.arange(classes), len(outputs)), model.predictor.rule.decide(copies)
    return measure(objective.metric, Outcome(actual, copies, predicted, objective.costs, outputs.ravel()))


def _notes(objective: Objective, scored: bool, labelled: int, rows: int, realised: Estimate) -> Iterator[str]:
    if not scored:
        yield "The batch could not be scored, so its performance is unknown."
        return
    if not labelled:
        yield "The batch has no outcomes, so the model's real performance on it is unknown."
    elif labelled < rows:
        yield f"{labelled:,} of the {rows:,} rows have an outcome, and the measured figures cover only those."
    if labelled and realised.value is None:
        yield f"{METRICS[objective.metric].title} is undefined here, as when the outcomes are a single class."
    if 0 < labelled < LEAST_ROWS:
        yield f"Fewer than {LEAST_ROWS} outcomes are too few to judge."
    if objective.classes:
        yield BLIND_SPOT


def _alerts(performance: Performance, level: Level, objective: Objective, tested: RunResult) -> Iterator[str]:
    if level.departed:
        show = percent if level.label else amount
        subject = f"The share of '{level.label}'" if level.label else f"The mean of {tested.target}"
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

    if tested.labels:
        return much_skill_lost(tested.metric)
    # R² alone falls in a month whose outcomes vary little, and the error alone rises in one whose outcomes are large.
    error_grown = lost("rmse") > (ERROR_GROWN - 1) * (tested.holdout["rmse"].value or 0)
    return all(map(lost, {tested.metric, "r2", "rmse"})) and (much_skill_lost("r2") or error_grown)


def _figure(estimate: Estimate) -> str:
    value, low, high = (amount(figure or 0) for figure in (estimate.value, estimate.low, estimate.high))
    return f"{value} (99% interval {low} to {high})"
