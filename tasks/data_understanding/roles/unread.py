"""Columns that may hold a signal, but that the models cannot read: nearly all blank, or free text."""

from statistics import fmean

from ....schemas.findings import Code
from ..table import TypedTable
from ..verdicts import Exclude, Verdicts

FEWEST_WORDS = 5


def free_text_columns(table: TypedTable) -> Verdicts:
    for column, facts in table.inputs():
        if column.rules.type == "text" or (
            column.type in ("category", "text")
            and facts.mostly_distinct
            and fmean(len(level.split()) for level in facts.some_levels()) >= FEWEST_WORDS
        ):
            yield Exclude(column.name, Code.FREE_TEXT, "is free text")
