"""A number's growth over time, beyond what its inputs explain."""

from collections.abc import Sequence

import numpy as np

from .additive.basis import cell_starts, summed_effects
from .families.linear import MOST_CURVES, Linear
from .time.smoothing import damped

FITTED_ROWS = 20_000
STRETCHES = 24
LIKE_TIME = 0.9  # an input that follows time so closely would take the trend for its own, and cannot carry it on
KNOTS_AHEAD = 4


def learn_slope(
    X: np.ndarray, levels: Sequence[int], years: np.ndarray, y: np.ndarray, weight: np.ndarray, multiplies: bool
) -> float:
    """By the year, in logarithms if it `multiplies`: a line through the part of an additive model that is time's."""
    rows = np.flatnonzero(~np.isnan(years))
    rows = rows[:: 1 + len(rows) // FITTED_ROWS]
    X, years, y, weight = X[rows], years[rows], y[rows], weight[rows]
    if not len(rows) or not np.ptp(years):
        return 0.0
    centred, time = np.nan_to_num(X - np.nan_to_num(X).mean(axis=0)), years - years.mean()
    kept = np.abs(time @ centred) <= LIKE_TIME * np.linalg.norm(time) * np.linalg.norm(centred, axis=0)
    X, levels = np.column_stack([years, X[:, kept]]), [0, *np.compress(kept, levels).tolist()]
    settings = {"curves": X.shape[1] <= MOST_CURVES, "pooling": 2.0, "shrinkage": 1}
    model = Linear(settings | {"link": "log" if multiplies else "identity"}, levels, 0).fit(X, y, weight)
    effects = model.effects_[0].copy()
    effects[: cell_starts(levels, model.knots_)[1]] = 0
    untimed = summed_effects(X, levels, model.knots_, effects)[:, 0]
    stretch = (STRETCHES * (years - years.min()) / np.ptp(years)).astype(int).clip(max=STRETCHES - 1)
    cases, when, actual, expected = (
        np.bincount(stretch, weight * part) for part in (1, years, y, np.exp(untimed) if multiplies else untimed)
    )
    used = (actual > 0) if multiplies else (cases > 0)
    if used.sum() < 2:
        return 0.0
    cases, when, actual, expected = cases[used], when[used], actual[used], expected[used]
    left = np.log(actual / expected) if multiplies else (actual - expected) / cases
    return float(np.polyfit(when / cases - years.mean(), left, 1, w=np.sqrt(cases))[0])


def trend_curve(slope: float, first: float, last: float, reach: float) -> list[list[float]]:
    """Knots and their heights: 0 at the last training date, fading after it, and held from `reach` further on."""
    ahead = np.linspace(0, reach, KNOTS_AHEAD + 1)
    return [
        [first, *(last + ahead).tolist()],
        [slope * (first - last), *(slope * damped(ahead, last - first)).tolist()],
    ]
