"""The batches that a schedule names, each known by a hash of its content."""

import hashlib
import time
from dataclasses import dataclass
from pathlib import Path

from ...schemas.brief import Brief, Reading
from ...schemas.brief_file import QUERY
from ...schemas.errors import BadInput, NoRows
from ...schemas.secrets import is_url
from ...store.fingerprints import row_hashes
from ...store.model import StoredModel
from ...tables import label_of, list_files

SETTLE_SECONDS = 2.0


@dataclass(frozen=True)
class Pending:
    reading: Reading
    digest: str

    @property
    def label(self) -> str:
        return "query" if self.reading.query else label_of(self.reading.source)

    @property
    def stem(self) -> str:
        return Path(self.label.removesuffix(".gz")).stem


def find_batches(brief: Brief, model: StoredModel) -> list[Pending]:
    batch = brief.schedule.batch
    if batch is None:
        raise BadInput("schedule.batch is not set. Give the file, glob or query that holds new rows.")
    if QUERY.match(batch):
        reading = Reading(source=brief.data.source, query=batch)
        digest = _query_digest(reading, model)
        return [Pending(reading, digest)] if digest else []
    # These are stated only where they cannot be detected, and no one is there to state them for a batch.
    stated = {"encoding": brief.data.encoding, "separator": brief.data.separator}
    return [
        Pending(Reading.model_validate({"source": path, **stated}), _file_digest(path))
        for path in _settled(list_files(batch))
    ]


def as_pending(reading: Reading, model: StoredModel) -> Pending:
    if is_url(reading.source) or reading.query:
        return Pending(reading, _query_digest(reading, model) or "empty")
    digests = [_file_digest(path) for path in list_files(reading.source)]
    return Pending(reading, digests[0] if len(digests) == 1 else hashlib.sha256("".join(digests).encode()).hexdigest())


def _settled(paths: list[Path]) -> list[Path]:
    """A file that is still being copied in waits for the next run."""
    before = {path: path.stat() for path in paths}
    if any(time.time() - seen.st_mtime < SETTLE_SECONDS for seen in before.values()):
        time.sleep(SETTLE_SECONDS)
    return [path for path, seen in before.items() if path.exists() and path.stat().st_mtime_ns == seen.st_mtime_ns]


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
    return hashlib.sha256(f"{total % 2**64} {rows}".encode()).hexdigest()
