"""The holdout's figures for values that the model learned from, and for new ones."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from ....measures.intervals import estimates
from ....measures.objective import Objective
from ....schemas.evidence import SeenAndNew
from ....schemas.fairness import LEAST_GROUP_ROWS
from ....selection.dataset import sample_places
from ....selection.splits import Split
from ...evaluation.holdout import Holdout

MOST_COLUMNS = 3
MOST_ROWS = 5000  # a side: the intervals are then narrow enough, and stay cheap


def seen_and_new(split: Split, holdout: Holdout, objective: Objective, inputs: Sequence[str]) -> tuple[SeenAndNew, ...]:
    """Of the key, and of the first of `inputs` that have enough rows of both kinds."""
    metric, groups = objective.skill_metric, holdout.rows.groups

    def compared(column: str, seen: np.ndarray, new: np.ndarray) -> SeenAndNew:
        sides = (rows[sample_places(len(rows), MOST_ROWS, 0)] for rows in map(np.flatnonzero, (seen, new)))
        of_seen, of_new = (
            estimates([metric], holdout.outcome.on(rows), None if groups is None else groups[rows], seed=0)[metric]
            for rows in sides
        )
        is_key = column == split.group_column
        return SeenAndNew(
            column=column, is_key=is_key, metric=metric, rows=(seen.sum(), new.sum()), seen=of_seen, new=of_new
        )

    found = (
        compared(column, seen, new)
        for column, seen, new in _sides(split, holdout, inputs)
        if min(seen.sum(), new.sum()) >= LEAST_GROUP_ROWS
    )
    return tuple(islice(found, MOST_COLUMNS))


def _sides(split: Split, holdout: Holdout, inputs: Sequence[str]) -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    """A value is new if the fit that answered its row had not met it. A blank is neither."""
    if split.seen is not None and split.group_column is not None:
        yield split.group_column, split.seen, ~split.seen
    for name in (name for name in inputs if name != split.group_column):
        values = holdout.rows.column(name)
        codes, seen = pd.factorize(holdout.rows.table[name])[0], np.zeros(len(values), bool)
        for known, places in holdout.steps:
            seen[places] = np.isin(codes[holdout.rows.rows[places]], codes[known.rows])
        filled = values.notna().to_numpy()
        yield name, filled & seen, filled & ~seen
