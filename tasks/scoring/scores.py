"""Writing a batch's scores."""

from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd

from ...schemas.brief import Reading
from ...schemas.errors import BadInput, SourceUnavailable
from ...schemas.findings import Finding
from ...schemas.record import Record
from ...schemas.secrets import is_url
from ...store import Project
from ...store.batches import note_rejection, score_path
from ...store.model import StoredModel
from ...tables import Batch, list_files, write_table
from .pending import Pending


class Scored(Record):
    name: str
    version: int
    rows: int
    warnings: int  # rows that have one
    findings: tuple[Finding, ...]  # what reading skipped, such as a title
    output: str


class Refused(Record):
    batch: str
    reason: str


def score_to_file(model: StoredModel, reading: Reading, output: Path, reasons: int = 0, force: bool = False) -> Scored:
    if output.exists() and not is_url(reading.source) and any(map(output.samefile, list_files(reading.source))):
        raise BadInput(f"{output} is the file being scored, and would be lost. Give another --output.")
    warned, findings = 0, ()

    def batches() -> Iterator[Batch]:
        nonlocal findings
        for batch in model.read(reading, model.inputs, list(model.contract.carried())):
            findings = batch.findings
            yield batch

    def chunks() -> Iterator[pd.DataFrame]:
        nonlocal warned
        for chunk in model.score_batches(batches(), reasons, force):
            warned += int(np.count_nonzero(chunk["warnings"] != ""))
            yield chunk

    rows = write_table(chunks(), output)
    return Scored(
        name=model.result.name, version=model.version, rows=rows, warnings=warned, findings=findings, output=str(output)
    )


def score_batch(model: StoredModel, batch: Pending, project: Project) -> Scored | Refused:
    """A bad batch is noted and not tried again until it changes, so that it holds up no other."""
    output = score_path(project, batch.stem, batch.digest)
    try:
        return score_to_file(model, batch.reading, output)
    except BadInput as error:
        if isinstance(error, SourceUnavailable) or getattr(error.__context__, "errno", None):
            raise  # a full disk or a lost connection is not the batch's fault
        note_rejection(output, str(error))
        return Refused(batch=batch.label, reason=str(error))
