"""Gzipped files, and zip archives that hold one table."""

import gzip
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager, suppress
from functools import lru_cache
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from ...schemas.errors import BadInput
from ..names import quoted
from .limits import check_unpacked

GZIP = b"\x1f\x8b"
PIECE_BYTES = 1 << 22


def has_gzip(path: Path) -> bool:
    with path.open("rb") as raw:
        return raw.read(len(GZIP)) == GZIP


@contextmanager
def open_bytes(path: Path) -> Iterator[Any]:
    """The file's bytes, unpacked if it is gzipped."""
    try:
        with gzip.open(path) if has_gzip(path) else path.open("rb") as raw:
            yield raw
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise BadInput(f"{path.name} is not a whole gzip file. Export or copy it again.") from None


def unpacked_size(path: Path, label: str) -> int:
    """Refuses a file that unpacks to too much."""
    status = path.stat()
    return _measured(path, label, status.st_size, status.st_mtime_ns) if has_gzip(path) else status.st_size


@lru_cache
def _measured(path: Path, label: str, *_version: int) -> int:
    """By unpacking it, since a gzip file states only the size of its last member, and only up to 4 GB."""
    size = 0
    # Where it is damaged, reading it will say so.
    with path.open("rb") as raw, gzip.open(raw) as unpacked, suppress(EOFError, zlib.error, gzip.BadGzipFile):
        while piece := unpacked.read(PIECE_BYTES):
            size += len(piece)
            check_unpacked(size, raw.tell(), label)
    return size


@contextmanager
def gunzipped(path: Path) -> Iterator[Path]:
    """A copy, for a format that cannot be read as a stream."""
    with open_bytes(path) as raw, _copied(raw, path.stem) as copy:
        yield copy


@contextmanager
def unzipped(path: Path, suffixes: Collection[str], label: str) -> Iterator[Path]:
    """A copy of the archive's table. Files with none of the suffixes count only where they are all that it holds."""
    try:
        with zipfile.ZipFile(path) as archive:
            member = _table_in(archive, suffixes, label)
            check_unpacked(member.file_size, member.compress_size, label)
            if member.flag_bits & 1:
                raise BadInput(f"{label} has a password. Unpack it, and name the table's file.")
            with archive.open(member) as raw, _copied(raw, member.filename) as copy:
                check_unpacked(unpacked_size(copy, label), member.compress_size, label)  # it may be packed twice
                yield copy
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError):
        raise BadInput(f"{label} is not a whole zip file of the usual kind. Unpack it, or copy it again.") from None


def _table_in(archive: zipfile.ZipFile, suffixes: Collection[str], label: str) -> zipfile.ZipInfo:
    paths = {PurePosixPath(member.filename): member for member in archive.infolist() if not member.is_dir()}
    files = [path for path in paths if not path.name.startswith((".", "~$")) and "__MACOSX" not in path.parts]
    files = [path for path in files if not path.name.lower().startswith(("readme", "licen"))]
    tables = [path for path in files if path.suffix.lower() in suffixes] or files
    if len(tables) != 1:
        held = f"several files: {quoted(list(map(str, tables)))}" if tables else "no table"
        raise BadInput(f"{label} holds {held}. Unpack it, and name the table's file.")
    return paths[tables[0]]


@contextmanager
def _copied(raw: IO[bytes], name: str) -> Iterator[Path]:
    with TemporaryDirectory(prefix="crispflow-", ignore_cleanup_errors=True) as folder:
        suffix = PurePosixPath(name).suffix
        copy = Path(folder, f"table{suffix if suffix[1:].isalnum() else ''}")
        with copy.open("wb") as file:
            shutil.copyfileobj(raw, file)
        yield copy
