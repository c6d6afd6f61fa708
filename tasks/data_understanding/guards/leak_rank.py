"""Leaks that rise or fall in step with a number target."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..development import Development
from ..ranks import rank_correlation
from .guard import Exclusion, development_guard, leak, needed_sample

IN_STEP = 0.999
FEWEST_ROWS = 8
FEWEST_ROWS_WITH_GAPS = 20  # among many sparse columns, a few rows agree by chance


@development_guard(Code.LEAK, order=40)
def in_step_with_the_target(development: Development) -> Iterator[Exclusion]:
    if development.target.labels:
        return
    rows = needed_sample(development).rows
    y = development.study.y[rows]
    for column, facts in development.study.inputs():
        if not facts.ordered:
            continue
        values = facts.values[rows]
        filled = np.count_nonzero(~np.isnan(values))
        if filled >= (FEWEST_ROWS if filled == len(rows) else FEWEST_ROWS_WITH_GAPS):
            correlation = rank_correlation(values, y) or 0.0
            if abs(correlation) >= IN_STEP:
                yield leak(column.name, f"its rank correlation with {development.target.name} is {correlation:.3f}")
