"""From a request's body to its scores."""

import logging
from collections.abc import Iterator
from dataclasses import dataclass
from datetime import UTC, datetime
from http import HTTPStatus
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from pydantic_core import from_json, to_json

from ..schemas.contract import Column
from ..schemas.errors import BadInput
from ..schemas.monitoring import MOST_NAMED
from ..store import served
from ..tables import Batch, Problem
from ..tables.batches import MissingColumns
from ..tables.building import Builder
from ..tables.formats.nested import Fields
from .champions import DATABASE_SECONDS, Champion
from .refusal import Cause, Refusal

MOST_BYTES = 10_000_000
MOST_ROWS = 10_000
LABEL = "the request"
Row = dict[str, Any]


@dataclass(frozen=True)
class Options:
    reasons: int
    force: bool
    as_of: str | None
    record: bool


def answer(champion: Champion, body: bytes, options: Options) -> bytes:
    model, rows = champion.model, _rows(body)
    try:
        with champion.turn:
            builder = _builder(champion, options.as_of)
            batch = model.conform(rows, builder)
        if not options.force and (causes := list(islice(_broken_cells(champion, batch), MOST_NAMED))):
            message = " ".join(f"Row {each.row}: {each.column} {each.cause}." for each in causes)
            raise _bad(f"{message} Correct the request, or score it as it is with ?force=true.", causes)
        columns = model.score_columns(batch, options.reasons, options.force)
    except MissingColumns as error:
        causes = [Cause(column=name, cause="is missing") for name in error.names]
        raise _bad(f"{_for_http(error)} Send null for a value that is not known.", causes) from None
    except BadInput as error:
        causes = [Cause(column=finding.column, cause=finding.message) for finding in error.findings]
        raise _bad(_for_http(error), causes) from None
    scores = [dict(zip(columns, cells, strict=True)) for cells in zip(*map(_cells, columns.values()), strict=True)]
    if options.record and model.brief.deployment.record:
        _record(champion, rows, batch, scores, builder.as_of)
    return to_json({"version": model.version, "scores": scores}, inf_nan_mode="null")


def too_large() -> Refusal:
    message = f"A request may have {MOST_ROWS:,} rows and {MOST_BYTES / 1e6:g} MB. Split it, or use `crispflow score`."
    return Refusal(HTTPStatus(413), message)


def _bad(message: str, causes: list[Cause] | None = None) -> Refusal:
    return Refusal(HTTPStatus(422), message, causes or ())


def _for_http(error: BadInput) -> str:
    return (
        str(error)
        .replace("--force", "?force=true")
        .replace("--as-of", "?as_of=")
        .replace("in the table,", f"in {LABEL},")
    )


def _rows(body: bytes) -> list[Row]:
    """With nested fields as columns, named as in a JSON file."""
    if body.count(b"{") + body.count(b"[") > MOST_BYTES / 50:  # each would take far more memory than its bytes
        raise too_large()
    try:
        document = from_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise _bad(f"The request is not valid JSON: {error}.") from None
    rows = document if isinstance(document, list) else [document]
    if len(rows) > MOST_ROWS:
        raise too_large()
    if not rows or not all(isinstance(row, dict) for row in rows):
        raise _bad('Send a JSON object for each row, such as {"age": 31}, alone or in a list.')
    try:
        fields = Fields(rows, LABEL)
    except BadInput as error:
        raise Refusal(HTTPStatus(413), str(error)) from None
    if len(rows) * len(fields.names) > MOST_BYTES / 5:  # the cells that rows leave out take room too
        raise too_large()
    return [dict(zip(fields.names, fields.row(row), strict=True)) for row in rows]


def _builder(champion: Champion, as_of: str | None) -> Builder:
    builder = champion.model.current_builder(as_of, DATABASE_SECONDS)
    try:
        builder.digest()  # reads the related tables, whose faults are not the caller's
    except BadInput as error:
        raise Refusal(HTTPStatus.SERVICE_UNAVAILABLE, str(error)) from None
    return builder


def _broken_cells(champion: Champion, batch: Batch) -> Iterator[Cause]:
    """A file is scored with a warning for these. A program can be told, and should be."""
    for column in champion.needed:
        if (found := batch.problems.get(column.name)) is not None and np.count_nonzero(found):
            for row in np.flatnonzero((found == Problem.UNREADABLE) | (found == Problem.RULE_BROKEN)).tolist():
                yield Cause(row=row + 1, column=column.source_name, cause=_cause(column, found[row]))


def _cause(column: Column, problem: int) -> str:
    if problem == Problem.UNREADABLE:
        return f"cannot be read as a {column.type}"
    rules = column.rules.model_dump(mode="json", include={"min", "max", "allowed", "nullable"}, exclude_defaults=True)
    return f"breaks a rule of the brief: {to_json(rules).decode()}"


def _cells(values: Any) -> list[Any]:
    """A blank is NaN or None, and either becomes null."""
    if values.dtype.kind == "M":
        return [None if cell is pd.NaT else cell.isoformat() for cell in pd.array(values)]
    return values.tolist()


def _record(champion: Champion, rows: list[Row], batch: Batch, scores: list[Row], as_of: pd.Timestamp | None) -> None:
    """Only the columns that the model read, under the names that training had."""
    now, sources, model = datetime.now(UTC), batch.written.sources, champion.model
    kept = {
        column.source_name: sources[column.name]
        for column in champion.read
        if column.name in sources and column.name not in champion.unrecorded
    }
    hidden, own = {model.contract.carried()[name] for name in champion.unrecorded}, "crispflow"
    while own in kept:  # an input of that name
        own += "_"
    dated = {}
    if as_of is not None and (time := (model.contract.building and model.contract.building.time) or model.time_column):
        dated = {model.contract.by_name()[time].source_name: as_of.isoformat()}
    lines = (
        {title: row.get(name) for title, name in kept.items()} | dated | {own: {"time": now, **_plain(score, hidden)}}
        for row, score in zip(rows, scores, strict=True)
    )
    try:
        served.record(champion.project, model.version, lines, now)
    except OSError as error:  # the caller still needs the answer
        logging.getLogger("crispflow.api").error("%s: a request was not recorded: %s", champion.project.name, error)


def _plain(score: Row, hidden: set[str]) -> Row:
    return {title: None if cell != cell else cell for title, cell in score.items() if title not in hidden}
