"""An input that is very strong alone, and without which the others tell much less."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ....selection.dataset import sample_places
from ..development import Development
from ..entities import MOST_INPUTS, MOST_ROWS, quick_predictions
from ..ranks import order_of
from ..skill import Sample
from .guard import Doubt, development_guard, needed_sample
from .suspicious import HOPELESS_SKILL, MOST_GRADES

STRONG_AUC = 0.86
MUCH_OF_THE_SKILL = 0.25


@development_guard(Code.SUSPICIOUS, order=54)
def dominant_inputs(development: Development) -> Iterator[Doubt]:
    if len(development.target.labels) != 2:
        return
    sample = needed_sample(development)
    alone = {
        column.name: _auc_alone(facts.values[sample.rows], sample)
        for column, facts in development.suspects()
        if (facts.ordered or facts.distinct <= MOST_GRADES) and development.skill(column.name) >= HOPELESS_SKILL
    }
    name = max(alone, key=lambda name: alone[name], default=None)
    if name is None or _lower_bound(alone[name], sample) < STRONG_AUC:
        return
    inputs = list(development.skills())[:MOST_INPUTS]
    with_it = max(alone[name], _auc_of_model(development, sample, inputs))
    without = _auc_of_model(development, sample, [other for other in inputs if other != name])
    if with_it - without >= MUCH_OF_THE_SKILL * (with_it - 0.5):
        evidence = f"has a ROC AUC of {alone[name]:.2f} for {development.target.name} alone"
        yield Doubt(name, f"{evidence}, where all the other inputs together reach {without:.2f}")


def _auc_alone(values: np.ndarray, sample: Sample) -> float:
    """Numbers stand in their own order, and levels in that of their rates. Blanks count as typical."""
    if values.dtype.kind == "f":
        return (1 + order_of(np.nan_to_num(values, nan=np.nanmedian(values)), sample.y)) / 2
    levels = np.unique(values, return_inverse=True)[1]
    return (1 + order_of((np.bincount(levels, sample.y) / np.bincount(levels))[levels], sample.y)) / 2


def _lower_bound(auc: float, sample: Sample) -> float:
    """One-sided at 95%, by Hanley and McNeil's standard error."""
    few, many = sorted(sample.independent(sample.y == code) for code in (0, 1))
    spread = auc * (1 - auc) + (few - 1) * (auc / (2 - auc) - auc**2) + (many - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    return auc - 1.645 * float(np.sqrt(max(0.0, spread) / (few * many)))


def _auc_of_model(development: Development, sample: Sample, names: list[str]) -> float:
    places = sample_places(len(sample.rows), MOST_ROWS, 0)
    y, columns = sample.y[places], [development.study.facts[name] for name in names]
    predicted = quick_predictions(columns, sample.rows[places], y[:, None].astype(float), sample.fold[places])
    return (1 + order_of(predicted[:, 0], y)) / 2
