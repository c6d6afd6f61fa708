"""Between a DataFrame and its columns' arrays. pandas' usual ways make a Series of each, which is most of the time
that one row takes to score.
"""

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from pandas.api.extensions import ExtensionArray
from pandas.api.internals import create_dataframe_from_blocks

Array = np.ndarray | ExtensionArray
TEXT = pd.StringDtype("pyarrow", np.nan)


def array_of(frame: pd.DataFrame, name: str) -> Any:
    """A column's own array, which must not be written to: NumPy's for a number, a Categorical for a category."""
    return frame._get_column_array(frame.columns.get_loc(name))  # pyright: ignore[reportCallIssue, reportArgumentType]


def values_of(column: pd.Series) -> Array:
    return (
        column.to_numpy()
        if isinstance(column.array, pd.arrays.NumpyExtensionArray) and column.dtype != "str"
        else column.array
    )


def text_array(texts: Sequence[str] | np.ndarray) -> Any:
    return pd.arrays.ArrowStringArray(pa.array(texts, pa.large_string()), dtype=TEXT)


def frame_of(columns: Mapping[str, Array], index: pd.Index, copy: bool = False) -> pd.DataFrame:
    """With `copy`, the columns of each NumPy type share one block, so that a user can add more without a warning."""
    blocks: list[tuple[Any, np.ndarray]] = []
    alike: dict[object, dict[int, np.ndarray]] = {}
    for place, values in enumerate(columns.values()):
        if isinstance(values, np.ndarray):
            alike.setdefault(values.dtype if copy else place, {})[place] = values
        else:
            blocks.append((values, np.array([place])))
    for arrays in alike.values():
        rows = list(arrays.values())
        blocks.append((np.array(rows) if copy else rows[0][None], np.array(list(arrays))))
    return create_dataframe_from_blocks(blocks, index, _titles(tuple(columns)).view())


@lru_cache
def _titles(names: tuple[str, ...]) -> pd.Index:
    return pd.Index(names, dtype="str")
