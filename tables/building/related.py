"""A related table's rows as they are read, and what they show to be wrong with it."""

import hashlib
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.brief import Reading
from ...schemas.building import Link
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput, NoRows
from ...schemas.findings import Code, Finding
from .. import Batch, Problem, counted
from ..batches import Rows
from .lineage import made_from
from .recipes import Walk

CHUNK_ROWS = 1_000_000  # a longer table of events is typed by its first rows, and never held whole
MOST_UNREADABLE = 0.2
Source = Reading | Rows


@dataclass(repr=False, eq=False)
class Related:
    """A related table's rows, typed and derived. They can be gone through once."""

    name: str
    contract: Contract
    source: Iterable[Batch]
    findings: list[Finding] = field(default_factory=list)
    wanted: Collection[str] | None = None  # of the columns that it builds; None for all
    lookups: Any = None  # the `RelatedTables` that are joined to it in turn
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
        with about(self.name):
            for batch in self.source:
                self.rows += len(batch.frame)
                wanted = self.contract.by_name() if self.wanted is None else self.wanted
                frame = Walk(self.contract).build(batch, wanted, self.lookups).frame
                content = frame if self.contract.related else batch.frame
                hashes = pd.util.hash_pandas_object(content, index=False)  # pyright: ignore[reportAttributeAccessIssue]
                self._hash += int(hashes.to_numpy().sum())
                for name, problems in batch.problems.items():
                    for problem in (Problem.UNREADABLE, Problem.RULE_BROKEN):
                        odd[name, problem] += int(np.count_nonzero(problems == problem))
                yield frame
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
        if severity == "error":
            message += " If a word there stands for a blank, list it in the table's na_values, and retrain."
        return Finding(code=Code.UNPARSED, severity=severity, column=name, message=message)


def as_read(contract: Contract) -> Contract:
    """Only the columns that the source itself has."""
    columns: list[Column] = [column for column in contract.columns if column.built is None]
    has_target = contract.target and any(column.name == contract.target.name for column in columns)
    return contract.model_copy(update={"columns": tuple(columns), "target": contract.target if has_target else None})


def need_source(name: str, source: Source) -> None:
    if isinstance(source, Reading) and not source.source:
        raise BadInput(f"The table {name} has no source. Set tables.{name}.source or, in Python, give it in `tables`.")


@contextmanager
def about(name: str) -> Iterator[None]:
    """Reading speaks of [data], whose settings a related table has too."""
    try:
        yield
    except BadInput as error:
        note = f"This is the table {name}: its settings go under [tables.{name}], not [data]."
        # Not NoRows: a schedule would take that for a quiet day.
        kind = BadInput if isinstance(error, NoRows) else type(error)
        raise kind(f"{error}\n{note}", error.findings) from None
