"""A table that is being built: its rows, what is known of its columns, and the steps that read nothing else."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, ColumnRules
from ...schemas.building import Building
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding, Question, Severity
from ...schemas.frames import array_of, frame_of
from .. import counted, find_column, name_key, read_table
from .columns import derived_column, narrowed, own_values
from .expressions import check_expression, holds
from .learning import TableLearner
from .outcome import EventOutcome
from .sources import Sources, stand_ins
from .summaries import Use

COSTS = {"false_positive": "cost of a false alarm", "false_negative": "cost of a miss"}


class Draft:
    def __init__(self, brief: Brief, frame: pd.DataFrame | None = None, tables: Sources | None = None) -> None:
        self.brief, self._given = brief, frame
        self.settings = brief.related if frame is None else brief.keys_table | brief.tables
        self.sources = stand_ins(self.settings, tables)
        if frame is not None:
            self.sources |= dict.fromkeys(brief.keys_table, frame)
        self.frame, self.label = pd.DataFrame(), ""
        self.contract = Contract(columns=())
        self.columns: dict[str, Column] = {}
        self.related: dict[str, Contract] = {}
        self.findings: list[Finding] = []
        self.questions: list[Question] = []
        self.building = Building()
        self.underived = dict(brief.derive)
        self.lines = np.empty(0, int)
        self.kept: np.ndarray | None = None
        self.uses: dict[str, dict[str, Use]] = {}  # of each table's events
        self.outcome: EventOutcome | None = None
        self.learner = TableLearner(brief, self.settings, self.sources)

    @property
    def zone(self) -> str | None:
        """That related tables are converted to. None where the rows' times are plain, and could be in any."""
        dates = [column for column in self.columns.values() if column.type == "date"]
        times = [column for column in dates if name_key(column.name) == name_key(self.brief.data.time or "")]
        return self.brief.data.timezone or next((column.zone for column in times or dates if column.zone), None)

    def read(self) -> None:
        if self._given is None and not self.brief.data.source:
            raise BadInput("data.source is required. Name the table's file or database there.")
        table = read_table(self.brief.data, self._given, partial=self.brief.builds)
        self.frame, self.contract, self.label = table.frame, table.contract, table.label
        self.columns, self.findings, self.lines = table.contract.by_name(), list(table.findings), table.lines

    def derive(self, names: Iterable[str]) -> None:
        """As far as the last of these. A key or the time may be derived, and is then needed before the joins."""
        wanted = set(map(name_key, names))
        while wanted.intersection(map(name_key, self.underived)):
            name, text = next(iter(self.underived.items()))
            self.add(derived_column(name, text, self.frame, self.columns, self.brief.data.columns, "derive"))
            del self.underived[name]

    def filter(self) -> None:
        where = check_expression(self.brief.data.where or "", self.columns.values(), "data.where", "boolean")
        kept, rows = np.flatnonzero(holds(where, self.frame)), len(self.frame)
        if not len(kept):
            raise BadInput(f"data.where is true of none of the {rows:,} rows: {where.text}")
        self.frame, self.lines, self.kept = self.frame.iloc[kept].reset_index(drop=True), self.lines[kept], kept
        self.add(*(narrowed(column, self.frame.loc[:, name]) for name, column in self.columns.items()))
        self.building = self.building.model_copy(update={"where": where, "filtered": rows - len(kept)})
        self.note(Code.BUILT, "info", f"data.where kept {len(kept):,} of {rows:,} rows to learn from.")

    def price(self) -> None:
        for setting, name in COSTS.items():
            text, section = str((self.brief.evaluation.costs or {})[setting]), "evaluation.costs"
            check_expression(text, self.columns.values(), f"{section}.{setting}", "number")
            rules = {setting: ColumnRules(type="number")}
            column, values = derived_column(setting, text, self.frame, self.columns, rules, section, name)
            if (values < 0).any() or not (values > 0).any():
                raise BadInput(
                    f"{section}.{setting} is below 0 in {counted(int((values < 0).sum()), 'row')}, or never above it: "
                    f"{text}. A mistake must cost something: write greatest(..., 0) around it, or correct it."
                )
            self.add((column.updated(role="stake"), values))

    def so_far(self) -> Contract:
        update = {"columns": tuple(self.columns.values()), "related": self.related, "building": self.building}
        return self.contract.model_copy(update=update)

    def find(self, name: str, setting: str) -> str:
        return find_column(name, self.so_far(), self.label, setting)

    def add(self, *made: tuple[Column, pd.Series]) -> None:
        self.columns |= {column.name: column for column, _ in made}
        kept = {name: array_of(self.frame, name) for name in self.frame}
        self.frame = frame_of(kept | {column.name: own_values(values) for column, values in made}, self.frame.index)

    def note(self, code: Code, severity: Severity, message: str, column: str | None = None) -> None:
        self.findings.append(Finding(code=code, severity=severity, column=column, message=message))
