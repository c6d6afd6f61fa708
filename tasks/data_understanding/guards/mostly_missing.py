"""Columns that are nearly all blank."""

from collections.abc import Iterator

from ....schemas.findings import Code
from ..study import Study
from .guard import Exclusion, table_guard

MOST_BLANK_SHARE = 0.95


@table_guard(Code.MOSTLY_MISSING, order=20)
def mostly_missing_columns(study: Study) -> Iterator[Exclusion]:
    for column, facts in study.inputs():
        if facts.missing > MOST_BLANK_SHARE * study.rows:
            yield Exclusion(column.name, f"is blank in {facts.missing:,} of {study.rows:,} rows")
