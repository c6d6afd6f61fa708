"""Taking a schedule's files into its inbox, each once its writer has finished with it."""

import glob
import gzip
import hashlib
import os
import shutil
import time
import zipfile
import zlib
from contextlib import suppress
from itertools import takewhile
from pathlib import Path
from typing import BinaryIO

from ...schemas.errors import BadInput
from ...store.batches import DIGEST_LETTERS
from ...store.files import plain_name
from ...store.inbox import Arrival, Inbox
from ...tables import list_files
from ...tables.formats.parquet import partition_folders

SETTLE_SECONDS = 2.0
STALL_SECONDS = 60.0
LENGTHS_REMEMBERED = 20
BLOCK_BYTES = 1 << 20


class Unsettled(Exception):
    """A file is still being written."""


class Intake:
    """The files of one run. `take_in` can be called again while some are still being written."""

    def __init__(self, pattern: str, inbox: Inbox, project_folder: Path, context: str) -> None:
        self.context = context  # under another, the same file is a new batch
        self.pattern, self.inbox, self.project_folder = pattern, inbox, project_folder.absolute()
        self._first_seen: dict[tuple[Path, int, int], float] = {}

    def take_in(self) -> bool:
        """Copy each new content into the inbox. Returns whether a file was not ready."""
        remembered, files, unsettled = self.inbox.files(), {}, False
        # A killed run may have taken a file in without remembering it.
        earlier = remembered | {
            arrival.path: arrival
            for arrival in self.inbox.waiting()
            if arrival.path and arrival.changed > remembered.get(arrival.path, Arrival("")).changed
        }
        by_inode = {arrival.inode: arrival for arrival in earlier.values() if arrival.inode}
        for path in self._listed():
            last = earlier.get(str(path))
            try:
                status = path.stat()
                if not (last and last.describes(status, self.context) and self.inbox.knows(last.digest)):
                    known = [arrival for arrival in (by_inode.get(status.st_ino), last) if arrival]
                    last = next(iter(known), None)  # kept while it grows under a new name
                    last = self._read(path, known)
            except (Unsettled, FileNotFoundError):  # the next look finds a renamed file under its new name
                unsettled = True
            except OSError:
                self._take_unreadable(path)
            if last:
                files[str(path)] = last
        if files != remembered:
            self.inbox.remember(files)
        return unsettled

    def _listed(self) -> list[Path]:
        files = [path for path in list_files(self.pattern) if self.project_folder not in path.absolute().parents]
        if not files:
            path = Path(os.path.expanduser(os.path.expandvars(self.pattern)))  # noqa: PTH111
            if path.is_dir():
                raise BadInput(f"schedule.batch is the folder {path}. Name its files, as in {path / '*.csv'}.")
            folder = Path(*takewhile(lambda part: not glob.has_magic(part), path.parent.parts))
            if not (folder.is_dir() and os.access(folder, os.R_OK)):
                raise BadInput(
                    f"The folder {folder} is missing or cannot be read. Restore it, or correct schedule.batch."
                )
        return files

    def _read(self, path: Path, known: list[Arrival]) -> Arrival:
        """Through one handle, which keeps to its file when that is renamed, moved or replaced."""
        with path.open("rb") as file:
            before = os.fstat(file.fileno())
            quiet = self._quiet_seconds(path, before)
            if quiet < SETTLE_SECONDS or (quiet < STALL_SECONDS and not _ends_whole(file)):
                raise Unsettled
            partitions = partition_folders(path)  # they are columns, so they are part of the content
            context = self.context + "/".join(partitions)
            digest = _digest(file, before.st_size, context)
            start = next((last for last in known if _digest(file, last.size, context) == last.digest), None)
            lengths = [*start.grew_from, start.digest] if start else []
            shorter = [length for length in lengths if length != digest][-LENGTHS_REMEMBERED:]
            times = before.st_mtime_ns, before.st_ctime_ns
            arrival = Arrival(digest, str(path), before.st_ino, before.st_size, *times, self.context, shorter)
            if not self.inbox.knows(digest):
                self._copy(file, arrival, path, partitions)
            return arrival

    def _copy(self, file: BinaryIO, arrival: Arrival, path: Path, partitions: list[str]) -> None:
        ending = "".join(path.suffixes[-2:])[-20:]
        name = plain_name(path.name.removesuffix(ending)) + (ending and f".{plain_name(ending)}")
        with self.inbox.adding(arrival) as folder, _new_file(folder.joinpath(*partitions, name)) as copy:
            file.seek(0)
            shutil.copyfileobj(file, copy)
            after = os.fstat(file.fileno())
            if (after.st_size, after.st_mtime_ns) != (arrival.size, arrival.modified):
                raise Unsettled
            copy.flush()
            os.fsync(copy.fileno())
        for digest in arrival.grew_from:
            self.inbox.discard(digest)

    def _take_unreadable(self, path: Path) -> None:
        """It has no content to be known by. It is rejected once under its name, and read when that becomes possible."""
        digest = hashlib.sha256(os.fsencode(path)).hexdigest()[:DIGEST_LETTERS]
        if not self.inbox.knows(digest):
            self.inbox.add(Arrival(digest, str(path)))

    def _quiet_seconds(self, path: Path, status: os.stat_result) -> float:
        """By the file's own time, or by watching it, since a share's clock may run ahead of ours."""
        seen = self._first_seen.setdefault((path, status.st_size, status.st_mtime_ns), time.monotonic())
        return max(time.time() - status.st_mtime, time.monotonic() - seen)


def _new_file(path: Path) -> BinaryIO:
    path.parent.mkdir(parents=True, exist_ok=True)
    return path.open("wb")


def _digest(file: BinaryIO, length: int, context: str) -> str:
    file.seek(0)
    digest = hashlib.sha256(os.fsencode(context))
    while block := file.read(min(BLOCK_BYTES, length - file.tell())):
        digest.update(block)
    return digest.hexdigest()[:DIGEST_LETTERS]


def _ends_whole(file: BinaryIO) -> bool:
    """Whether it ends as a finished file of its kind does."""
    start = file.read(4)
    file.seek(max(0, file.seek(0, os.SEEK_END) - 4))
    end = file.read()
    file.seek(0)
    if start.startswith(b"PK"):
        return zipfile.is_zipfile(file) or end.endswith(b"\n")
    if start.startswith(b"\x1f\x8b"):
        with suppress(EOFError, OSError, zlib.error), gzip.open(file) as unpacked:
            return unpacked.seek(0, os.SEEK_END) > 0
        return False
    return end.endswith({b"PAR1": b"PAR1"}.get(start) or (b"\n", b"\r", b"\n\0", b"]"))
