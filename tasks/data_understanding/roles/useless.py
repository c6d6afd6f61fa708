"""Columns that tell a model nothing: those with one value or hardly any, and copies."""

from zlib import crc32

import numpy as np

from ....schemas.findings import Code
from ..facts import Facts
from ..keys.detection import describing_inputs
from ..statistics import FEW, FEWEST_ROWS, FIRST_LOOK_ROWS
from ..table import TypedTable
from ..verdicts import Exclude, Verdicts


def constant_columns(table: TypedTable) -> Verdicts:
    for column, facts in table.inputs():
        # One value among blanks is a tick box, and tells rows apart.
        if facts.distinct == 1 and not facts.missing:
            yield Exclude(column.name, Code.CONSTANT, "has one value")


def empty_columns(table: TypedTable) -> Verdicts:
    for column, facts in table.inputs():
        if facts.filled < min(FEWEST_ROWS, FEW * table.rows):
            yield Exclude(column.name, Code.MOSTLY_MISSING, f"is filled in only {facts.filled} of {table.rows:,} rows")


def duplicate_columns(table: TypedTable) -> Verdicts:
    originals: dict[tuple[object, ...], list[str]] = {}
    for column, facts in describing_inputs(table):
        # Only columns that agree on some of their rows are compared in full.
        checksum = crc32((facts.values[:: table.rows // FIRST_LOOK_ROWS + 1] + 0.0).tobytes())
        alike = originals.setdefault((column.type, facts.missing, facts.distinct, checksum), [])
        if original := next((name for name in alike if _are_equal(table.facts[name], facts)), None):
            yield Exclude(column.name, Code.DUPLICATE_COLUMN, f"is a copy of {original}")
        else:
            alike.append(column.name)


def _are_equal(one: Facts, other: Facts) -> bool:
    same_levels = one.levels is None or one.levels.equals(other.levels)
    return same_levels and np.array_equal(one.values, other.values, equal_nan=True)
