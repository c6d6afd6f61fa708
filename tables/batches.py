"""Read new rows by a stored contract, all at once or a chunk at a time."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import chain

import pandas as pd
import pyarrow as pa

from ..schemas.brief import Reading
from ..schemas.contract import Contract
from ..schemas.errors import BadInput, NoRows, did_you_mean
from .blocks import Block, Request, in_chunks
from .formats.frames import FRAME_LABEL, frame_names, read_frame
from .formats.sources import label_of, open_parts
from .names import match_columns, name_key, position_name, quoted
from .records import Batch
from .typing.batch_notation import BatchNotation
from .typing.reader import ColumnReader
from .typing.sentinels import stated_codes
from .words import fold
from .written import Written

CHUNK_ROWS = 100_000


def conform(frame: pd.DataFrame, contract: Contract, needed: Sequence[str], optional: Sequence[str] = ()) -> Batch:
    """The needed columns of a caller's frame, and the optional ones it has, typed as the contract says."""
    names = frame_names(frame)
    by_position = next((known for known in _positions(contract) if len(known) == len(names)), None)
    if by_position and list(frame.columns) == list(range(len(names))):
        frame, names = frame.set_axis(by_position, axis="columns"), by_position
    sources = _sources(names, contract, needed, optional, FRAME_LABEL)
    block = read_frame(frame, only=set(sources.values()))
    readers = _readers(contract, sources)
    return _batch(block, readers, sources, BatchNotation(readers, sources, lambda: [block], None, FRAME_LABEL))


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
    if absent := [columns[name].source_name for name in needed if name not in matched]:
        hint = did_you_mean(absent[0], set(present) - set(matched.values())) if len(absent) == 1 else ""
        noun = "column" if len(absent) == 1 else "columns"
        raise BadInput(f"No {noun} {quoted(absent, limit=len(absent))} in {label}, which the model needs.{hint}")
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
    frame = pd.DataFrame(columns, index=pd.RangeIndex(len(block)), copy=False)
    return Batch(frame, problems, written=Written(block, sources))
