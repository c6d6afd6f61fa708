"""What tells one row of this table from another."""

import numpy as np
import pandas as pd

from ...selection.identity import Identity, by_cells
from .clocks import Clock
from .keys import UNIQUE_SHARE, is_key, is_position, tells_rows_apart
from .study import Study

MOST_KEYS_TRIED = 5


def identify_rows(study: Study, clock: Clock | None) -> tuple[Identity, np.ndarray]:
    """A key, a key with the time, or else the cells as they were read. Roles have no say, so data.drop has none."""
    read = [
        column
        for column in study.columns.values()
        if column.built is None and column.role != "target" and not is_position(column)
    ]
    stated = [column for column in read if column.name in study.named.ids]
    keys = [[column] for column in read if is_key(column, study.facts[column.name])]
    keys = sorted(keys, key=lambda key: study.facts[key[0].name].distinct < UNIQUE_SHARE * study.rows)[:MOST_KEYS_TRIED]
    keys += [stated] if stated else []
    keys += [[column] for column in read if tells_rows_apart(column, study.facts[column.name])][:1]
    when = [column for column in read if clock and column.name in (clock.column, *clock.parts)]
    for columns in [*keys, *([*key, *when] for key in keys if when)]:
        identity, hashes = by_cells(study.frame, columns)
        if len(pd.unique(hashes)) >= UNIQUE_SHARE * study.rows:
            return Identity(columns=identity.columns, is_key=True), hashes
    return by_cells(study.frame, read)
