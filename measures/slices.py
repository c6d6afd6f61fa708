"""Performance by period and by segment.

Slices are compared by their loss per case, not by the run's metric: within one band of a strong input, ROC AUC and
R² fall however good the model is.
"""

from collections.abc import Sequence
from statistics import NormalDist

import numpy as np

from ..schemas.evidence import Breakdown, Slice
from .metrics import measure
from .outcome import Outcome, ratio

LEAST_ROWS = 5  # a smaller slice would all but show a single row's outcome
FALSE_ALARMS = 0.05  # the chance of naming any slice weak when none is
WORTH_NAMING = 1.25  # times the rest's loss: on many rows, a trifling difference is beyond sampling error too


def loss_of(outcome: Outcome) -> tuple[str, np.ndarray]:
    """The metric that is a mean over cases, and each case's part in it."""
    if outcome.outputs.shape[1] == 1:
        return "mae", np.abs(outcome.actual - outcome.predicted)
    if (costs := outcome.case_costs) is not None:
        return "cost", costs
    return "misclassification", (outcome.actual != outcome.predicted).astype(float)


def weights_of(outcome: Outcome) -> np.ndarray:
    return np.ones(len(outcome.actual)) if outcome.weight is None else outcome.weight


def break_down(
    banded: Sequence[tuple[str, np.ndarray, Sequence[str]]], outcome: Outcome, groups: np.ndarray | None, metric: str
) -> tuple[Breakdown, ...]:
    """`banded` has each column's name, each row's band, and the bands' labels."""
    loss, weight = loss_of(outcome)[1], weights_of(outcome)
    bar = NormalDist().inv_cdf(1 - FALSE_ALARMS / max(1, sum(len(labels) for *_, labels in banded)))
    members = None if groups is None else np.unique(groups, return_inverse=True)[1]

    def slice_of(label: str, inside: np.ndarray) -> Slice:
        mean, rest = (ratio(float(loss[side] @ weight[side]), weight[side].sum()) for side in (inside, ~inside))
        mean = mean or 0.0
        weak = rest is not None and mean > WORTH_NAMING * rest and _errors_above(loss, weight, inside, members) > bar
        figure = measure(metric, outcome.on(inside))
        return Slice(label=label, rows=inside.sum(), figure=figure, loss=mean, loss_in_rest=rest, weak=bool(weak))

    breakdowns = []
    for name, codes, labels in banded:
        large = np.flatnonzero(np.bincount(codes) >= LEAST_ROWS).tolist()
        if len(large) > 1:
            breakdowns.append(
                Breakdown(column=name, slices=tuple(slice_of(labels[code], codes == code) for code in large))
            )
    return tuple(breakdowns)


def _errors_above(loss: np.ndarray, weight: np.ndarray, inside: np.ndarray, members: np.ndarray | None) -> float:
    """By how many standard errors the slice's loss exceeds the rest's. A group's rows count as one draw."""
    contrast, excess = (values - np.average(values, weights=weight) for values in (inside, loss))
    parts = weight * contrast * excess
    draws = parts if members is None else np.bincount(members, parts)
    # The larger variance, since the pooled one alone makes two mistakes in a small slice look like a pattern.
    variance = max(draws @ draws, contrast @ contrast * np.mean((weight * excess) ** 2))
    return parts.sum() / np.sqrt(variance) if variance else 0.0
