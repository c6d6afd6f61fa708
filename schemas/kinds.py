"""The kinds of target. Whatever differs between them is asked of one of these classes.

`y` holds class codes or numbers. A model's outputs have a column for each class, or one for the number.
"""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, Literal

import numpy as np

Task = Literal["binary", "multiclass", "regression"]


@dataclass(frozen=True)
class Kind(ABC):
    classes: int

    task: ClassVar[Task]
    described: ClassVar[str]  # follows the target's name in a sentence
    has_classes: ClassVar[bool]
    has_positive: ClassVar[bool] = False  # cases are flagged or not, by a threshold
    is_ranked: ClassVar[bool] = True  # the last output alone puts the cases in order
    dtype: ClassVar[type]  # of `y`
    estimator_type: ClassVar[Literal["classifier", "regressor"]]  # as scikit-learn's tags have it
    chance: ClassVar[float]  # the figure of skill that no input is needed for
    settings: ClassVar[frozenset[str]]  # of those that only some kinds can honour

    @property
    def outputs(self) -> int:
        return max(1, self.classes)

    @property
    def watched(self) -> range:
        """The outputs that say all there is to say: of two classes, only the positive one."""
        return range(self.outputs)

    def largest(self, by_output: np.ndarray) -> int:
        """The watched output at which these figures, such as differences or totals, are furthest from zero."""
        return self.watched[int(np.abs(by_output[self.watched]).argmax())]

    def commonest(self, y: np.ndarray, most: int) -> list[int]:
        """At most so many watched outputs, those of the commonest classes first."""
        return list(self.watched)

    def explained(self, decided: np.ndarray) -> np.ndarray:
        """For each decision, the output that its reasons are about."""
        return np.full(len(decided), self.outputs - 1)

    @abstractmethod
    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        """What a model that is never wrong would give."""

    @abstractmethod
    def totals(self, y: np.ndarray, bands: np.ndarray, count: int, weight: np.ndarray | None = None) -> np.ndarray:
        """`as_outputs`, added up within each of `count` bands."""

    @abstractmethod
    def baseline(self, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        """The outputs of a model with no inputs."""

    @abstractmethod
    def unit(self, y: np.ndarray) -> float:
        """What a difference between outputs is measured against: 1 for shares, or a number's standard deviation."""

    @abstractmethod
    def strata(self, y: np.ndarray, most: int) -> np.ndarray:
        """A code for each row, of which every sample should hold the same mix: its class, or one of `most` bands."""

    @abstractmethod
    def choose(self, classifier: Any, regressor: Any) -> Any:
        """The one of a library's pair of estimators, or of measures, that suits."""

    @abstractmethod
    def label(self, labels: Sequence[str], output: int) -> str | None:
        """The class that an output is about."""

    @abstractmethod
    def score_columns(self, labels: Sequence[str]) -> list[str]:
        """The title of each output in a score file."""

    @abstractmethod
    def subject(self, name: str, label: str | None) -> str:
        """An output as a noun, to follow "the" or "the mean"."""


class Classes(Kind):
    has_classes = True
    dtype = np.intp
    estimator_type = "classifier"
    chance = 0.5

    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        return y[:, None] == np.arange(self.classes)

    def totals(self, y: np.ndarray, bands: np.ndarray, count: int, weight: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(bands * self.classes + y, weight, count * self.classes).reshape(count, self.classes)

    def baseline(self, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        rows = np.bincount(y, weight, self.classes)
        return rows / rows.sum()

    def unit(self, y: np.ndarray) -> float:
        return 1.0

    def strata(self, y: np.ndarray, most: int) -> np.ndarray:
        return y

    def choose(self, classifier: Any, regressor: Any) -> Any:
        return classifier

    def label(self, labels: Sequence[str], output: int) -> str | None:
        return labels[output]

    def score_columns(self, labels: Sequence[str]) -> list[str]:
        return [f"probability_{label}" for label in labels]

    def subject(self, name: str, label: str | None) -> str:
        return f"chance of '{name} = {label}'"


class TwoClasses(Classes):
    task = "binary"
    described = "has two classes"
    has_positive = True
    settings = frozenset({"balance", "capacity", "costs", "grades", "monotone", "population_rate", "threshold"})

    @property
    def watched(self) -> range:
        return range(1, 2)


class ManyClasses(Classes):
    task = "multiclass"
    described = "has many classes"
    is_ranked = False
    settings = frozenset({"balance", "costs"})

    def commonest(self, y: np.ndarray, most: int) -> list[int]:
        return np.argsort(-np.bincount(y))[:most].tolist()

    def explained(self, decided: np.ndarray) -> np.ndarray:
        return decided


class Number(Kind):
    task = "regression"
    described = "is a number"
    has_classes = False
    dtype = np.float64
    estimator_type = "regressor"
    chance = 0.0
    settings = frozenset({"exposure", "interval", "loss", "monotone"})

    def as_outputs(self, y: np.ndarray) -> np.ndarray:
        return y[:, None]

    def totals(self, y: np.ndarray, bands: np.ndarray, count: int, weight: np.ndarray | None = None) -> np.ndarray:
        return np.bincount(bands, y if weight is None else y * weight, count)[:, None]

    def baseline(self, y: np.ndarray, weight: np.ndarray | None = None) -> np.ndarray:
        return np.array([np.average(y, weights=weight)])

    def unit(self, y: np.ndarray) -> float:
        return float(y.std())

    def strata(self, y: np.ndarray, most: int) -> np.ndarray:
        return np.searchsorted(np.quantile(y, np.arange(1, most) / most), y)

    def choose(self, classifier: Any, regressor: Any) -> Any:
        return regressor

    def label(self, labels: Sequence[str], output: int) -> str | None:
        return None

    def score_columns(self, labels: Sequence[str]) -> list[str]:
        return ["prediction"]

    def subject(self, name: str, label: str | None) -> str:
        return f"predicted {name}"


class Count(Number):
    """A number of events, such as claims or visits."""


def kind_of(classes: int, count: bool = False) -> Kind:
    """Stored models keep a target's kind as its number of classes, which is 0 for a number."""
    if classes:
        return TwoClasses(classes) if classes == 2 else ManyClasses(classes)
    return Count(0) if count else Number(0)
