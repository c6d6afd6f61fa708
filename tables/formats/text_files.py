"""Open a file, gzipped or not, as text."""

import io
import locale
import re
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import TextIO

from ...schemas.errors import BadInput
from ..blocks import Request
from ..notes import cell
from .limits import LONGEST_LINE, check_line, check_sparse, most_cells
from .packed import PIECE_BYTES, open_bytes, unpacked_size

UNICODE = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be")
EAST_ASIAN = ("cp932", "gb18030")
START_BYTES = 1 << 16  # that show a file's format and separator
EVIDENCE_BYTES = 1 << 25  # that show its encoding


def is_gzipped(path: Path) -> bool:
    return path.suffix.lower() == ".gz"


def format_suffix(path: Path) -> str:
    return Path(path.stem if is_gzipped(path) else path).suffix.lower()


def local_code_page() -> str:
    """The one-byte code page that a file is taken to be in. A table has too few words to tell them apart."""
    page = locale.getencoding() if sys.platform == "win32" else "cp1252"
    return "cp1252" if page == "cp65001" else page


@contextmanager
def open_text(path: Path, request: Request) -> Iterator[TextIO]:
    """Every kind of line end is read as a line feed."""
    try:
        encoding = request.reading.encoding or _encoding(path, request)
        with open_bytes(path) as raw:
            try:
                stream = io.TextIOWrapper(raw, encoding)
            except LookupError:
                raise BadInput(f"data.encoding: '{encoding}' is not an encoding. Try utf-8 or cp1252.") from None
            yield stream
    except UnicodeError:
        raise BadInput(
            f"{request.label} has bytes that do not fit its encoding. Save it as UTF-8, or set data.encoding."
        ) from None


def check_lines(path: Path, columns: int, label: str) -> None:
    """Refuse a file with a line for each row, if short lines stand for too many cells."""
    size = unpacked_size(path, label)
    if size / 2 * columns > most_cells(size):  # a row takes at least a character and a line's end
        with open_bytes(path) as raw:
            pieces = iter(partial(raw.read, PIECE_BYTES), b"")
            rows = sum(max(piece.count(b"\n"), piece.count(b"\r")) for piece in pieces)
        check_sparse(rows, columns, size, label)


def read_line(stream: TextIO, label: str) -> str:
    line = stream.readline(LONGEST_LINE + 1)
    check_line(len(line), label)
    return line


def numbered_lines(stream: TextIO, label: str) -> Iterator[tuple[int, str]]:
    return enumerate(iter(lambda: read_line(stream, label), ""), start=1)


def _encoding(path: Path, request: Request) -> str:
    import chardet

    with open_bytes(path) as raw:
        start = raw.read(EVIDENCE_BYTES)
    trained = request.trained.encoding if request.trained else None
    trained = None if trained is None or trained.lower().startswith(("utf", "ascii")) else trained
    offered = UNICODE if trained else (*UNICODE, *(request.code_pages or [local_code_page()]), *EAST_ASIAN)
    found = chardet.detect(
        start, max_bytes=EVIDENCE_BYTES, include_encodings=offered, compat_names=False, no_match_encoding=None
    )["encoding"]
    if found is None and trained:
        return trained
    if found is None:
        raise BadInput(
            f"{request.label} is not text in a usual encoding. Save it as CSV in UTF-8, or set data.encoding."
        )
    if found == "ascii" or (found not in UNICODE and start.isascii()):  # chardet takes control codes for a code page's
        return "utf-8"
    if found not in UNICODE and len(request.code_pages) < 2:
        _show_guess(start, found, request)
    return found


def _show_guess(start: bytes, encoding: str, request: Request) -> None:
    at = next((match.start() for match in re.finditer(rb"[\x80-\xff]", start)), 0)
    before = re.split(rb'[,;\t|"\r\n]', start[max(at - 40, 0) : at])[-1]
    after = re.split(r'[,;\t|"\r\n]', start[at : at + 80].decode(encoding, "ignore"))[0]
    line = max(start.count(b"\n", 0, at), start.count(b"\r", 0, at)) + 1
    message = (
        f"{request.label} is not in UTF-8, and was read as {encoding}. If line {line} has the wrong letters, "
        'set data.encoding, such as "cp1250" for Central European or "cp1251" for Cyrillic.'
    )
    request.notes.say(message, "info" if request.code_pages else "warning", (cell(line, before.decode() + after),))
