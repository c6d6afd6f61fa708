"""How much of a text, or of a long list of codes, a model does not know."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ..learners.features import Feature, unknown_share
from ..schemas.monitoring import Bins

LEVELS = {"words": ("known words", "unknown words"), "values": ("known values", "new values")}
UNKNOWN = 1  # the bin
MOST_ROWS = 2000  # whose words are counted


def fit_novelty(unseen_rows: pd.DataFrame, features: Sequence[Feature], column: str, has_words: bool) -> Bins:
    """The usual rate, from rows that these features were not learned from."""
    unknown = "words" if has_words else "values"
    rows = count_unknown(unseen_rows.loc[:, column], features).round().astype(int)
    return Bins(column=column, unknown=unknown, levels=LEVELS[unknown], rows=tuple(rows.tolist()))


def anything_goes(column: str, has_words: bool) -> Bins:
    """With no usual rate, none is too high."""
    unknown = "words" if has_words else "values"
    return Bins(column=column, unknown=unknown, levels=LEVELS[unknown], rows=(0, 1, 0, 0, 0))


def count_unknown(values: pd.Series, features: Sequence[Feature]) -> np.ndarray:
    """In the bins of a category, for shuffled rows. A row of words is shared between the known and the unknown."""
    values = values.head(MOST_ROWS)
    shares = unknown_share(values.to_frame(), features, str(values.name))
    unknown, blank = 0.0 if shares is None else np.nansum(shares), values.isna().sum()
    return np.array([len(values) - blank - unknown, unknown, 0, 0, blank])
