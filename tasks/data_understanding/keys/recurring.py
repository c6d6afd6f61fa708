"""Keys that are inputs too, because the rows that a model will meet share their values."""

import numpy as np

from ....selection.dataset import Dataset
from ..bands import FEWEST_ROWS_SHOWN
from ..skill import draw_sample
from ..table import TypedTable
from .detection import key_groups, repeating_keys
from .level_means import outcome_columns, variance_explained


def recurring_keys(table: TypedTable, development: Dataset, held: np.ndarray) -> tuple[str, ...]:
    """Under a time split, the keys that most later rows share and that tell of the target."""
    # A key with events speaks through their summaries.
    links = [
        related.link for related in table.source.contract.related.values() if related.link and related.link.history
    ]
    barred = {*table.named.ids, *table.named.keep, *(name for link in links for name in link.key)}
    keys = [
        name
        for name in dict.fromkeys([*repeating_keys(table), *table.having("group")])
        if name not in barred and table.columns[name].role != "dropped"
    ]
    if not keys or (sample := draw_sample(development, table.brief.modelling.seed)) is None:
        return ()
    outcomes, recurring = outcome_columns(sample), []
    for name in keys:
        codes = key_groups(table, name)
        is_known = np.bincount(codes[development.rows], minlength=codes.max() + 1) >= FEWEST_ROWS_SHOWN
        if is_known[codes[held]].mean() >= 0.5 and variance_explained(codes[sample.rows], outcomes, sample.fold):
            recurring.append(name)
    return tuple(recurring)
