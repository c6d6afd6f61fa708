"""A table under examination: its columns' facts, and the roles and findings settled so far."""

import json
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, ColumnType
from ...schemas.contract import Column, Role, Target
from ...schemas.findings import Code, Finding, Question, Severity
from ...selection.dataset import Dataset
from ...tables import Table, number_text
from .facts import Facts, facts_of
from .keys import can_be_code, named_as_postcode
from .named import Named, find_named
from .target import settle_target


@dataclass(repr=False, eq=False)
class Study:
    brief: Brief
    named: Named
    frame: pd.DataFrame  # with a target, only the rows that have one
    columns: dict[str, Column]
    facts: dict[str, Facts]
    findings: list[Finding]
    target: Target | None = None
    y: np.ndarray = field(default_factory=lambda: np.empty(0))
    excluded: dict[str, Code] = field(default_factory=dict)  # by the guards
    questions: list[Question] = field(default_factory=list)

    @property
    def rows(self) -> int:
        return len(self.frame)

    def dataset(self, groups: np.ndarray | None = None, time: np.ndarray | None = None) -> Dataset:
        classes = len(self.target.labels) if self.target else 0
        return Dataset(self.frame, np.arange(self.rows), self.y, classes, groups=groups, time=time)

    def having(self, *roles: Role) -> list[str]:
        return [name for name, column in self.columns.items() if column.role in roles]

    def inputs(self) -> list[tuple[Column, Facts]]:
        return [(self.columns[name], self.facts[name]) for name in self.having("input")]

    def note(self, code: Code, severity: Severity, column: str | None, message: str) -> None:
        self.findings.append(Finding(code=code, severity=severity, column=column, message=message))

    def ask(self, code: Code, column: str | None, message: str, answers: Iterable[str]) -> None:
        self.questions.append(Question(code=code, column=column, message=message, answers=tuple(answers)))

    def naming(self, setting: Literal["known", "drop"], name: str) -> str:
        """The setting with one more column in its list, ready to paste."""
        names = [*getattr(self.brief.data, setting), name]
        return f"data.{setting} = {json.dumps(names, ensure_ascii=False)}"

    def give_role(self, name: str, role: Role) -> None:
        self.columns[name] = self.columns[name].model_copy(update={"role": role})

    def give_type(self, name: str, kind: ColumnType) -> None:
        """Read a column of whole numbers or text as a category, an id or free text."""
        values, levels = _as_categories(self.facts[name]), ()
        if kind == "category":
            levels = tuple(values.cat.categories)
            self.facts[name] = facts_of(values)
        self.frame[name] = values if kind == "category" else values.astype("str")
        update = {"type": kind, "levels": levels, "low": None, "high": None}
        self.columns[name] = self.columns[name].model_copy(update=update)

    def settle_types(self) -> None:
        """Keys are carried as text, so that no digit is lost."""
        for name in self.having("id", "group"):
            column = self.columns[name]
            if column.type != "id" and column.rules.type is None and can_be_code(column, self.facts[name]):
                self.give_type(name, "id")


def open_study(table: Table, brief: Brief) -> Study:
    """Apply what the brief says, and leave out the rows that have no target."""
    named = find_named(table, brief)
    frame = table.frame.copy(deep=False)
    if named.target and frame[named.target].hasnans:
        frame = frame.loc[frame[named.target].notna()].reset_index(drop=True)
    facts = {str(name): facts_of(values) for name, values in frame.items()}
    study = Study(brief, named, frame, table.contract.by_name(), facts, list(table.findings))
    for name, role in named.roles.items():
        study.give_role(name, role)
    if named.target:
        study.target, study.y = settle_target(study.columns[named.target], facts[named.target], brief.data)
    if lost := len(table.frame) - len(frame):
        message = f"{named.target} is blank in {lost:,} of {len(table.frame):,} rows, which were left out."
        study.note(Code.MISSING_TARGET, "warning", named.target, message)
    for column, known in study.inputs():
        if column.type == "number" and not column.rules.type and named_as_postcode(column.name) and known.whole:
            study.give_type(column.name, "category")
    return study


def _as_categories(facts: Facts) -> pd.Series:
    if facts.levels is not None:
        codes, levels = facts.values, facts.levels
    else:
        codes, numbers = pd.factorize(facts.values, sort=True)
        levels = pd.Index([number_text(number) for number in numbers.tolist()], dtype="str")
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels), validate=False))
