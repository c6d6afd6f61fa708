"""The fitted preparation: which features a model reads, and the components made from them."""

from collections.abc import Callable, Container, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Literal, Self

import numpy as np
import pandas as pd

from ..schemas.brief import Reducer
from ..schemas.results import Component
from .cross_fitting import Outcomes
from .encoding import median
from .features import (
    DatePart,
    Feature,
    code_count,
    columns_of,
    encode,
    feature_name,
    is_learned,
    learn_codes,
    learn_feature,
    number_feature,
)
from .many_valued import learn_many_valued, plain_levels
from .reduction import PROJECTORS, SAMPLE_CELLS, SELECTORS, Projection, TrainingSample

MOST_DATED_LEVELS = 128  # under a time split a rate knows only earlier rows, so more levels stand for themselves
LOADINGS_SHOWN = 6
LEAST_SAMPLE_ROWS = 5000


class Preparation:
    """The first `direct` features reach the model as they are. The next are numbers that feed the components.

    The last `shifts`, if any, are a trend or a key's past. The learner does not see them: it predicts what is left,
    and they multiply its output, or are added to it.
    """

    def __init__(
        self,
        features: list[Feature],
        direct: int,
        weights: np.ndarray,
        offsets: np.ndarray,
        exposure: Feature | None = None,
        stakes: Sequence[Feature] = (),
        shifts: int = 0,
        multiplies: bool = False,
    ) -> None:
        self.features, self.direct, self.weights, self.offsets = features, direct, weights, offsets
        self.exposure = exposure  # no input of the learner: its output is multiplied by this
        self.stakes = list(stakes)  # no inputs either: a row's cost of a false alarm, and of a miss
        self.shifts, self.multiplies = shifts, multiplies

    @property
    def columns(self) -> list[str]:
        """The source columns, each of which gives one feature or several."""
        others = (feature["column"] for feature in (self.exposure, *self.stakes) if feature)
        return list(dict.fromkeys([*self.inputs, *others]))

    @property
    def inputs(self) -> list[str]:
        """Those of the columns that the features read."""
        return list(dict.fromkeys(column for feature in self.features for column in columns_of(feature)))

    @property
    def feeding(self) -> slice:
        """The features that feed the components."""
        return slice(self.direct, len(self.features) - self.shifts)

    @property
    def outputs(self) -> list[Feature]:
        """The columns of the matrix that the model sees."""
        names = (f"component {number}" for number in range(1, len(self.offsets) + 1))
        return [*self.features[: self.direct], *(number_feature(name, 0.0) for name in names)]

    @property
    def levels(self) -> list[int]:
        return [code_count(feature) for feature in self.outputs]

    def project(self, encoded: np.ndarray) -> np.ndarray:
        if not len(self.offsets):
            return encoded[:, : self.direct]
        return np.hstack([encoded[:, : self.direct], encoded[:, self.feeding] @ self.weights + self.offsets])

    def shift_of(self, encoded: np.ndarray) -> np.ndarray | None:
        return encoded[:, -1] if self.shifts else None

    def shifted(self, outputs: np.ndarray, shift: np.ndarray | None) -> np.ndarray:
        if shift is None:
            return outputs
        return outputs * shift[:, None] if self.multiplies else outputs + shift[:, None]

    def with_time(self, inputs: Sequence[Feature], shifts: Sequence[Feature] = (), multiplies: bool = False) -> Self:
        features = [*self.features[: self.direct], *inputs, *self.features[self.feeding], *shifts]
        changed: dict[str, Any] = {"direct": self.direct + len(inputs), "shifts": len(shifts), "multiplies": multiplies}
        changed["features"] = features
        return type(self)(**vars(self) | changed)

    def transform(self, frame: pd.DataFrame) -> np.ndarray:
        return self.project(encode(frame, self.features))

    def exposure_of(self, frame: pd.DataFrame) -> np.ndarray:
        """A single column, of ones where the model has no exposure."""
        return encode(frame, [self.exposure]).clip(0) if self.exposure else np.ones((len(frame), 1))

    def stakes_of(self, frame: pd.DataFrame) -> np.ndarray | None:
        return encode(frame, self.stakes).clip(0) if self.stakes else None

    def keeping(self, columns: np.ndarray) -> Self:
        """Only these columns of the model's matrix."""
        direct, components = columns[columns < self.direct], columns[columns >= self.direct] - self.direct
        feeding = self.features[self.feeding] if len(components) else []
        features = [*(self.features[index] for index in direct), *feeding]
        weights, offsets = self.weights[: len(feeding), components], self.offsets[components]
        return type(self)(features, len(direct), weights, offsets, self.exposure, self.stakes)

    def projected(self, projection: Projection) -> Self:
        """With every number that is not monotone replaced by the projection's components."""
        direct = self.features[: self.direct]
        kept = [feature for feature in direct if not _may_be_projected(feature)]
        if len(self.offsets):
            weights, offsets = self.weights @ projection.weights, self.offsets @ projection.weights + projection.offsets
            return type(self)(self.features, self.direct, weights, offsets)
        numbers = [feature for feature in direct if _may_be_projected(feature)]
        filled = map(number_feature, (feature["column"] for feature in numbers), projection.fill.tolist())
        return type(self)([*kept, *filled], len(kept), projection.weights, projection.offsets)


def _may_be_projected(feature: Feature) -> bool:
    return feature["levels"] is None and "monotone" not in feature and not is_learned(feature)


@dataclass
class ReductionNotes:
    """What reduction did, by feature name, for the report."""

    dropped: dict[str, str] = field(default_factory=dict)
    importance: dict[str, float] = field(default_factory=dict)
    components: list[Component] = field(default_factory=list)


