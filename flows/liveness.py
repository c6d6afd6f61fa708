"""Telling whether a process still lives, by a file lock that the system frees however the process ends."""

import os
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout

SERVE_LOCK = "CRISPFLOW_SERVE_LOCK"
LOCKING_SECONDS = 2  # a newer file may not have been locked yet


def _folder() -> Path:
    from prefect.settings import get_current_settings

    return get_current_settings().home / "crispflow-running"


@contextmanager
def alive(name: str) -> Iterator[Path]:
    """A sign of life, which only a process that is killed leaves behind. A read-only home does without it."""
    path = _folder() / name
    with ExitStack() as stack:
        with suppress(OSError):
            stack.enter_context(FileLock(path))
            stack.push(lambda *_: _remove(path))
        yield path


def killed(suffix: str) -> Iterator[str]:
    """The names whose processes were killed. Each is forgotten once it has been dealt with."""
    for path in list(_folder().glob(f"*{suffix}")):
        with suppress(Timeout, FileNotFoundError):
            if time.time() - path.stat().st_mtime > LOCKING_SECONDS:
                with FileLock(path, blocking=False):
                    yield path.stem
                _remove(path)


def _remove(path: Path) -> None:
    with suppress(OSError):  # Windows keeps a file that is open; there, releasing the lock removes it
        path.unlink()


@contextmanager
def taking_runs_along() -> Iterator[None]:
    """Runs that are started inside end when this process does."""
    list(killed(".serve"))
    with alive(f"{uuid4()}.serve") as path:
        os.environ[SERVE_LOCK] = str(path)
        try:
            yield
        finally:
            del os.environ[SERVE_LOCK]


def end_with_serve() -> None:
    """In a run's own process. An orphan would work on beside the runs of the next `serve`."""

    def wait(path: str) -> None:
        FileLock(path, poll_interval=0.2).acquire()
        os._exit(1)

    if path := os.environ.pop(SERVE_LOCK, None):
        threading.Thread(target=wait, args=(path,), daemon=True).start()
