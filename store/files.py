"""Writes that a crash cannot leave half done."""

import os
import re
import shutil
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ..schemas.errors import BadInput

UNFINISHED = ".unfinished-"
# What Windows refuses in a name, what no system can encode, and the $ that would start a variable in a source.
AWKWARD = re.compile(r'[\x00-\x1f\x7f-\x9f\ud800-\udfff/\\:*?"<>|$]')
NAME_BYTES = 100
MOVE_WAITS = (0.05, 0.2, 0.5, 1, 2)  # seconds


def plain_name(text: str) -> str:
    """A user's text as the start of a file's name, on any system."""
    name = AWKWARD.sub("_", text).encode()[:NAME_BYTES].decode(errors="ignore")
    return name.strip(". ") or "batch"


def names_in(folder: Path) -> list[str]:
    return os.listdir(folder) if folder.is_dir() else []  # noqa: PTH208 - thousands of Paths are slow to make


def write_durably(path: Path, content: str | bytes) -> None:
    with path.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


def replace_durably(path: Path, content: str) -> None:
    write_durably(unfinished(path), content)
    move(unfinished(path), path)


def move(path: Path, target: Path) -> Path:
    """In one step. Windows refuses for as long as a reader, or a virus scanner, has either of them open."""
    for wait in MOVE_WAITS:
        with suppress(PermissionError):
            return path.replace(target)
        time.sleep(wait)
    return path.replace(target)


def unfinished(path: Path) -> Path:
    return path.with_name(UNFINISHED + path.name)


def clear_unfinished(folder: Path) -> None:
    """Only the holder of the project's lock writes these, so any that it finds are left from a run that was killed."""
    for path in folder.glob(f"{UNFINISHED}*"):
        if path.is_dir():
            shutil.rmtree(path, ignore_errors=True)
        else:
            path.unlink(missing_ok=True)


@contextmanager
def writing_to(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BadInput(
            f"Cannot write to {folder}: {error.strerror or error}. Nothing stored earlier has changed. "
            "Make room or give access there, or choose another --workspace."
        ) from None
