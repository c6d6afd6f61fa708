"""Nested fields become columns, named as applicant.age. Arrow's own richer types become plain ones."""

import datetime as dt
import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..blocks import Block, to_numpy
from ..names import distinct_names
from ..typing.units import TIME_SIZES
from .limits import check_width

MOST_FIELDS = 200  # with more, the keys are data, and the field stays one column of text


class Fields:
    """The columns of some records. A key may first appear in the last of them."""

    def __init__(self, records: Iterable[dict[Any, Any]], label: str) -> None:
        self._whole: set[Any] = set()
        parents: dict[Any, Any] = {}  # for each column, the key of the record that it comes from
        widths = Counter[Any]()
        filled: set[Any] = set()
        self.records = 0
        for record in records:
            self.records += 1
            check_width(len(record), label)
            flat = self._flat(record)
            if not flat.keys() <= filled:
                filled.update(key for key, value in flat.items() if value is not None)
            if new := {key: key[0] if isinstance(key, tuple) else key for key in flat if key not in parents}:
                parents |= new
                widths.update(new.values())
                if too_wide := {top for top in new.values() if widths[top] > MOST_FIELDS}:
                    self._whole |= too_wide
                    parents = {(top if top in self._whole else key): top for key, top in parents.items()}
                check_width(len(parents), label)
        paths = [key if isinstance(key, tuple) else (key,) for key in parents]
        outer = {path[:depth] for path in paths for depth in range(1, len(path))}
        self._keys = [key for key, path in zip(parents, paths, strict=True) if key in filled or path not in outer]
        self.names = [".".join(map(str, key)) if isinstance(key, tuple) else str(key) for key in self._keys]

    def row(self, record: dict[Any, Any]) -> list[Any]:
        return list(map(self._flat(record).get, self._keys))

    def _flat(self, record: dict[Any, Any]) -> dict[Any, Any]:
        return dict(_leaves(record, (), self._whole)) if dict in map(type, record.values()) else record


def _leaves(record: dict[Any, Any], path: tuple[Any, ...], whole: Collection[Any]) -> Iterator[tuple[Any, Any]]:
    for key, value in record.items():
        if isinstance(value, dict) and key not in whole:
            yield from _leaves(value, (*path, key), ())
        else:
            yield (*path, key) if path else key, value


def arrow_blocks(tables: Iterable[pa.Table], schema: pa.Schema) -> Iterator[Block]:
    done = 0
    for table in tables:
        yield _block(table, done)
        done += len(table)
    if not done:
        yield _block(pa.table([pa.nulls(0, field.type) for field in schema], schema=schema), 0)


def _block(table: pa.Table, done: int) -> Block:
    fields = zip(table.schema, table.columns, strict=True)
    columns = [plain for field, column in fields for plain in _plain(field.name, field, column)]
    names = distinct_names([name for name, _ in columns])
    return Block(dict(zip(names, (cells for _, cells in columns), strict=True)), np.arange(len(table)) + done + 1)


def _plain(name: str, field: pa.Field, column: pa.ChunkedArray) -> Iterator[tuple[str, pa.ChunkedArray]]:
    metadata, kind = field.metadata or {}, field.type
    frequency = getattr(kind, "freq", None)  # pandas' periods are known to Arrow only once pandas has written one
    if metadata.get(b"ARROW:extension:name") == b"pandas.period":
        frequency = json.loads(metadata[b"ARROW:extension:metadata"])["freq"]
    if isinstance(kind, pa.ExtensionType):
        column = pa.chunked_array([chunk.storage for chunk in column.chunks], kind.storage_type)
    if frequency:
        ordinals = to_numpy(column.fill_null(np.iinfo(np.int64).min))
        yield name, pa.chunked_array([pa.array(pd.PeriodIndex.from_ordinals(ordinals, freq=frequency).to_timestamp())])
    elif pa.types.is_struct(column.type):
        for inner, cells in zip(column.type, column.flatten(), strict=True):
            yield from _plain(f"{name}.{inner.name}", inner, cells)
    elif pa.types.is_interval(kind):
        spans = [
            span and dt.timedelta(span.days, span.months * TIME_SIZES["month"] + span.nanoseconds / 1e9)
            for span in column.to_pylist()
        ]
        yield name, pa.chunked_array([pa.array(spans, pa.duration("us"))])
    elif not name.startswith("__index_level_"):
        yield name, column
