"""export."""

from typing import Literal

from .options import Common
from .output import print_json, print_text


def export(
    *,
    format: Literal["rules", "sql", "points"] = "rules",
    dialect: str = "postgres",
    table: str | None = None,
    model: str | None = None,
    common: Common = Common(),
) -> None:
    """Print the champion as rules, as a query that scores inside a database, or as a card of points.

    Parameters
    ----------
    format
        Default: rules. points is a scorecard, as CSV.
    dialect
        The database: postgres (the default), sqlite, duckdb, mariadb, or another that sqlglot knows.
    table
        The table that the query reads. Default: the project's name.
    model
        Another version: a number, or latest.
    """
    from ..store import load_model

    project = common.project()
    stored = load_model(project.path_of(project.resolve(model)))
    if format == "points":
        import pandas as pd

        from ..tables.writing import csv_text

        text = csv_text(pd.DataFrame([row.model_dump() for row in stored.card().bins]))
    else:
        text = stored.to_sql(table, dialect) if format == "sql" else stored.to_rules()
    print_json({"version": stored.version, "format": format, format: text}) if common.json else print_text(text)
