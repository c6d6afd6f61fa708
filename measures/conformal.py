"""Normalised conformal bounds: quantiles of out-of-fold errors, each divided by the error expected for its row."""

import math

import numpy as np
from scipy.special import chdtrc

from ..schemas.bounds import BoundsCheck, Cover, Margins, Widths
from ..schemas.monitoring import FALSE_ALARMS
from .level import BY_CHANCE
from .uncertainty import ERROR_RATE, share_interval, weights_or_ones

PARTS = 5
MOST_KNOTS = 25
ROWS_A_KNOT = 100
MOST_FACTORS = 8
PRIOR_ROWS = 30  # that pull a thin bin's factor towards 1
LARGEST_ERROR = 6.0  # in expected errors. Larger ones are clipped, so that one row cannot set a width
RANGES = 5
MISSES_A_RANGE = 40
MISSES_GROWN = 1.5


def rows_needed(level: float) -> int:
    """With fewer, not even the largest error on each side bounds a new one often enough."""
    return math.ceil(2 / (1 - level) - 1e-9)


def fit_bounds(
    predicted: np.ndarray, actual: np.ndarray, bins: np.ndarray, sizes: list[int], level: float, weight: np.ndarray
) -> tuple[Widths, Margins]:
    """From out-of-fold predictions. `bins` has a column for each input, which has `sizes` bins."""
    errors, scaled = actual - predicted, np.empty(len(actual))
    part = np.random.default_rng(0).permutation(len(actual)) % PARTS
    for held in (part == number for number in range(PARTS)):  # no row is measured by a width that it helped to fit
        widths = _fit_widths(predicted[~held], np.abs(errors[~held]), bins[~held], sizes)
        scaled[held] = errors[held] / expected_error(widths, predicted[held], bins[held])
    count = int(np.clip(len(actual) * (1 - level) // MISSES_A_RANGE, 1, RANGES))
    edges = _even_edges(predicted, count)
    ranges = np.searchsorted(edges, predicted)
    below, above = (
        [
            _conformal_quantile(side * scaled[ranges == place], weight[ranges == place], level)
            for place in range(len(edges) + 1)
        ]
        for side in (-1, 1)
    )
    margins = Margins(edges=tuple(edges), below=tuple(below), above=tuple(above))
    return _fit_widths(predicted, np.abs(errors), bins, sizes), margins


def _even_edges(values: np.ndarray, count: int) -> np.ndarray:
    """Between up to `count` ranges. Where many values are equal, no range is left with under half its share."""
    ordered, edges, start = np.sort(values), [], 0
    for edge in np.unique(np.quantile(ordered, np.arange(1, count) / count, method="lower")):
        end = int(np.searchsorted(ordered, edge, "right"))
        if min(end - start, len(ordered) - end) >= len(ordered) / count / 2:
            edges, start = [*edges, (edge + ordered[end]) / 2], end
    return np.array(edges)


def _conformal_quantile(scaled: np.ndarray, weight: np.ndarray, level: float) -> float:
    rank = min(1.0, (1 + level) / 2 * (1 + 1 / len(scaled)))
    return max(0.0, float(np.quantile(scaled, rank, weights=weight, method="inverted_cdf")))


def _fit_widths(predicted: np.ndarray, errors: np.ndarray, bins: np.ndarray, sizes: list[int]) -> Widths:
    knots = np.searchsorted(_even_edges(predicted, int(np.clip(len(errors) // ROWS_A_KNOT, 1, MOST_KNOTS))), predicted)
    rows = np.bincount(knots)
    middles, typical = np.bincount(knots, predicted) / rows, np.bincount(knots, errors) / rows
    typical = np.maximum(typical, 0.01 * errors.mean() or 1e-12)
    left, factors = errors / np.interp(predicted, middles, typical), {}
    for _ in range(MOST_FACTORS if sizes else 0):
        clipped = left.clip(max=LARGEST_ERROR)
        if not np.ptp(clipped):
            break
        clipped /= clipped.mean()
        counted = [
            (np.bincount(column, clipped, size), np.bincount(column, None, size))
            for column, size in zip(bins.T, sizes, strict=True)
        ]
        gains = (
            np.array([((total - cells) ** 2 / cells.clip(PRIOR_ROWS)).sum() for total, cells in counted])
            / clipped.var()
        )
        freedom = np.array([max(1, np.count_nonzero(cells) - 1) for _, cells in counted])
        best = int(np.argmax(gains - freedom))
        if chdtrc(freedom[best], gains[best]) > FALSE_ALARMS / len(sizes):
            break
        factor = (counted[best][0] + PRIOR_ROWS) / (counted[best][1] + PRIOR_ROWS)
        factors[best], left = factors.get(best, 1.0) * factor, left / factor[bins[:, best]]
    return Widths(
        predictions=tuple(middles),
        errors=tuple(typical),
        factors={place: tuple(factor) for place, factor in factors.items()},
    )


def expected_error(widths: Widths, predicted: np.ndarray, bins: np.ndarray) -> np.ndarray:
    error = np.interp(predicted, widths.predictions, widths.errors)
    for place, factor in widths.factors.items():
        error = error * np.array(factor)[bins[:, place]]
    return error


def bounds_of(
    widths: Widths, margins: Margins, predicted: np.ndarray, bins: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    error, ranges = expected_error(widths, predicted, bins), np.searchsorted(margins.edges, predicted)
    return predicted - error * np.array(margins.below)[ranges], predicted + error * np.array(margins.above)[ranges]


def check_bounds(
    low: np.ndarray,
    high: np.ndarray,
    predicted: np.ndarray,
    actual: np.ndarray,
    level: float,
    weight: np.ndarray | None,
) -> BoundsCheck:
    within, weight = (low <= actual) & (actual <= high), weights_or_ones(weight, len(actual))

    def cover(rows: np.ndarray) -> Cover:
        share, least, most = share_interval(within[rows], weight[rows], ERROR_RATE)
        mean, width = (np.average(values[rows], weights=weight[rows]) for values in (predicted, high - low))
        return Cover(rows=len(rows), predicted=mean, width=width, share=share, low=least, high=most)

    order = np.flatnonzero(weight > 0)[np.argsort(predicted[weight > 0], kind="stable")]
    share, _, at_best = share_interval(within, weight, BY_CHANCE)
    return BoundsCheck(
        level=level,
        cover=cover(order),
        fifths=tuple(cover(rows) for rows in np.array_split(order, RANGES) if len(rows)),
        too_narrow=bool(at_best < level and 1 - share >= MISSES_GROWN * (1 - level)),
    )
