"""Batches, each known by a hash of its content."""

import glob
import hashlib
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import date
from functools import cached_property
from pathlib import Path

import pandas as pd

from ...schemas.brief import Brief, Reading
from ...schemas.brief_file import QUERY
from ...schemas.errors import BadInput, NoRows, RejectedBatch
from ...schemas.secrets import is_url
from ...schemas.spans import Span
from ...store import Project, load_model
from ...store.batches import DIGEST_LETTERS
from ...store.fingerprints import row_hashes
from ...store.inbox import Arrival, Inbox
from ...store.model import StoredModel
from ...store.served import finished_days
from ...tables import label_of, list_files
from ...tables.formats.parquet import partition_folders
from .arrivals import Intake


@dataclass(frozen=True, repr=False)
class Pending:
    model: StoredModel  # with the batch's related tables and date
    reading: Reading | None  # None for every key that is active on that date
    label: str
    arrival: Arrival

    @property
    def digest(self) -> str:
        return self.arrival.digest


class Scheduled:
    """The batches that a schedule names on the day of a run, and that an inbox has not handled."""

    def __init__(self, brief: Brief, model: StoredModel, project: Project, inbox: Inbox, today: date) -> None:
        self.brief, self.project, self.inbox, self.today = brief, project, inbox, today
        self.model = model.using(tables=brief.related, as_of=today if model.brief.outcome else None, today=today)
        if brief.schedule.batch is None and model.brief.outcome is None and inbox.job == "score":
            raise BadInput("schedule.batch is not set. Give the file, glob or query that holds new rows.")

    def find_batches(self) -> tuple[list[Pending], bool]:
        """Those that wait, and whether more are still being written."""
        unsettled = self._intake is not None and self._intake.take_in()
        fileless = {batch.digest: batch for batch in self._fileless()}
        for batch in fileless.values():
            if not self.inbox.knows(batch.digest):
                self.inbox.add(batch.arrival)
        batches = []
        for arrival in self.inbox.waiting():
            if arrival.path:
                copy, partitions = self.inbox.copy_of(arrival.digest), []
                while copy and copy.is_dir():
                    partitions.append(copy.name)
                    copy = next(copy.iterdir())
                label = _encodable(" ".join([*partitions, Path(arrival.path).name]))
                batches.append(Pending(self.model, Reading(source=_encodable(copy or arrival.path)), label, arrival))
            elif batch := fileless.get(arrival.digest):
                batches.append(replace(batch, arrival=arrival))
            else:  # those rows can no longer be had
                self.inbox.discard(arrival.digest)
        if batches:
            self.model.builder.digest()  # a related table that cannot be read fails the run, and rejects no batch
        return batches, unsettled

    @cached_property
    def _intake(self) -> Intake | None:
        """Files that arrive under a pattern are handled once. One standing file is new again when its context is."""
        if (batch := self.brief.schedule.batch) is None or QUERY.match(batch):
            return None
        standing = not glob.has_magic(batch) or Path(batch).is_file()
        return Intake(batch, self.inbox, self.project.folder, _context(self.model) if standing else "")

    def _fileless(self) -> Iterator[Pending]:
        batch, is_monitor = self.brief.schedule.batch, self.inbox.job == "monitor"
        yield from self._served() if is_monitor else ()
        if batch is None and self.model.brief.outcome:
            yield from self._ripened() if is_monitor else ()
            self.inbox.note_date(self.today)
            yield as_pending(None, self.model)
        elif batch and QUERY.match(batch):
            reading = Reading(source=self.brief.data.source, query=batch)
            if digest := _query_digest(reading, self.model):
                yield Pending(self.model, reading, "query", Arrival(digest))

    def _served(self) -> Iterator[Pending]:
        """Each ended day of the HTTP API, with the version that answered."""
        for served in finished_days(self.project):
            if not self.inbox.has_handled(digest := _digest(f"served {served.path.name}")):
                model = load_model(self.project.path_of(served.version)).using(self.brief.related, today=served.day)
                yield Pending(model, Reading(source=str(served.path)), f"served on {served.day}", Arrival(digest))

    def _ripened(self) -> Iterator[Pending]:
        """The dates scored or checked earlier whose outcomes the events now show. Each is checked once more."""
        assert self.model.brief.outcome
        within = Span.parse(self.model.brief.outcome.within).offset
        for day in self.inbox.dates():
            digest = _digest(f"outcomes of {day}")
            if pd.Timestamp(day) + within > pd.Timestamp(self.today) or self.inbox.has_handled(digest):
                continue
            model = self.model.using(tables=self.brief.related, as_of=day)
            if _has_outcomes(model):
                yield Pending(model, None, f"{day} with outcomes", Arrival(digest))


def as_pending(reading: Reading | None, model: StoredModel) -> Pending:
    """A batch that is named by hand, or by the model's date."""
    if reading is None:
        digest = _digest(_context(model))
    elif is_url(reading.source) or reading.query:
        digest = _query_digest(reading, model) or "empty"
    else:
        digests = [_file_digest(path) for path in list_files(reading.source)]
        digest = digests[0][:DIGEST_LETTERS] if len(digests) == 1 else _digest("".join(digests))
    return Pending(model, reading, label_for(reading, model), Arrival(digest))


def batch_id(reading: Reading | None, model: StoredModel) -> str:
    """What a database knows a batch by. The same file is a new batch on another date, or read from another sheet."""
    content = as_pending(reading, model).digest
    if reading is None:
        return content
    settings = reading.model_dump(exclude={"source"}, exclude_defaults=True)
    return _digest(f"{content}{_context(model)}{settings}") if _context(model) or settings else content


def label_for(reading: Reading | None, model: StoredModel) -> str:
    if reading is None:
        return str(model.as_of)
    return "query" if reading.query else _encodable(label_of(reading.source))


def _context(model: StoredModel) -> str:
    """What rows are scored in the light of: the date and the related tables. Empty for a model that has neither."""
    moment = model.as_of and model.builder.as_of  # however it was typed
    return f"{moment.isoformat().removesuffix('T00:00:00') if moment else ''}{model.builder.digest()}"


def _has_outcomes(model: StoredModel) -> bool:
    try:
        rows = next(model.read(None, [], [model.target.name])).frame
    except (NoRows, RejectedBatch):
        return False
    return bool(rows.filter([model.target.name]).count().sum())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:DIGEST_LETTERS]


def _encodable(path: str | Path) -> str:
    """A file's name need not be text in any encoding."""
    return os.fsencode(path).decode(errors="replace")


def _file_digest(path: Path) -> str:
    """As a schedule's intake takes it, so that a file scored by hand is not new there."""
    partitions = os.fsencode("/".join(partition_folders(path)))
    with path.open("rb") as file:
        return hashlib.file_digest(file, lambda: hashlib.sha256(partitions)).hexdigest()


def _query_digest(reading: Reading, model: StoredModel) -> str | None:
    """The same in any order of rows; None when the query returns none."""
    total = rows = 0
    try:
        for batch in model.read(reading, [], [column.name for column in model.contract.columns]):
            total, rows = total + int(row_hashes(batch.frame).sum()), rows + len(batch.frame)
    except NoRows:
        return None
    return _digest(f"{total % 2**64} {rows}")
