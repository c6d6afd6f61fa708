"""Gzipped files, and zip archives that hold one table."""

import gzip
import shutil
import zipfile
import zlib
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory
from typing import IO, Any

from ...schemas.errors import BadInput
from ..names import quoted
from .limits import check_unpacked

GZIP = b"\x1f\x8b"
SAMPLE_BYTES = 1 << 15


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


def unpacked_size(path: Path) -> float:
    """A gzip file states its size only up to 4 GB, so that is also judged from its start."""
    size = path.stat().st_size
    if not has_gzip(path) or size < 20:
        return size
    with path.open("rb") as raw:
        start = raw.read(SAMPLE_BYTES)
        raw.seek(-4, 2)
        stated = int.from_bytes(raw.read(), "little")
    try:
        judged = size * len(zlib.decompressobj(wbits=31).decompress(start)) / len(start)
    except zlib.error:
        return size  # reading it will say what is wrong
    # The end of a file that was cut off is no size, and deflate packs at most 1,032 to 1.
    return judged if len(start) == size or stated > 1032 * size else max(judged, min(stated, 10 * judged))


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
