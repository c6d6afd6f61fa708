"""Open a file, gzipped or not, as text."""

import gzip
import io
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from ...schemas.errors import BadInput
from ..blocks import Request

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
ENCODINGS = (*UNICODE, "cp1252", "cp1250", "cp1251", "cp932", "gb18030")
PIECE_BYTES = 1 << 16
EVIDENCE_BYTES = 1 << 22


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(path: Path) -> str:
    return Path(path.stem if is_gzipped(path) else path).suffix.lower()


@contextmanager
def open_text(path: Path, request: Request) -> Iterator[TextIO]:
    """Every kind of line end is read as a line feed."""
    try:
        encoding = request.reading.encoding or _encoding(path)
        if encoding is None:
            raise BadInput(
                f"{request.label} is not text in a usual encoding. Save it as CSV in UTF-8, or set data.encoding."
            )
        with _open_bytes(path) as raw, _decoder(raw, encoding) as stream:
            yield stream
    except UnicodeError:
        raise BadInput(
            f"{request.label} has bytes that do not fit its encoding. Save it as UTF-8, or set data.encoding."
        ) from None
    except (EOFError, zlib.error, gzip.BadGzipFile):
        raise BadInput(f"{request.label} is not a whole gzip file. Export or copy it again.") from None


def text_size(path: Path) -> float:
    """The bytes of a file once unpacked, judged from its start."""
    size = path.stat().st_size
    if not is_gzipped(path):
        return size
    with path.open("rb") as raw:
        start = raw.read(PIECE_BYTES)
    try:
        return size * len(zlib.decompressobj(wbits=31).decompress(start)) / max(len(start), 1)
    except zlib.error:
        return size  # reading it will say what is wrong


def _open_bytes(path: Path) -> Any:
    return gzip.open(path) if is_gzipped(path) else path.open("rb")


def _decoder(raw: Any, encoding: str) -> TextIO:
    try:
        return io.TextIOWrapper(raw, encoding)
    except LookupError:
        raise BadInput(f"data.encoding: '{encoding}' is not an encoding. Try utf-8 or cp1252.") from None


def _encoding(path: Path) -> str | None:
    import chardet

    # ASCII says nothing about an encoding, so leaving it out shows chardet all that matters of a big file.
    evidence = bytearray()
    with _open_bytes(path) as raw:
        while len(evidence) <= EVIDENCE_BYTES and (piece := raw.read(PIECE_BYTES)):
            if not evidence or not piece.isascii():
                evidence += piece
    return chardet.detect(evidence, max_bytes=EVIDENCE_BYTES, include_encodings=ENCODINGS)["encoding"]
