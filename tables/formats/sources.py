"""From data.source to its rows: a file, the files of a glob or a Parquet folder, or a database."""

import glob
import os
import re
import zipfile
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import NamedTuple

from ...schemas.errors import BadInput, did_you_mean
from ...schemas.secrets import VARIABLE, hide_password, is_url
from ..blocks import Block, Request
from ..notes import Notes
from .arff import read_arff
from .database import read_database, read_duckdb, read_sqlite
from .delimited import read_delimited
from .json_files import read_json
from .limits import check_width
from .packed import gunzipped, has_gzip, open_bytes, unpacked_size, unzipped
from .parquet import parquet_size, read_parquet
from .statistical import read_statistical, statistical_size
from .text_files import START_BYTES, format_suffix
from .workbook import read_workbook

Reader = Callable[[Path, Request], Iterator[Block]]


def _read_zip(path: Path, request: Request) -> Iterator[Block]:
    with unzipped(path, {*BY_SUFFIX, ".csv", ".tsv", ".xls", ".data"} - {".zip"}, request.label) as table:
        if _reader(table) is _read_zip:
            raise BadInput(f"{request.label} holds another zip file. Unpack it, and name the table's file.")
        yield from _read_file(table, request)


def _refuse_markup(path: Path, request: Request) -> Iterator[Block]:
    raise BadInput(f"{request.label} is a web page or an XML file. Open it in a spreadsheet, and save it as .xlsx.")


class Format(NamedTuple):
    reader: Reader
    start: bytes  # a pattern for the file's first bytes
    suffixes: tuple[str, ...]  # names that say this format, where the content says none
    is_text: bool = False


TEXT_START = rb"(?:\xef\xbb\xbf)?\s*"
FORMATS = (
    Format(read_parquet, rb"PAR1\x15", (".parquet", ".pq")),
    Format(read_workbook, rb"\xd0\xcf\x11\xe0", (".xlsx", ".xlsm", ".xlsb", ".ods")),
    Format(_read_zip, rb"PK[\x03\x05]", (".zip",)),
    Format(partial(read_statistical, "sav"), rb"\$FL[23]", (".sav", ".zsav")),
    Format(partial(read_statistical, "dta"), rb"<stata_dta>|[\x68-\x73][\x01\x02]\x01", (".dta",)),
    Format(partial(read_statistical, "sas7bdat"), rb"\x00{12}\xc2\xea\x81\x60", (".sas7bdat",)),
    Format(partial(read_statistical, "xport"), rb"HEADER RECORD\*{7}LIB", (".xpt",)),
    Format(read_sqlite, rb"SQLite format 3\x00", (".db", ".sqlite", ".sqlite3")),
    Format(read_duckdb, rb"(?s).{8}DUCK..\x00", (".duckdb",)),
    Format(read_json, TEXT_START + rb'(?:\[\s*[\[{]|\{\s*")', (".jsonl", ".ndjson", ".json"), True),
    Format(read_arff, TEXT_START + rb"(?:%[^\n]*\s+)*+(?i:@relation)\s", (".arff",), True),
    Format(_refuse_markup, TEXT_START + rb"(?i:<(?:\?xml|!doctype|html|table)\b)", (), True),
)
DATABASES = (read_sqlite, read_duckdb)
BY_SUFFIX = {suffix: entry.reader for entry in FORMATS for suffix in entry.suffixes}


def _reader(path: Path) -> Reader:
    """A file is known by its content, and only where that says nothing by its name."""
    with open_bytes(path) as raw:
        start = raw.read(START_BYTES)
    by_content = next((entry.reader for entry in FORMATS if re.match(entry.start, start)), None)
    if by_content is _read_zip and zipfile.is_zipfile(path):
        with suppress(zipfile.BadZipFile), zipfile.ZipFile(path) as archive:
            if {"xl/workbook.xml", "xl/workbook.bin", "content.xml"}.intersection(archive.namelist()):
                return read_workbook
    by_name = BY_SUFFIX.get(format_suffix(path), read_delimited)
    return by_name if by_content is None or (by_content, by_name) == (_read_zip, read_workbook) else by_content


