"""Batches, each known by a hash of its content."""

import hashlib
import os
from dataclasses import dataclass
from pathlib import Path

from ...schemas.brief import Brief, Reading
from ...schemas.brief_file import QUERY
from ...schemas.errors import BadInput, NoRows
from ...schemas.secrets import is_url
from ...store import Project
from ...store.batches import DIGEST_LETTERS
from ...store.fingerprints import row_hashes
from ...store.inbox import Arrival, Inbox
from ...store.model import StoredModel
from ...tables import label_of, list_files
from .arrivals import Intake


@dataclass(frozen=True)
class Pending:
    reading: Reading
    label: str
    arrival: Arrival

    @property
    def digest(self) -> str:
        return self.arrival.digest


class Scheduled:
    """The batches of `schedule.batch` that an inbox has not handled."""

    def __init__(self, brief: Brief, model: StoredModel, project: Project, inbox: Inbox) -> None:
        if (batch := brief.schedule.batch) is None:
            raise BadInput("schedule.batch is not set. Give the file, glob or query that holds new rows.")
        self.model, self.inbox = model, inbox
        self.query = Reading(source=brief.data.source, query=batch) if QUERY.match(batch) else None
        self.intake = Intake(batch, inbox, project.folder)

    def find_batches(self) -> tuple[list[Pending], bool]:
        """Those that wait, and whether more are still being written."""
        unsettled = self.query is None and self.intake.take_in()
        digest = self.query and _query_digest(self.query, self.model)
        if digest and not self.inbox.knows(digest):
            with self.inbox.adding(Arrival(digest)):
                pass
        batches = []
        for arrival in self.inbox.waiting():
            if arrival.path:
                source = self.inbox.copy_of(arrival.digest) or arrival.path
                batches.append(
                    Pending(Reading(source=_encodable(source)), _encodable(Path(arrival.path).name), arrival)
                )
            elif self.query and arrival.digest == digest:
                batches.append(Pending(self.query, "query", arrival))
            else:  # the query no longer returns those rows
                self.inbox.discard(arrival.digest)
        return batches, unsettled


def as_pending(reading: Reading, model: StoredModel) -> Pending:
    """A batch that is named by hand."""
    if is_url(reading.source) or reading.query:
        return Pending(reading, label_for(reading), Arrival(_query_digest(reading, model) or "empty"))
    digests = [_file_digest(path) for path in list_files(reading.source)]
    digest = digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest()
    return Pending(reading, label_for(reading), Arrival(digest[:DIGEST_LETTERS]))


def label_for(reading: Reading) -> str:
    return "query" if reading.query else _encodable(label_of(reading.source))


def _encodable(path: str | Path) -> str:
    """A file's name need not be text in any encoding."""
    return os.fsencode(path).decode(errors="replace")


def _file_digest(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _query_digest(reading: Reading, model: StoredModel) -> str | None:
    """The same in any order of rows; None when the query returns none."""
    total = rows = 0
    try:
        for batch in model.read(reading, [], [column.name for column in model.contract.columns]):
            total, rows = total + int(row_hashes(batch.frame).sum()), rows + len(batch.frame)
    except NoRows:
        return None
    return hashlib.sha256(f"{total % 2**64} {rows}".encode()).hexdigest()[:DIGEST_LETTERS]
