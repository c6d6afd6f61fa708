"""Bounds for each predicted number, learned from the chosen setting's errors in the folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...judging.bins import bin_count, fit_bins
from ...judging.bounds import bins_by_row
from ...measures.conformal import fit_bounds, rows_needed
from ...measures.uncertainty import weights_or_ones
from ...schemas.errors import BadInput
from ...schemas.monitoring import Bounds
from ...selection.dataset import Dataset
from ...selection.folds import PreparedFold
from ...selection.trial import Trial

ROWS_OVER = 20  # times the fewest that the level needs


def learn_bounds(
    chosen: Trial, folds: Sequence[PreparedFold], development: Dataset, inputs: Sequence[str], level: float
) -> Bounds:
    used = _like_use(folds, level)
    tested = [replace(fold.validation, table=development.table) for fold in folds[used]]
    predicted = np.concatenate(
        [rows.totals(run.validation)[:, 0] for rows, run in zip(tested, chosen.runs[used], strict=True)]
    )
    if len(predicted) < rows_needed(level):
        raise BadInput(
            f"evaluation.interval = {level:g} needs the errors of {rows_needed(level):,} rows, and the folds test "
            f"{len(predicted):,}. Lower it, or add rows."
        )
    actual = np.concatenate([rows.y for rows in tested])
    weight = np.concatenate([weights_or_ones(rows.weight, len(rows)) for rows in tested])
    # Dates and texts are new in every batch, so their bins would say nothing there.
    frame = pd.concat([rows.columns(inputs) for rows in tested]).select_dtypes(["number", "category"])
    binned = [fit_bins(values) for _, values in frame.items()]
    sizes = [bin_count(bins) for bins in binned]
    widths, margins = fit_bounds(predicted, actual, bins_by_row(binned, frame), sizes, level, weight)
    return Bounds(
        level=level,
        inputs=tuple(binned[place] for place in widths.factors),
        widths=widths.model_copy(update={"factors": dict(enumerate(widths.factors.values()))}),
        margins=margins,
        never_negative=bool(development.y.min() >= 0),
    )


def _like_use(folds: Sequence[PreparedFold], level: float) -> slice:
    """In the early folds a key's past has no season yet, so their errors are far larger than those to come."""
    if "past" not in folds[-1].training.preparation.features[-1]:
        return slice(None)
    rows = np.cumsum([len(fold.validation) for fold in reversed(folds)])
    return slice(-1 - int(np.searchsorted(rows, ROWS_OVER * rows_needed(level))), None)
