"""What tells one row of this table from another."""

import numpy as np
import pandas as pd

from ....schemas.contract import Column
from ....schemas.names import POSITION_NAME, is_named
from ....selection.identity import Identity, by_cells
from ..facts import Facts
from ..table import TypedTable
from .detection import UNIQUE_SHARE, is_key, names_each_row
from .grouping import MOST_KEYS_TRIED


def identify_rows(table: TypedTable) -> tuple[Identity, np.ndarray]:
    """A key, a key with the time, or else the cells as they were read. Roles have no say, so data.drop has none."""
    read = [
        column
        for column in table.columns.values()
        # Another export would number its rows afresh.
        if column.built is None
        and column.role != "target"
        and not (column.unnamed or is_named(column.name, POSITION_NAME))
    ]
    stated = [column for column in read if column.name in table.named.ids]
    keys = [[column] for column in read if is_key(column, table.facts[column.name])]
    keys = sorted(keys, key=lambda key: table.facts[key[0].name].distinct < UNIQUE_SHARE * table.rows)[:MOST_KEYS_TRIED]
    keys += [stated] if stated else []
    keys += [[column] for column in read if _tells_rows_apart(column, table.facts[column.name])][:1]
    axis = table.time_axis
    when = [column for column in read if axis and column.name in (axis.column, *axis.parts)]
    for columns in [*keys, *([*key, *when] for key in keys if when)]:
        identity, hashes = by_cells(table.frame, columns)
        if len(pd.unique(hashes)) >= UNIQUE_SHARE * table.rows:
            return Identity(columns=identity.columns, is_key=True), hashes
    return by_cells(table.frame, read)


def _tells_rows_apart(column: Column, facts: Facts) -> bool:
    """Numbers from 1 up do not, since they may be ranks or this file's own count."""
    return facts.distinct >= UNIQUE_SHARE * len(facts.values) and not facts.low <= 1 and names_each_row(column, facts)
