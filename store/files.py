"""Writes that a crash cannot leave half done."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from ..schemas.errors import BadInput

UNFINISHED = ".unfinished-"


def write_durably(path: Path, content: str | bytes) -> None:
    with path.open("wb") as file:
        file.write(content.encode() if isinstance(content, str) else content)
        file.flush()
        os.fsync(file.fileno())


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
