"""Tables too small to trust."""

from collections.abc import Iterator

from ....schemas.findings import Code
from ..study import Study
from .guard import Remark, table_guard

FEWEST_ROWS = 100


@table_guard(Code.TOO_FEW_ROWS, order=60)
def too_few_rows(study: Study) -> Iterator[Remark]:
    if study.rows < FEWEST_ROWS:
        yield Remark(
            None,
            f"With {study.rows} rows, under {FEWEST_ROWS}, a model can be fitted but its figures are rough, "
            "and the holdout may be too small to support a go.",
        )