def _read_file(path: Path, request: Request) -> Iterator[Block]:
    if path.stat().st_size == 0:
        raise BadInput(f"{request.label} is empty.")
    reader = _reader(path)
    if request.reading.query and reader not in (*DATABASES, _read_zip) and not request.predates(2):
        raise BadInput(
            f"{request.label} is not a database, so it cannot take a query. Remove `query`. To keep only some of its "
            'rows, give a condition under [data] or [tables.NAME], such as where = "amount > 0".'
        )
    if has_gzip(path):
        unpacked_size(path, request.label)
        if any(entry.reader is reader and not entry.is_text for entry in FORMATS):
            with gunzipped(path) as copy:
                yield from _reader(copy)(copy, request)
            return
    yield from reader(path, request)


@dataclass(frozen=True, repr=False)
class Part:
    """One file of a source, or its query. It can be read more than once."""

    place: Path | str
    request: Request

    def blocks(self) -> Iterator[Block]:
        place, request = self.place, self.request
        try:
            for block in read_database(place, request) if isinstance(place, str) else _read_file(place, request):
                check_width(len(block.columns) - len(block.unnamed), request.label)
                yield block
        except OSError as error:
            raise BadInput(f"Cannot read {request.label}: {error.strerror}.") from None

    def preview(self) -> Iterator[Block]:
        """The blocks, for a look that adds nothing to the findings."""
        return Part(self.place, replace(self.request, notes=Notes())).blocks()

    def size(self) -> float:
        """About how many bytes its cells take, as far as that is known before reading."""
        if isinstance(self.place, str) or not os.access(self.place, os.R_OK) or not self.place.stat().st_size:
            return 0
        reader = _reader(self.place)
        if reader is read_parquet and not has_gzip(self.place):
            return parquet_size(self.place)
        if isinstance(reader, partial) and reader.func is read_statistical and not has_gzip(self.place):
            return statistical_size(reader.args[0], self.place, self.request)
        return 0 if reader in DATABASES else unpacked_size(self.place, self.request.label)


def label_of(source: str) -> str:
    return hide_password(source) if is_url(source) else Path(source).name or source


def open_parts(request: Request) -> list[Part]:
    source = expand_variables(request.reading.source)
    if source.lower().startswith(("http://", "https://", "ftp://", "s3://", "gs://")):
        raise BadInput("data.source must be a local file or a database. Download the file first.")
    if is_url(source):
        return [Part(source, request)]
    files = _files(source)
    if not files:
        raise BadInput(_not_found(Path(source), request.reading.source))
    return [Part(file, replace(request, label=file.name)) for file in files]


def list_files(source: str) -> list[Path]:
    """The files that a path or a glob names, in order of name."""
    source = expand_variables(source)
    return [] if is_url(source) else _files(source)


def _files(source: str) -> list[Path]:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path.expanduser raises on a name such as ~$book.xlsx
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return [path]
    if os.path.isdir(path):  # noqa: PTH112
        return _parquet_files(path)
    # A folder that exists is taken as it is, even with brackets in its name.
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    found = glob.glob(str(path.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    files = (folder / name for name in found)
    return sorted(file for file in files if file.is_file() and not file.name.startswith(("~$", ".~lock")))


def _parquet_files(folder: Path) -> list[Path]:
    """A folder is a table only as Spark, Arrow or Hive write one, with nothing else in it but their own records."""
    if (folder / "_delta_log").is_dir():
        raise BadInput(f"{folder} is a Delta table, whose files also hold deleted rows. Export it as plain Parquet.")
    files = []
    for parent, folders, names in os.walk(folder):
        folders[:] = [name for name in folders if "=" in name or not name.startswith((".", "_"))]
        for file in (Path(parent, name) for name in names if not name.startswith((".", "_"))):
            if BY_SUFFIX.get(file.suffix.lower()) is not read_parquet and (file.suffix or "=" not in file.parent.name):
                return []
            files.append(file)
    return sorted(files)


def expand_variables(source: str) -> str:
    def value(match: re.Match[str]) -> str:
        if match[1] not in os.environ:
            raise BadInput(f"The source uses ${{{match[1]}}}, but the environment variable {match[1]} is not set.")
        return os.environ[match[1]]

    return VARIABLE.sub(value, source)


def _not_found(path: Path, written: str) -> str:
    if glob.has_magic(path.name):
        return f"No file matches {written}."
    if os.path.isdir(path):  # noqa: PTH112
        return f"{written} is a folder. Name a file, or its files with a pattern such as {Path(written) / '*.csv'}."
    neighbours = [file.name for file in _files(str(path.parent / "*"))]
    return f"No file {written}.{did_you_mean(path.name, neighbours)}"
