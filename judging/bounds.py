"""A version's bounds, applied to rows."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..measures.conformal import bounds_of
from ..schemas.monitoring import Bins, Bounds
from .bins import bin_count, bin_of


def bins_by_row(inputs: Sequence[Bins], frame: pd.DataFrame) -> np.ndarray:
    """A column for each input. One that the frame lacks counts as blank."""
    found = np.empty((len(frame), len(inputs)), np.int16)
    for place, bins in enumerate(inputs):
        found[:, place] = bin_of(bins, frame.loc[:, bins.column]) if bins.column in frame else bin_count(bins) - 1
    return found


def low_and_high(bounds: Bounds, frame: pd.DataFrame, predicted: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    low, high = bounds_of(bounds.widths, bounds.margins, predicted, bins_by_row(bounds.inputs, frame))
    return np.maximum(low, np.minimum(predicted, 0)) if bounds.never_negative else low, high
