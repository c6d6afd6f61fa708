"""Tables and classes with few rows."""

import numpy as np

from ....schemas.findings import Code
from ....selection.stratify import FEWEST_TO_TEST
from ....tables import counted
from ..statistics import FEWEST_ROWS
from ..table import TypedTable
from ..verdicts import Verdicts, note

SMALL_TABLE = 100
MOST_NAMED = 12
SMALLEST_SHARE = 0.10


def too_few_rows(table: TypedTable) -> Verdicts:
    if table.rows < SMALL_TABLE:
        message = (
            f"With {table.rows} rows, under {SMALL_TABLE}, a model can be fitted but its figures are rough, "
            "and the holdout may be too small to support a go."
        )
        yield note(Code.TOO_FEW_ROWS, "warning", None, message)


def rare_classes(table: TypedTable) -> Verdicts:
    if table.target is None or not table.target.kind.has_classes:
        return
    name, sizes = table.target.name, zip(np.bincount(table.y).tolist(), table.target.labels, strict=True)
    rare = sorted((rows, label) for rows, label in sizes if rows < FEWEST_ROWS)
    for rows, label in rare[:MOST_NAMED]:
        effect = "too few to test on" if rows < FEWEST_TO_TEST else "so figures for it are rough"
        message = f"The class '{label}' of {name} has {counted(rows, 'row')}, {effect}."
        yield note(Code.RARE_CLASS, "warning", name, message)
    if len(rare) > MOST_NAMED:
        message = f"In all, {len(rare)} classes of {name} have under {FEWEST_ROWS} rows. Consider merging them."
        yield note(Code.RARE_CLASS, "warning", name, message)


def imbalance(table: TypedTable) -> Verdicts:
    if table.target is None or not table.target.kind.has_classes:
        return
    shares = table.target.kind.baseline(table.y)
    # Among many classes all are small, so the smallest must also be under half of an equal share.
    if shares.min() < min(SMALLEST_SHARE, shares.mean() / 2):
        message = (
            f"The class '{table.target.labels[shares.argmin()]}' is {100 * shares.min():.2g}% of the rows. Always "
            f"answering with the commonest class is {shares.max():.1%} right, so accuracy alone says little."
        )
        yield note(Code.IMBALANCE, "warning", table.target.name, message)
