"""A caller's DataFrame, which is never changed."""

from collections.abc import Collection

import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.errors import BadInput
from ..blocks import Block, column_of
from ..names import distinct_names

FRAME_LABEL = "the table"


def frame_names(frame: pd.DataFrame) -> list[str]:
    return distinct_names(_written(frame))


def read_frame(frame: pd.DataFrame, only: Collection[str] | None = None) -> Block:
    written = _written(frame)
    names = distinct_names(written)
    columns = {
        name: _arrow(values) for name, values in zip(names, _series(frame), strict=True) if only is None or name in only
    }
    unnamed = frozenset(name for name, text in zip(names, written, strict=True) if not text.strip())
    return Block(columns, np.arange(len(frame)) + 1, unnamed)


def _written(frame: pd.DataFrame) -> list[str]:
    if not isinstance(frame, pd.DataFrame):
        raise BadInput(f"The table must be a pandas DataFrame, not {type(frame).__name__}.")
    return [
        " ".join(map(str, name)) if isinstance(name, tuple) else "" if name is None else str(name)
        for name in [*frame.columns, *_index_names(frame)]
    ]


def _index_names(frame: pd.DataFrame) -> list:
    """A named index is a column that was moved there, as Parquet also takes it."""
    return [name for name in dict.fromkeys(frame.index.names) if name is not None and name not in frame.columns]


def _series(frame: pd.DataFrame) -> list[pd.Series]:
    levels = [pd.Series(frame.index.get_level_values(name)) for name in _index_names(frame)]
    return [values for _, values in frame.items()] + levels


def _arrow(values: pd.Series) -> pa.ChunkedArray:
    kind = values.dtype
    if isinstance(kind, pd.CategoricalDtype):
        codes = values.cat.codes.to_numpy()
        levels = _arrow(pd.Series(kind.categories)).combine_chunks()
        return pa.chunked_array([pa.DictionaryArray.from_arrays(pa.array(codes, pa.int32(), mask=codes < 0), levels)])
    if isinstance(kind, pd.SparseDtype):
        return _arrow(values.sparse.to_dense())
    if isinstance(kind, pd.PeriodDtype):
        return _arrow(values.dt.to_timestamp())
    if kind == np.dtype(object) or kind.kind == "c" or isinstance(kind, pd.IntervalDtype):
        return column_of(values.astype(object).where(values.notna(), None).tolist())
    array = pa.array(values, from_pandas=True)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
