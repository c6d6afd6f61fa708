"""Leaks that add up to a number target."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..development import Development
from ..weighted_sum import find_weighted_sum
from .guard import Exclusion, development_guard, leak, needed_sample

MOST_ROWS = 2000


@development_guard(Code.LEAK, order=50)
def parts_of_the_target(development: Development) -> Iterator[Exclusion]:
    if development.target.labels:
        return
    study, rows = development.study, needed_sample(development).rows
    if (groups := development.split.all_rows.groups) is not None and development.split.group_column is None:
        rows = rows[np.unique(groups[rows], return_index=True)[1]]  # copies are no evidence
    rows = rows[:: len(rows) // MOST_ROWS + 1]
    names = [column.name for column, _ in study.inputs() if column.type == "number"]
    # A total can be broken down in more ways than one, so search again without the parts already found.
    while names:
        inputs = np.column_stack([study.facts[name].values[rows] for name in names])
        parts = [names[place] for place in find_weighted_sum(inputs, study.y[rows])]
        if not parts:
            return
        for name in parts:
            yield leak(name, f"{development.target.name} is a weighted sum of {' and '.join(parts)}")
            names.remove(name)
