"""The kinds of target. Whatever differs between them is asked of one of these classes.

`y` holds class codes or numbers. A model's outputs have a column for each class, or one for the number.
"""

from dataclasses import dataclass
from typing import ClassVar, Literal

import numpy as np

Task = Literal["binary", "multiclass", "regression"]


@dataclass(frozen=True)
class Kind:
    classes: int

    task: ClassVar[Task]
    described: ClassVar[str]  # follows the target's name in a sentence
    has_classes: ClassVar[bool]
    chance: ClassVar[float]  # the figure of skill that no input is needed for
    settings: ClassVar[frozenset[str]]  # of those that only some kinds can honour

    @property
    def outputs(self) -> int:
        return max(1, self.classes)

    @property
    def watched(self) -> range:
        """The outputs that say all there is to say: of two classes, only the positive one."""
        return range(self.outputs)

    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        """What a model that is never wrong would give."""
        raise NotImplementedError

    def totals(self, y: np.ndarray, bands: np.ndarray, count: int, weight: np.ndarray | None = None) -> np.ndarray:
        """`as_outputs`, added up within each of `count` bands."""
        raise NotImplementedError

    def baseline(self, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        """The outputs of a model with no inputs."""
        raise NotImplementedError


class Classes(Kind):
    has_classes = True
    chance = 0.5

    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        return y[:, None] == np.arange(self.classes)

    def totals(self, y: np.ndarray, bands: np.ndarray, count: int, weight: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(bands * self.classes + y, weight, count * self.classes).reshape(count, self.classes)

    def baseline(self, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        rows = np.bincount(y, weight, self.classes)
        return rows / rows.sum()


class TwoClasses(Classes):
    task = "binary"
    described = "has two classes"
    settings = frozenset({"balance", "capacity", "costs", "grades", "monotone", "population_rate", "threshold"})

    @property
    def watched(self) -> range:
        return range(1, 2)


class ManyClasses(Classes):
    task = "multiclass"
    described = "has many classes"
    settings = frozenset({"balance", "costs"})


class Number(Kind):
    task = "regression"
    described = "is a number"
    has_classes = False
    chance = 0.0
    settings = frozenset({"exposure", "interval", "loss", "monotone"})

    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    def totals(self, y: np.ndarray, bands: np.ndarray, count: int, weight: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(bands, y if weight is None else y * weight, count)[:, None]

    def baseline(self, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        return np.array([np.average(y, weights=weight)])


class Count(Number):
    """A number of events, such as claims or visits."""


def kind_of(classes: int, count: bool = False) -> Kind:
    """Stored models keep a target's kind as its number of classes, which is 0 for a number."""
    if classes:
        return TwoClasses(classes) if classes == 2 else ManyClasses(classes)
    return Count(0) if count else Number(0)
