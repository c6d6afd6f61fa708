"""Built columns as the contract describes them, typed by the same code as columns that are read."""

from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from itertools import count
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.brief import ColumnRules, DataSettings
from ...schemas.building import AS_OF, Derived, Distance, Joined, Recipe, Summary
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput
from ...schemas.frames import Array, array_of, values_of
from .. import Problem, conform, name_key, read_table
from .expressions import check_expression, evaluate


def number_column(name: str, recipe: Recipe, values: pd.Series | np.ndarray) -> Column:
    has_range = not (np.isnan(values).all() or (isinstance(recipe, Summary) and recipe.follows_calendar))
    low, high = (float(np.nanmin(values)), float(np.nanmax(values))) if has_range else (None, None)
    return Column(name=name, source_name=name, type="number", low=low, high=high, built=recipe)


def as_of_column(time: Column) -> Column:
    """The dates that rows are made for, on the clock of another time."""
    clock = time.model_dump(include={"zone", "other_zones", "plain_zone", "edition"})
    return Column(name=AS_OF, source_name=AS_OF, type="date", **clock)


def derived_column(
    name: str,
    text: str,
    frame: pd.DataFrame,
    columns: Mapping[str, Column],
    rules: Mapping[str, ColumnRules],
    section: str,
    title: str | None = None,
) -> tuple[Column, pd.Series]:
    setting, key, name = f"{section}.{name}", name, title or name
    if taken := next((known for known in columns if name_key(known) == name_key(name)), None):
        raise BadInput(f"{setting}: there is a column '{taken}' already. Give the derived one another name.")
    expression = check_expression(text, columns.values(), setting)
    values = evaluate(expression, frame)
    if values.isna().all():
        raise BadInput(f"{setting} is blank in every row, as after a division by zero or a failed cast: {text}")
    rule = next((rule for ruled, rule in rules.items() if name_key(ruled) == name_key(key)), ColumnRules())
    kind = rule.type or ("category" if expression.type == "text" else expression.type)
    reading = DataSettings(source=setting, keep=(name,), columns={name: rule.model_copy(update={"type": kind})})
    typed = read_table(reading, values.to_frame(name))
    of_summaries = bool(expression.reads) and all(columns[read].is_summary for read in expression.reads)
    recipe = Derived(expression=expression, of_summaries=of_summaries)
    update: dict[str, Any] = {
        "name": name,
        "source_name": name,
        "rules": rule,
        "built": recipe,
        "unnamed": False,
    }
    if kind == "date":  # it is on the clock of the dates that it is made from
        update["zone"] = next((columns[read].zone for read in expression.reads if columns[read].zone), None)
    return typed.contract.columns[0].model_copy(update=update), typed.frame.iloc[:, 0]


def own_values(cells: pd.Series) -> Array:
    """For a new frame. pandas lends NumPy's arrays only to be read."""
    values = values_of(cells)
    return values.copy() if isinstance(values, np.ndarray) else values


class Retyper:
    """Gives built values of new rows the contract's levels, and finds their problems."""

    def __init__(self, columns: Sequence[Column]) -> None:
        self._columns = columns
        self._aliases = {
            column.name: f"c{at}"
            for at, column in enumerate(columns)
            if not isinstance(column.built, Summary | Distance)
        }
        read = (
            each.updated(name=alias, source_name=alias) for each in columns if (alias := self._aliases.get(each.name))
        )
        self._contract = Contract(columns=tuple(read))

    def __call__(self, made: Iterable[pd.Series | np.ndarray]) -> tuple[dict[str, Array], dict[str, np.ndarray]]:
        values = {
            column.name: cells if isinstance(cells, np.ndarray) else own_values(cells)
            for column, cells in zip(self._columns, made, strict=True)
        }
        problems = {
            each.name: _problems(each, values[each.name]) for each in self._columns if each.name not in self._aliases
        }
        if not self._aliases:
            return values, problems
        frame = pd.DataFrame({alias: values[name] for name, alias in self._aliases.items()}, copy=False)
        batch = conform(frame, self._contract, list(frame))
        for (name, alias), column in zip(self._aliases.items(), self._contract.columns, strict=True):
            # A number is as it should be already, and its blanks may hold which code for missing they were.
            if column.type != "number" or values[name].dtype != float:
                values[name] = array_of(batch.frame, alias)
            if alias in batch.problems:
                problems[name] = batch.problems[alias]
        return values, problems


def _problems(column: Column, values: Any) -> np.ndarray:
    problems = np.where(np.isnan(values), Problem.BLANK, Problem.NONE).astype(np.int8)
    if column.low is not None and column.high is not None:
        problems[(values < column.low) | (values > column.high)] = Problem.OUT_OF_RANGE
    return problems


def joined_columns(table: str, columns: Iterable[Column], taken: Iterable[str]) -> Iterator[Column]:
    """Under their own names, or with the table's before a name that is taken."""
    names = set(taken)
    alike = set(map(name_key, names))
    for column in columns:
        title = unused_name(f"{table}_{column.name}", names) if name_key(column.name) in alike else column.name
        names.add(title)
        alike.add(name_key(title))
        yield column.updated(name=title, source_name=title, built=Joined(table=table, column=column.name))


def narrowed(column: Column, values: pd.Series) -> tuple[Column, pd.Series]:
    """With the range or the levels that remain once rows were left out."""
    if column.type == "category":
        values = values.cat.remove_unused_categories()
        return column.model_copy(update={"levels": tuple(values.cat.categories)}), values
    if column.low is not None and not np.isnan(low := values.min()):
        return column.model_copy(update={"low": float(low), "high": float(values.max())}), values
    return column, values


def unused_name(name: str, taken: Collection[str]) -> str:
    return next(choice for at in count(1) if (choice := name if at == 1 else f"{name} ({at})") not in taken)
