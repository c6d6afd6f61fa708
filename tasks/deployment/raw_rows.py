"""Rows of the holdout, read and built again as `score` would, by a model's own contract."""

from collections.abc import Iterator, Sequence

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, Reading
from ...schemas.contract import Contract
from ...selection.dataset import Dataset
from ...tables import conform, read_batches
from ...tables.building import Builder, Sources, made_from
from ...tables.building.related import as_read
from ...tables.formats.sources import list_files
from ..data_understanding.records import Understanding


def as_score_reads(
    brief: Brief, understanding: Understanding, contract: Contract, rows: Dataset, needed: Sequence[str]
) -> pd.DataFrame:
    """The needed columns of these rows of the holdout.

    The rows of a database or of [outcome], or of a file that has changed since, start from the cells that the run read.
    """
    raw = as_read(contract)
    names = [name for name in made_from(contract, needed) if name in raw.by_name()]
    cells = None if brief.outcome else _read_again(brief, understanding, contract, rows, names)
    cells = rows.columns(names) if cells is None else cells
    # Under the source's names, since a rename may give a column the old name of another.
    cells = cells.rename(columns={column.name: column.source_name for column in raw.columns})
    return Builder(contract, brief, related_sources(brief, understanding)).conform(cells, needed).frame


def related_sources(brief: Brief, understanding: Understanding) -> Sources:
    """Where this run found each related table."""
    keys = {} if understanding.frame is None else dict.fromkeys(brief.keys_table, understanding.frame)
    return {**brief.related, **(understanding.tables or {}), **keys}


def _read_again(
    brief: Brief, understanding: Understanding, contract: Contract, rows: Dataset, names: list[str]
) -> pd.DataFrame | None:
    """None unless the same rows are found in the same places, which their outcomes show."""
    raw = as_read(contract)
    witnesses = [name for name in made_from(contract, [understanding.target.name]) if name in raw.by_name()]
    wanted = list(dict.fromkeys([*names, *witnesses]))
    places, back = np.unique(understanding.source_rows[rows.rows], return_inverse=True)
    if brief.data.validation or understanding.frame is None:
        parts = list(_from_files(brief, raw, wanted, places))
    else:
        parts = [conform(understanding.frame.iloc[places], raw, wanted).frame]
    if sum(map(len, parts)) < len(places):
        return None
    cells = pd.concat(parts).iloc[back]
    are_same = all(np.array_equal(_pattern(cells.loc[:, name]), _pattern(rows.column(name))) for name in witnesses)
    return cells.loc[:, names] if are_same else None


def _from_files(brief: Brief, raw: Contract, names: list[str], places: np.ndarray) -> Iterator[pd.DataFrame]:
    """A chunk at a time. A query is not run again: it may be dear, and promises no order."""
    data, start = brief.data, 0
    reading = Reading(source=data.validation) if data.validation else data
    if not list_files(reading.source):
        return
    for batch in read_batches(reading, raw, names, trained=data):
        end = start + len(batch.frame)
        yield batch.frame.iloc[places[(places >= start) & (places < end)] - start]
        start = end


def _pattern(values: pd.Series) -> np.ndarray:
    """Which cells are equal, whatever their type."""
    return pd.factorize(values)[0]
