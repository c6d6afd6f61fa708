"""Expressions of the brief: checking one against a table's columns, and working it out for each row."""

from collections.abc import Iterable
from datetime import datetime
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.building import Expression, ValueType
from ...schemas.contract import Column
from ...schemas.errors import BadInput
from .engine import shared_engine
from .value_types import IN_WORDS, SQL_TYPES

MOST_TEXT = 1e9  # bytes in all rows. Text is outside the engine's own limit on memory


def check_expression(text: str, columns: Iterable[Column], setting: str, wanted: ValueType | None = None) -> Expression:
    """`text` as an expression over `columns`. Raises BadInput, naming `setting` and the place, if it is not one."""
    from .parsing import Parser

    expression = Parser(text, list(columns), setting).expression(as_condition=wanted == "boolean")
    if wanted and expression.type != wanted and (wanted, expression.type) != ("number", "boolean"):
        raise BadInput(f"{setting} must give {IN_WORDS[wanted]}, but this gives {IN_WORDS[expression.type]}: {text}")
    return expression


def evaluate(expression: Expression, frame: pd.DataFrame) -> pd.Series:
    """Its value for each row of a typed frame; blank where there is none, as after a division by zero."""
    cells = {
        f"c{place}": _cells(frame.loc[:, name], kind) for place, (name, kind) in enumerate(expression.reads.items())
    }
    typed = [
        f"TRY_CAST({name} AS {SQL_TYPES[kind]}) AS {name}"
        for name, kind in zip(cells, expression.reads.values(), strict=True)
    ]
    rows, cells = (
        f"(SELECT {', '.join(['place', *typed])} FROM cells)",
        {"place": np.zeros(len(frame), np.int8), **cells},
    )
    for size in expression.text_sizes:
        made = shared_engine().query(f"SELECT SUM(TRY(GREATEST(CAST({size} AS DOUBLE), 0))) FROM {rows}", cells=cells)
        if (total := made.to_numpy(float)[0, 0]) > MOST_TEXT:
            raise BadInput(
                f"This would make up to {total / 1e9:,.1f} GB of text, and the limit is {MOST_TEXT / 1e9:.0f} GB. "
                f"Make its text shorter: {expression.text}"
            )
    result = f"TRY(CAST({expression.sql} AS {SQL_TYPES[expression.type]}))"
    values = shared_engine().query(f"SELECT {result} FROM {rows}", cells=cells).iloc[:, 0].set_axis(frame.index)
    if expression.type == "number":
        return values.where(np.isfinite(values))
    if expression.type == "date":
        return values.where(values.between(datetime.min, datetime.max))
    return values.astype("boolean" if expression.type == "boolean" else "str")


def holds(condition: Expression, frame: pd.DataFrame) -> np.ndarray:
    """For each row, whether the condition is true. As in SQL, a blank is not."""
    return evaluate(condition, frame).to_numpy(bool, na_value=False)


def _cells(values: pd.Series, kind: ValueType) -> Any:
    if kind != "boolean" or not isinstance(values.dtype, pd.CategoricalDtype):
        return values
    codes = values.cat.codes.to_numpy()
    return pd.arrays.BooleanArray(codes == 1, (codes < 0) | (codes > 1))
