"""Targets with a small class."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..study import Study
from .guard import Remark, table_guard

SMALLEST_SHARE = 0.10
EVEN_ENOUGH = 0.5  # of an equal share: among many classes all are small, and that is no imbalance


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
