"""Read new rows by a stored contract, all at once or a chunk at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..schemas.brief import Reading
from ..schemas.contract import Contract
from ..schemas.errors import BadInput, NoRows, did_you_mean
from ..schemas.frames import frame_of
from .blocks import Block, Request, column_of, in_chunks
from .formats.frames import FRAME_LABEL, frame_names, read_frame
from .formats.nested import Fields
from .formats.sources import label_of, open_parts
from .names import distinct_names, match_columns, name_key, position_name, quoted
from .records import Batch
from .typing.batch_notation import BatchNotation
from .typing.reader import ColumnReader
from .typing.sentinels import stated_codes
from .words import fold
from .written import Written

CHUNK_ROWS = 100_000
Rows = pd.DataFrame | list[dict[str, Any]]


class MissingColumns(BadInput):
    def __init__(self, message: str, names: Sequence[str] = ()) -> None:
        super().__init__(message)
        self.names = tuple(names)


def conform(rows: Rows, contract: Contract, needed: Sequence[str], optional: Sequence[str] = ()) -> Batch:
    """The needed columns of a caller's frame or dicts, and the optional ones that it has, as the contract says."""
    wanted = _Wanted(id(contract), tuple(needed), tuple(optional), contract)
    if isinstance(rows, list):
        fields = Fields(rows, FRAME_LABEL)
        names, sources, readers = _layout(wanted, tuple(fields.names))
        cells = dict(zip(names, zip(*map(fields.row, rows), strict=True), strict=True))
        block = Block({source: column_of(cells[source]) for source in sources.values()}, np.arange(len(rows)) + 1)
    else:
        names = frame_names(rows)
        by_position = next((known for known in _positions(contract) if len(known) == len(names)), None)
        if by_position and list(rows.columns) == list(range(len(names))):
            rows, names = rows.set_axis(by_position, axis="columns"), by_position
        _, sources, readers = _layout(wanted, tuple(names))
        block = read_frame(rows, only=set(sources.values()))
    return _batch(block, readers, sources, BatchNotation(readers, sources, lambda: [block], None, FRAME_LABEL))


@dataclass(frozen=True)
class _Wanted:
    """A key of the cache. It holds its contract, so no other can be given the same id."""

    contract_id: int
    needed: tuple[str, ...]
    optional: tuple[str, ...]
    contract: Contract = field(compare=False)


@lru_cache(maxsize=16)
def _layout(wanted: _Wanted, header: tuple[str, ...]) -> tuple[list[str], dict[str, str], dict[str, ColumnReader]]:
    """The distinct names, the source of each column, and its reader. They take longer to make than a row to read."""
    names = distinct_names(header)
    sources = _sources(names, wanted.contract, wanted.needed, wanted.optional, FRAME_LABEL)
    return names, sources, _readers(wanted.contract, sources)


def read_batches(
    reading: Reading,
    contract: Contract,
    needed: Sequence[str],
    optional: Sequence[str] = (),
    chunk_rows: int = CHUNK_ROWS,
    trained: Reading | None = None,
) -> Iterator[Batch]:
    """As `conform`, for any source. Every batch has the same columns, and at most `chunk_rows` rows.

    The separator, encoding and sheet that training stated, in `trained`, are used where they fit the batch.
    """
    expected = frozenset(name_key(name) for column in contract.columns for name in (column.name, column.source_name))
    request = Request(
        reading, label_of(reading.source), expected, _positions(contract), trained, contract.code_pages, contract
    )
    contract = _with_missing(contract, reading)
    parts = open_parts(request)
    readers: dict[str, ColumnReader] = {}
    if len(parts) > 1:  # find a missing column before any work, and an optional one that only some files have
        for part in parts:
            names = list(next(part.preview()).columns)
            readers |= _readers(contract, _sources(names, contract, needed, optional, part.request.label))
    rows = 0
    for part in parts:
        blocks = part.blocks()
        first = next(blocks)
        sources = _sources(list(first.columns), contract, needed, optional, part.request.label)
        readers = readers or _readers(contract, sources)
        notation = BatchNotation(readers, sources, part.preview, reading, part.request.label)
        for block in in_chunks(chain([first], blocks), chunk_rows):
            rows += len(block)
            yield replace(_batch(block, readers, sources, notation), findings=tuple(request.notes.findings()))
    if not rows:
        raise NoRows(f"There are no rows in {request.label}, only a header.")


def _with_missing(contract: Contract, reading: Reading) -> Contract:
    """The contract with the batch's own spellings of missing added."""
    if not reading.na_values:
        return contract
    words, codes = tuple(map(fold, reading.na_values)), stated_codes(reading)
    columns = tuple(
        column.updated(missing_words=column.missing_words + words, missing_codes=column.missing_codes + codes)
        for column in contract.columns
    )
    return contract.model_copy(update={"columns": columns})


def _positions(contract: Contract) -> tuple[tuple[str, ...], ...]:
    """For a contract from a file with no header: its columns in order, with the target and without."""
    last = contract.columns[-1].source_name.removeprefix("column_")
    if contract.header or not last.isdecimal():
        return ()
    names = tuple(map(position_name, range(int(last))))
    target = contract.target and contract.by_name()[contract.target.name].source_name
    return names, tuple(name for name in names if name != target)


def _sources(
    present: Sequence[str], contract: Contract, needed: Sequence[str], optional: Sequence[str], label: str
) -> dict[str, str]:
    """The batch's name for each wanted column that it has."""
    matched = match_columns(present, contract)
    columns = contract.by_name()
    if absent := [columns[name] for name in needed if name not in matched]:
        names = [column.source_name for column in absent]
        hint = did_you_mean(names[0], set(present) - set(matched.values())) if len(absent) == 1 else ""
        if not hint and any((column.role, column.type) == ("time", "date") for column in absent):
            hint = " Add the date, or score all rows as of one date with --as-of."
        noun = "column" if len(absent) == 1 else "columns"
        message = f"No {noun} {quoted(names, limit=len(names))} in {label}, which the model needs.{hint}"
        raise MissingColumns(message, names)
    return {name: matched[name] for name in (*needed, *optional) if name in matched}


def _readers(contract: Contract, names: Iterable[str]) -> dict[str, ColumnReader]:
    columns = contract.by_name()
    return {name: ColumnReader(columns[name]) for name in names}


def _batch(
    block: Block, readers: Mapping[str, ColumnReader], sources: Mapping[str, str], notation: BatchNotation
) -> Batch:
    columns, problems = {}, {}
    for name, reader in readers.items():
        source = sources.get(name)
        raw = pa.chunked_array([pa.nulls(len(block), pa.string())]) if source is None else block.columns[source]
        columns[name], found = reader.read(
            raw, partial(notation.second, name), block.value_labels.get(source or "", {})
        )
        if found is not None:
            problems[name] = found
    frame = frame_of(columns, pd.RangeIndex(len(block)))
    return Batch(frame, problems, written=Written(block, sources))
