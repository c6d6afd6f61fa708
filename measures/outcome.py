"""What a model said beside what happened: all that a metric may look at."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np

from ..schemas.kinds import Kind, kind_of
from .stakes import cost_if_wrong


@dataclass(frozen=True, repr=False, eq=False)
class Outcome:
    """A model's outputs and decisions beside what happened. `weight` says how often each row counts.

    With a row of weights for each resample, every figure gains a first axis for the resamples.
    """

    actual: np.ndarray
    outputs: np.ndarray
    predicted: np.ndarray
    costs: np.ndarray | None = None
    weight: np.ndarray | None = None
    exposure: np.ndarray | None = None  # `actual` and `predicted` are for this much of it
    power: float = 0  # of the loss by which a number was fitted
    stakes: np.ndarray | None = None  # costs by the row, which then stand in for `costs`
    capacity: float | None = None  # the share of cases that can be acted on: a flag beyond it is priced as none
    _ranks: dict[object, np.ndarray] = field(default_factory=dict)  # by class or urgency, for every resample

    @property
    def kind(self) -> Kind:
        return kind_of(self.outputs.shape[1] if self.outputs.shape[1] > 1 else 0)

    def weighted(self, weight: np.ndarray) -> Self:
        return replace(self, weight=weight if self.weight is None else self.weight * weight)

    def on(self, rows: np.ndarray) -> Self:
        by_row = ("actual", "outputs", "predicted", "weight", "exposure", "stakes")
        kept = {name: values[rows] for name in by_row if (values := getattr(self, name)) is not None}
        return replace(self, **kept, _ranks={})

    def of_rival(self, outputs: np.ndarray, predicted: np.ndarray) -> Self:
        """The same rows, as another model answered them."""
        return replace(self, outputs=outputs, predicted=predicted, _ranks={})

    def mean(self, values: np.ndarray) -> float | None:
        return None if np.isnan(mean := self.means(values)) else float(mean)

    def means(self, values: np.ndarray) -> np.ndarray:
        """NaN where no row counts."""
        if self.weight is None:
            return ratio(values.sum(), len(values))
        totals = self.weight @ values if values.ndim == 1 else (self.weight * values).sum(axis=-1)
        return ratio(totals, self.weight.sum(axis=-1))

    def totals(self, codes: np.ndarray, size: int) -> np.ndarray:
        """How many cases have each of `size` codes."""
        if self.weight is None or self.weight.ndim == 1:
            return np.bincount(codes, self.weight, size).astype(float, copy=False)
        places = codes + size * np.arange(len(self.weight))[:, None] if len(self.weight) > 1 else codes
        return np.bincount(places.ravel(), self.weight.ravel(), size * len(self.weight)).reshape(-1, size)

    @property
    def case_costs(self) -> np.ndarray | None:
        return self.costs_if(self.actual)

    @property
    def expected_costs(self) -> np.ndarray:
        """Each case's cost, if its outcome were drawn from the model's probabilities."""
        by_class = [self.costs_if(np.full_like(self.actual, code)) for code in range(self.outputs.shape[1])]
        return np.einsum("ij,ji->i", self.outputs, np.array(by_class))

    def costs_if(self, actual: np.ndarray) -> np.ndarray | None:
        """What each decision costs, given these outcomes."""
        if self.stakes is not None:
            return cost_if_wrong(actual, self.stakes) * np.abs(actual - self.acted_on)
        if self.costs is None:
            return None
        if self.capacity is None:
            return self.costs[actual, self.predicted]
        return self.acted_on * self.costs[actual, 1] + (1 - self.acted_on) * self.costs[actual, 0]

    @cached_property
    def acted_on(self) -> np.ndarray:
        """Of two classes: 1 for a flag that the capacity has room for. Equally urgent ones share the room left."""
        if self.capacity is None:
            return self.predicted
        if "urgency" not in self._ranks:
            urgency = self.outputs[:, 1]
            if self.stakes is not None:
                urgency = urgency * self.stakes[:, 1] - (1 - urgency) * self.stakes[:, 0]
            self._ranks["urgency"] = np.unique(-urgency, return_inverse=True)[1]
        ranks = self._ranks["urgency"]
        rows = self.totals(2 * ranks + self.predicted, 2 * ranks.max(initial=0) + 2)
        flags = rows[..., 1::2]
        room = (self.capacity * rows.sum(axis=-1, keepdims=True) - (flags.cumsum(axis=-1) - flags)).clip(0, flags)
        return self.predicted * np.divide(room, flags, out=np.ones(flags.shape), where=flags > 0)[..., ranks]

    @cached_property
    def confusion(self) -> np.ndarray:
        """Actual classes in rows, predicted ones in columns."""
        classes = self.kind.classes
        return self.totals(self.actual * classes + self.predicted, classes**2).reshape(classes, classes)

    @cached_property
    def class_counts(self) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Of each class against the rest: true positives, false negatives, false positives and true negatives."""
        is_wrong, size = self.actual != self.predicted, 2 * self.kind.classes
        actual, predicted = (self.totals(2 * codes + is_wrong, size) for codes in (self.actual, self.predicted))
        tp, fn, fp = actual[..., 0::2], actual[..., 1::2], predicted[..., 1::2]
        return tp, fn, fp, (tp + fn).sum(axis=-1, keepdims=True) - (tp + fn) - fp

    @cached_property
    def rankings(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For the positive class, or each of many: its rows and the others' at each probability, highest first.

        For resamples, each run of the others' rows is one step. That changes no metric, and is quicker.
        """
        rankings, in_runs = [], self.weight is not None and self.weight.ndim > 1
        for code in self.kind.watched:
            if (code, in_runs) not in self._ranks:
                self._ranks[code, in_runs] = self._ranked(code, in_runs)
            ranks = self._ranks[code, in_runs]
            rows = self.totals(ranks, (ranks.max(initial=0) | 1) + 1)
            if rows[..., 0::2].any() and rows[..., 1::2].any():
                rankings.append((rows[..., 1::2], rows[..., 0::2]))
        return rankings

    def _ranked(self, code: int, in_runs: bool) -> np.ndarray:
        """Twice each row's step, plus 1 for a row of the class."""
        distinct, places = np.unique(-self.outputs[:, code], return_inverse=True)
        is_hit = self.actual == code
        if in_runs:
            has_hit = np.bincount(places[is_hit], minlength=len(distinct)) > 0
            places = ((has_hit | np.append(True, has_hit[:-1])).cumsum() - 1)[places]
        return 2 * places + is_hit


def ratio(part: Any, whole: Any) -> np.ndarray:
    """NaN where the whole is empty."""
    if np.ndim(whole):
        return part / np.where(whole > 0, whole, np.nan)
    return np.divide(part, whole if whole > 0 else np.nan)
