"""The values of a column of many levels, or of a pair of them, as sorted arrays that a batch is looked up in."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from typing import Any, TypedDict

import numpy as np
import pandas as pd

from ..schemas.frames import Array

LEAST_ROWS = 5  # a word or a name that fewer rows have could point to a person, and is never stored
CODE = re.compile(r"[^\s@]*\d[^\s@]*")
WORD = re.compile(r"[^\W\d_]{4,}")


class Levels(TypedDict):
    """A key is a row's place among the `values` of one column. Of two, it is the first place times `span`, plus the
    second. The place after a column's last value is that of a blank."""

    columns: list[str]
    values: list[np.ndarray]  # of each column, sorted: numbers or text
    keys: np.ndarray  # sorted


def storable_levels(rows: Mapping[str, int]) -> list[str]:
    """Of levels with their rows: the common ones, and codes such as A-1042 or shop17 that spell no rare word."""
    words = Counter[str]()
    for level, count in rows.items():
        words.update(dict.fromkeys(WORD.findall(level), count))
    return [
        level
        for level, count in rows.items()
        if count >= LEAST_ROWS
        or (CODE.fullmatch(level) and all(words[word] >= LEAST_ROWS for word in WORD.findall(level)))
    ]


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
    kept = storable_levels({str(level): count for level, count in rows.items() if count})
    return np.array(sorted(kept), dtype=str)


def distinct_values(cells: Array) -> tuple[np.ndarray, list[Any]]:
    """Each row's place among them, or -1 for a blank. They may include levels that no row has."""
    if isinstance(cells, pd.Categorical) and len(cells) < len(cells.categories):
        used, codes = np.unique(np.append(cells.codes, -1), return_inverse=True)
        return codes[:-1] - 1, cells.categories.array[used[1:]].tolist()
    if isinstance(cells, pd.Categorical):
        return cells.codes, cells.categories.array.tolist()
    codes, distinct = pd.factorize(cells)
    return codes, distinct.tolist()


def value_places(values: np.ndarray, cells: Array) -> np.ndarray:
    """-1 for a value that is not among them."""
    codes, distinct = distinct_values(cells)
    found = places_in(values, np.array(distinct, float if values.dtype == float else _text_like(values)))
    return np.append(found, len(values))[codes]


def keys_of(values: Sequence[np.ndarray], places: Sequence[np.ndarray]) -> np.ndarray:
    keys = np.zeros(len(places[0]), np.int64)
    for known, place in zip(values, places, strict=True):
        keys = np.where((keys < 0) | (place < 0), -1, keys * (len(known) + 1) + place)
    return keys


def _text_like(values: np.ndarray) -> str:
    """One letter longer than any of them, so that a long text is cut, and yet equals none."""
    return f"U{values.itemsize // 4 + 1}"


def level_values(levels: Levels) -> list[tuple[str | float | None, ...]]:
    """For each key, the value of each column. None is a blank."""
    places = np.unravel_index(levels["keys"], [len(values) + 1 for values in levels["values"]])
    columns = (
        np.array([*values.tolist(), None], object)[at] for values, at in zip(levels["values"], places, strict=True)
    )
    return list(zip(*columns, strict=True))
