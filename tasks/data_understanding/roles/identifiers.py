"""Row numbers, names and keys. Their roles are given after the split, when it is known which of them are of use."""

from collections.abc import Collection

import numpy as np

from ....schemas.findings import Code
from ....schemas.names import KEY_NAME, POSTCODE_NAME, is_named
from ..development import Development
from ..keys.detection import (
    MANY_VALUES,
    can_be_code,
    is_identifier,
    is_key,
    summarised_keys,
)
from ..statistics import MOST, SLIP_SHARE, are_related, rank_correlation
from ..table import TypedTable
from ..verdicts import Assign, Exclude, Verdicts, note


def postcodes(table: TypedTable) -> Verdicts:
    for column, facts in table.inputs():
        is_free = column.type == "number" and not (column.rules.type or column.is_summary)
        if is_free and is_named(column.name, POSTCODE_NAME) and facts.whole:
            yield Assign(column.name, type="category")


def identifier_roles(
    table: TypedTable, development: Development | None, group: str | None, recurring: Collection[str]
) -> Verdicts:
    """`group` keeps rows together, and the `recurring` keys are to be inputs."""
    for name in recurring:
        yield Assign(name, "input", "category", key=True)
        message = f"{name} is a key, and an input too, since its values recur. To leave it out, use data.id."
        yield note(Code.IDENTIFIER, "info", name, message)
    joining = summarised_keys(table)
    for column, facts in table.inputs():
        name = column.name
        is_joining = name in joining and facts.distinct >= MANY_VALUES and can_be_code(column, facts)
        if (
            name in recurring
            or not (is_joining or is_identifier(column, facts))
            or (development and _is_rank(development, name))
        ):
            continue
        evidence = f"names or numbers the rows, with {facts.distinct:,} different values"
        if is_joining or is_key(column, facts):
            evidence = f"is a key with {facts.distinct:,} values"
        yield Exclude(name, Code.IDENTIFIER, evidence, "group" if name == group else "id")


def keys_as_text(table: TypedTable) -> Verdicts:
    """Keys are carried as text, so that no digit is lost."""
    for name in table.having("id", "group"):
        column = table.columns[name]
        if column.type != "id" and column.rules.type is None and can_be_code(column, table.facts[name]):
            yield Assign(name, type="id")


def _is_rank(development: Development, name: str) -> bool:
    """Whether numbers from 1 put the target in order, though neither the file nor a date is in their order."""
    table, sample = development.table, development.sample
    column, facts = table.columns[name], table.facts[name]
    if sample is None or column.type != "number" or column.unnamed or is_named(name, KEY_NAME):
        return False
    rising = float(np.mean(np.diff(facts.values[~facts.blank]) > 0))
    if not 0 <= facts.low <= (1 - MOST) * facts.high or max(rising, 1 - rising) >= MOST:
        return False
    values = facts.values[sample.rows]
    dates = (table.facts[other].values[sample.rows] for other, each in table.columns.items() if each.type == "date")
    return all(abs(rank_correlation(values, date)) < 1 - SLIP_SHARE for date in dates) and are_related(values, sample.y)
