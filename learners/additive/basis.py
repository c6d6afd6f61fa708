"""Inputs as cells (a number's knots, a category's levels, a blank), and the shapes that effects may take over them."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum

import numpy as np
from scipy import sparse

from ..encoding import codes_with_blank
from ..formula import Curve

KNOT_QUANTILES = np.array([0, 0.02, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8, 0.9, 0.98, 1])
TAIL_DEVIATIONS = 2.0
SAMPLE_ROWS = BLOCK_ROWS = 50_000


class TermKind(IntEnum):
    """Terms of one kind share what is learned about their usual size."""

    TREND = 0
    CURVE = 1
    LEVELS = 2
    BLANK = 3
    INTERCEPT = 4


@dataclass(frozen=True)
class Basis:
    knots: list[list[float]]  # empty for a category
    shapes: sparse.csr_array  # cells by coefficients
    term: np.ndarray  # of each coefficient; a term's coefficients share one penalty
    kind: np.ndarray  # of each term
    column: np.ndarray  # of each term; the intercept's is one past the last
    rising: list[np.ndarray]  # for each monotone input, its knots' cells in the order in which effects may not fall


def build_basis(X: np.ndarray, levels: Sequence[int], curves: bool, directions: Sequence[int]) -> Basis:
    knots: list[list[float]] = []
    terms_by_input: list[list[tuple[TermKind, np.ndarray]]] = []
    for column, count in zip(X.T, levels, strict=True):
        if count:
            seen = np.bincount(codes_with_blank(column, count), minlength=count + 1) > 0
            input_knots, terms = [], [(TermKind.LEVELS, np.eye(count + 1)[:, seen])]
        else:
            input_knots, terms = _number_terms(column, curves)
        knots.append(input_knots)
        terms_by_input.append(terms)
    terms_by_input.append([(TermKind.INTERCEPT, np.ones((1, 1)))])
    blocks = [sparse.coo_array(np.hstack([shape for _, shape in terms])) for terms in terms_by_input]
    kinds, widths = zip(*((kind, shape.shape[1]) for terms in terms_by_input for kind, shape in terms), strict=True)
    shapes = sparse.csr_array(sparse.block_diag(blocks))
    inputs = zip(cell_starts(levels, knots), knots, directions, strict=False)
    rising = [start + np.arange(len(points))[::direction] for start, points, direction in inputs if direction]
    columns = np.repeat(np.arange(len(terms_by_input)), list(map(len, terms_by_input)))
    return Basis(knots, shapes, np.repeat(np.arange(len(kinds)), widths), np.array(kinds), columns, rising)


def _number_terms(column: np.ndarray, curves: bool) -> tuple[list[float], list[tuple[TermKind, np.ndarray]]]:
    blank = np.isnan(column)
    known = column[~blank] if not blank.all() else np.zeros(1)
    values = np.sort(known[:: 1 + len(known) // SAMPLE_ROWS])
    inner = values[(KNOT_QUANTILES[1:-1] * (len(values) - 1)).astype(int)] if curves else []
    knots = np.unique([known.min(), *inner, known.max()])
    if len(knots) == 1:
        knots = np.append(knots, knots[0] + max(1.0, abs(knots[0])))
    deviations = ((knots - values.mean()) / (known.std() or np.inf))[:, None]
    shapes = [(TermKind.TREND, deviations)]
    if len(knots) > 2:
        # The trend levels off in a long tail, where few rows could correct it.
        shapes = [(TermKind.TREND, TAIL_DEVIATIONS * np.tanh(deviations / TAIL_DEVIATIONS))]
        # Waves over the ranks, so that a curve bends where the rows are, however skewed the values.
        ranks = (np.searchsorted(values, knots, "left") + np.searchsorted(values, knots, "right")) / (2 * len(values))
        ranks = (ranks + np.linspace(0, 1, len(knots))) / 2  # the thin tails between the outer knots need room to bend
        speeds = np.arange(1, len(knots))  # a wave twice as fast is expected to be half as tall
        shapes.append((TermKind.CURVE, np.sqrt(2) * np.cos(np.pi * np.outer(ranks, speeds)) / speeds))
    middle = values[len(values) // 2]
    terms = [(kind, np.vstack([shape, [np.interp(middle, knots, wave) for wave in shape.T]])) for kind, shape in shapes]
    if blank.any():
        terms.append((TermKind.BLANK, np.eye(len(knots) + 1)[:, -1:]))
    return knots.tolist(), terms


def cell_starts(levels: Sequence[int], knots: list[list[float]]) -> np.ndarray:
    """Where each input's cells begin. The last entry is the intercept's cell."""
    return np.cumsum([0, *((count or len(points)) + 1 for count, points in zip(levels, knots, strict=True))])


def cell_matrix(X: np.ndarray, levels: Sequence[int], knots: list[list[float]]) -> sparse.csr_array:
    """Each row's weight on each cell. A number lies between two knots; past the outer ones it counts as on them."""
    starts = cell_starts(levels, knots)
    width = sum(1 if count else 2 for count in levels) + 1
    cells, weights = np.empty((len(X), width), np.int32, "F"), np.ones((len(X), width), order="F")  # filled by column
    at = 0
    for column, count, points, start in zip(X.T, levels, knots, starts, strict=False):
        if count:
            cells[:, at] = start + codes_with_blank(column, count)
            at += 1
            continue
        place = np.interp(column, points, np.arange(len(points)))
        place[np.isnan(place)] = len(points)
        below = np.minimum(place.astype(np.int32), len(points) - 1)
        cells[:, at], weights[:, at] = start + below, 1 - (place - below)
        cells[:, at + 1], weights[:, at + 1] = start + below + 1, place - below
        at += 2
    cells[:, at] = starts[-1]
    row_starts = np.arange(len(X) + 1, dtype=np.int32 if cells.size < 2**31 else np.int64) * width
    return sparse.csr_array((weights.ravel(), cells.ravel(), row_starts), shape=(len(X), starts[-1] + 1))


def summed_effects(X: np.ndarray, levels: Sequence[int], knots: list[list[float]], effects: np.ndarray) -> np.ndarray:
    """Rows by outputs, from `effects` as cells by outputs."""
    blocks = (X[at : at + BLOCK_ROWS] for at in range(0, len(X), BLOCK_ROWS))
    return np.vstack([cell_matrix(block, levels, knots) @ effects for block in blocks])


def curves_of(
    levels: Sequence[int], knots: list[list[float]], effects: np.ndarray
) -> tuple[np.ndarray, tuple[Curve, ...]]:
    """The intercept of each output, and each input's curve."""
    *parts, intercept = np.split(effects, cell_starts(levels, knots)[1:])
    return intercept[0], tuple(Curve(index, tuple(knots[index]), part) for index, part in enumerate(parts))
