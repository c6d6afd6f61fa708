"""The other dates, as days from each row's time."""

from dataclasses import replace

from ....schemas.building import Distance
from ....tables.building import date_distances
from ..facts import facts_of
from ..table import TypedTable


def with_distances(table: TypedTable) -> TypedTable:
    """Each becomes an input, and what the brief says of a date holds for its distance."""
    if (time := table.time_column or table.named.time) is None:
        return table
    columns, facts, frame, named = dict(table.columns), dict(table.facts), table.frame.copy(deep=False), table.named
    for column, days in date_distances(table.frame, table.columns.values(), time):
        assert isinstance(column.built, Distance)
        columns[column.name], facts[column.name], frame[column.name] = column, facts_of(days), days
        if column.built.date in named.known:
            named = replace(named, known=named.known | {column.name})
    return replace(table, columns=columns, facts=facts, frame=frame, named=named)
