"""Columns that tell a model nothing: constant, nearly all blank, free text, or a copy."""

from collections.abc import Iterator
from statistics import fmean
from zlib import crc32

import numpy as np

from ....schemas.findings import Code
from ..facts import Facts
from ..study import Study
from .guard import Exclusion, table_guard

MOST_BLANK_SHARE = 0.95
FEWEST_WORDS = 5
GLANCE_ROWS = 1000


@table_guard(Code.CONSTANT, order=10)
def constant_columns(study: Study) -> Iterator[Exclusion]:
    for column, facts in study.inputs():
        # One value among blanks is a tick box, and tells rows apart.
        if facts.distinct == 1 and not facts.missing:
            yield Exclusion(column.name, "has one value")


@table_guard(Code.MOSTLY_MISSING, order=20)
def mostly_missing_columns(study: Study) -> Iterator[Exclusion]:
    for column, facts in study.inputs():
        if facts.missing > MOST_BLANK_SHARE * study.rows:
            yield Exclusion(column.name, f"is blank in {facts.missing:,} of {study.rows:,} rows")


@table_guard(Code.FREE_TEXT, order=30)
def free_text_columns(study: Study) -> Iterator[Exclusion]:
    for column, facts in study.inputs():
        if column.rules.type == "text" or (
            column.type in ("category", "text")
            and facts.mostly_distinct
            and fmean(len(level.split()) for level in facts.some_levels()) >= FEWEST_WORDS
        ):
            yield Exclusion(column.name, "is free text", is_text=True)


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
