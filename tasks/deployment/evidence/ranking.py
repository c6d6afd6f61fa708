"""Two classes: how well the probabilities rank the cases, and what each threshold would do."""

import numpy as np

from ....measures.metrics import measure
from ....measures.outcome import Outcome
from ....measures.threshold import Cuts, costs_at
from ....schemas.evidence import CutOff, Decile, Point
from ...evaluation.money import CASES

CURVE_POINTS = 200
ROUND_THRESHOLDS = np.arange(1, 10) / 10
LOW_THRESHOLDS = np.array([0.001, 0.002, 0.005, 0.01, 0.02, 0.05])
USEFUL_FLAGGED = 0.5  # a low threshold is listed when it flags at most this share, as it does for a rare class


def roc(outcome: Outcome) -> tuple[Point, ...]:
    if not outcome.rankings:
        return ()
    # Over the last running total, as a sum of weights may differ from it by a rounding, and the curve must end at 1.
    caught, alarms = (np.append(0, total / total[-1]) for total in map(np.cumsum, outcome.rankings[0]))
    kept = np.unique(np.searchsorted(caught + alarms, np.linspace(0, 2, CURVE_POINTS)))
    return tuple(zip(alarms[kept].tolist(), caught[kept].tolist(), strict=True))


def deciles(outcome: Outcome) -> tuple[Decile, ...]:
    if not outcome.rankings or len(outcome.actual) < 10:
        return ()
    positives, negatives = (np.append(0, rows.cumsum()) for rows in outcome.rankings[0])
    rows, reached = positives + negatives, np.arange(11) / 10
    # Interpolating within a tie keeps the order of the file from flattering the model.
    caught = np.interp(reached, rows / rows[-1], positives / positives[-1])
    return tuple(
        Decile(reached=share, rate=lift * positives[-1] / rows[-1], lift=lift, caught=so_far)
        for share, lift, so_far in zip(reached[1:], np.diff(caught) * 10, caught[1:], strict=True)
    )


def cut_offs(outcome: Outcome, chosen: float | None) -> tuple[CutOff, ...]:
    """`chosen` is None where each case is decided by its own costs."""
    low = LOW_THRESHOLDS[_cuts(LOW_THRESHOLDS, outcome).flagged <= USEFUL_FLAGGED]
    others = np.concatenate([low, ROUND_THRESHOLDS])
    cuts = _cuts(others[~np.isclose(others, -1 if chosen is None else chosen)], outcome)
    costs = costs_at(cuts.thresholds, outcome.outputs[:, 1], outcome)
    lines = list(zip(cuts.thresholds, cuts.tp, cuts.fn, cuts.fp, cuts.tn, costs, strict=True))
    (tn, fp), (fn, tp) = outcome.confusion
    lines.append((chosen, tp, fn, fp, tn, measure("cost", outcome) or 0))
    found = (
        CutOff(
            threshold=threshold,
            flagged=(tp + fp) / (tp + fp + fn + tn),
            caught=_share(tp, fn),
            precision=_share(tp, fp),
            rate_in_rest=_share(fn, tn),
            cost=None if outcome.costs is None else CASES * cost,
            chosen=bool(threshold == chosen),
        )
        for threshold, tp, fn, fp, tn, cost in lines
    )
    return tuple(sorted(found, key=lambda cut: -1 if cut.threshold is None else cut.threshold))


def cost_curve(outcome: Outcome, chosen: float | None) -> tuple[Point, ...]:
    if outcome.costs is None:
        return ()
    thresholds = np.unique([*np.linspace(0, 1, CURVE_POINTS + 1), *LOW_THRESHOLDS, chosen or 0])
    return tuple(
        zip(thresholds.tolist(), (CASES * costs_at(thresholds, outcome.outputs[:, 1], outcome)).tolist(), strict=True)
    )


def _cuts(thresholds: np.ndarray, outcome: Outcome) -> Cuts:
    return Cuts.at(thresholds, outcome.outputs[:, 1], outcome.actual, outcome.weight)


def _share(part: float, others: float) -> float | None:
    return part / (part + others) if part + others else None
