"""Write a table a chunk at a time. The file appears whole or not at all."""

import codecs
import csv
import gzip
import io
import json
import re
import shutil
import uuid
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any, BinaryIO, cast

import pandas as pd
import pyarrow as pa
import pyarrow.csv as arrow_csv
from filelock import FileLock

from ..schemas.errors import BadInput
from .blocks import as_text, is_number, pc
from .formats.frames import read_frame
from .formats.text_files import format_suffix, is_gzipped
from .workbook_output import Presentation, write_list

FORMULA = r"^\s*[-+=@]"
HARMLESS = r"^[-+]([\d.,]+([eE][-+]?\d+)?%?|[-\d ().]*)$"  # a number, a phone number, or a sign alone
LEFTOVER = re.compile(r"(\.[0-9a-f]{32})\.(part|lock)")

Writer = Callable[[Iterable[pa.Table], Any], None]


def write_table(chunks: Iterable[pd.DataFrame], path: Path, presentation: Presentation | None = None) -> int:
    """Write the chunks, which have the same columns, in the format of the path's suffix. Returns the rows written."""
    suffix = format_suffix(path)
    write: Writer | None = WRITERS.get(suffix)
    if suffix == ".xlsx":
        write = cast(Writer, partial(write_list, presentation=presentation or Presentation()))
    if write is None or (is_gzipped(path) and suffix in (".parquet", ".xlsx")):
        raise BadInput(f"Cannot write {path.name}: end its name in .csv, .tsv, .csv.gz, .parquet, .jsonl or .xlsx.")
    rows = 0

    def tables() -> Iterator[pa.Table]:
        nonlocal rows
        for chunk in chunks:
            rows += len(chunk)
            yield as_arrow(chunk)

    with whole_file(path) as part:
        with part.open("xb") as file:
            if is_gzipped(path):
                with gzip.GzipFile(path.name, "wb", compresslevel=3, fileobj=file) as packed:
                    write(tables(), packed)
            else:
                write(tables(), file)
        if path.suffix.lower() in (".csv", ".tsv"):
            _mark_for_excel(part)
    return rows


@contextmanager
def whole_file(path: Path) -> Iterator[Path]:
    """Gives a temporary name to write to, which takes the place of `path` if the block ends without an error."""
    try:
        if path.is_dir():
            raise BadInput(f"Cannot write {path}: it is a folder.")
        if not path.parent.is_dir():
            raise BadInput(f"Cannot write {path}: there is no folder {path.parent}.")
        clear_leftovers(path.parent)
        with _part(path.parent) as part:
            yield part
            part.replace(path)
    except OSError as error:
        advice = " If another program has it open, close it there." if isinstance(error, PermissionError) else ""
        raise BadInput(f"Cannot write {path}: {error.strerror or error}.{advice}") from None


def csv_text(frame: pd.DataFrame) -> str:
    """What `write_table` would put in a .csv file."""
    _delimited(",", [as_arrow(frame)], text := io.BytesIO())
    return text.getvalue().decode()


def clear_leftovers(folder: Path) -> None:
    """Remove what killed writers left. One that lives holds its lock."""
    for stem in {name[1] for path in folder.glob(".*") if (name := LEFTOVER.fullmatch(path.name))}:
        with suppress(OSError), _part(folder, stem):
            pass


@contextmanager
def _part(folder: Path, stem: str | None = None) -> Iterator[Path]:
    """A temporary name, which is locked while in use and leaves nothing behind."""
    part = folder / f"{stem or '.' + uuid.uuid4().hex}.part"
    with FileLock(part.with_suffix(".lock"), timeout=0 if stem else -1):
        try:
            yield part
        finally:
            for path in (part, part.with_suffix(".lock")):
                with suppress(OSError):
                    path.unlink()


def _mark_for_excel(path: Path) -> None:
    """Excel reads UTF-8 only after a byte order mark. Some programs trip over one, so plain ASCII goes without."""
    with path.open("rb") as file:
        if all(block.isascii() for block in iter(partial(file.read, 1 << 20), b"")):
            return
    with _part(path.parent) as marked:
        with path.open("rb") as file, marked.open("xb") as copy:
            copy.write(codecs.BOM_UTF8)
            shutil.copyfileobj(file, copy)
        marked.replace(path)


def as_arrow(frame: pd.DataFrame) -> pa.Table:
    columns = read_frame(frame.reset_index(drop=True).infer_objects()).columns.values()
    return pa.table(list(map(_plain, columns)), names=list(map(str, frame.columns)))


def _plain(column: pa.ChunkedArray) -> pa.ChunkedArray:
    column = column.cast(column.type.value_type) if pa.types.is_dictionary(column.type) else column
    return pc.if_else(pc.is_nan(column), None, column) if pa.types.is_floating(column.type) else column


def _inert(column: pa.ChunkedArray) -> pa.ChunkedArray:
    """Text that a spreadsheet would run as a formula gets the apostrophe that marks it as text."""
    if is_number(column.type):
        return column
    text = as_text(column)
    starts = pc.unique(pc.utf8_slice_codeunits(text, 0, 1))
    if not pc.any(pc.match_substring_regex(starts, r"[-+=@\s]")).as_py():
        return text
    risky = pc.and_not(pc.match_substring_regex(text, FORMULA), pc.match_substring_regex(text, HARMLESS))
    return pc.if_else(risky, pc.utf8_replace_slice(text, 0, 0, "'"), text)


def _delimited(separator: str, tables: Iterable[pa.Table], file: BinaryIO) -> None:
    options = arrow_csv.WriteOptions(include_header=False, delimiter=separator, batch_size=8192)
    for index, table in enumerate(tables):
        if index == 0:
            header = io.StringIO()
            names = _inert(pa.chunked_array([table.column_names], pa.string())).to_pylist()
            csv.writer(header, delimiter=separator, lineterminator="\n").writerow(names)
            file.write(header.getvalue().encode())
        arrow_csv.write_csv(pa.table(list(map(_inert, table.columns)), names=table.column_names), file, options)


def _json_lines(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    encode = json.JSONEncoder(ensure_ascii=False, default=str).encode
    for table in tables:
        file.write("".join(f"{encode(row)}\n" for row in table.to_pylist()).encode())


def _parquet(tables: Iterable[pa.Table], file: BinaryIO) -> None:
    from pyarrow.parquet import ParquetWriter

    tables = iter(tables)
    first = next(tables, pa.table({}))
    with ParquetWriter(file, first.schema) as writer:
        writer.write_table(first)
        for table in tables:
            writer.write_table(table.cast(first.schema))


WRITERS: dict[str, Writer] = {
    ".csv": partial(_delimited, ","),
    ".tsv": partial(_delimited, "\t"),
    ".jsonl": _json_lines,
    ".ndjson": _json_lines,
    ".parquet": _parquet,
}
