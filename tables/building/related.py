"""Reading a related table: by what its cells show in training, and by its stored contract afterwards."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...schemas.brief import ColumnRules, DataSettings, Reading, TableSettings, Typing
from ...schemas.building import Link
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput, NoRows
from ...schemas.findings import Code, Finding
from .. import Batch, Problem, conform, counted, find_column, label_of, name_key, read_batches, read_table
from .columns import derived_column
from .expressions import check_expression
from .lineage import made_from
from .recipes import build_columns

CHUNK_ROWS = 1_000_000  # a longer table of events is typed by its first rows, and never held whole
MOST_UNREADABLE = 0.2
Source = Reading | pd.DataFrame


@dataclass(repr=False, eq=False)
class Related:
    """A related table's rows, typed and derived. They can be gone through once."""

    name: str
    contract: Contract
    source: Iterable[Batch]
    findings: list[Finding] = field(default_factory=list)
    rows: int = 0
    _hash: int = 0

    @property
    def link(self) -> Link:
        assert self.contract.link
        return self.contract.link

    @property
    def digest(self) -> str:
        """The same in any order of rows."""
        return hashlib.sha256(f"{self.rows} {self._hash % 2**64}".encode()).hexdigest()

    def relink(self, **fields: object) -> None:
        self.contract = self.contract.model_copy(update={"link": self.link.model_copy(update=fields)})

    def chunks(self) -> Iterator[pd.DataFrame]:
        odd = Counter[tuple[str, Problem]]()
        with _about(self.name):
            for batch in self.source:
                self.rows += len(batch.frame)
                hashes = pd.util.hash_pandas_object(batch.frame, index=False)  # pyright: ignore[reportAttributeAccessIssue]
                self._hash += int(hashes.to_numpy().sum())
                for name, problems in batch.problems.items():
                    for problem in (Problem.UNREADABLE, Problem.RULE_BROKEN):
                        odd[name, problem] += int(np.count_nonzero(problems == problem))
                yield build_columns(self.contract, batch, self.contract.by_name(), None).frame
        self.findings += [self._odd_cells(name, problem, cells) for (name, problem), cells in odd.items() if cells]

    def need(self, names: Iterable[str], present: Collection[str]) -> None:
        columns = self.contract.by_name()
        for name in made_from(self.contract, names):
            if name not in present and columns[name].built is None:
                raise BadInput(
                    f"No column '{columns[name].source_name}' in the table {self.name}, which the model needs."
                )

    def _odd_cells(self, name: str, problem: Problem, cells: int) -> Finding:
        where = f"{self.name} has {counted(cells, 'cell')} of {name}"
        if problem == Problem.RULE_BROKEN:
            message = f"{where} against the rules of tables.{self.name}.columns."
            return Finding(code=Code.RULE_BROKEN, severity="warning", column=name, message=message)
        severity = "error" if cells > MOST_UNREADABLE * self.rows else "warning"
        message = f"{where} that could not be read, treated as missing."
        return Finding(code=Code.UNPARSED, severity=severity, column=name, message=message)


def learn_table(
    name: str,
    settings: TableSettings,
    given: pd.DataFrame | None,
    key: dict[str, str],
    dated: Collection[str],
    timezone: str | None,
    is_data: bool = False,
) -> tuple[Related, pd.DataFrame]:
    """The table, and its first rows. `key` is ours: theirs, and `dated` those of theirs that are dates.

    Times with a zone are converted to `timezone`, if there is one.
    `is_data`: it is data.source, whose settings may also name columns that are built later.
    """
    section = f"tables.{name}"
    ruled = {name_key(column): column for column in settings.columns}
    rules = dict(settings.columns)
    for column in dated:
        stated = rules.pop(ruled.get(name_key(column), column), ColumnRules())
        rules[column] = stated.model_copy(update={"type": "date"})
    shared = {setting: getattr(settings, setting) for setting in Typing.model_fields}
    ids = tuple(set(key.values()) - set(dated))
    reading = DataSettings.model_validate(shared | {"columns": rules, "id": ids, "timezone": timezone})
    _need_source(name, settings if given is None else given)
    with _about(name):
        table = read_table(reading, given, partial=True, most_rows=CHUNK_ROWS if settings.time else None)
    frame, columns = table.frame.copy(deep=False), table.contract.by_name()
    for title, text in settings.derive.items():
        columns[title], frame[title] = derived_column(title, text, frame, columns, rules, f"{section}.derive")
    contract = table.contract.model_copy(update={"columns": tuple(columns.values())})

    def find(column: str, setting: str) -> str:
        return find_column(column, contract, table.label, f"{section}.{setting}")

    for setting in () if is_data else ("keep", "columns", "drop"):
        for column in (find(column, setting) for column in getattr(settings, setting)):
            if setting == "drop":
                columns[column] = columns[column].model_copy(update={"role": "dropped"})
    where = (
        check_expression(settings.where, columns.values(), f"{section}.where", "boolean") if settings.where else None
    )
    link = Link(key={ours: find(theirs, "key") for ours, theirs in key.items()}, where=where, label=table.label)
    contract = contract.model_copy(update={"columns": tuple(columns.values()), "link": link})
    findings = [finding.model_copy(update={"message": f"In {name}: {finding.message}"}) for finding in table.findings]
    if given is not None or not settings.time or len(frame) < CHUNK_ROWS:
        return Related(name, contract, [Batch(frame, {})], findings), frame
    findings = [finding for finding in findings if finding.code != Code.UNPARSED]  # counted anew over all the rows
    return replace(open_table(name, contract, settings, list(columns)), findings=findings), frame


def open_table(name: str, contract: Contract, source: Source, wanted: Iterable[str]) -> Related:
    """The table by its stored contract, with those of the wanted columns that the source has or can derive."""
    _need_source(name, source)
    link = contract.link
    assert link
    raw = as_read(contract)
    needed, optional = (
        [read for read in made_from(contract, names) if read in raw.by_name()] for names in (link.columns, wanted)
    )

    def batches() -> Iterator[Batch]:
        if isinstance(source, pd.DataFrame):
            yield conform(source, raw, needed, optional)
        else:
            yield from read_batches(source, raw, needed, optional, CHUNK_ROWS)

    label = link.label if isinstance(source, pd.DataFrame) else label_of(source.source)
    return Related(name, contract.model_copy(update={"link": link.model_copy(update={"label": label})}), batches())


def as_read(contract: Contract) -> Contract:
    """Only the columns that the source itself has."""
    columns: list[Column] = [column for column in contract.columns if column.built is None]
    has_target = contract.target and any(column.name == contract.target.name for column in columns)
    return contract.model_copy(update={"columns": tuple(columns), "target": contract.target if has_target else None})


def _need_source(name: str, source: Source) -> None:
    if isinstance(source, Reading) and not source.source:
        raise BadInput(f"The table {name} has no source. Set tables.{name}.source or, in Python, give it in `tables`.")


@contextmanager
def _about(name: str) -> Iterator[None]:
    """Reading speaks of [data], whose settings a related table has too."""
    try:
        yield
    except BadInput as error:
        note = f"This is the table {name}: its settings go under [tables.{name}], not [data]."
        # Not NoRows: a schedule would take that for a quiet day.
        kind = BadInput if isinstance(error, NoRows) else type(error)
        raise kind(f"{error}\n{note}", error.findings) from None
