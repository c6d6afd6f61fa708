"""An input's usual values, and encoded rows with other values put in."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...schemas.kinds import Kind
from ...schemas.monitoring import Typical
from ..features import Feature, code_count, input_of, is_learned
from ..predictor import Predictor

# The middles of five slices of a number, and each slice's share. The outer ones are thin, to show the tails.
QUANTILES, SLICES = (0.025, 0.175, 0.5, 0.825, 0.975), np.array([0.05, 0.25, 0.4, 0.25, 0.05])
GRID = np.array([0, 0.005, 0.06, 0.11, 0.25, 0.33, 0.42, 0.58, 0.67, 0.75, 0.89, 0.94, 0.995, 1])  # further quantiles
MOST_TYPICAL_LEVELS = 8
DONORS = 200  # rows among which the usual values of a text or of many levels are chosen


@dataclass(frozen=True, repr=False, eq=False)
class UsualValues:
    """Of one input as the user knows it. All that was learned from its column moves together, so it has a Typical for
    each such feature, and they have the same shares."""

    typical: tuple[Typical, ...]

    @cached_property
    def places(self) -> list[int]:
        """Among the model's features."""
        return [each.feature for each in self.typical]

    @cached_property
    def values(self) -> np.ndarray:
        """Usual values by features."""
        return np.array([each.values for each in self.typical], float).T

    @cached_property
    def shares(self) -> np.ndarray:
        return np.array(self.typical[0].shares)


def by_input(features: Sequence[Feature]) -> list[list[int]]:
    """The places of each input's features."""
    learned = {input_of(feature) for feature in features if is_learned(feature)}
    places: dict[str | int, list[int]] = {}
    for place, feature in enumerate(features):
        places.setdefault(input_of(feature) if input_of(feature) in learned else place, []).append(place)
    return list(places.values())


def stored_inputs(predictor: Predictor, typical: Sequence[Typical]) -> list[UsualValues]:
    features = [predictor.preparation.features[each.feature] for each in typical]
    return [UsualValues(tuple(typical[at] for at in places)) for places in by_input(features)]


def find_usual_values(predictor: Predictor, encoded: np.ndarray, places: list[int], kind: Kind) -> UsualValues:
    features = predictor.preparation.features
    if any(is_learned(features[place]) for place in places):
        values = _donated(predictor, encoded, places, kind)
        shares = np.full(len(values), 1 / len(values))
    else:
        values, shares = _commonest(encoded[:, places[0]], features[places[0]])
    return UsualValues(
        tuple(
            Typical(
                feature=place,
                values=tuple(None if np.isnan(value) else value for value in usual.tolist()),
                shares=tuple(shares.tolist()),
                grid=tuple(_grid(encoded[:, place], usual, features[place]).tolist()),
            )
            for place, usual in zip(places, values.T, strict=True)
        )
    )


def _commonest(column: np.ndarray, feature: Feature) -> tuple[np.ndarray, np.ndarray]:
    known = column[~np.isnan(column)]
    values, rows = np.unique(known, return_counts=True)
    if feature["levels"] is not None or len(values) <= len(QUANTILES):
        commonest = np.sort(np.argsort(-rows, kind="stable")[:MOST_TYPICAL_LEVELS])
        values, rows = values[commonest], rows[commonest]
    else:
        values, places = np.unique(np.quantile(known, QUANTILES, method="nearest"), return_inverse=True)
        rows = np.bincount(places, SLICES) * len(known)
    if len(known) < len(column):
        values, rows = np.append(values, np.nan), np.append(rows, len(column) - len(known))
    return values[:, None], rows / rows.sum()


def _donated(predictor: Predictor, encoded: np.ndarray, places: list[int], kind: Kind) -> np.ndarray:
    """The features of a few real rows, evenly spread from those that lower the output most to those that raise it."""
    donors = encoded[:DONORS, places]
    outputs = swapped_outputs(predictor, encoded[:MOST_TYPICAL_LEVELS], places, donors).mean(axis=1)[:, kind.watched]
    order = np.lexsort((outputs.max(axis=1), (outputs - outputs.mean(axis=0)).argmax(axis=1)))
    middles = (np.arange(MOST_TYPICAL_LEVELS) + 0.5) / MOST_TYPICAL_LEVELS
    return donors[order[(middles * len(order)).astype(int)]]


def _grid(column: np.ndarray, usual: np.ndarray, feature: Feature) -> np.ndarray:
    if feature["levels"] is not None:
        return np.arange(code_count(feature), dtype=float)
    known = column[~np.isnan(column)]
    if len(values := np.unique(known)) <= len(GRID):
        return values if len(values) else np.zeros(1)
    return np.union1d(usual[~np.isnan(usual)], np.quantile(known, GRID, method="nearest"))


def put(encoded: np.ndarray, features: Sequence[Feature], places: list[int], rows: slice, values: np.ndarray) -> None:
    """Gives some features of these rows other values, in place."""
    for place, column in zip(places, values.T, strict=True):
        encoded[rows, place] = column
        codes = None if features[place]["part"] else codes_of(features, features[place]["column"])
        if codes is not None and codes != place:  # a blank gets the commonest code for missing, and a number none
            encoded[rows, codes] = np.where(np.isnan(column), 0, code_count(features[codes]) - 1)


def swapped_outputs(predictor: Predictor, encoded: np.ndarray, places: list[int], values: np.ndarray) -> np.ndarray:
    """Values by rows by outputs: every row with each row of `values` in turn."""
    copies = np.tile(encoded, (len(values), 1))
    put(copies, predictor.preparation.features, places, slice(None), np.repeat(values, len(encoded), axis=0))
    return predictor.outputs_of_encoded(copies).reshape(len(values), len(encoded), -1)


def codes_of(features: Sequence[Feature], column: str) -> int | None:
    """The place of the feature that tells which code for missing a blank of this column was."""
    return next((at for at, feature in enumerate(features) if "codes" in feature and feature["column"] == column), None)