@dataclass(frozen=True)
class Recipe:
    """What to prepare. It holds nothing that was learned from rows."""

    inputs: tuple[tuple[str, DatePart | None], ...]  # a source column, and the part of it: a column may give several
    reduce: tuple[Reducer, ...] = ()
    max_inputs: int | None = None
    monotone: tuple[tuple[str, Literal["up", "down"]], ...] = ()  # of numbers, by column
    exposure: str | None = None
    missing_codes: tuple[tuple[str, tuple[float, ...]], ...] = ()  # of the numbers among the inputs
    stakes: tuple[str, ...] = ()  # the columns of a row's cost of a false alarm, and of a miss
    maybe_codes: tuple[str, ...] = ()  # whole numbers that may name things, such as stores
    words: bool = True

    @property
    def columns(self) -> list[str]:
        return list(
            dict.fromkeys([*(column for column, _ in self.inputs), *filter(None, [self.exposure]), *self.stakes])
        )

    def directed(self, feature: Feature) -> Feature:
        """With the direction that the brief gives its column."""
        direction = dict(self.monotone).get(feature["column"]) if feature["levels"] is None else None
        return feature if direction is None else {**feature, "monotone": 1 if direction == "up" else -1}

    def without(self, columns: Container[str]) -> Self:
        return replace(
            self,
            inputs=tuple(source for source in self.inputs if source[0] not in columns),
            missing_codes=tuple(source for source in self.missing_codes if source[0] not in columns),
        )


def fit_preparation(
    recipe: Recipe, frame: pd.DataFrame, outcomes: Outcomes, threads: int = 1
) -> tuple[Preparation, np.ndarray, ReductionNotes]:
    """With the rows' own matrix. Unlike `transform`, it gives no row an input that has seen its outcome."""
    most = max(plain_levels(len(frame)), MOST_DATED_LEVELS * outcomes.is_dated)
    features = [recipe.directed(learn_feature(frame, column, part, most)) for column, part in recipe.inputs]
    features += filter(None, (learn_codes(frame, column, codes) for column, codes in recipe.missing_codes))
    features, encoded = learn_many_valued(frame, features, outcomes, recipe.maybe_codes, recipe.words)
    preparation, notes = Preparation(features, len(features), np.empty((0, 0)), np.empty(0)), ReductionNotes()
    if recipe.reduce:
        learned = {id(feature): column for feature, column in zip(features, encoded.T, strict=True)}

        def encoded_for(reduced: Preparation, rows: np.ndarray | slice) -> np.ndarray:
            cells = frame.iloc[rows]
            columns = (
                learned[id(each)][rows] if id(each) in learned else encode(cells, [each])[:, 0]
                for each in reduced.features
            )
            return np.array(list(columns)).T

        preparation = _reduced(preparation, recipe, encoded_for, outcomes, threads, notes)
        encoded = encoded_for(preparation, slice(None))
    if recipe.exposure:
        preparation.exposure = number_feature(recipe.exposure, median(frame[recipe.exposure].to_numpy(float)))
    preparation.stakes = [number_feature(name, median(frame[name].to_numpy(float))) for name in recipe.stakes]
    return preparation, preparation.project(encoded), notes


def _reduced(
    preparation: Preparation,
    recipe: Recipe,
    encoded_for: Callable[[Preparation, np.ndarray], np.ndarray],
    outcomes: Outcomes,
    threads: int,
    notes: ReductionNotes,
) -> Preparation:
    most, y, seed = max(LEAST_SAMPLE_ROWS, SAMPLE_CELLS // preparation.direct), outcomes.y, outcomes.seed
    sample = np.random.default_rng(seed).permutation(len(y))[:most]
    X = encoded_for(preparation, sample)
    rows = TrainingSample(X, y[sample], [], [], outcomes.kind, recipe.max_inputs, seed, threads)
    for reducer in recipe.reduce:
        rows = replace(rows, levels=preparation.levels, names=list(map(feature_name, preparation.outputs)))
        if reducer in SELECTORS:
            selection = SELECTORS[reducer](rows)
            notes.dropped |= {rows.names[index]: why for index, why in selection.dropped.items()}
            if selection.importance is not None:
                notes.importance |= dict(zip(rows.names, selection.importance.tolist(), strict=True))
            kept = np.setdiff1d(np.arange(len(rows.names)), list(selection.dropped))
            preparation, rows = preparation.keeping(kept), replace(rows, X=rows.X[:, kept])
            continue
        rows = replace(rows, levels=[int(not _may_be_projected(feature)) for feature in preparation.outputs])
        if any(np.fmin.reduce(column) < np.fmax.reduce(column) for column in rows.X.T[rows.numbers]):
            preparation = preparation.projected(PROJECTORS[reducer](rows))
            rows = replace(rows, X=preparation.project(encoded_for(preparation, sample)))
    if len(preparation.offsets):
        notes.components = _components(preparation, encoded_for(preparation, sample))
    return preparation


def _components(preparation: Preparation, encoded: np.ndarray) -> list[Component]:
    """Loadings are the correlations of the source numbers with each component."""
    numbers, scores = (
        (part - part.mean(axis=0)) / np.where(part.std(axis=0) > 0, part.std(axis=0), 1)
        for part in (encoded[:, preparation.direct :], preparation.project(encoded)[:, preparation.direct :])
    )
    names = [feature_name(feature) for feature in preparation.features[preparation.direct :]]
    return [
        Component(
            name=feature_name(feature),
            variance=float(np.mean(loadings**2)),
            loadings=tuple((names[at], float(loadings[at])) for at in np.argsort(-np.abs(loadings))[:LOADINGS_SHOWN]),
        )
        for feature, loadings in zip(
            preparation.outputs[preparation.direct :], scores.T @ numbers / len(numbers), strict=True
        )
    ]
