"""The table as guards see it. It is frozen: each step of data understanding returns a new one."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple, Self

import numpy as np
import pandas as pd

from ...schemas.brief import Brief
from ...schemas.building import Distance, Measured, Summary
from ...schemas.contract import Column, Contract, Role, Target
from ...schemas.findings import Cell, Code, Finding, Question
from ...tables import Table, cell, number_text
from .brief_columns import Named, find_named
from .facts import Facts, as_moment, facts_by_column, facts_of, iso_text

CELLS_LISTED = 20


@dataclass(frozen=True, repr=False, eq=False)
class TimeAxis:
    """The time of each row, as one column or the parts of a date give it."""

    column: str
    times: np.ndarray  # NaN where a row has none
    written_as: Literal["date", "period", "parts", "year", "number"]
    parts: tuple[str, ...] = ()
    formula: str | None = None  # an expression of the brief that makes a date of a period or of the parts

    @property
    def dated(self) -> bool:
        """Whether the times are seconds since 1970, and not just in order."""
        return self.written_as != "number"


class Origin(NamedTuple):
    """The cells that an input comes from. One question covers all the summaries of a related table's column."""

    table: str | None  # None: the rows themselves
    column: str | None  # None: the mere events of that table


@dataclass(frozen=True, repr=False, eq=False)
class TypedTable:
    brief: Brief
    named: Named
    source: Table  # as it was read
    frame: pd.DataFrame  # without the rows that were left out
    places: np.ndarray  # of those rows in the source
    columns: Mapping[str, Column]
    facts: Mapping[str, Facts]
    findings: tuple[Finding, ...] = ()
    questions: tuple[Question, ...] = ()
    excluded: Mapping[str, Code] = field(default_factory=dict)  # the columns that guards left out, and why
    first_validating: int | None = None  # the source's rows from here on are those of data.validation
    target: Target | None = None
    y: np.ndarray = field(default_factory=lambda: np.empty(0))
    time_axis: TimeAxis | None = None

    @property
    def rows(self) -> int:
        return len(self.frame)

    @property
    def time_column(self) -> str | None:
        return self.time_axis.column if self.time_axis else None

    @property
    def outcome(self) -> Measured | None:
        """How [outcome] made the rows, if it did."""
        return next((each.built for each in self.source.contract.columns if isinstance(each.built, Measured)), None)

    @property
    def validating(self) -> np.ndarray:
        """Whether each row is one of data.validation."""
        return self.places >= (len(self.source.frame) if self.first_validating is None else self.first_validating)

    @property
    def contract(self) -> Contract:
        return self.source.contract.model_copy(update={"columns": tuple(self.columns.values()), "target": self.target})

    def having(self, *roles: Role) -> list[str]:
        return [name for name, column in self.columns.items() if column.role in roles]

    def inputs(self) -> list[tuple[Column, Facts]]:
        return [(self.columns[name], self.facts[name]) for name in self.having("input")]

    def cells(self, name: str, rows: np.ndarray) -> tuple[Cell, ...]:
        """The first cells of a column, in the rows of this mask."""
        facts = self.facts[name]

        def text(row: int) -> str:
            value = facts.values[row]
            if facts.blank[row]:
                return ""
            if facts.levels is not None:
                return str(facts.levels[value])
            return iso_text(as_moment(value)) if self.columns[name].type == "date" else number_text(float(value))

        listed = np.flatnonzero(rows)[:CELLS_LISTED]
        return tuple(cell(self.source.lines[self.places[row]].item(), text(row)) for row in listed)

    def name_in_brief(self, name: str) -> str:
        """A date's distance from the time is made after the brief is read, so a brief names the date."""
        built = self.columns[name].built
        return built.date if isinstance(built, Distance) else name

    def setting(self, key: Literal["known", "drop", "keep"], *names: str) -> str:
        """The setting with these columns added to its list, ready to paste."""
        listed = list(dict.fromkeys([*getattr(self.brief.data, key), *map(self.name_in_brief, names)]))
        return f"data.{key} = {json.dumps(listed, ensure_ascii=False)}"

    def origin(self, name: str) -> Origin:
        built = self.columns[name].built
        return Origin(built.table, built.column) if isinstance(built, Summary) else Origin(None, name)

    def leaving_out(self, *names: str) -> str:
        """The setting that drops these columns. A summary goes with all that are made from the same cells."""
        table, column = self.origin(names[0])
        if table is None:
            return self.setting("drop", *names)
        if column is None:
            return self.setting("drop", *(name for name in self.columns if self.origin(name).table == table))
        listed = list(dict.fromkeys([*self.brief.tables[table].drop, column]))
        return f"tables.{table}.drop = {json.dumps(listed, ensure_ascii=False)}"

    def with_column(self, column: Column, values: pd.Series) -> Self:
        frame = self.frame.copy(deep=False)
        frame[column.name] = values
        columns, facts = {**self.columns, column.name: column}, {**self.facts, column.name: facts_of(values)}
        return replace(self, frame=frame, columns=columns, facts=facts)

    def without_rows(self, unwanted: np.ndarray) -> Self:
        """A class that only those rows had is no longer a class."""
        frame, target = self.frame.loc[~unwanted].reset_index(drop=True), self.target
        y = self.y[~unwanted] if target else self.y
        if target and target.kind.has_classes and len(present := np.unique(y)) > 2:
            target = target.model_copy(update={"labels": tuple(target.labels[at] for at in present)})
            y = np.searchsorted(present, y)
        axis = self.time_axis and replace(self.time_axis, times=self.time_axis.times[~unwanted])
        facts, places = facts_by_column(frame), self.places[~unwanted]
        return replace(self, frame=frame, places=places, facts=facts, target=target, y=y, time_axis=axis)


def open_table(source: Table, brief: Brief, first_validating: int | None = None) -> TypedTable:
    """With the roles that the brief gives."""
    named, columns = find_named(source, brief), source.contract.by_name()
    columns |= {name: columns[name].updated(role=role) for name, role in named.roles.items()}
    return TypedTable(
        brief=brief,
        named=named,
        source=source,
        frame=source.frame,
        places=np.arange(len(source.frame)),
        columns=columns,
        facts=facts_by_column(source.frame),
        findings=source.findings,
        questions=source.questions,
        first_validating=first_validating,
    )


def in_expression(name: str) -> str:
    """A column's name as an expression of the brief writes it."""
    return '"' + name.replace('"', '""') + '"'


def where_in_file(cells: tuple[Cell, ...], most: int = 3) -> str:
    """Such as "lines 4, 90". A message may give a cell's place, though never its value."""
    lines = ", ".join(str(each.line) for each in cells[:most])
    return f"line{'s' * (len(cells) > 1)} {lines}{' and more' * (len(cells) > most)}"
