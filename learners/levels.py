"""The values of a column of many levels, or of a pair of them, as sorted arrays that a batch is looked up in."""

import re
from collections.abc import Sequence
from typing import TypedDict

import numpy as np
import pandas as pd

LEAST_ROWS = 5  # a word or a name that fewer rows have could point to a person, and is never stored
CODE = re.compile(r"[^\s@]*\d[^\s@]*")


class Levels(TypedDict):
    """A key is a row's place among the `values` of one column. Of two, it is the first place times `span`, plus the
    second. The place after a column's last value is that of a blank."""

    columns: list[str]
    values: list[np.ndarray]  # of each column, sorted: numbers or text
    keys: np.ndarray  # sorted


def may_be_stored(level: str, rows: int) -> bool:
    """A code such as A-1042 is no word, name or address."""
    return rows >= LEAST_ROWS or CODE.fullmatch(level) is not None


def places_in(ordered: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Each value's place in a sorted array, or -1."""
    if not len(ordered):
        return np.full(len(values), -1)
    places = np.searchsorted(ordered, values).clip(max=len(ordered) - 1)
    return np.where(ordered[places] == values, places, -1)


def storable_values(cells: pd.Series) -> np.ndarray:
    if pd.api.types.is_numeric_dtype(cells):
        return np.unique(cells.dropna().to_numpy(float))
    rows = cells.value_counts(sort=False)
    kept = (str(level) for level, count in rows[rows > 0].items() if may_be_stored(str(level), count))
    return np.array(sorted(kept), dtype=str)


def distinct_values(cells: pd.Series) -> tuple[np.ndarray, pd.Index]:
    """Each row's place among them, or -1 for a blank. They may include levels that no row has."""
    if isinstance(cells.array, pd.Categorical):
        return cells.array.codes, cells.array.categories
    return pd.factorize(cells)


def value_places(values: np.ndarray, cells: pd.Series) -> np.ndarray:
    """-1 for a value that is not among them."""
    codes, distinct = distinct_values(cells)
    found = places_in(values, np.asarray(distinct, float if values.dtype == float else object))
    return np.append(found, len(values))[codes]


def keys_of(values: Sequence[np.ndarray], places: Sequence[np.ndarray]) -> np.ndarray:
    keys = np.zeros(len(places[0]), np.int64)
    for known, place in zip(values, places, strict=True):
        keys = np.where((keys < 0) | (place < 0), -1, keys * (len(known) + 1) + place)
    return keys


def level_places(levels: Levels, frame: pd.DataFrame) -> np.ndarray:
    """Each row's place among the keys, or -1 where its value is new."""
    columns = zip(levels["values"], levels["columns"], strict=True)
    places = [value_places(values, frame.loc[:, name]) for values, name in columns]
    return places_in(levels["keys"], keys_of(levels["values"], places))


def level_values(levels: Levels) -> list[tuple[str | float | None, ...]]:
    """For each key, the value of each column. None is a blank."""
    places = np.unravel_index(levels["keys"], [len(values) + 1 for values in levels["values"]])
    columns = (
        np.array([*values.tolist(), None], object)[at] for values, at in zip(levels["values"], places, strict=True)
    )
    return list(zip(*columns, strict=True))
