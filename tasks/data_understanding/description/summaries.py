"""One line of figures for each column."""

import numpy as np

from ....schemas.contract import Column
from ....schemas.profile import ColumnSummary
from ..facts import Facts, as_moment, iso_text


def summarise(column: Column, facts: Facts) -> ColumnSummary:
    summary = ColumnSummary(
        name=column.name, type=column.type, role=column.role, missing=facts.missing, distinct=facts.distinct
    )
    if not facts.filled or column.type not in ("number", "date"):
        return summary
    if column.type == "date":
        return summary.model_copy(
            update={"min": iso_text(as_moment(facts.low)), "max": iso_text(as_moment(facts.high))}
        )
    values = facts.values[~facts.blank] if facts.missing else facts.values
    with np.errstate(over="ignore", invalid="ignore"):
        moments = {"mean": values.mean(), "deviation": values.std(ddof=1) if len(values) > 1 else np.nan}
    finite = {name: float(figure) for name, figure in moments.items() if np.isfinite(figure)}
    return summary.model_copy(update={"min": facts.low, "max": facts.high, "median": facts.median, **finite})
