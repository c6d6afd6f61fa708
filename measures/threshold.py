"""What turns probabilities into decisions, chosen on out-of-fold predictions."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..schemas.criteria import COMPARISONS, Criterion
from .metrics import METRICS
from .objective import Objective

LEAST_RECALL = 0.30
LEAST_CLASS_ROWS = 10
MARGIN_ERRORS = 2.0  # how many standard errors of room a threshold leaves, so that a bound also holds on new rows
MOST_CUTS = 400
NOBODY = 1.0 + 1e-9


@dataclass(frozen=True)
class Cuts:
    """The confusion matrix at each of `thresholds`."""

    thresholds: np.ndarray
    tp: np.ndarray
    fn: np.ndarray
    fp: np.ndarray
    tn: np.ndarray

    @classmethod
    def at(cls, thresholds: np.ndarray, probability: np.ndarray, y: np.ndarray) -> Self:
        fn, tn = (np.searchsorted(np.sort(probability[y == code]), thresholds) for code in (1, 0))
        return cls(thresholds, np.sum(y == 1) - fn, fn, np.sum(y == 0) - tn, tn)

    @classmethod
    def across(cls, probability: np.ndarray, y: np.ndarray) -> Self:
        """Thresholds lie between the probabilities, so that no rounding can move a row across one."""
        distinct = np.unique(probability.round(10))
        between = (distinct[1:] + distinct[:-1]) / 2
        return cls.at(np.array([0, *between[:: 1 + len(between) // MOST_CUTS], NOBODY]), probability, y)

    @property
    def rows(self) -> np.ndarray:
        return self.tp + self.fn + self.fp + self.tn

    @property
    def flagged(self) -> np.ndarray:
        return (self.tp + self.fp) / self.rows

    def cost(self, costs: np.ndarray) -> np.ndarray:
        return costs.ravel() @ np.array([self.tn, self.fp, self.fn, self.tp]) / self.rows


def choose_threshold(probability: np.ndarray, y: np.ndarray, objective: Objective) -> tuple[float, str]:
    """For two classes, with a sentence on why."""
    cuts = Cuts.across(probability, y)
    threshold, why = _preferred(cuts, probability, y, objective)
    allowed = _within_capacity(cuts, objective)
    if objective.capacity is not None and threshold < cuts.thresholds[allowed][0]:
        threshold = cuts.thresholds[allowed][0]
        why = f"It is the lowest that keeps the share of cases flagged under the capacity of {objective.capacity:.0%}."
    if _room(Cuts.at(np.array([threshold]), probability, y), objective)[0] < 0:
        room = np.where(allowed, _room(cuts, objective), -np.inf).clip(max=MARGIN_ERRORS)
        if room.max() >= 0:
            best = cuts.thresholds[room == room.max()]
            threshold = best[np.abs(best - threshold).argmin()]
            why = "It was moved so that the criteria hold on out-of-fold predictions, with room for chance."
    return float(threshold), why


def _preferred(cuts: Cuts, probability: np.ndarray, y: np.ndarray, objective: Objective) -> tuple[float, str]:
    if (costs := objective.costs) is not None:
        false_positive, false_negative = costs[0, 1] - costs[0, 0], costs[1, 0] - costs[1, 1]
        by_costs = false_positive / (false_positive + false_negative)
        cheapest = cuts.thresholds[cuts.cost(costs).argmin()]
        saving = costs[y, (probability >= by_costs) * 1] - costs[y, (probability >= cheapest) * 1]
        between = probability[(probability >= by_costs) != (probability >= cheapest)]
        error = (false_positive + false_negative) * np.sqrt(between @ (1 - between))
        # The cheapest of many thresholds looks good by luck, so it must win by more than the usual margin.
        if saving.sum() > (MARGIN_ERRORS + 1) * error:
            return (
                cheapest,
                f"On out-of-fold predictions it cost clearly less than the {by_costs:.3g} that costs imply.",
            )
        return by_costs, (
            f"It minimises the expected cost: {false_positive:g} / ({false_positive:g} + {false_negative:g}). "
            "No other threshold cost clearly less on out-of-fold predictions."
        )
    recall = np.mean(probability[y == 1] >= 0.5) if y.sum() >= LEAST_CLASS_ROWS else 1.0
    if recall < LEAST_RECALL:
        best = cuts.thresholds[(cuts.tp / np.maximum(2 * cuts.tp + cuts.fp + cuts.fn, 1)).argmax()]
        return best, (
            f"At 0.5 the model would catch only {recall:.0%} of the positive cases, "
            "so it is the one with the best F1 on out-of-fold predictions."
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
    probabilities: np.ndarray, y: np.ndarray, objective: Objective
) -> tuple[list[list[float]] | None, str]:
    """For many classes: the costs whose expectation a decision minimises, if any, with a sentence on why."""
    if objective.costs is not None:
        return objective.costs.tolist(), "A case gets the class with the least expected cost."
    rows = np.bincount(y, minlength=objective.classes)
    caught = np.bincount(y, probabilities.argmax(axis=1) == y, objective.classes)
    missed = (rows >= LEAST_CLASS_ROWS) & (caught < LEAST_RECALL * rows)
    if METRICS[objective.metric].is_class_recall and missed.any():
        costs = (1 - np.eye(len(rows))) * len(y) / np.maximum(rows, LEAST_CLASS_ROWS)[:, None]
        return costs.tolist(), (
            f"The most likely class would miss over {1 - LEAST_RECALL:.0%} of a rare class, "
            "so a case gets the class that is most likely relative to how common it is."
        )
    return None, "A case gets its most likely class."
