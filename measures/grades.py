"""Grades of risk: bands of the positive class's probability."""

from collections.abc import Mapping

import numpy as np

from ..schemas.grades import Grade
from .level import BY_CHANCE, ODDS_RATIO
from .uncertainty import ERROR_RATE, share_interval, weights_or_ones


def grade_of(chances: np.ndarray, grades: Mapping[str, float]) -> np.ndarray:
    """Each row's place among the grades, which rise to 1. A grade includes its highest probability."""
    return np.searchsorted(list(grades.values()), chances).clip(max=len(grades) - 1)


def grade_table(
    chances: np.ndarray, actual: np.ndarray, grades: Mapping[str, float], weight: np.ndarray | None = None
) -> tuple[Grade, ...]:
    """`actual` is 1 for the positive class, and NaN where the outcome is not known."""
    places, weight = grade_of(chances, grades), weights_or_ones(weight, len(chances))
    table = []
    for place, (name, up_to) in enumerate(grades.items()):
        graded = (places == place) & (weight > 0)
        known, figures = graded & ~np.isnan(actual), {}
        if graded.any():
            rows = known if known.any() else graded
            figures["predicted"] = np.average(chances[rows], weights=weight[rows])
        if known.any():
            rate, low, high = share_interval(actual[known], weight[known], ERROR_RATE)
            surely = share_interval(actual[known], weight[known], BY_CHANCE / len(grades))[1]
            # Against the grade's own prediction too, since a grade may be narrow.
            large = rate * (1 - figures["predicted"]) >= ODDS_RATIO * figures["predicted"] * (1 - rate)
            figures |= {"actual": rate, "low": low, "high": high, "exceeded": bool(surely > up_to and large)}
        share = weight[graded].sum() / weight.sum()
        table.append(Grade(grade=name, up_to=up_to, rows=int(graded.sum()), share=share, **figures))
    return tuple(table)
