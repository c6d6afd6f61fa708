"""The one walk through a contract's built columns. Each step has `apply`, for rows in memory, and `sql`, for export."""

from abc import ABC, abstractmethod
from collections.abc import Collection, Hashable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import groupby
from typing import Any, Generic, Protocol, TypeVar

import numpy as np
import pandas as pd

from ...schemas.building import Derived, Distance, Expression, Joined, Measured, Summary
from ...schemas.contract import Column, Contract
from ...schemas.frames import array_of, frame_of
from .. import Batch, Problem
from .columns import Retyper
from .distances import days_between
from .expressions import evaluate
from .lineage import made_from, parents
from .syntax import DAY

Recipe = TypeVar("Recipe")
Made = Sequence[pd.Series | np.ndarray]


class RelatedTables(Protocol):
    """What the related tables say of a frame's rows."""

    def join(self, table: str, columns: list[str], frame: pd.DataFrame) -> list[pd.Series]: ...
    def summarise(self, table: str, summaries: list[Summary], frame: pd.DataFrame) -> np.ndarray: ...
    def measure(self, outcome: Measured, frame: pd.DataFrame) -> list[pd.Series]: ...


class SqlTable(Protocol):
    """A table in an exported query. The package `sql` has the one that writes for a database."""

    def expression(self, expression: Expression, kind: str) -> str: ...
    def seconds(self, column: str) -> str: ...
    def join(self, table: str, columns: list[str]) -> list[str]: ...
    def summarise(self, table: str, summaries: list[Summary]) -> list[str]: ...


class Step(ABC, Generic[Recipe]):
    """Columns that are made together: one, or all that come from the same related table."""

    def __init__(self, columns: list[Column], recipes: list[Recipe], reads: list[str]) -> None:
        self.columns, self.recipes, self.recipe, self.reads = columns, recipes, recipes[0], reads

    @cached_property
    def retype(self) -> Retyper:
        return Retyper(self.columns)

    @abstractmethod
    def apply(self, frame: pd.DataFrame, related: RelatedTables) -> Made: ...

    @abstractmethod
    def sql(self, table: SqlTable) -> list[str]: ...


class Derive(Step[Derived]):
    def apply(self, frame: pd.DataFrame, related: RelatedTables) -> Made:
        return [evaluate(self.recipe.expression, frame)]

    def sql(self, table: SqlTable) -> list[str]:
        return [table.expression(self.recipe.expression, self.columns[0].type)]


class CountDays(Step[Distance]):
    def apply(self, frame: pd.DataFrame, related: RelatedTables) -> Made:
        return [days_between(self.recipe, frame)]

    def sql(self, table: SqlTable) -> list[str]:
        start, end = map(table.seconds, self.recipe.start_and_end)
        return [f"({end} - {start}) / {DAY}"]


class Join(Step[Joined]):
    def apply(self, frame: pd.DataFrame, related: RelatedTables) -> Made:
        return related.join(self.recipe.table, [joined.column for joined in self.recipes], frame)

    def sql(self, table: SqlTable) -> list[str]:
        return table.join(self.recipe.table, [joined.column for joined in self.recipes])


class Summarise(Step[Summary]):
    def apply(self, frame: pd.DataFrame, related: RelatedTables) -> Made:
        return list(related.summarise(self.recipe.table, self.recipes, frame))

    def sql(self, table: SqlTable) -> list[str]:
        return table.summarise(self.recipe.table, self.recipes)


class Measure(Step[Measured]):
    def apply(self, frame: pd.DataFrame, related: RelatedTables) -> Made:
        return related.measure(self.recipe, frame)

    def sql(self, table: SqlTable) -> list[str]:
        raise AssertionError("an outcome is never an input")


STEPS: dict[type, type[Step]] = {
    Derived: Derive,
    Distance: CountDays,
    Joined: Join,
    Summary: Summarise,
    Measured: Measure,
}


def steps(contract: Contract, wanted: Iterable[str], given: Collection[str] = ()) -> Iterator[Step]:
    """Those that build the wanted columns, in order. The given ones are there already."""

    def made_together(column: Column) -> tuple[type, str]:
        return type(column.built), column.built.table if isinstance(column.built, Joined | Summary) else column.name

    known = contract.by_name()
    built = (known[name] for name in made_from(contract, wanted, given) if known[name].built)
    for (kind, _), group in groupby(built, made_together):
        columns = list(group)
        yield STEPS[kind](columns, [column.built for column in columns], parents(contract, columns[0]))


class Walk:
    """Builds the batches of one table. The steps are worked out once for each set of columns."""

    def __init__(self, contract: Contract) -> None:
        self._contract, self._steps = contract, dict[Hashable, list[Step]]()

    def build(self, batch: Batch, wanted: Iterable[str], related: Any) -> Batch:
        """The batch with those of the wanted columns that can be made from what it has.

        `related` are its `RelatedTables`, or None for a table that has none.
        """
        values = {name: array_of(batch.frame, name) for name in batch.frame}
        problems, index = dict(batch.problems), batch.frame.index
        if (key := (tuple(wanted), frozenset(values))) not in self._steps:
            self._steps[key] = list(steps(self._contract, *key))
        for step in self._steps[key]:
            if index.empty or not all(name in values for name in step.reads):
                continue
            if made := step.apply(frame_of({name: values[name] for name in step.reads}, index), related):
                built, found = step.retype(made)
                values |= built
                for column in (column for column in step.columns if column.name in found):
                    problems[column.name] = _inherited(column, found[column.name], step.reads, problems)
        return replace(batch, frame=frame_of(values, index), problems=problems)


def _inherited(column: Column, found: np.ndarray, sources: list[str], problems: dict[str, np.ndarray]) -> np.ndarray:
    """A built column's problems. A key with no events has no gap, and an unreadable cell spoils what is made of it."""
    if column.is_summary:
        return np.where(found == Problem.BLANK, Problem.NONE, found).astype(np.int8)
    for source in (problems[name] for name in sources if name in problems):
        passed_on = (source == Problem.UNREADABLE) | (source == Problem.RULE_BROKEN)
        found = np.where(passed_on, source, found)
    return found
