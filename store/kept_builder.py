"""Related tables, kept in memory for as long as their sources stay as they were."""

import os
import time
from collections.abc import Callable
from contextlib import suppress

import pandas as pd

from ..schemas.secrets import is_url
from ..tables import list_files
from ..tables.building import Builder

JOURNALS = ("", "-wal", ".wal")  # SQLite and DuckDB write a change beside the file first


class KeptBuilder:
    def __init__(self, make: Callable[[], Builder], has_tables: bool) -> None:
        self._make, self._has_tables, self._unread = make, has_tables, make()
        # By process. A forked one can neither use nor close the DuckDB connections that it inherits.
        self._kept: dict[int, tuple[object, float, Builder]] = {}

    def get(self, database_seconds: float) -> Builder:
        """Nothing tells when a DataFrame or a database has changed, so those are kept only for a time."""
        if not self._has_tables:
            return self._unread
        sources = self._unread.sources.values()
        paths = [source.source for source in sources if not isinstance(source, pd.DataFrame)]
        stamp, now = [_stamp(path) for path in paths if path], time.monotonic()
        known, made, builder = self._kept.get(os.getpid(), (None, now, self._unread))
        silent = len(paths) < len(sources) or any(map(is_url, map(os.path.expandvars, paths)))
        if stamp != known or (silent and now - made >= database_seconds):
            builder = self._make()
            self._kept[os.getpid()] = stamp, now, builder
        return builder


def _stamp(source: str) -> list[tuple[object, ...]]:
    found = []
    for path in (f"{file}{ending}" for file in list_files(source) for ending in JOURNALS):
        with suppress(OSError):
            status = os.stat(path)  # noqa: PTH116
            found.append((path, status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns))
    return found
