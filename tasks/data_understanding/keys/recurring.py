"""Keys that are inputs too, because the rows that a model will meet share their values."""

import numpy as np

from ....selection.dataset import Dataset
from ..bands import FEWEST_ROWS_SHOWN
from ..skill import draw_sample
from ..statistics import MOST
from ..table import TypedTable
from .detection import is_personal, key_groups, repeating_keys, summarised_keys
from .level_means import outcome_columns, variance_explained


def recurring_keys(table: TypedTable, development: Dataset, held: np.ndarray, group: str | None) -> tuple[str, ...]:
    """The key that rows are grouped by is among them only under a time split, where it tells of the target."""
    barred = {*table.named.ids, *table.named.keep, *summarised_keys(table)}
    recurring = []
    for name in dict.fromkeys([*repeating_keys(table), *table.having("group")]):
        column = table.columns[name]
        if name in barred or column.role == "dropped" or is_personal(column, table.facts[name]):
            continue
        codes = key_groups(table, name)
        earlier_rows = np.bincount(codes[development.rows], minlength=codes.max() + 1)[codes[held]]
        known = float(np.mean(earlier_rows >= FEWEST_ROWS_SHOWN)) if len(earlier_rows) else 0.0
        if name != group:
            is_input = known >= 1 - MOST
        else:
            is_input = table.time_axis is not None and known >= 0.5 and _tells_of_target(table, development, codes)
        recurring += [name] * is_input
    return tuple(recurring)


def _tells_of_target(table: TypedTable, development: Dataset, codes: np.ndarray) -> bool:
    sample = draw_sample(development, table.brief.modelling.seed)
    return sample is not None and variance_explained(codes[sample.rows], outcome_columns(sample), sample.fold) > 0
