"""A date for rows whose time is written as a period or in parts, so that a model can use it as it uses any date."""

import numpy as np

from ....schemas.errors import BadInput
from ....tables.building.columns import derived_column, unused_name
from ..facts import as_numbers
from ..table import TypedTable


def with_period_date(table: TypedTable) -> TypedTable:
    """It is derived as a brief would derive it, so batches and exported SQL work it out alike."""
    axis = table.time_axis
    if axis is None or axis.formula is None or table.target is None or table.brief.modelling.time == "none":
        return table
    parts = axis.parts or (axis.column,)
    if any(table.columns[part].role not in ("time", "input") and table.facts[part].distinct > 1 for part in parts):
        return table
    name = unused_name(f"date from {' and '.join(parts)}", table.columns)
    try:
        column, dates = derived_column(name, axis.formula, table.frame, table.columns, {}, "derive")
    except BadInput:
        return table
    # A part that the formula reads otherwise, such as a month's name, leaves the model without the date.
    dates = dates.mask(np.isnan(axis.times))
    if not np.array_equal(as_numbers(dates), axis.times, equal_nan=True):
        return table
    return table.with_column(column.updated(role="time"), dates)
