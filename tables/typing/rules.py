"""Hold a typed table to the brief's column rules, and report every failure at once."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from ...schemas.contract import Contract
from ...schemas.findings import Code, Finding
from ...schemas.validation import build_schema, rules_of
from ..blocks import cell_text, number_text
from ..notes import CELLS_LISTED, cell, counted


def broken_rules(frame: pd.DataFrame, contract: Contract, lines: np.ndarray, label: str) -> Iterator[Finding]:
    rules = {(column.name, rule.setting): rule for column in contract.columns for rule in rules_of(column)}
    if not rules:
        return  # and Pandera's import is saved
    from pandera.errors import SchemaErrors

    ruled = {name for name, _ in rules}
    schema = build_schema(Contract(columns=tuple(column for column in contract.columns if column.name in ruled)))
    try:
        schema.validate(frame, lazy=True, inplace=True)
        return
    except SchemaErrors as errors:
        failures: list[Any] = errors.schema_errors
    for failure in failures:
        name, setting = failure.schema.name, failure.check.name
        rows = np.flatnonzero(~failure.check_output.to_numpy(bool))
        values = frame[name].iloc[rows[:CELLS_LISTED]]
        shown = [
            number_text(value) if isinstance(value, float) and value == value else cell_text(value) for value in values
        ]
        one = len(rows) == 1
        yield Finding(
            code=Code.RULE_BROKEN,
            severity="error",
            column=name,
            message=f"{label}: {counted(len(rows), 'row')} {'breaks' if one else 'break'} the rule "
            f"{rules[name, setting].text}. Correct {'it' if one else 'them'}, or change data.columns.{name}.{setting}.",
            cells=tuple(map(cell, lines[rows[:CELLS_LISTED]], shown)),
        )
