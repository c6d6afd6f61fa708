"""What turns probabilities into decisions, chosen on out-of-fold predictions."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from ..schemas.criteria import COMPARISONS, Criterion
from .metrics import METRICS, measure
from .objective import Objective
from .outcome import Outcome
from .stakes import cost_if_wrong
from .uncertainty import LEAST_CLASS_ROWS, effective_rows, weights_or_ones

LEAST_RECALL = 0.30
MARGIN_ERRORS = 2.0  # how many standard errors of room a threshold leaves, so that a bound also holds on new rows
MOST_CUTS = 400
NOBODY = 1.0 + 1e-9  # a threshold that no probability reaches


@dataclass(frozen=True)
class Cuts:
    """The confusion matrix at each of `thresholds`."""

    thresholds: np.ndarray
    tp: np.ndarray
    fn: np.ndarray
    fp: np.ndarray
    tn: np.ndarray

    @classmethod
    def at(
        cls, thresholds: np.ndarray, probability: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None
    ) -> Self:
        counts = []
        for members in (y == 1, y == 0):
            order = np.argsort(probability[members])
            so_far = np.arange(len(order) + 1) if weight is None else np.append(0, weight[members][order].cumsum())
            below = so_far[np.searchsorted(probability[members][order], thresholds)]
            counts += [so_far[-1] - below, below]
        return cls(thresholds, *counts)

    @classmethod
    def across(cls, score: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None) -> Self:
        """Thresholds lie between the scores, so that no rounding can move a row across one."""
        distinct = np.unique(score.round(10))
        between = (distinct[1:] + distinct[:-1]) / 2
        everyone, nobody = min(0, 2 * distinct[0]), max(NOBODY, 2 * distinct[-1] * (distinct[-1] > 1))
        return cls.at(np.array([everyone, *between[:: 1 + len(between) // MOST_CUTS], nobody]), score, y, weight)

    @property
    def rows(self) -> np.ndarray:
        return self.tp + self.fn + self.fp + self.tn

    @property
    def flagged(self) -> np.ndarray:
        return (self.tp + self.fp) / self.rows

    def cost(self, costs: np.ndarray) -> np.ndarray:
        return costs.ravel() @ np.array([self.tn, self.fp, self.fn, self.tp]) / self.rows


def choose_threshold(
    probability: np.ndarray, y: np.ndarray, cases: np.ndarray | None, objective: Objective
) -> tuple[float, str]:
    """For two classes, with a sentence on why."""
    if objective.threshold is not None:
        return objective.threshold, "The brief fixes it."
    weight = _effective_weights(cases, len(y))
    cuts = Cuts.across(probability, y, weight)
    threshold, why = _preferred(cuts, probability, y, weight, objective)
    return _within_limits(threshold, why, cuts, Cuts.at(np.array([threshold]), probability, y, weight), objective)


def choose_least_saving(
    saving: np.ndarray, y: np.ndarray, cases: np.ndarray | None, objective: Objective
) -> tuple[float, str]:
    """With costs by the row: the expected saving from which a case is flagged, and a sentence on why."""
    weight, why = _effective_weights(cases, len(y)), "That minimises the expected cost."
    # No cut is cheaper than the first, so a criterion on cost cannot move it.
    moving = tuple(criterion for criterion in objective.criteria if not METRICS[criterion.metric].needs_costs)
    objective = replace(objective, criteria=moving)
    return _within_limits(0.0, why, Cuts.across(saving, y, weight), Cuts.at(np.zeros(1), saving, y, weight), objective)


def costs_at(thresholds: np.ndarray, score: np.ndarray, outcome: Outcome) -> np.ndarray:
    """The cost of a case when those from each threshold up are flagged."""
    if outcome.capacity is not None and outcome.costs is not None:
        flags = ((score >= threshold).astype(np.intp) for threshold in thresholds)
        return np.array([measure("cost", replace(outcome, predicted=flagged)) for flagged in flags], float)
    y, weight = outcome.actual, weights_or_ones(outcome.weight, len(score))
    if outcome.stakes is None:
        return Cuts.at(thresholds, score, y, weight).cost(1 - np.eye(2) if outcome.costs is None else outcome.costs)
    priced = Cuts.at(thresholds, score, y, weight * cost_if_wrong(y, outcome.stakes))
    return (priced.fp + priced.fn) / weight.sum()


def _effective_weights(cases: np.ndarray | None, rows: int) -> np.ndarray:
    """Weights that add up to the effective sample size, so that standard errors can be worked out from counts."""
    return np.ones(rows) if cases is None else cases * (effective_rows(cases) / cases.sum())


def _within_limits(threshold: float, why: str, cuts: Cuts, there: Cuts, objective: Objective) -> tuple[float, str]:
    """The threshold, moved as far as the capacity and the criteria need."""
    fails = _room(there, objective)[0] < 0
    allowed = _within_capacity(cuts, objective)
    if objective.capacity is not None and threshold < cuts.thresholds[allowed][0]:
        threshold, fails = cuts.thresholds[allowed][0], _room(cuts, objective)[allowed][0] < 0
        why = f"It is the lowest that keeps the share of cases flagged under the capacity of {objective.capacity:.0%}."
    if fails:
        room = np.where(allowed, _room(cuts, objective), -np.inf).clip(max=MARGIN_ERRORS)
        if room.max() >= 0:
            best = cuts.thresholds[room == room.max()]
            threshold = best[np.abs(best - threshold).argmin()]
            why = "It was moved so that the criteria hold on out-of-fold predictions, with room for chance."
    return float(threshold), why


def _preferred(
    cuts: Cuts, probability: np.ndarray, y: np.ndarray, weight: np.ndarray, objective: Objective
) -> tuple[float, str]:
    if (costs := objective.costs) is not None:
        false_positive, false_negative = costs[0, 1] - costs[0, 0], costs[1, 0] - costs[1, 1]
        by_costs = false_positive / (false_positive + false_negative)
        cheapest = cuts.thresholds[cuts.cost(costs).argmin()]
        saving = costs[y, (probability >= by_costs) * 1] - costs[y, (probability >= cheapest) * 1]
        between = (probability >= by_costs) != (probability >= cheapest)
        error = (false_positive + false_negative) * np.sqrt((probability * (1 - probability) * weight**2) @ between)
        # The cheapest of many thresholds looks good by luck, so it must win by more than the usual margin.
        if saving @ weight > (MARGIN_ERRORS + 1) * error:
            return (
                cheapest,
                f"On out-of-fold predictions it cost clearly less than the {by_costs:.3g} that costs imply.",
            )
        return by_costs, (
            f"It minimises the expected cost: {false_positive:g} / ({false_positive:g} + {false_negative:g}). "
            "No other threshold cost clearly less on out-of-fold predictions."
        )
    recall = np.average(probability >= 0.5, weights=y * weight) if y.sum() >= LEAST_CLASS_ROWS else 1.0
    if objective.metric == "f1" or recall < LEAST_RECALL:
        f1 = cuts.tp / np.maximum(2 * cuts.tp + cuts.fp + cuts.fn, 1)
        if objective.metric == "f1":
            return cuts.thresholds[f1.argmax()], "It has the best F1 on out-of-fold predictions."
        # The best F1 would flag nearly everyone where the signal is weak.
        rate = np.average(y, weights=weight)
        nearest = np.where(cuts.flagged > 0, np.abs(cuts.flagged - rate), np.inf).argmin()
        return cuts.thresholds[nearest], (
            f"At 0.5 the model would catch only {recall:.0%} of the positive cases, so it is set to flag "
            f"about as many cases as are positive, {100 * rate:.2g}%."
        )
    return 0.5, "The brief gives no costs, so a case gets its more likely class."


def _within_capacity(cuts: Cuts, objective: Objective) -> np.ndarray:
    capacity = objective.capacity or 1.0
    error = np.sqrt(capacity * (1 - capacity) * (1 / cuts.rows + 1 / objective.holdout_rows))
    return cuts.flagged <= np.maximum(capacity - MARGIN_ERRORS * error, 0.75 * capacity)


def _room(cuts: Cuts, objective: Objective) -> np.ndarray:
    """By how many standard errors the tightest criterion holds at each threshold; negative where it fails."""
    rooms = [_room_in(criterion, cuts, objective) for criterion in objective.criteria]
    return np.min([np.full(len(cuts.thresholds), np.inf), *rooms], axis=0)


def _room_in(criterion: Criterion, cuts: Cuts, objective: Objective) -> np.ndarray:
    if METRICS[criterion.metric].needs_costs and objective.costs is not None:
        value, rows = cuts.cost(objective.costs), cuts.rows
        variance = cuts.cost(objective.costs**2) - value**2
    elif counted := METRICS[criterion.metric].counted:
        part, rows = counted(cuts.tp, cuts.fn, cuts.fp, cuts.tn)
        value = np.where(rows > 0, part / np.maximum(rows, 0.5), np.nan)
        variance = criterion.bound * (1 - criterion.bound)
    else:
        return np.full(len(cuts.thresholds), np.inf)
    error = np.sqrt(np.maximum(variance, 1e-6) / np.maximum(rows, 1) * (1 + cuts.rows / objective.holdout_rows))
    holds = COMPARISONS[criterion.comparison](value, criterion.bound)
    return np.where(holds, np.abs(value - criterion.bound) / error, -1.0)


def choose_class_costs(
    probabilities: np.ndarray, y: np.ndarray, weight: np.ndarray | None, objective: Objective
) -> tuple[list[list[float]] | None, str]:
    """For many classes: the costs whose expectation a decision minimises, if any, with a sentence on why."""
    if objective.costs is not None:
        return objective.costs.tolist(), "A case gets the class with the least expected cost."
    rows = np.bincount(y, minlength=objective.classes)
    counts = np.ones(len(y)) if weight is None else weight / weight.mean()
    cases, caught = (np.bincount(y, counts * counted, len(rows)) for counted in (1, probabilities.argmax(axis=1) == y))
    missed = (rows >= LEAST_CLASS_ROWS) & (caught < LEAST_RECALL * cases)
    if METRICS[objective.metric].is_class_recall and missed.any():
        costs = (
            (1 - np.eye(len(rows)))
            * len(y)
            / np.where(rows < LEAST_CLASS_ROWS, np.maximum(cases, LEAST_CLASS_ROWS), cases)[:, None]
        )
        return costs.tolist(), (
            f"The most likely class would miss over {1 - LEAST_RECALL:.0%} of a rare class, "
            "so a case gets the class that is most likely relative to how common it is."
        )
    return None, "A case gets its most likely class."
