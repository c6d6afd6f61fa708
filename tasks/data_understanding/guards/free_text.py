"""Columns of sentences."""

from collections.abc import Iterator
from statistics import fmean

from ....schemas.findings import Code
from ..study import Study
from .guard import Exclusion, table_guard

FEWEST_WORDS = 5


@table_guard(Code.FREE_TEXT, order=30)
def free_text_columns(study: Study) -> Iterator[Exclusion]:
    for column, facts in study.inputs():
        if column.rules.type == "text" or (
            column.type in ("category", "text")
            and facts.mostly_distinct
            and fmean(len(level.split()) for level in facts.some_levels()) >= FEWEST_WORDS
        ):
            yield Exclusion(column.name, "is free text", is_text=True)
