"""The batches that a schedule has taken in. Each waits as a copy, so nothing done to its file can lose or repeat it."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict, dataclass, field
from datetime import date
from pathlib import Path
from typing import Any, Literal, Self
from uuid import uuid4

from filelock import FileLock

from .batches import checked_digests, scored_digests
from .files import clear_unfinished, move, names_in, replace_durably, unfinished, write_durably, writing_to
from .project import Project

Job = Literal["score", "monitor"]


@dataclass(frozen=True)
class Arrival:
    """A content, and the file in which it was found. A query's rows have no file."""

    digest: str
    path: str | None = None
    inode: int = 0
    size: int = 0
    modified: int = 0
    changed: int = 0
    context: str = ""
    grew_from: list[str] = field(default_factory=list)  # the digests that its file had while it was shorter
    event: str = field(default_factory=lambda: str(uuid4()))  # sent again after a crash, an event still counts once

    def describes(self, status: os.stat_result, context: str) -> bool:
        found = (status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns, context)
        return found == (self.inode, self.size, self.modified, self.changed, self.context)


class Inbox:
    """waiting/DIGEST/ holds a batch until handled/DIGEST exists. files.json spares reading old files again."""

    def __init__(self, folder: Path, stored: set[str]) -> None:
        self.folder, self.job, self._stored = folder, folder.name, stored

    @classmethod
    @contextmanager
    def opened(cls, project: Project, job: Job) -> Iterator[Self]:
        """One run at a time. A batch whose result is already in the project, made by hand or not, is not new."""
        folder = project.folder / ".inbox" / job
        with writing_to(project.folder):
            for name in ("waiting", "handled"):
                (folder / name).mkdir(parents=True, exist_ok=True)
            lock = FileLock(folder / ".lock").acquire()
        with lock:
            clear_unfinished(folder / "waiting")
            yield cls(folder, scored_digests(project) if job == "score" else checked_digests(project))

    def desk(self, digest: str) -> Path:
        """The folder of a waiting batch, which also takes the work on it."""
        return self.folder / "waiting" / digest

    def knows(self, digest: str) -> bool:
        return digest in self._stored or self.desk(digest).exists() or self.has_handled(digest)

    def has_handled(self, digest: str) -> bool:
        return (self.folder / "handled" / digest).exists()

    def add(self, arrival: Arrival) -> None:
        """A batch of which there is no copy."""
        with self.adding(arrival):
            pass

    @contextmanager
    def adding(self, arrival: Arrival) -> Iterator[Path]:
        """Gives the folder for its copy. The batch waits only if the block ends without an error."""
        folder = unfinished(self.desk(arrival.digest))
        try:
            with writing_to(self.folder):
                (folder / "batch").mkdir(parents=True)
                yield folder / "batch"
                write_durably(folder / "arrival.json", json.dumps(asdict(arrival)))
                move(folder, self.desk(arrival.digest))
        finally:
            shutil.rmtree(folder, ignore_errors=True)

    def copy_of(self, digest: str) -> Path | None:
        return next((self.desk(digest) / "batch").iterdir(), None)

    def waiting(self) -> list[Arrival]:
        """In order of arrival, but with those that were begun and not finished last."""
        found = [
            (path.stat().st_mtime_ns, Arrival(**json.loads(path.read_bytes())))
            for path in self.folder.glob("waiting/[!.]*/arrival.json")
        ]
        return [arrival for _, arrival in sorted(found, key=lambda pair: (pair[0], pair[1].path or ""))]

    def begin(self, digest: str) -> None:
        """Sends it to the back, so that a batch that kills its run holds up no other."""
        (self.desk(digest) / "arrival.json").touch()

    def finish(self, digest: str, for_good: bool) -> None:
        """Unless it is `for_good`, the batch is new again when its result is deleted."""
        self._stored.add(digest)
        if for_good:
            with writing_to(self.folder):
                (self.folder / "handled" / digest).touch()
        self.discard(digest)

    def discard(self, digest: str) -> None:
        with writing_to(self.folder):
            if self.desk(digest).exists():
                shutil.rmtree(move(self.desk(digest), unfinished(self.desk(digest))))

    def dates(self) -> list[date]:
        """Those as of which any schedule has worked."""
        return sorted(map(date.fromisoformat, names_in(self.folder.with_name("dates"))))

    def note_date(self, day: date) -> None:
        with writing_to(self.folder):
            self.folder.with_name("dates").mkdir(exist_ok=True)
            (self.folder.with_name("dates") / day.isoformat()).touch()

    def files(self) -> dict[str, Arrival]:
        """What each file held when it was last read."""
        try:
            stored: dict[str, Any] = json.loads((self.folder / "files.json").read_bytes())
        except (FileNotFoundError, ValueError):
            stored = {}
        return {path: Arrival(**fields) for path, fields in stored.items()}

    def remember(self, files: dict[str, Arrival]) -> None:
        with writing_to(self.folder):
            replace_durably(self.folder / "files.json", json.dumps({path: vars(file) for path, file in files.items()}))
