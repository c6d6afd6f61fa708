"""Rows as a source gives them, before any column has a type, and the Arrow calls that work on them."""

import datetime as dt
import json
import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from decimal import Decimal
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute

from ..schemas.brief import Reading
from ..schemas.contract import Contract
from .notes import Notes

pc: Any = pyarrow.compute  # its functions are generated on import, so a type checker cannot see them
TEXT = pa.large_string()
BLOCK_CELLS = 1_000_000
EXACT_INTEGERS = 1e15  # every whole number below this survives a float and a spreadsheet
LIKE_THOUSANDS = re.compile(r"-?[1-9]\d{0,2}\.\d{3}")


@dataclass(frozen=True)
class Request:
    """What a format's reader is told."""

    reading: Reading
    label: str
    expected: frozenset[str] = frozenset()  # keys of names that mark the header's row and sheet
    positions: tuple[tuple[str, ...], ...] = ()  # for a batch with no header, the names that each width stands for
    trained: Reading | None = None  # for a batch: what the training brief stated, to be tried where it states nothing
    code_pages: tuple[str, ...] = ()  # for a batch: the contract's
    contract: Contract | None = None  # for a batch: what it is read by
    notes: Notes = field(default_factory=Notes)

    def predates(self, edition: int) -> bool:
        """Whether this is a batch for a model that was trained under earlier rules of reading, which it keeps."""
        return self.contract is not None and all(column.edition < edition for column in self.contract.columns)


@dataclass(frozen=True, repr=False, eq=False)
class Block:
    """Consecutive rows. Every source gives at least one block, even if it has no rows."""

    columns: dict[str, pa.ChunkedArray]
    lines: np.ndarray
    unnamed: frozenset[str] = frozenset()
    separator: str | None = None
    weight: str | None = None  # the column of the rows' weights, where the format has them
    value_labels: dict[str, dict[str, str]] = field(default_factory=dict)  # by column, as the file declares them
    missing_codes: dict[str, tuple[float, ...]] = field(default_factory=dict)  # likewise; those cells are blank already

    def __len__(self) -> int:
        return len(self.lines)

    def part(self, start: int, stop: int) -> "Block":
        columns = {name: cells[start:stop] for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[start:stop])

    def without(self, rows: Any) -> "Block":
        return self.taken(np.delete(np.arange(len(self)), rows)) if len(rows) else self

    def taken(self, rows: np.ndarray) -> "Block":
        columns = {name: cells.take(rows) for name, cells in self.columns.items()}
        return replace(self, columns=columns, lines=self.lines[rows])

    def row(self, index: int) -> list[str]:
        return [(cells[index].as_py() or "").strip() for cells in self.columns.values()]


