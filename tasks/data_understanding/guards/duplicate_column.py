"""Columns that copy an earlier one."""

from collections.abc import Iterator
from zlib import crc32

import numpy as np

from ....schemas.findings import Code
from ..facts import Facts
from ..study import Study
from .guard import Exclusion, table_guard

GLANCE_ROWS = 1000


@table_guard(Code.DUPLICATE_COLUMN, order=50)
def duplicate_columns(study: Study) -> Iterator[Exclusion]:
    originals: dict[tuple[object, ...], list[str]] = {}
    for column, facts in study.inputs():
        alike = originals.setdefault((column.type, facts.missing, facts.distinct, _glance(facts)), [])
        if original := next((name for name in alike if _are_equal(study.facts[name], facts)), None):
            yield Exclusion(column.name, f"is a copy of {original}")
        else:
            alike.append(column.name)


def _glance(facts: Facts) -> int:
    """A checksum of some rows, so that only columns that look alike are compared in full."""
    return crc32((facts.values[:: len(facts.values) // GLANCE_ROWS + 1] + 0.0).tobytes())


def _are_equal(one: Facts, other: Facts) -> bool:
    same_levels = one.levels is None or one.levels.equals(other.levels)
    return same_levels and np.array_equal(one.values, other.values, equal_nan=True)
