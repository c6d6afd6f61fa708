"""What a model said beside what happened: all that a metric may look at."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..schemas.kinds import Kind, kind_of
from .stakes import cost_if_wrong
from .uncertainty import weights_or_ones


@dataclass(frozen=True, repr=False, eq=False)
class Outcome:
    """A model's outputs and decisions beside what happened. `weight` says how often each row counts."""

    actual: np.ndarray
    outputs: np.ndarray
    predicted: np.ndarray
    costs: np.ndarray | None = None
    weight: np.ndarray | None = None
    exposure: np.ndarray | None = None  # `actual` and `predicted` are for this much of it
    power: float = 0  # of the loss by which a number was fitted
    stakes: np.ndarray | None = None  # costs by the row, which then stand in for `costs`
    capacity: float | None = None  # the share of cases that can be acted on: a flag beyond it is priced as none
    _ranks: dict[int | str, np.ndarray] = field(default_factory=dict)  # by class or urgency; resamples share them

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
        if self.weight is None:
            return ratio(values.sum(), len(values))
        return ratio(float(values @ self.weight), self.weight.sum())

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
        ranks, weight = self._ranks["urgency"], weights_or_ones(self.weight, len(self.actual))
        flags = np.bincount(ranks, weight * self.predicted)
        room = (self.capacity * weight.sum() - (flags.cumsum() - flags)).clip(0, flags)
        return self.predicted * np.divide(room, flags, out=np.ones(len(flags)), where=flags > 0)[ranks]

    @cached_property
    def confusion(self) -> np.ndarray:
        """Actual classes in rows, predicted ones in columns."""
        classes = self.outputs.shape[1]
        return np.bincount(self.actual * classes + self.predicted, self.weight, classes**2).reshape(classes, classes)

    @cached_property
    def rankings(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For the positive class, or each of many: its rows and the others' at each probability, highest first."""
        rankings = []
        for code in self.kind.watched:
            if code not in self._ranks:
                places = np.unique(-self.outputs[:, code], return_inverse=True)[1]
                self._ranks[code] = 2 * places + (self.actual == code)
            ranks = self._ranks[code]
            rows = np.bincount(ranks, self.weight, (ranks.max(initial=0) | 1) + 1).astype(float)
            if rows[0::2].any() and rows[1::2].any():
                rankings.append((rows[1::2], rows[0::2]))
        return rankings


def ratio(part: float, whole: float) -> float | None:
    return part / whole if whole > 0 else None
