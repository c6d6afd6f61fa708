"""A table under examination: its columns' facts, and the roles and findings settled so far."""

import json
from collections.abc import Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from typing import Literal

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, ColumnType
from ...schemas.building import Distance
from ...schemas.contract import Column, Role, Target
from ...schemas.findings import Cell, Code, Finding, Question, Severity
from ...selection.dataset import Dataset
from ...selection.threads import threads_for
from ...tables import Table, cell, number_text
from .facts import Facts, as_moment, facts_of, iso_text
from .keys import can_be_code, named_as_postcode
from .named import Named, find_named

CELLS_LISTED = 20
LINES_NAMED = 3


@dataclass(repr=False, eq=False)
class Study:
    brief: Brief
    named: Named
    table: Table  # as it was read
    frame: pd.DataFrame  # without the rows that were left out
    places: np.ndarray  # of those rows in the table
    columns: dict[str, Column]
    facts: dict[str, Facts]
    findings: list[Finding]
    target: Target | None = None
    y: np.ndarray = field(default_factory=lambda: np.empty(0))
    excluded: dict[str, Code] = field(default_factory=dict)  # by the guards
    questions: list[Question] = field(default_factory=list)
    first_validating: int | None = None  # the table's rows from here on are those of data.validation

    @property
    def rows(self) -> int:
        return len(self.frame)

    @property
    def classes(self) -> int:
        return len(self.target.labels) if self.target else 0

    @property
    def validating(self) -> np.ndarray:
        """Whether each row is one of data.validation."""
        return self.places >= (len(self.table.frame) if self.first_validating is None else self.first_validating)

    def dataset(self) -> Dataset:
        return Dataset(self.frame, np.arange(self.rows), self.y, self.classes)

    def having(self, *roles: Role) -> list[str]:
        return [name for name, column in self.columns.items() if column.role in roles]

    def inputs(self) -> list[tuple[Column, Facts]]:
        return [(self.columns[name], self.facts[name]) for name in self.having("input")]

    def note(
        self, code: Code, severity: Severity, column: str | None, message: str, cells: tuple[Cell, ...] = ()
    ) -> None:
        self.findings.append(Finding(code=code, severity=severity, column=column, message=message, cells=cells))

    def cells(self, name: str, rows: np.ndarray) -> tuple[Cell, ...]:
        """The first cells of a column in the rows at these places, or marked by this mask."""
        facts, rows = self.facts[name], np.arange(self.rows)[rows][:CELLS_LISTED]

        def text(row: int) -> str:
            value = facts.values[row]
            if facts.blank[row]:
                return ""
            if facts.levels is not None:
                return str(facts.levels[value])
            return iso_text(as_moment(value)) if self.columns[name].type == "date" else number_text(float(value))

        return tuple(cell(self.table.lines[self.places[row]].item(), text(row)) for row in rows)

    def leave_out(self, unwanted: np.ndarray) -> None:
        """Go on without the marked rows. A class that only they had is no longer a class."""
        self.frame, self.places = self.frame.loc[~unwanted].reset_index(drop=True), self.places[~unwanted]
        self.facts = facts_by_column(self.frame)
        if self.target is None:
            return
        self.y = self.y[~unwanted]
        if len(self.target.labels) > 2 and len(present := np.unique(self.y)) > 2:
            self.target = self.target.model_copy(update={"labels": tuple(self.target.labels[at] for at in present)})
            self.y = np.searchsorted(present, self.y)

    def add_input(self, column: Column, values: pd.Series) -> None:
        self.columns[column.name], self.frame[column.name], self.facts[column.name] = column, values, facts_of(values)

    def ask(self, code: Code, column: str | None, message: str, answers: Iterable[str]) -> None:
        column = column and self.in_a_brief(column)
        if all((question.code, question.column) != (code, column) for question in self.questions):
            self.questions.append(Question(code=code, column=column, message=message, answers=tuple(answers)))

    def naming(self, setting: Literal["known", "drop", "keep"], *names: str) -> str:
        """The setting with these columns added to its list, ready to paste."""
        listed = list(dict.fromkeys([*getattr(self.brief.data, setting), *map(self.in_a_brief, names)]))
        return f"data.{setting} = {json.dumps(listed, ensure_ascii=False)}"

    def in_a_brief(self, name: str) -> str:
        """A distance is made after the brief is read, so it answers to the name of its date."""
        built = self.columns[name].built if name in self.columns else None
        return built.date if isinstance(built, Distance) else name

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
    """Apply what the brief says of the columns."""
    named, frame = find_named(table, brief), table.frame.copy(deep=False)
    places, findings = np.arange(len(frame)), list(table.findings)
    study = Study(brief, named, table, frame, places, table.contract.by_name(), facts_by_column(frame), findings)
    study.questions += table.questions
    for name, role in named.roles.items():
        study.give_role(name, role)
    for column, known in study.inputs():
        if (
            column.type == "number"
            and not (column.rules.type or column.is_summary)
            and named_as_postcode(column.name)
            and known.whole
        ):
            study.give_type(column.name, "category")
    return study


def where_in_file(cells: tuple[Cell, ...], most: int = LINES_NAMED) -> str:
    """Such as "lines 4, 90". A message may give a cell's place, though never its value."""
    lines = ", ".join(str(each.line) for each in cells[:most])
    return f"line{'s' * (len(cells) > 1)} {lines}{' and more' * (len(cells) > most)}"


def facts_by_column(frame: pd.DataFrame) -> dict[str, Facts]:
    columns = {str(name): values for name, values in frame.items()}
    with ThreadPoolExecutor(threads_for(len(frame))) as pool:
        return dict(zip(columns, pool.map(facts_of, columns.values()), strict=True))


def _as_categories(facts: Facts) -> pd.Series:
    if facts.levels is not None:
        codes, levels = facts.values, facts.levels
    else:
        codes, numbers = pd.factorize(facts.values, sort=True)
        levels = pd.Index([number_text(number) for number in numbers.tolist()], dtype="str")
    return pd.Series(pd.Categorical.from_codes(codes, pd.Index(levels), validate=False))
