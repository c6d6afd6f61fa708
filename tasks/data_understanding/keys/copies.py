"""Rows with identical inputs, which must stay on one side of every split."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ....schemas.findings import Code
from ....selection.identity import CHANCE_SHARE, scrambled
from ..facts import Facts
from ..statistics import FEW, SLIP_SHARE
from ..table import TypedTable
from ..verdicts import Verdicts, note
from .detection import MANY_VALUES, describing_inputs
from .grouping import Grouping

COMMON_SHARE, COMMON_ROWS = 0.02, 20  # a set of identical inputs past both is too large to move as one


@dataclass(frozen=True, repr=False, eq=False)
class Copies:
    repeats: int  # the rows that repeat an earlier one
    groups: np.ndarray | None  # a code for each set of copies; None where chance explains them
    common_rows: int = 0  # those that stand alone all the same
    are_cases: bool = False


def find_copies(table: TypedTable) -> Copies | None:
    names = {column.name for column, _ in describing_inputs(table)} | {table.time_column}
    columns = sorted((table.facts[name] for name in table.columns if name in names), key=lambda facts: -facts.distinct)
    if not columns or (hashes := _row_hashes(columns, fewest_copied=1)) is None:
        return None
    codes = pd.factorize(hashes)[0]
    repeats = table.rows - int(codes.max()) - 1
    # A permutation test: chance explains the copies if many remain once each column is shuffled on its own.
    if _row_hashes(columns, int(CHANCE_SHARE * _rows_with_a_copy(hashes)) + 1, np.random.default_rng(0)) is not None:
        return Copies(repeats, None)
    if _are_repeat_cases(codes, columns, table):
        return Copies(repeats, None, are_cases=True)
    common = _in_common_sets(codes, table)
    return Copies(repeats, pd.factorize(np.where(common, -1 - np.arange(table.rows), codes))[0], int(common.sum()))


def copy_findings(table: TypedTable, copies: Copies | None, grouping: Grouping) -> Verdicts:
    if not grouping.holds_copies:
        key = grouping.key
        message = f"Rows with identical inputs link too many values of {key}, so only {key} keeps rows together."
        yield note(Code.DUPLICATE_ROWS, "warning", None, message)
    elif copies:
        message = f"{copies.repeats:,} of {table.rows:,} rows repeat the inputs of an earlier row."
        if copies.are_cases:
            message += " Their outcomes often differ, so they are cases of their own, and each counts."
        elif copies.groups is None:
            message += " The inputs have so few values that chance explains it, so each row counts on its own."
        else:
            message += " Copies stay on one side of every split."
        if copies.common_rows:
            message += (
                f" The exception is {copies.common_rows:,} rows whose inputs are common and whose targets differ."
            )
        are_many = copies.groups is not None and copies.repeats > FEW * table.rows
        yield note(Code.DUPLICATE_ROWS, "warning" if are_many else "info", None, message)


def _are_repeat_cases(codes: np.ndarray, columns: list[Facts], table: TypedTable) -> bool:
    """Whether the rows share little but the name of a shop, a product or the like, and have outcomes of their own.

    Copies of a record agree on its outcome, and the rows of one person share measurements.
    """
    named, measured = (
        [each for each in columns if each.ordered == kind and each.distinct > MANY_VALUES] for kind in (False, True)
    )
    if not (table.target and named) or len(measured) > 1:
        return False
    outcomes = pd.Series(table.y).groupby(codes).agg(["size", "nunique"])
    return bool((outcomes["nunique"][outcomes["size"] > 1] > 1).mean() > (FEW if measured else SLIP_SHARE))


def _in_common_sets(codes: np.ndarray, table: TypedTable) -> np.ndarray:
    """The rows of large sets with several outcomes, such as all the dormant accounts.

    They are no copies of one record, and a holdout with all of them or none would not resemble the table.
    """
    large = np.flatnonzero(np.bincount(codes) > max(COMMON_ROWS, COMMON_SHARE * table.rows))
    return np.isin(codes, [code for code in large if table.target and np.ptp(table.y[codes == code])])


def _row_hashes(
    columns: list[Facts], fewest_copied: int, shuffler: np.random.Generator | None = None
) -> np.ndarray | None:
    """A hash of each row, or None as soon as fewer than `fewest_copied` rows can have a copy."""
    hashes = np.zeros(len(columns[0].values), dtype=np.uint64)
    for count, facts in enumerate(columns, start=1):
        hashes = scrambled(hashes ^ (facts.bits() if shuffler is None else shuffler.permutation(facts.bits())))
        # More columns only part rows further, so a look at each power of two ends most searches early.
        if (count.bit_count() == 1 or count == len(columns)) and _rows_with_a_copy(hashes) < fewest_copied:
            return None
    return hashes


def _rows_with_a_copy(hashes: np.ndarray) -> int:
    ranked = np.sort(hashes)
    same = ranked[1:] == ranked[:-1]
    return int(np.count_nonzero(np.append(same, False) | np.append(False, same)))
