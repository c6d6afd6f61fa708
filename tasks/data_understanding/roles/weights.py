"""How much each row counts: data.weight, data.exposure and data.population_rate."""

import numpy as np

from ....schemas.errors import BadInput
from ....schemas.findings import Code
from ....tables import counted
from ..table import TypedTable, where_in_file
from ..verdicts import LeaveOut, Verdicts, note


def unusable_amounts(table: TypedTable) -> Verdicts:
    """Refuse a weight or an exposure that cannot be one, and leave out the rows where it is 0."""
    for name in table.having("weight", "exposure"):
        facts, role = table.facts[name], table.columns[name].role
        if table.columns[name].type != "number":
            raise BadInput(f"data.{role} names '{name}', which holds no numbers. Name a column of numbers above 0.")
        # A row without an outcome is left out anyway.
        waiting = table.facts[table.named.target].blank if table.named.target else False
        if (unusable := ~(facts.values >= 0) & ~np.asarray(waiting)).any():
            cells = table.cells(name, unusable)
            message = (
                f"{table.source.label}: {name}, which data.{role} names, is blank or below 0 in "
                f"{counted(int(unusable.sum()), 'row')} ({where_in_file(cells)}). "
                "Correct them, or leave them out with data.where."
            )
            raise BadInput(message, [note(Code.RULE_BROKEN, "error", name, message, cells)])
        if not facts.high > 0:
            raise BadInput(f"{name}, which data.{role} names, is never above 0. Name another column.")
        if (nothing := facts.values == 0).any():
            cells = table.cells(name, nothing)
            message = f"{name} is 0 in {counted(int(nothing.sum()), 'row')} ({where_in_file(cells)}), left out."
            yield note(Code.MISSING_TARGET, "warning", name, message, cells)
            yield LeaveOut(nothing)


def exposure_of(table: TypedTable) -> np.ndarray | None:
    return next((table.facts[name].values for name in table.having("exposure")), None)


def weight_of(table: TypedTable) -> np.ndarray | None:
    """The stated weights, tilted so that the positive class has its real share in each file."""
    weight = next((table.facts[name].values for name in table.having("weight")), None)
    if (rate := table.brief.data.population_rate) is None:
        return weight
    weight = np.ones(table.rows) if weight is None else weight
    cell = 2 * table.validating + table.y
    totals = np.bincount(cell, weight, 4).reshape(2, 2)
    return weight * (totals.sum(axis=1, keepdims=True) * [1 - rate, rate]).ravel()[cell] / totals.ravel()[cell]
