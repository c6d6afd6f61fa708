"""What every model family provides. A module in `families` that subclasses Learner adds a candidate."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from math import log2
from typing import Any, ClassVar, NamedTuple, Self

import numpy as np

from ..schemas.brief import Effort, Loss
from ..schemas.contract import Contract
from ..schemas.kinds import Kind, kind_of
from .features import Feature
from .formula import Formula, Link, link_for

Settings = dict[str, Any]
State = dict[str, Any]  # JSON values and NumPy arrays, nested at will
STORED_ARGUMENTS = ("settings", "levels", "classes")
READABLE_LEAVES = 16
LEAST_TREE_EXPLAINABILITY = 0.2
EXPLAINABILITY_LOST_PER_DOUBLING = 0.2
LARGE_ROWS = 30_000
MANY_CLASSES = 20  # most families do their work once a class, so past this the search is narrowed


@dataclass(frozen=True)
class Shape:
    """What a family may know of a table when it proposes settings."""

    rows: int  # that a fold trains on
    features: int  # that vary
    classes: int  # 0 for a number
    multiplicative: bool  # the target is never negative and has a long right tail
    loss: Loss = "squared"
    monotone: bool = False  # the brief fixes the direction of some input

    @property
    def kind(self) -> Kind:
        return kind_of(self.classes)

    @property
    def link(self) -> str:
        """The `link` setting that suits the target."""
        return "log" if self.multiplicative or self.loss != "squared" else "identity"

    @property
    def large(self) -> bool:
        return self.rows > LARGE_ROWS


class Learner:
    """A model on a prepared matrix, in which NaN is a gap.

    `levels` gives each column's number of category codes, 0 for a number. A category's last code pools its rare and
    unseen levels. `predict` returns one column a class, or a single column of numbers.

    What is learned goes in attributes that end in an underscore. They are stored under those names, so they hold only
    plain state, and one that is added later needs a default on its class.
    """

    name: ClassVar[str]
    base_explainability: ClassVar[float]
    setting_names: ClassVar[Collection[str]] = ()  # that a brief may fix
    predicts: ClassVar[type[Kind]] = Kind  # the kinds of target that it can learn
    losses: ClassVar[Collection[Loss]] = ("squared",)  # that it can fit a number by
    honours_monotone: ClassVar[bool] = False
    reads_time: ClassVar[bool] = True  # every later row is at the time's last value, where a smooth fit is least sure
    exportable = False
    is_tree: ClassVar[bool] = False
    staged: ClassVar[str | None] = None  # a setting whose every value can be read from one fit
    stages_add_work: ClassVar[bool] = False  # each later stage makes that fit longer
    least_effort: ClassVar[Effort] = "quick"  # at which `auto` runs it
    most_cells: ClassVar[float] = np.inf  # rows times features, past which `auto` leaves it out
    most_classes: ClassVar[float] = np.inf  # the same
    work: ClassVar[int] = 1  # the slowest families are started first

    def __init__(
        self,
        settings: Settings,
        levels: Sequence[int],
        classes: int,
        seed: int = 0,
        threads: int = 1,
        features: Sequence[Feature] = (),
    ) -> None:
        self.settings, self.levels, self.classes, self.seed, self.threads = settings, levels, classes, seed, threads
        self.features = features  # of the columns, for what a brief says of them by name. Only fitting reads them

    @property
    def kind(self) -> Kind:
        return kind_of(self.classes)

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        """The settings to try, one fit each. The staged setting holds a list."""
        return [{}]

    @classmethod
    def _loss_setting(cls, shape: Shape) -> Settings:
        return {"loss": shape.loss} if shape.loss != "squared" and shape.loss in cls.losses else {}

    @classmethod
    def known_settings(cls) -> Collection[str]:
        return cls.setting_names

    @classmethod
    def check(cls, settings: Settings, contract: Contract) -> None:
        """Raises BadInput if what a brief fixes does not suit the table."""

    def fit(
        self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None, exposure: np.ndarray | None = None
    ) -> Self:
        """With `exposure`, which must be above 0, it learns and predicts the target for one unit of that."""
        weight = sample_weight
        if not self.reads_time and self.features:
            X = np.where([feature["part"] == "year" for feature in self.features], 0, X)
        if exposure is not None:
            y, weight = y / exposure, exposure if weight is None else weight * exposure
        if weight is not None:
            if not weight.all():
                X, y, weight = X[weight > 0], y[weight > 0], weight[weight > 0]
            weight = (
                weight / weight.mean()
            )  # penalties and leaf sizes go by the rows seen, not the cases they stand for
        self._fit(X, y, weight)
        return self

    def count_rows(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        """A family whose rules show rows counts them here: those that it was fitted on may be repeated or weighted."""

    def absorb(self, calibration: list[float], X: np.ndarray, weight: np.ndarray | None) -> list[float]:
        """A family may take a calibration into itself. Returns what is left to apply."""
        return calibration

    def state(self) -> State:
        fitted = {name[:-1]: value for name, value in vars(self).items() if name.endswith("_")}
        return {"family": self.name, "fitted": fitted} | {name: vars(self)[name] for name in STORED_ARGUMENTS}

    @classmethod
    def restore(cls, state: State) -> Self:
        learner = cls(*(state[name] for name in STORED_ARGUMENTS), threads=0)  # as many as this machine has
        vars(learner).update({f"{name}_": value for name, value in state["fitted"].items()})
        return learner

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        raise NotImplementedError

    def predict(self, X: np.ndarray) -> np.ndarray:
        """A family provides this or, if it has a staged setting, `predict_stages`."""
        return next(self.predict_stages(X))

    def predict_stages(self, X: np.ndarray) -> Iterator[np.ndarray]:
        """The predictions at each value of the staged setting."""
        yield self.predict(X)

    def explainability(self, stage: int = 0) -> float:
        return self.base_explainability

    def describe(self) -> str:
        """The fitted model as a noun phrase for a reader who knows no data mining."""
        raise NotImplementedError

    def formula(self) -> Formula:
        """Provided by the exportable families."""
        raise NotImplementedError

    def members(self) -> list["Member"]:
        """The models whose weighted mean it is: only itself, unless it is a vote."""
        return [Member(self, 1.0, [])]

    def _link(self) -> Link:
        return link_for(self.classes, self.settings.get("link") == "log" or self._loss() != "squared")

    def _loss(self) -> Loss:
        return self.settings.get("loss", "squared")

    def _directions(self) -> list[int]:
        """For each column: 1 if the output may only rise with it, -1 if only fall, else 0."""
        return [feature.get("monotone", 0) for feature in self.features] or [0] * len(self.levels)

    def _shortfall(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> float:
        """What a model of the target's logarithm must add, for its predictions to have the target's mean."""
        return np.log(np.average(y, weights=weight) / np.average(self.predict(X)[:, 0], weights=weight))

    def _stages(self) -> list[Any]:
        values = self.settings[self.staged or ""]
        return values if isinstance(values, list) else [values]

    def _other_settings(self, *ours: str | None) -> Settings:
        return {name: value for name, value in self.settings.items() if name not in ours}

    def _over_all_classes(self, probabilities: np.ndarray, present: np.ndarray | None) -> np.ndarray:
        """Give probability 0 to the classes that the training rows lacked. Numbers pass as they are."""
        if not self.kind.has_classes:
            return probabilities
        full = np.zeros((len(probabilities), self.classes))
        full[:, present] = probabilities
        return full


class Member(NamedTuple):
    learner: Learner
    weight: float
    calibration: list[float]


def tree_explainability(leaves: int) -> float:
    doublings = max(0.0, log2(leaves / READABLE_LEAVES))
    return max(LEAST_TREE_EXPLAINABILITY, 1 - EXPLAINABILITY_LOST_PER_DOUBLING * doublings)


def leaves_in_words(leaves: int) -> str:
    return "a single leaf" if leaves == 1 else f"{leaves:,} leaves"


def by_effort(effort: Effort, quick: list[Any], normal: Sequence[Any] = (), thorough: Sequence[Any] = ()) -> list[Any]:
    """Each effort tries what the one below it does, and more."""
    return [*quick, *(normal if effort != "quick" else ()), *(thorough if effort == "thorough" else ())]
