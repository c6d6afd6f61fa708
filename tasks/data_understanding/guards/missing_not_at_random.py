"""Columns whose blanks say something about the target."""

import math
from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..development import Development
from .guard import Remark, development_guard

FEWEST_ROWS = 10  # blank, and filled
CHANCE = 0.01  # of a false finding in the whole table
SMALLEST_EFFECT = 0.1  # standard deviations of the target, or of being in the class


@development_guard(Code.MISSING_NOT_AT_RANDOM, order=70)
def telling_blanks(development: Development) -> Iterator[Remark]:
    gappy = [column.name for column, facts in development.study.inputs() if facts.missing]
    labels = development.target.labels
    tests = len(gappy) * (len(labels) if len(labels) > 2 else 1)
    for name in gappy:
        blank = development.blank(name)
        blanks = int(np.count_nonzero(blank))
        if min(blanks, len(blank) - blanks) < FEWEST_ROWS:
            continue
        statistic, effect, contrast = (_of_classes if labels else _of_numbers)(development, blank, blanks)
        statistic *= development.independent_rows(blank) / blanks
        if effect >= SMALLEST_EFFECT and math.erfc(math.sqrt(max(0.0, statistic) / 2)) < CHANCE / tests:
            message = (
                f"Where {name} is blank, {contrast}. The blanks carry information, which deleting them would lose."
            )
            yield Remark(name, message)


def _of_classes(development: Development, blank: np.ndarray, blanks: int) -> tuple[float, float, str]:
    """The likelihood-ratio statistic of the class that differs most, its effect, and the difference in words."""
    labels, rows = development.target.labels, len(blank)
    everywhere = np.bincount(development.y, minlength=len(labels))
    there = np.bincount(development.y[blank], minlength=len(labels))
    elsewhere = everywhere - there
    statistics = 2 * (_fit(there, blanks) + _fit(elsewhere, rows - blanks) - _fit(everywhere, rows))
    found = 1 if len(labels) == 2 else int(statistics.argmax())
    share, other, usual = there[found] / blanks, elsewhere[found] / (rows - blanks), everywhere[found] / rows
    effect = abs(share - other) / (math.sqrt(usual * (1 - usual)) or 1)
    return statistics[found], effect, f"{share:.0%} of the rows are '{labels[found]}', against {other:.0%} of the rest"


def _of_numbers(development: Development, blank: np.ndarray, blanks: int) -> tuple[float, float, str]:
    y = development.y
    there, elsewhere = y[blank].mean(), y[~blank].mean()
    effect = abs(there - elsewhere) / (y.std() or 1)
    means = [np.format_float_positional(mean, precision=4, fractional=False, trim="-") for mean in (there, elsewhere)]
    contrast = f"{development.target.name} averages {means[0]}, against {means[1]} in the rest"
    return effect**2 * blanks * (1 - blanks / len(y)), effect, contrast


def _fit(hits: np.ndarray, rows: int) -> np.ndarray:
    """The binomial log-likelihood at the observed rate."""
    return hits * np.log(np.maximum(hits, 1) / rows) + (rows - hits) * np.log(np.maximum(rows - hits, 1) / rows)
