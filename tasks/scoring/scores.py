"""Writing a batch's scores."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import TypeAdapter

from ...schemas.brief import Reading
from ...schemas.building import AS_OF
from ...schemas.contract import SCORE_TITLE, Column
from ...schemas.errors import BadInput, SourceUnavailable
from ...schemas.findings import Finding
from ...schemas.record import Record
from ...store import Project
from ...store.batches import REJECTED, score_path
from ...store.files import move, replace_durably, writing_to
from ...store.inbox import Inbox
from ...store.model import StoredModel
from ...tables import Batch, name_key, write_table
from ...tables.building import made_from
from .destination import score_files, score_output
from .pending import Pending, label_for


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
        numeric = {column.name for column in model.contract.columns if column.type == "number"}
        self.numbers = [title for name, title in self.carried.items() if name in numeric]
        self.reading, self.layout, self.force = reading, layout, force
        self.rows = self.warned = 0
        self.fault: BadInput | None = None  # the batch's own, as against the disk's
        self._batch = Batch(pd.DataFrame(), {})

    def write(self, path: Path, label: str) -> Scored:
        chunks = self._chunks()
        if self.layout.top is not None:
            chunks = _highest(chunks, self.layout.top, _ranked_by(self.model))
        written = write_table(chunks, path, self.numbers)
        counts = {"rows": self.rows, "warnings": self.warned, "written": written, "version": self.model.version}
        return Scored(
            name=self.model.result.name, findings=self._batch.findings, output=str(path), batch=label, **counts
        )

    def _batches(self) -> Iterator[Batch]:
        needed = list(dict.fromkeys([*self.model.inputs, *self.carried]))
        for batch in self.model.read(self.reading, needed, list(self.model.contract.carried())):
            self._batch = batch
            yield batch

    def _chunks(self) -> Iterator[pd.DataFrame]:
        try:
            for chunk in self.model.score_batches(self._batches(), self.layout.reasons, self.force):
                self.rows += len(chunk)
                self.warned += int(np.count_nonzero(chunk["warnings"] != ""))
                for name, title in self.carried.items():
                    if title not in chunk:
                        cells = self._batch.written.column(name, self._batch.frame)
                        chunk.insert(list(chunk).index("prediction"), title, cells.array)
                yield chunk
        except BadInput as error:
            self.fault = error
            raise


def score_to_file(
    model: StoredModel, reading: Reading | None, output: Path, layout: Layout, force: bool = False
) -> Scored:
    return _Scoring(model, reading, layout, force).write(output, label_for(reading, model))


def score_batch(batch: Pending, layout: Layout, project: Project, inbox: Inbox) -> Scored | Refused:
    """The outcome is settled in the inbox before it appears, so a run that takes over after a crash repeats nothing."""
    draft, record = inbox.desk(batch.digest) / "scores.csv", inbox.desk(batch.digest) / "outcome.json"
    with writing_to(project.folder):
        if not record.exists():
            replace_durably(record, _draft(batch, layout, project, draft).model_dump_json())
        outcome = TypeAdapter(Scored | Refused).validate_json(record.read_bytes())
        output = score_output(Path(outcome.output), project, batch.model, layout.carry)
        if draft.exists() and output.may_replace():
            output.note(draft)
            move(draft, output.path)
        for path in score_files(project, batch.arrival.grew_from) if isinstance(outcome, Scored) else ():
            replace(output, path=path).remove()
    return outcome


def _draft(batch: Pending, layout: Layout, project: Project, draft: Path) -> Scored | Refused:
    scoring = _Scoring(batch.model, batch.reading, layout, force=False)
    try:
        scored = scoring.write(draft, batch.label)
    except BadInput as error:
        if error is not scoring.fault or isinstance(error, SourceUnavailable):
            raise  # a full disk or a lost connection is not the batch's fault
        replace_durably(draft, f"{error}\n")
        note = score_path(project, batch.label, batch.digest, REJECTED)
        return Refused(batch=batch.label, reason=str(error), version=batch.model.version, output=str(note))
    return scored.model_copy(update={"output": str(score_path(project, batch.label, batch.digest))})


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


def _highest(chunks: Iterable[pd.DataFrame], count: int, column: str) -> Iterator[pd.DataFrame]:
    """Holds no more than twice `count` rows and a chunk. A tie goes to the earlier row."""

    def best() -> pd.DataFrame:
        return pd.concat(kept).sort_values(column, ascending=False, kind="stable").head(count)

    kept: list[pd.DataFrame] = []
    for chunk in chunks:
        kept.append(chunk)
        if sum(map(len, kept)) > 2 * count:
            kept = [best()]
    highest = best().rename(columns={"rank": "input_rank"})
    highest.insert(0, "rank", np.arange(len(highest)) + 1)
    yield highest
