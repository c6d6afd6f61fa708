"""Columns whose blanks say something about the target."""

import math

import numpy as np
import scipy

from ....schemas.findings import Code
from ..development import Development
from ..skill import Sample
from ..statistics import FEWEST_ROWS, QUESTION_ERROR
from ..verdicts import Verdicts, note

SMALLEST_EFFECT = 0.1  # standard deviations of the target, or of being in the class


def telling_blanks(development: Development, _: Sample) -> Verdicts:
    rows, kind = development.rows, development.target.kind
    gappy = [
        (column.name, facts) for column, facts in development.table.inputs() if facts.missing and not column.is_summary
    ]
    for name, facts in gappy:
        blank = facts.blank[rows.rows]
        if min(blanks := int(blank.sum()), len(blank) - blanks) < FEWEST_ROWS:
            continue
        chi_squared, effect, contrast = kind.choose(_of_classes, _of_numbers)(development, blank, blanks)
        if rows.groups is not None:  # each group counts once
            chi_squared *= np.count_nonzero(np.bincount(rows.groups[blank])) / blanks
        error = QUESTION_ERROR / (len(gappy) * len(kind.watched))
        if effect >= SMALLEST_EFFECT and scipy.special.chdtrc(1, max(0.0, chi_squared)) < error:
            message = (
                f"Where {name} is blank, {contrast}. The blanks carry information, which deleting them would lose."
            )
            yield note(Code.MISSING_NOT_AT_RANDOM, "warning", name, message)


def _of_classes(development: Development, blank: np.ndarray, blanks: int) -> tuple[float, float, str]:
    """The G statistic of the class that differs most, its effect, and the difference in words."""
    labels, rows = development.target.labels, len(blank)
    there, elsewhere = (np.bincount(development.rows.y[side], minlength=len(labels)) for side in (blank, ~blank))
    usual, sizes = (there + elsewhere) / rows, np.array([[blanks], [rows - blanks]])
    seen = np.array([there, elsewhere]) / sizes
    statistics = 2 * (sizes * (scipy.special.rel_entr(seen, usual) + scipy.special.rel_entr(1 - seen, 1 - usual))).sum(
        0
    )
    found = development.target.kind.largest(statistics)
    share, other = seen[:, found]
    effect = abs(share - other) / (math.sqrt(usual[found] * (1 - usual[found])) or 1)
    return statistics[found], effect, f"{share:.0%} of the rows are '{labels[found]}', against {other:.0%} of the rest"


def _of_numbers(development: Development, blank: np.ndarray, blanks: int) -> tuple[float, float, str]:
    y = development.rows.y
    there, elsewhere = y[blank].mean(), y[~blank].mean()
    effect = abs(there - elsewhere) / (y.std() or 1)
    means = [np.format_float_positional(mean, precision=4, fractional=False, trim="-") for mean in (there, elsewhere)]
    contrast = f"{development.target.name} averages {means[0]}, against {means[1]} in the rest"
    return effect**2 * blanks * (1 - blanks / len(y)), effect, contrast
