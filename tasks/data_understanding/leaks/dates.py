"""Dates that the outcome moves, and dates that lie after the row's own."""

import numpy as np

from ....schemas.building import Joined
from ....schemas.findings import Code
from ..development import Development
from ..skill import Sample
from ..statistics import FEW, SLIP_SHARE
from ..time.moved_dates import moved_dates
from ..verdicts import Doubt, Verdicts


def dates_that_the_outcome_moves(development: Development, _: Sample) -> Verdicts:
    table = development.table
    dates = {
        name: table.facts[name].values for name in table.having("input", "time") if table.columns[name].type == "date"
    }
    # Where outcomes are not over yet, they follow the start of a case, and that has a question of its own.
    open_ends = {name for name, column in table.columns.items() if column.type == "date"} - {table.time_column}
    ends = [
        table.facts[each.column].values
        for each in table.questions
        if each.code == Code.IMMATURE and each.column in open_ends
    ]
    dates = {name: values for name, values in dates.items() if not any(np.mean(values > end) < FEW for end in ends)}
    # All rows are seen, as they were when such dates were refused as the time column.
    for name in moved_dates(dates, table.y, development.target.kind) if dates else ():
        if table.columns[name].role == "input":
            yield Doubt(name, f"moves with {development.target.name}, as the date of a last visit or payment does")


def dates_from_the_future(development: Development, _: Sample) -> Verdicts:
    """A related table with no time holds today's state, such as the date of the last order."""
    time = development.table.time_column or development.table.named.time
    if time is None or development.table.columns[time].type != "date":
        return
    for column, _facts in development.suspects():
        if column.type == "date" and isinstance(column.built, Joined):
            later = development.values(column.name) > development.values(time)
            if np.count_nonzero(later) > max(1, SLIP_SHARE * len(later)):
                evidence = f"is after {time} in {later.mean():.0%} of the rows"
                yield Doubt(column.name, f"{evidence}, and comes from {column.built.table}, which has no time")
