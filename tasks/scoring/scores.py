"""Writing a batch's scores."""

from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, replace
from datetime import date
from itertools import chain
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ...judging.shelf_life import age_cautions, days_of
from ...schemas.brief import Reading
from ...schemas.building import AS_OF
from ...schemas.contract import SCORE_TITLE, Column
from ...schemas.errors import BadInput, SourceUnavailable
from ...schemas.findings import Finding
from ...schemas.record import Record
from ...schemas.secrets import hide_password
from ...store import Project
from ...store.batches import REJECTED, score_path
from ...store.files import move, replace_durably, writing_to
from ...store.inbox import Inbox
from ...store.model import StoredModel
from ...tables import Batch, name_key, write_table
from ...tables.building import made_from
from ...tables.database_output import BatchKey, ScoreTable
from .destination import score_files, score_output
from .highest import ScoredRows, highest, ranked
from .legend import presentation_of
from .pending import Pending, batch_id, label_for


@dataclass(frozen=True)
class Layout:
    """What a score file holds beyond the predictions."""

    reasons: int = 0
    top: int | None = None
    carry: Sequence[str] = ()


class Scored(Record):
    name: str
    version: int
    rows: int
    warnings: int  # rows that have one
    findings: tuple[Finding, ...]  # what reading skipped, such as a title
    output: str
    batch: str
    written: int  # rows: fewer than were scored when only the highest are kept
    outside: int = 0  # of those, the rows that data.where would not have kept
    cautions: tuple[str, ...] = ()  # the rows are past the model's shelf life, or from a season that it has not seen
    table: str | None = None  # in a database
    batch_id: str | None = None  # what its column `batch` holds
    already_written: bool = False  # the table had the batch, and nothing was added


class Refused(Record):
    batch: str
    reason: str
    version: int
    output: str  # the note that gives the reason


class _Scoring:
    """One batch's scores, a chunk at a time, and what became known on the way."""

    def __init__(self, model: StoredModel, reading: Reading | None, layout: Layout, force: bool) -> None:
        dated = [AS_OF] if model.as_of and model.brief.outcome else []
        self.model, self.carried = _carrying(model, [*dated, *layout.carry])
        self.reading, self.layout, self.force = reading, layout, force
        self.rows = self.warned = self.outside = 0
        self.fault: BadInput | None = None  # the batch's own, as against the disk's
        self._batch = Batch(pd.DataFrame(), {})
        self._days = [np.empty(0, "M8[D]")]

    def chunks(self) -> Iterator[pd.DataFrame]:
        """What is to be written."""
        layout = self.layout
        if layout.top is None:
            for part in self._scored(layout.reasons):
                self.outside += int(part.outside.sum())
                yield part.scores
            return
        column = _ranked_by(self.model)
        list(
            self.model.score_batches([], layout.reasons, force=True)
        )  # refuses a bad number of reasons before any work
        parts = highest(self._scored(reasons=0), layout.top, column)
        self.outside = sum(int(part.outside.sum()) for part in parts)
        yield ranked(map(self._with_reasons, parts), column)

    def write(self, chunks: Iterator[pd.DataFrame], path: Path, label: str) -> int:
        if path.suffix.lower() != ".xlsx":
            return write_table(chunks, path)
        numeric = {column.name for column in self.model.contract.columns if column.type == "number"}
        numbers, first = [title for name, title in self.carried.items() if name in numeric], next(chunks)
        return write_table(chain([first], chunks), path, presentation_of(self.model, list(first), numbers, label))

    def outcome(self, output: str, label: str, written: int) -> Scored:
        return Scored(
            name=self.model.result.name,
            version=self.model.version,
            rows=self.rows,
            warnings=self.warned,
            findings=self._batch.findings,
            output=output,
            batch=label,
            written=written,
            outside=self.outside,
            cautions=tuple(age_cautions(self.model.result.life, np.concatenate(self._days), date.today())),
        )

    def _batches(self) -> Iterator[Batch]:
        needed = list(dict.fromkeys([*self.model.inputs, *self.carried]))
        for batch in self.model.read(self.reading, needed, list(self.model.contract.carried())):
            self._batch = batch
            if self.model.result.life:
                self._days.append(days_of(next(iter(self.model.contract.named("time")), None), batch.frame))
            yield batch

    def _scored(self, reasons: int) -> Iterator[ScoredRows]:
        try:
            for chunk in self.model.score_batches(self._batches(), reasons, self.force):
                batch = self._batch
                self.rows += len(chunk)
                self.warned += int(np.count_nonzero(chunk["warnings"] != ""))
                for name, title in self.carried.items():
                    if title not in chunk:
                        cells = batch.written.column(name, batch.frame)
                        chunk.insert(list(chunk).index("prediction"), title, cells.array)
                outside = batch.cautions.get(self.model.builder.outside_where or "", np.zeros(len(chunk), bool))
                yield ScoredRows(chunk, batch.frame, outside)
        except BadInput as error:
            self.fault = error
            raise

    def _with_reasons(self, part: ScoredRows) -> pd.DataFrame:
        """Reasons cost many times as much as scores, so only the rows that are written get them."""
        if not self.layout.reasons:
            return part.scores
        rows = Batch(part.inputs.reset_index(drop=True), {})
        [explained] = self.model.score_batches([rows], self.layout.reasons, force=True)
        reasons = explained.filter(regex=r"^reason_\d+$").set_axis(part.scores.index)
        place = list(part.scores).index("warnings")
        return pd.concat([part.scores.iloc[:, :place], reasons, part.scores.iloc[:, place:]], axis=1)


