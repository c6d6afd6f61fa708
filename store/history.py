"""What has been run, asked and answered in a project. The workspace keeps that, since a server may delete old runs."""

import os
import socket
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from typing import TypeVar
from uuid import uuid4

from ..schemas.record import Record
from .files import move, names_in, write_durably
from .project import Project
from .registry import Entry

R = TypeVar("R", bound=Record)


class LastRun(Record):
    run: str | None = None  # its id on the Prefect server
    failure: str | None = None


class Review(Record):
    """The latest version that had questions."""

    version: int
    withheld: tuple[str, ...] = ()  # words of its questions that must not reach the Prefect server
    run: str | None = None  # that waits with the form
    answered: datetime | None = None


class Serving(Record):
    """The `serve` that has the project."""

    host: str
    process: int
    started: float
    page: str
    ui: str
    deployments: dict[str, str]  # ids by job


class History:
    """Notes that help, and that no stored version depends on. One that cannot be written or read is done without."""

    def __init__(self, project: Project) -> None:
        self.folder = project.folder / ".attempts"

    def exists(self) -> bool:
        return self.folder.is_dir()

    def last_attempt(self, job: str) -> datetime:
        """When it was last begun and seen through, or else first served. What fell due before then is not owed."""
        try:
            return datetime.fromisoformat((self.folder / job).read_text(encoding="utf-8"))
        except (OSError, ValueError):
            self._write(job, (now := datetime.now(UTC)).isoformat())
            return now

    def note_attempt(self, job: str, started: datetime, outcome: LastRun) -> None:
        self._write(job, started.isoformat())
        self.note_outcome(job, outcome)

    def note_outcome(self, job: str, outcome: LastRun) -> None:
        self._write(f"{job}.json", outcome.model_dump_json())

    def last_run(self, job: str) -> LastRun:
        return self._read(f"{job}.json", LastRun) or LastRun()

    def trials(self) -> set[int]:
        return {int(name) for name in names_in(self.folder / "trials") if name.isdigit()}

    def note_trial(self, version: int) -> None:
        self._write(f"trials/{version}", "")

    def review(self, version: int) -> Review:
        noted = self._read("review.json", Review)
        return noted if noted and noted.version == version else Review(version=version)

    def note_review(self, version: int, **changes: object) -> None:
        self._write("review.json", self.review(version).model_copy(update=changes).model_dump_json())

    def owe_trace(self, entry: Entry) -> None:
        """A move of the champion of which Prefect has not heard."""
        self._write(f"untraced/{time.time_ns()}", entry.model_dump_json())

    def untraced(self) -> Iterator[Entry]:
        """Oldest first. Each is forgotten once it has been dealt with."""
        for name in sorted(filter(str.isdigit, names_in(self.folder / "untraced")), key=int):
            if entry := self._read(f"untraced/{name}", Entry):
                yield entry
            (self.folder / "untraced" / name).unlink(missing_ok=True)

    def has_untraced(self) -> bool:
        return any(map(str.isdigit, names_in(self.folder / "untraced")))

    @contextmanager
    def served(self, page: str, ui: str, deployments: dict[str, str]) -> Iterator[None]:
        process = os.getpid()
        serving = Serving(
            host=socket.gethostname(),
            process=process,
            started=_started(process),
            page=page,
            ui=ui,
            deployments=deployments,
        )
        self._write("serving.json", serving.model_dump_json())
        try:
            yield
        finally:
            with suppress(OSError):
                (self.folder / "serving.json").unlink()

    def serving(self) -> Serving | None:
        """None after a kill too. The addresses of another machine's `serve` would lead nowhere here."""
        noted = self._read("serving.json", Serving)
        lives = noted and noted.host == socket.gethostname() and round(_started(noted.process) - noted.started) == 0
        return noted if lives else None

    def _read(self, name: str, record: type[R]) -> R | None:
        try:
            return record.model_validate_json((self.folder / name).read_bytes())
        except (OSError, ValueError):
            return None

    def _write(self, name: str, text: str) -> None:
        path = self.folder / name
        with suppress(OSError):
            path.parent.mkdir(parents=True, exist_ok=True)
            write_durably(draft := path.with_name(f".{uuid4()}"), text)  # no lock is held, so each writer has its own
            move(draft, path)


def _started(process: int) -> float:
    """Tells a process from a later one with its number. 0 if there is none."""
    import psutil

    try:
        found = psutil.Process(process)
        return 0 if found.status() == psutil.STATUS_ZOMBIE else found.create_time()
    except psutil.Error:
        return 0
