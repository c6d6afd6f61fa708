"""How well the model does on a batch: estimated from its own probabilities, and realised where there are labels."""

from collections.abc import Iterator

import numpy as np

from ...measures.intervals import estimates
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective, aim_at
from ...measures.outcome import Outcome
from ...schemas.monitoring import Performance
from ...schemas.results import Estimate
from ...store.model import StoredModel

LEVEL = 0.99
LEAST_LABELS = 20  # on fewer, a resampled interval is too narrow to raise an alert on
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
    labelled, figures = np.flatnonzero(~np.isnan(actual)), {}
    if outputs is not None and len(labelled):
        y = actual[labelled].astype(np.intp if objective.classes else float)
        names = objective.metrics
        figures = estimates(names, objective.outcome(y, outputs[labelled], model.predictor.rule.decide), None, 0, LEVEL)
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
        note=" ".join(_notes(objective, outputs is not None, len(labelled), len(actual), realised)),
    )
    return performance, list(_alerts(performance, objective)) if len(labelled) >= LEAST_LABELS else []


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
        yield "The batch has no labels, so the realised figure cannot be measured."
    elif labelled < rows:
        yield f"{labelled:,} of the {rows:,} rows have a label, and the realised figures cover only those."
    if labelled and realised.value is None:
        yield f"{objective.metric} is undefined on the labelled rows, as when they hold a single class."
    if 0 < labelled < LEAST_LABELS:
        yield f"Fewer than {LEAST_LABELS} labels cannot raise an alert."
    yield BLIND_SPOT if objective.classes else "The error of a predicted number cannot be estimated without labels."


def _alerts(performance: Performance, objective: Objective) -> Iterator[str]:
    metric, stored = performance.metric, performance.holdout
    if (realised := performance.figures.get(metric)) and _clearly_worse(metric, realised, stored):
        interval = f"{stored.low:,.4g} to {stored.high:,.4g}"
        yield f"{metric} is {_figure(realised)}, clearly worse than the holdout's {interval}."
    for criterion in objective.criteria:
        figure = performance.figures.get(criterion.metric)
        if (
            figure is not None
            and figure.low is not None
            and not (criterion.holds(figure.low) or criterion.holds(figure.high))
        ):
            yield f"The criterion {criterion} clearly fails: {_figure(figure)}."


def _clearly_worse(metric: str, new: Estimate, old: Estimate) -> bool:
    top, bottom = (old.high, new.low) if METRICS[metric].is_loss else (new.high, old.low)
    return top is not None and bottom is not None and top < bottom


def _figure(estimate: Estimate) -> str:
    return f"{estimate.value:,.4g} (99% interval {estimate.low:,.4g} to {estimate.high:,.4g})"
