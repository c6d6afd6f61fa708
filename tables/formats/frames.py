"""A caller's DataFrame, which is never changed."""

from collections.abc import Collection, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.contract import was_code
from ...schemas.errors import BadInput
from ..blocks import Block, column_of
from ..names import distinct_names
from .nested import Fields

FRAME_LABEL = "the table"


def frame_names(frame: pd.DataFrame) -> list[str]:
    return distinct_names([name for name, _ in _columns(frame)])


def read_frame(frame: pd.DataFrame, only: Collection[str] | None = None) -> Block:
    written = list(_columns(frame))
    named = dict(zip(distinct_names([name for name, _ in written]), written, strict=True))
    columns = {name: _arrow(values) for name, (_, values) in named.items() if only is None or name in only}
    unnamed = frozenset(name for name, (text, _) in named.items() if not text.strip())
    return Block(columns, np.arange(len(frame)) + 1, unnamed)


def _columns(frame: pd.DataFrame) -> Iterator[tuple[str, pd.Series]]:
    if not isinstance(frame, pd.DataFrame):
        raise BadInput(f"The table must be a pandas DataFrame, not {type(frame).__name__}.")
    # A named index is a column that was moved there, as Parquet also takes it.
    moved = [name for name in dict.fromkeys(frame.index.names) if name is not None and name not in frame.columns]
    for name, values in [*frame.items(), *((name, pd.Series(frame.index.get_level_values(name))) for name in moved)]:
        name = " ".join(map(str, name)) if isinstance(name, tuple) else "" if name is None else str(name)
        may_nest = values.dtype == np.dtype(object) or isinstance(values.dtype, pd.ArrowDtype)
        if may_nest and isinstance(next(iter(values.dropna()), None), dict):
            records = [{name: value} for value in _objects(values)]
            fields = Fields(records, FRAME_LABEL)
            yield from pd.DataFrame(map(fields.row, records), columns=fields.names, dtype=object).items()  # pyright: ignore
        else:
            yield name, values


def _objects(values: pd.Series) -> list[Any]:
    return values.astype(object).where(values.notna(), None).tolist()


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
        return column_of(_objects(values))
    if kind == np.dtype(float):
        numbers = values.to_numpy()
        return pa.chunked_array([pa.array(numbers, mask=np.isnan(numbers) & ~was_code(numbers))])
    array = pa.array(values, from_pandas=True)
    return array if isinstance(array, pa.ChunkedArray) else pa.chunked_array([array])
