"""From data.source to its rows: a file, the files of a glob, or a database."""

import glob
import os
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from pathlib import Path

from ...schemas.errors import BadInput, did_you_mean
from ...schemas.secrets import VARIABLE, hide_password, is_url
from ..blocks import Block, Request
from ..notes import Notes
from .arff import read_arff
from .database import read_database
from .delimited import read_delimited
from .json_lines import read_json_lines
from .limits import check_width
from .parquet import parquet_size, read_parquet
from .text_files import format_suffix, text_size
from .workbook import read_workbook

READERS: dict[str, Callable[[Path, Request], Iterator[Block]]] = {
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".parquet", ".pq"), read_parquet),
    **dict.fromkeys((".jsonl", ".ndjson", ".json"), read_json_lines),
    ".arff": read_arff,
}
SQLITE_SUFFIXES = (".db", ".sqlite", ".sqlite3")


@dataclass(frozen=True, repr=False)
class Part:
    """One file of a source, or its query. It can be read more than once."""

    place: Path | str
    request: Request

    def blocks(self) -> Iterator[Block]:
        try:
            for block in self._read():
                check_width(len(block.columns) - len(block.unnamed), self.request.label)
                yield block
        except OSError as error:
            raise BadInput(f"Cannot read {self.request.label}: {error.strerror}.") from None

    def preview(self) -> Iterator[Block]:
        """The blocks, for a look that adds nothing to the findings."""
        return Part(self.place, replace(self.request, notes=Notes())).blocks()

    def size(self) -> float:
        """About how many bytes its cells take, as far as that is known before reading."""
        if isinstance(self.place, str) or not os.access(self.place, os.R_OK):
            return 0
        return parquet_size(self.place) if self._reader(self.place) is read_parquet else text_size(self.place)

    def _read(self) -> Iterator[Block]:
        if isinstance(self.place, str):
            return read_database(self.place, self.request)
        if self.place.stat().st_size == 0:
            raise BadInput(f"{self.request.label} is empty.")
        return self._reader(self.place)(self.place, self.request)

    @staticmethod
    def _reader(path: Path) -> Callable[[Path, Request], Iterator[Block]]:
        return READERS.get(format_suffix(path), read_delimited)


def label_of(source: str) -> str:
    return hide_password(source) if is_url(source) else Path(source).name or source


def open_parts(request: Request) -> list[Part]:
    source = _expanded(request.reading.source)
    if source.lower().startswith(("http://", "https://", "ftp://", "s3://", "gs://")):
        raise BadInput("data.source must be a local file or a database. Download the file first.")
    if is_url(source):
        return [Part(source, request)]
    files = _files(source)
    if not files:
        raise BadInput(_not_found(Path(source), request.reading.source))
    if files[0].suffix.lower() in SQLITE_SUFFIXES:
        raise BadInput(f"{request.label} is a database: write data.source as sqlite:///PATH, and set data.query.")
    return [Part(file, replace(request, label=file.name)) for file in files]


def list_files(source: str) -> list[Path]:
    """The files that a path or a glob names, in order of name."""
    source = _expanded(source)
    return [] if is_url(source) else _files(source)


def _files(source: str) -> list[Path]:
    path = Path(os.path.expanduser(source))  # noqa: PTH111 - Path.expanduser raises on a name such as ~$book.xlsx
    if os.path.isfile(path):  # noqa: PTH113 - Path.is_file raises on a name that is too long
        return [path]
    # A folder that exists is taken as it is, even with brackets in its name.
    folder = next((parent for parent in path.parents if os.path.isdir(parent)), Path())  # noqa: PTH112
    found = glob.glob(str(path.relative_to(folder)), root_dir=folder, recursive=True)  # noqa: PTH207
    files = (folder / name for name in found)
    return sorted(file for file in files if file.is_file() and not file.name.startswith(("~$", ".~lock")))


def _expanded(source: str) -> str:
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
