"""The types that an expression's values can have."""

from collections.abc import Iterable

from ...schemas.building import ValueType
from ...schemas.contract import Column
from .engine import shared_engine

SQL_TYPES = {
    "number": "DOUBLE",
    "whole": "BIGINT",
    "boolean": "BOOLEAN",
    "date": "TIMESTAMP",
    "text": "VARCHAR",
}
IN_WORDS = {"number": "a number", "boolean": "yes or no", "date": "a date", "text": "text"}


def value_type(column: Column) -> ValueType:
    return column.type if column.type in ("number", "boolean", "date") else "text"


def engine_type(sql: str, reads: Iterable[ValueType]) -> str:
    """DuckDB's name for the type of a value, whose columns c0, c1 and so on have these types."""
    blanks = ["0", *(f"CAST(NULL AS {SQL_TYPES[kind]}) AS c{place}" for place, kind in enumerate(reads))]
    return shared_engine().type_of(f"SELECT {sql} FROM (SELECT {', '.join(blanks)})")


def kind_of(engine_name: str) -> str:
    """number, date, boolean, text, interval or other."""
    if engine_name.endswith("]"):
        return "other"
    if engine_name.startswith(("DATE", "TIMESTAMP")):
        return "date"
    if engine_name.endswith(("INT", "INTEGER", "FLOAT", "DOUBLE")) or engine_name.startswith("DECIMAL"):
        return "number"
    return {"BOOLEAN": "boolean", "VARCHAR": "text", "INTERVAL": "interval"}.get(engine_name, "other")
