"""The other dates, as days from each row's time."""

from dataclasses import replace

from ....tables.building import date_distances
from ..table import TypedTable


def with_distances(table: TypedTable) -> TypedTable:
    """Each becomes an input, and what the brief says of a date holds for its distance."""
    if (time := table.time_column or table.named.time) is None:
        return table
    known = set(table.named.known)
    for column, days in list(date_distances(table.frame, table.columns.values(), time)):
        table = table.with_column(column, days)
        if table.name_in_brief(column.name) in known:
            known.add(column.name)
    return replace(table, named=replace(table.named, known=frozenset(known)))
