"""Bounds for each predicted number, learned from the chosen setting's errors in the folds."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pandas as pd

from ...measures.conformal import fit_bounds, rows_needed
from ...schemas.errors import BadInput
from ...schemas.monitoring import Bounds
from ...selection.dataset import Dataset
from ...selection.folds import PreparedFold
from ...selection.trial import Trial
from ...store.bins import bin_count, fit_bins
from ...store.bounds import bins_by_row


def learn_bounds(
    chosen: Trial, folds: Sequence[PreparedFold], development: Dataset, inputs: Sequence[str], level: float
) -> Bounds:
    tested = [replace(fold.validation, table=development.table) for fold in folds]
    predicted = np.concatenate(
        [rows.totals(run.validation)[:, 0] for rows, run in zip(tested, chosen.runs, strict=True)]
    )
    if len(predicted) < rows_needed(level):
        raise BadInput(
            f"evaluation.interval = {level:g} needs the errors of {rows_needed(level):,} rows, and the folds test "
            f"{len(predicted):,}. Lower it, or add rows."
        )
    actual = np.concatenate([rows.y for rows in tested])
    weight = np.concatenate([np.ones(len(rows)) if rows.weight is None else rows.weight for rows in tested])
    frame = pd.concat([rows.columns(inputs) for rows in tested])
    binned = [fit_bins(frame.loc[:, name]) for name in inputs if frame[name].dtype.kind != "M"]
    sizes = [bin_count(bins) for bins in binned]
    widths, margins = fit_bounds(predicted, actual, bins_by_row(binned, frame), sizes, level, weight)
    return Bounds(
        level=level,
        inputs=tuple(binned[place] for place in widths.factors),
        widths=widths.model_copy(update={"factors": dict(enumerate(widths.factors.values()))}),
        margins=margins,
        never_negative=bool(development.y.min() >= 0),
    )