def block_rows(width: int) -> int:
    return max(BLOCK_CELLS // max(width, 1), 1000)


def block_of_rows(names: Sequence[str], rows: Sequence[Sequence[Any]], lines: Iterable[int]) -> Block:
    """From rows of Python values, all as long as `names`."""
    columns = zip(*rows, strict=True) if rows else [()] * len(names)
    arrays = {name: column_of(values) for name, values in zip(names, columns, strict=True)}
    return Block(arrays, np.fromiter(lines, np.int64))


def column_of(values: Sequence[Any]) -> pa.ChunkedArray:
    """Python values of one plain type keep it. Any others become text."""
    kinds = set(map(type, values)) - {type(None)}
    if kinds <= {str}:
        return pa.chunked_array([pa.array(values, pa.string())])
    if kinds == {float} or (kinds <= {int, float} and all(abs(value or 0) < EXACT_INTEGERS for value in values)):
        return pa.chunked_array([pa.array(values, pa.float64())])
    return pa.chunked_array([pa.array(map(cell_text, values), pa.string())])


def cell_text(value: Any) -> str:
    """A typed value as text that reads back as that value, whatever the cells around it look like."""
    if isinstance(value, str):
        return value
    if isinstance(value, float | np.floating | Decimal):
        text = format(value, "f") if isinstance(value, Decimal) else number_text(float(value))
        return f"{text}0" if LIKE_THOUSANDS.fullmatch(text) else "" if value != value else text
    if value is None or value is pd.NA or value is pd.NaT:
        return ""
    if isinstance(value, dt.datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    if isinstance(value, dict | list):
        return json.dumps(value, ensure_ascii=False, default=str)
    return value.decode(errors="backslashreplace") if isinstance(value, bytes | bytearray) else str(value)


def number_text(value: float) -> str:
    return repr(float(value) + 0.0).removesuffix(".0")


def is_text(kind: pa.DataType) -> bool:
    return pa.types.is_string(kind) or pa.types.is_large_string(kind)


def is_number(kind: pa.DataType) -> bool:
    return pa.types.is_integer(kind) or pa.types.is_floating(kind)


def is_date(kind: pa.DataType) -> bool:
    return pa.types.is_timestamp(kind) or pa.types.is_date(kind)


def to_numpy(values: pa.Array) -> np.ndarray:
    return values.to_numpy(zero_copy_only=False)


def matches(values: pa.Array, pattern: str) -> np.ndarray:
    return to_numpy(pc.match_substring_regex(values, pattern))


def among(values: pa.Array, words: Any) -> np.ndarray:
    return to_numpy(pc.is_in(values, pa.array(list(words), values.type)))


def may_hold(values: pa.Array | pa.ChunkedArray, text: str) -> bool:
    """False only if no cell holds the text. Far quicker than asking each cell."""
    chunks = values.chunks if isinstance(values, pa.ChunkedArray) else [values]
    return any(text.encode() in data.to_pybytes() for chunk in chunks if (data := chunk.buffers()[2]) is not None)


def as_text(column: pa.ChunkedArray) -> pa.ChunkedArray:
    if is_text(column.type) or pa.types.is_integer(column.type) or column.type in (pa.null(), pa.string_view()):
        return column.cast(TEXT)
    if pa.types.is_dictionary(column.type):
        return as_text(column.cast(column.type.value_type))
    if pa.types.is_boolean(column.type):
        return pc.if_else(column, "True", "False").cast(TEXT)
    if pa.types.is_floating(column.type):
        texts = [None if value is None or value != value else number_text(value) for value in column.to_pylist()]
        return pa.chunked_array([pa.array(texts, TEXT)])
    return pa.chunked_array([pa.array(map(cell_text, column.to_pylist()), TEXT)])


def join(blocks: Sequence[Block]) -> Block:
    """One block, from blocks that have the same columns."""
    columns = {name: _join_column([block.columns[name] for block in blocks]) for name in blocks[0].columns}
    codes = {
        name: tuple(sorted({code for block in blocks for code in block.missing_codes.get(name, ())}))
        for name in blocks[0].missing_codes
    }
    lines = np.concatenate([block.lines for block in blocks])
    return replace(blocks[0], columns=columns, lines=lines, missing_codes=codes)


def _join_column(parts: list[pa.ChunkedArray]) -> pa.ChunkedArray:
    if len({part.type for part in parts}) > 1:
        kinds = {part.type for part in parts if part.null_count < len(part)}
        if len(kinds) == 1:
            kind = kinds.pop()
            parts = [part if part.type == kind else pa.chunked_array([pa.nulls(len(part), kind)]) for part in parts]
        else:
            parts = [as_text(part) for part in parts]
    return pa.chunked_array([chunk for part in parts for chunk in part.chunks], parts[0].type)


def in_chunks(blocks: Iterable[Block], rows: int) -> Iterator[Block]:
    """The same rows, `rows` at a time."""
    waiting: list[Block] = []
    for block in blocks:
        waiting.append(block)
        if sum(map(len, waiting)) >= rows:
            joined = join(waiting)
            whole = len(joined) - len(joined) % rows
            yield from (joined.part(start, start + rows) for start in range(0, whole, rows))
            waiting = [joined.part(whole, len(joined))]
    if sum(map(len, waiting)):
        yield join(waiting)