def score_to_file(
    model: StoredModel, reading: Reading | None, output: Path, layout: Layout, force: bool = False
) -> Scored:
    scoring, label = _Scoring(model, reading, layout, force), label_for(reading, model)
    return scoring.outcome(str(output), label, scoring.write(scoring.chunks(), output, label))


def score_to_table(
    model: StoredModel, reading: Reading | None, table: ScoreTable, layout: Layout, force: bool = False
) -> Scored:
    """A batch that the table already has from this version is neither scored nor written again."""
    scoring, label = _Scoring(model, reading, layout, force), label_for(reading, model)
    key = BatchKey(model.result.name, batch_id(reading, model), model.version)
    written = None
    if not table.rows_of(key):
        with table.adding(key) as added:
            for chunk in scoring.chunks():
                added.add(chunk)
        written = added.written
    stored = {"table": table.name, "batch_id": key.batch, "already_written": written is None}
    return scoring.outcome(hide_password(table.url), label, written or 0).model_copy(update=stored)


def score_batch(
    batch: Pending, layout: Layout, project: Project, inbox: Inbox, table: ScoreTable | None = None
) -> Scored | Refused:
    """The outcome is settled in the inbox before it appears, so a run that takes over after a crash repeats nothing.

    With a `table`, the scores go there as well as into the project's folder.
    """
    draft, record = inbox.desk(batch.digest) / "scores.csv", inbox.desk(batch.digest) / "outcome.json"
    with writing_to(project.folder):
        if not record.exists():
            replace_durably(record, _draft(batch, layout, project, draft, table).model_dump_json())
        outcome = TypeAdapter(Scored | Refused).validate_json(record.read_bytes())
        output = score_output(Path(outcome.output), project, batch.model, layout.carry)
        if draft.exists() and output.may_replace():
            output.note(draft)
            move(draft, output.path)
        for path in score_files(project, batch.arrival.grew_from) if isinstance(outcome, Scored) else ():
            replace(output, path=path).remove()
    return outcome


def _draft(batch: Pending, layout: Layout, project: Project, draft: Path, table: ScoreTable | None) -> Scored | Refused:
    scoring = _Scoring(batch.model, batch.reading, layout, force=False)
    try:
        with table.adding(_key_of(batch, layout, project)) if table else nullcontext() as added:
            written = scoring.write(added.passing(scoring.chunks()) if added else scoring.chunks(), draft, batch.label)
    except BadInput as error:
        if error is not scoring.fault or isinstance(error, SourceUnavailable):
            raise  # a full disk or a lost connection is not the batch's fault
        replace_durably(draft, f"{error}\n")
        note = score_path(project, batch.label, batch.digest, REJECTED)
        return Refused(batch=batch.label, reason=str(error), version=batch.model.version, output=str(note))
    scored = scoring.outcome(str(score_path(project, batch.label, batch.digest)), batch.label, written)
    return scored.model_copy(update={"table": table.name, "batch_id": batch.digest}) if table else scored


def _key_of(batch: Pending, layout: Layout, project: Project) -> BatchKey:
    """Of a file that has grown, only the new rows are added. Its top is a new list, and is added whole."""
    return BatchKey(project.name, batch.digest, grew_from=() if layout.top else batch.arrival.grew_from)


def _carrying(model: StoredModel, wanted: Sequence[str]) -> tuple[StoredModel, dict[str, str]]:
    """The model, able to read the wanted columns, and each one's title. One that is only copied is read as text."""
    contract, columns = model.contract, model.contract.by_name()
    known = {name_key(column.source_name): column.name for column in contract.columns}
    known |= {spell(name): name for spell in (name_key, str) for name in columns}
    names = [known.get(name) or known.get(name_key(name), name) for name in wanted]
    where = contract.building and contract.building.where
    built = [name for name in names if name in columns and columns[name].built]
    used = made_from(contract, [*model.watched, *contract.carried(), *built, *(where.reads if where else ())])
    as_text = {
        name: columns[name].updated(type="id")
        for name in names
        if name in columns and name not in used and name != AS_OF
    }
    new = [Column(name=name, source_name=name, type="id", role="dropped") for name in set(names) - set(columns)]
    if new or as_text:
        retyped = (*new, *(columns | as_text).values())
        model = replace(model, contract=contract.model_copy(update={"columns": retyped}))
    return model, {name: f"input_{name}" if SCORE_TITLE.fullmatch(name) else name for name in names}


def _ranked_by(model: StoredModel) -> str:
    target = model.target
    if not target.kind.is_ranked:
        raise BadInput(f"The highest scores need two classes or a number, and {target.name} has {len(target.labels)}.")
    return target.kind.score_columns(target.labels)[-1]
