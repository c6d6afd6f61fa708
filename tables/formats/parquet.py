"""Parquet files. Folders named as year=2024 above a file are columns of it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import takewhile
from pathlib import Path
from typing import Any
from urllib.parse import unquote

import pyarrow as pa

from ...schemas.errors import BadInput
from ..blocks import Block, Request, block_rows
from .limits import CELL_BYTES, MAX_COLUMNS, check_width
from .nested import arrow_blocks

BUFFER_BYTES = 1 << 16
FOOTER_BYTES = 1 << 25
MARK = b"PAR1"
NO_PARTITION = "__HIVE_DEFAULT_PARTITION__"


def read_parquet(path: Path, request: Request) -> Iterator[Block]:
    partitions = {unquote(key): unquote(value) for key, value in (name.split("=", 1) for name in _folders(path))}
    with _open(path, request.label) as file:
        batches = file.iter_batches(block_rows(file.metadata.num_columns)) if file.metadata.num_rows else []
        for block in arrow_blocks(map(pa.table, batches), file.schema_arrow):
            added = {
                name: pa.chunked_array([pa.repeat("" if value == NO_PARTITION else value, len(block))])
                for name, value in partitions.items()
                if name not in block.columns
            }
            yield replace(block, columns=block.columns | added)


def partition_folders(path: Path) -> list[str]:
    """The names of the folders that give a file columns, outermost first. Only a Parquet file has any."""
    if not (folders := _folders(path)):
        return []
    with path.open("rb") as raw:
        return folders if raw.read(len(MARK)) == MARK else []


def _folders(path: Path) -> list[str]:
    return list(takewhile(lambda name: "=" in name[1:], (folder.name for folder in path.parents)))[::-1]


def parquet_size(path: Path) -> float:
    with _open(path, path.name) as file:
        return file.metadata.num_rows * file.metadata.num_columns * CELL_BYTES


@contextmanager
def _open(path: Path, label: str) -> Iterator[Any]:
    from pyarrow.parquet import ParquetFile

    with path.open("rb") as raw:
        try:
            raw.seek(-8, 2)
            footer, mark = int.from_bytes(raw.read(4), "little"), raw.read()
            if footer > FOOTER_BYTES and mark == MARK:
                raise BadInput(
                    f"{label} takes over {FOOTER_BYTES >> 20} MB to describe its columns and row groups, which is the "
                    f"limit. Export at most {MAX_COLUMNS:,} columns, in larger row groups."
                )
            # Spark's and Impala's INT96 times overflow Arrow's default nanoseconds outside the years 1677 to 2262.
            file = ParquetFile(raw, buffer_size=BUFFER_BYTES, pre_buffer=False, coerce_int96_timestamp_unit="us")
            check_width(file.metadata.num_columns, label)
            yield file
        except (pa.ArrowException, OSError):
            raise BadInput(f"{label} is not a whole Parquet file. Export or copy it again.") from None
