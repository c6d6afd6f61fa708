"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa

from ...schemas.errors import BadInput
from ..blocks import Block, Request, block_rows
from ..names import distinct_names

CELL_BYTES = 8
BUFFER_BYTES = 1 << 16


def read_parquet(path: Path, request: Request) -> Iterator[Block]:
    with _open(path, request.label) as file:
        schema = file.schema_arrow
        kept = [index for index, name in enumerate(schema.names) if not name.startswith("__index_level_")]
        names = distinct_names([schema.names[index] for index in kept])
        batches = file.iter_batches(block_rows(len(names))) if file.metadata.num_rows else [schema.empty_table()]
        done = 0
        for batch in batches:
            columns = pa.table(batch).select(kept).columns
            yield Block(dict(zip(names, columns, strict=True)), np.arange(done, done + len(batch)) + 1)
            done += len(batch)


def parquet_size(path: Path) -> float:
    with _open(path, path.name) as file:
        return file.metadata.num_rows * file.metadata.num_columns * CELL_BYTES


@contextmanager
def _open(path: Path, label: str) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as raw:
        try:
            yield ParquetFile(raw, buffer_size=BUFFER_BYTES, pre_buffer=False)
        except (pa.ArrowException, OSError):
            raise BadInput(f"{label} is not a whole Parquet file. Export or copy it again.") from None
