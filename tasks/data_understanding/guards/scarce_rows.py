"""Tables and classes with few rows."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ....selection.stratify import FEWEST_TO_TEST
from ..study import Study
from .guard import Remark, table_guard

FEWEST_ROWS = 100
FEWEST_CLASS_ROWS = 10
MOST_NAMED = 12
SMALLEST_SHARE = 0.10
EVEN_ENOUGH = 0.5  # of an equal share: among many classes all are small, and that is no imbalance


@table_guard(Code.TOO_FEW_ROWS, order=60)
def too_few_rows(study: Study) -> Iterator[Remark]:
    if study.rows < FEWEST_ROWS:
        yield Remark(
            None,
            f"With {study.rows} rows, under {FEWEST_ROWS}, a model can be fitted but its figures are rough, "
            "and the holdout may be too small to support a go.",
        )


@table_guard(Code.RARE_CLASS, order=70)
def rare_classes(study: Study) -> Iterator[Remark]:
    if study.target is None or not study.target.labels:
        return
    name = study.target.name
    counted = zip(np.bincount(study.y).tolist(), study.target.labels, strict=True)
    rare = sorted((rows, label) for rows, label in counted if rows < FEWEST_CLASS_ROWS)
    for rows, label in rare[:MOST_NAMED]:
        effect = "too few to test on" if rows < FEWEST_TO_TEST else "so figures for it are rough"
        yield Remark(name, f"The class '{label}' of {name} has {rows} {'row' if rows == 1 else 'rows'}, {effect}.")
    if len(rare) > MOST_NAMED:
        yield Remark(
            name, f"In all, {len(rare)} classes of {name} have under {FEWEST_CLASS_ROWS} rows. Consider merging them."
        )


@table_guard(Code.IMBALANCE, order=80)
def imbalance(study: Study) -> Iterator[Remark]:
    if study.target is None or not study.target.labels:
        return
    shares = np.bincount(study.y) / study.rows
    if shares.min() < min(SMALLEST_SHARE, EVEN_ENOUGH / len(shares)):
        yield Remark(
            study.target.name,
            f"The class '{study.target.labels[shares.argmin()]}' is {100 * shares.min():.2g}% of the rows. Always "
            f"answering with the commonest class is {shares.max():.1%} right, so accuracy alone says little.",
        )
