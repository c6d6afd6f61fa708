"""The brief's column rules, and the Pandera schema that a contract stands for."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import pandas as pd

from .contract import Column, Contract
from .errors import BadInput

if TYPE_CHECKING:
    from pandera.pandas import DataFrameSchema

DTYPES = {"number": "float64", "category": "category", "boolean": "category", "date": "datetime64[us]"}
FAILURE_CASES = 5  # Pandera is many times slower when it lists every failing cell


@dataclass(frozen=True)
class ColumnRule:
    setting: str  # its key under data.columns.NAME
    text: str
    broken_by: Callable[[pd.Series], pd.Series]


def rules_of(column: Column) -> Iterator[ColumnRule]:
    """A blank breaks no rule but `nullable`."""
    name, rules = column.name, column.rules
    if rules.min is not None:
        low = _bound(column, "min", rules.min)
        yield ColumnRule("min", f"{name} >= {_shown(rules.min)}", lambda values: values < low)
    if rules.max is not None:
        high = _bound(column, "max", rules.max)
        yield ColumnRule("max", f"{name} <= {_shown(rules.max)}", lambda values: values > high)
    if rules.allowed is not None:
        yield ColumnRule("allowed", f"{name} is one of its allowed values", _outside(column, rules.allowed))
    if rules.unique:
        yield ColumnRule("unique", f"{name} is unique", lambda values: values.duplicated(keep=False) & values.notna())
    if not rules.nullable:
        yield ColumnRule("nullable", f"{name} is never blank", lambda values: values.isna())


def build_schema(contract: Contract) -> "DataFrameSchema":
    """The schema of a typed frame. Each check is named after its setting."""
    import pandera.pandas as pandera

    def check(rule: ColumnRule) -> pandera.Check:
        return pandera.Check(
            lambda values: ~rule.broken_by(values), name=rule.setting, ignore_na=False, n_failure_cases=FAILURE_CASES
        )

    return pandera.DataFrameSchema(
        {
            column.name: pandera.Column(
                DTYPES.get(column.type), [check(rule) for rule in rules_of(column)], nullable=True
            )
            for column in contract.columns
        }
    )


def _shown(bound: float | str) -> str:
    return bound if isinstance(bound, str) else f"{bound:.15g}"


def _bound(column: Column, setting: str, value: float | str) -> Any:
    where = f"data.columns.{column.name}"
    if column.type not in ("number", "date"):
        raise BadInput(
            f"{where}.{setting} needs a number or a date, but {column.name} was read as {column.type}. "
            f"Set {where}.type, or remove the rule."
        )
    try:
        if column.type == "number":
            return float(value)
        return pd.to_datetime(_shown(value), format="ISO8601", utc=True).tz_localize(None)
    except ValueError:
        example = "18" if column.type == "number" else "2024-01-31"
        raise BadInput(f"{where}.{setting} must be a {column.type}, such as {example}.") from None


def _outside(column: Column, allowed: tuple[str, ...]) -> Callable[[pd.Series], pd.Series]:
    if column.type in ("number", "date"):
        typed = [_bound(column, "allowed", value) for value in allowed]
        return lambda values: values.notna() & ~values.isin(typed)
    folded = [value.strip().lower() for value in allowed]
    return lambda values: values.notna() & ~values.astype("str").str.lower().isin(folded)
