"""Columns with one value."""

from collections.abc import Iterator

from ....schemas.findings import Code
from ..study import Study
from .guard import Exclusion, table_guard


@table_guard(Code.CONSTANT, order=10)
def constant_columns(study: Study) -> Iterator[Exclusion]:
    for column, facts in study.inputs():
        # One value among blanks is a tick box, and tells rows apart.
        if facts.distinct == 1 and not facts.missing:
            yield Exclusion(column.name, "has one value")
