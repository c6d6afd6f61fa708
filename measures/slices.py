"""Performance by period and by segment.

Slices are compared by their loss per case, not by the run's metric: within one band of a strong input, ROC AUC and
R² fall however good the model is.
"""

from collections.abc import Sequence

import numpy as np
from scipy.special import ndtri

from ..schemas.contract import LEAST_STORED_ROWS
from ..schemas.evidence import Breakdown, Slice
from .metrics import measure
from .outcome import Outcome, ratio
from .uncertainty import ERROR_RATE, MATERIAL, clusters_of, weights_or_ones

LEAST_ROWS = LEAST_STORED_ROWS  # a smaller slice would all but show a single row's outcome


def loss_of(outcome: Outcome) -> tuple[str, np.ndarray]:
    """The metric that is a mean over cases, and each case's part in it."""
    if not outcome.kind.has_classes:
        return "mae", np.abs(outcome.actual - outcome.predicted)
    if (costs := outcome.case_costs) is not None:
        return "cost", costs
    return "misclassification", (outcome.actual != outcome.predicted).astype(float)


def weights_of(outcome: Outcome) -> np.ndarray:
    return weights_or_ones(outcome.weight, len(outcome.actual))


def break_down(
    banded: Sequence[tuple[str, np.ndarray, Sequence[str]]], outcome: Outcome, groups: np.ndarray | None, metric: str
) -> tuple[Breakdown, ...]:
    """`banded` has each column's name, each row's band, and the bands' labels."""
    loss, weight = loss_of(outcome)[1], weights_of(outcome)
    critical = ndtri(1 - ERROR_RATE / max(1, sum(len(labels) for *_, labels in banded)))
    clusters = clusters_of(groups, len(loss))

    def slice_of(label: str, inside: np.ndarray) -> Slice:
        mean, rest = (ratio(float(loss[side] @ weight[side]), weight[side].sum()) for side in (inside, ~inside))
        mean, rest = float(np.nan_to_num(mean)), None if np.isnan(rest) else float(rest)
        weak = rest is not None and mean > (1 + MATERIAL) * rest and _z_score(loss, weight, inside, clusters) > critical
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


def _z_score(loss: np.ndarray, weight: np.ndarray, inside: np.ndarray, clusters: np.ndarray) -> float:
    """By how many standard errors the slice's loss exceeds the rest's. A group's rows count as one draw."""
    contrast, excess = (values - np.average(values, weights=weight) for values in (inside, loss))
    parts = weight * contrast * excess
    draws = np.bincount(clusters, parts)
    # The larger variance, since the pooled one alone makes two mistakes in a small slice look like a pattern.
    variance = max(draws @ draws, contrast @ contrast * np.mean((weight * excess) ** 2))
    return parts.sum() / np.sqrt(variance) if variance else 0.0
