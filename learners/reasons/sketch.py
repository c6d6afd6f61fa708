"""A sketch of how a model answers to each input, from which a row's effects can be estimated with few predictions.

The input is moved across its range in a few made-up rows. On the scale of the log-odds, or of the number, those curves
are taken to be one shape times a slope for each row. In an additive model every row has the same slope. Where inputs
interact the slopes differ, and one more prediction for a real row shows what its slope is.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self
from weakref import WeakKeyDictionary

import numpy as np
from scipy.special import expit, logit

from ...schemas.kinds import Kind
from ..predictor import Predictor
from .usual import UsualValues, put, swapped_outputs

MADE_UP_ROWS = 24
EDGE = 1e-9  # keeps log-odds finite, and is too small a move to count as one


def to_link(kind: Kind, outputs: np.ndarray) -> np.ndarray:
    return logit(outputs.clip(EDGE, 1 - EDGE)) if kind.has_classes else outputs


def from_link(kind: Kind, values: np.ndarray) -> np.ndarray:
    return expit(values) if kind.has_classes else values


@dataclass(frozen=True, repr=False, eq=False)
class Shape:
    """What one feature adds to a curve."""

    grid: np.ndarray
    heights: np.ndarray  # at each value of the grid and then at a blank, by watched outputs

    def at(self, values: np.ndarray, output: np.ndarray) -> np.ndarray:
        place = np.where(np.isnan(values), len(self.grid), np.interp(values, self.grid, np.arange(len(self.grid))))
        below = place.astype(np.intp)
        low, high = self.heights[below, output], self.heights[np.minimum(below + 1, len(self.grid)), output]
        return low + (place - below) * (high - low)


@dataclass(frozen=True, repr=False, eq=False)
class InputCurve:
    """The sum of the shapes of an input's features. Arrays have a last axis for the watched outputs."""

    shapes: list[Shape]
    usual: np.ndarray  # its height at each usual value. Their mean is 0
    slope: np.ndarray  # the mean of the rows' slopes
    slope_variance: np.ndarray
    noise_variance: np.ndarray  # what height times slope leaves unexplained

    @classmethod
    def fit(cls, usual: UsualValues, moved: list[np.ndarray]) -> Self:
        """By the first principal component. `moved` has for each feature: grid and blank, by rows, by outputs."""
        grids = [np.array(each.grid) for each in usual.typical]
        places = list(map(np.searchsorted, grids, usual.values.T))  # a blank sorts last
        moved = [each - np.tensordot(usual.shares, each[at], 1) for each, at in zip(moved, places, strict=True)]
        # Half of the weight is on the usual values, and half is spread over the range.
        weights = [
            (np.bincount(at, usual.shares, len(each)) + 1 / len(each)) / 2
            for each, at in zip(moved, places, strict=True)
        ]
        weighted = (np.concatenate(moved) * np.sqrt(np.concatenate(weights))[:, None, None]).transpose(2, 1, 0)
        variances, vectors = np.linalg.eigh(weighted @ weighted.transpose(0, 2, 1) / MADE_UP_ROWS)
        slopes = vectors[:, :, -1].T * np.sqrt(MADE_UP_ROWS)
        shapes = [Shape(grid, (each * slopes).mean(axis=1)) for grid, each in zip(grids, moved, strict=True)]
        heights = np.sum([shape.heights[at] for shape, at in zip(shapes, places, strict=True)], axis=0)
        noise = variances[:, :-1].clip(0).sum(axis=1) + EDGE * variances[:, -1]
        return cls(shapes, heights, slopes.mean(axis=0), slopes.var(axis=0), noise)

    def at(self, values: np.ndarray, output: np.ndarray) -> np.ndarray:
        """Its height at each row's own values."""
        return np.sum([shape.at(column, output) for shape, column in zip(self.shapes, values.T, strict=True)], axis=0)

    def gradient(self, feature: int, output: int) -> float:
        """How the output changes with one of the input's features, on the whole."""
        grid, heights = self.shapes[feature].grid, self.shapes[feature].heights[:-1, output]
        centred = grid - grid.mean()
        return float(self.slope[output] * (centred @ heights) / (centred @ centred or 1))


_SKETCHES: WeakKeyDictionary[Predictor, list[InputCurve]] = WeakKeyDictionary()


def sketch_of(predictor: Predictor, inputs: Sequence[UsualValues], kind: Kind) -> list[InputCurve]:
    """It depends on the model alone, so it is made once, and a row gets the same reasons in any batch."""
    if predictor not in _SKETCHES:
        rows = _made_up_rows(predictor, inputs)

        def moved(place: int, grid: Sequence[float]) -> np.ndarray:
            values = np.array([*grid, predictor.preparation.features[place]["fill"]], float)
            return to_link(kind, swapped_outputs(predictor, rows, [place], values[:, None])[:, :, kind.watched])

        _SKETCHES[predictor] = [
            InputCurve.fit(usual, [moved(each.feature, each.grid) for each in usual.typical]) for usual in inputs
        ]
    return _SKETCHES[predictor]


def _made_up_rows(predictor: Predictor, inputs: Sequence[UsualValues]) -> np.ndarray:
    """A Latin hypercube of the usual values. A model keeps no real rows."""
    features, random = predictor.preparation.features, np.random.default_rng(0)
    rows = np.tile(np.array([feature["fill"] for feature in features], float), (MADE_UP_ROWS, 1))
    for usual in inputs:
        drawn = np.searchsorted(np.cumsum(usual.shares), (random.permutation(MADE_UP_ROWS) + 0.5) / MADE_UP_ROWS)
        put(rows, features, usual.places, slice(None), usual.values[drawn])
    return rows
