"""The bins in which a column's rows are counted, fixed at training."""

import numpy as np
import pandas as pd

from ..learners.features import PART_LEVELS, DatePart, part_codes
from ..measures.drift import decile_edges
from ..schemas.contract import LEAST_STORED_ROWS
from ..schemas.monitoring import Bins

MOST_LEVELS = 20
LEAST_LEVEL_SHARE = 0.01
OTHER, UNSEEN, BLANK = -3, -2, -1  # the last bins of a category; a number has only the last


def fit_bins(values: pd.Series, part: DatePart | None = None, known: tuple[str, ...] = ()) -> Bins:
    """`known` are the levels that a batch will be read by. The others count as unseen, as they will there."""
    name, once = str(values.name), 0
    if part is not None:
        bins = Bins(column=name, part=part, levels=tuple(PART_LEVELS[part]), rows=())
    elif values.dtype == float:
        bins = Bins(column=name, edges=decile_edges(values.dropna().to_numpy()), rows=())
    else:
        seen = values.value_counts()
        least = max(LEAST_STORED_ROWS, LEAST_LEVEL_SHARE * seen.sum())
        seen = seen.loc[seen.index.isin(known) | (not known)]
        common = seen.loc[seen >= least].index[:MOST_LEVELS]
        bins = Bins(column=name, levels=tuple(map(str, common)), rows=())
        once = int((seen == 1).sum()) if known else 0
    rows = count_rows(bins, values, known)
    if once:  # a level seen once stands for those that new rows will bring (Good and Turing)
        rows[[OTHER, UNSEEN]] += (-once, once)
    return bins.model_copy(update={"rows": tuple(rows.tolist())})


def bin_count(bins: Bins) -> int:
    return len(bins.levels or ()) + 3 if bins.edges is None else len(bins.edges) + 2


def count_rows(bins: Bins, values: pd.Series, known: tuple[str, ...] = ()) -> np.ndarray:
    return np.bincount(bin_of(bins, values, known), minlength=bin_count(bins))


def bin_of(bins: Bins, values: pd.Series, known: tuple[str, ...] = ()) -> np.ndarray:
    """Each row's bin. A level that is not among the `known` ones, where there are any, is unseen."""
    size = bin_count(bins)
    if bins.part is not None:
        found = part_codes(values, bins.part)
    elif bins.edges is not None:
        found = np.searchsorted(bins.edges, values.to_numpy(float))
    else:
        levels = values.astype("category").cat
        places = pd.Index(bins.levels or (), dtype="str").get_indexer(levels.categories)
        rare = np.where(levels.categories.isin(known) | (not known), size + OTHER, size + UNSEEN)
        found = np.append(np.where(places < 0, rare, places), 0)[levels.codes]
    return np.where(values.isna(), size + BLANK, found).astype(np.intp)
