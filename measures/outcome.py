"""What a model said beside what happened: all that a metric may look at."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Self

import numpy as np

from .stakes import cost_if_wrong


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
    _ranks: dict[int, np.ndarray] = field(default_factory=dict)  # shared by every reweighting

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
        if self.stakes is not None:
            return cost_if_wrong(self.actual, self.stakes) * (self.actual != self.predicted)
        return None if self.costs is None else self.costs[self.actual, self.predicted]

    @cached_property
    def confusion(self) -> np.ndarray:
        """Actual classes in rows, predicted ones in columns."""
        classes = self.outputs.shape[1]
        return np.bincount(self.actual * classes + self.predicted, self.weight, classes**2).reshape(classes, classes)

    @cached_property
    def rankings(self) -> list[tuple[np.ndarray, np.ndarray]]:
        """For the positive class, or each of many: its rows and the others' at each probability, highest first."""
        classes = self.outputs.shape[1]
        rankings = []
        for code in [1] if classes == 2 else range(classes):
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
