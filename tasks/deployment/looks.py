"""How often a holdout has been looked at. Whoever keeps the changes that raise its figure is fitting to it."""

from contextlib import suppress
from pathlib import Path

import numpy as np

from ...schemas.errors import BadInput
from ...store import Project
from ...store.bundle import read_contract
from ...store.version_rows import read_version_rows
from ..data_understanding.records import Understanding
from .pairing import held_by_both, identities_for

MUCH_THE_SAME = 0.75  # of this holdout's rows


def count_looks(project: Project, understanding: Understanding) -> int:
    """The project's versions that were tested on much the same holdout, with the one to be stored."""
    looks = 1
    for version in project.versions():
        with suppress(BadInput):  # a damaged version stops no run
            if project.result(version).rows.holdout >= MUCH_THE_SAME * len(understanding.split.holdout):
                looks += _held_the_same(project.path_of(version), understanding)
    return looks


def _held_the_same(folder: Path, understanding: Understanding) -> bool:
    target, rows, holdout = read_contract(folder).target, read_version_rows(folder), understanding.split.holdout
    if target is None or rows is None or target.name != understanding.target.name:
        return False
    if identities_for(rows, understanding) is None:  # the table has lost a column by which its rows were known
        return np.array_equal(rows.actual, holdout.y)
    return len(held_by_both(rows, target, understanding)[0]) >= MUCH_THE_SAME * len(holdout)
