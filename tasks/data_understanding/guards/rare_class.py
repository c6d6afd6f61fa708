"""Classes with too few rows to measure."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ....selection.stratify import FEWEST_TO_TEST
from ..study import Study
from .guard import Remark, table_guard

FEWEST_ROWS = 10
MOST_NAMED = 12


@table_guard(Code.RARE_CLASS, order=70)
def rare_classes(study: Study) -> Iterator[Remark]:
    if study.target is None or not study.target.labels:
        return
    name = study.target.name
    counted = zip(np.bincount(study.y).tolist(), study.target.labels, strict=True)
    rare = sorted((rows, label) for rows, label in counted if rows < FEWEST_ROWS)
    for rows, label in rare[:MOST_NAMED]:
        effect = "too few to test on" if rows < FEWEST_TO_TEST else "so figures for it are rough"
        yield Remark(name, f"The class '{label}' of {name} has {rows} {'row' if rows == 1 else 'rows'}, {effect}.")
    if len(rare) > MOST_NAMED:
        yield Remark(
            name, f"In all, {len(rare)} classes of {name} have under {FEWEST_ROWS} rows. Consider merging them."
        )
