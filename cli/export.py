"""export."""

import os
from pathlib import Path
from typing import TYPE_CHECKING, Literal

from .options import Common
from .output import print_json, print_text, say

if TYPE_CHECKING:
    from ..store.model import StoredModel


def export(
    *,
    format: Literal["rules", "sql", "points", "xlsx", "mlflow"] = "rules",
    output: Path | None = None,
    dialect: str = "postgres",
    table: str | None = None,
    model: str | None = None,
    common: Common = Common(),
) -> None:
    """Hand the champion over: as rules, a query, a card of points, a workbook or an MLflow folder.

    Parameters
    ----------
    format
        Default: rules. sql scores inside a database, points is a scorecard as CSV, and xlsx has the report's tables.
    output
        The file to write, or for mlflow a new folder. Default: rules, sql and points are printed.
    dialect
        The database: postgres (the default), sqlite, duckdb, mariadb, or another that sqlglot knows.
    table
        The table that the query reads. Default: the project's name.
    model
        Another version: a number, or latest.
    """
    from ..schemas.errors import BadInput
    from ..store import load_model

    if output is None and format in ("xlsx", "mlflow"):
        raise BadInput(f"Say where to write it, as in --output {'report.xlsx' if format == 'xlsx' else 'model'}.")
    project = common.project()
    version = project.resolve(model)
    folder = project.path_of(version)
    if output is None:
        text = _text(load_model(folder), format, table, dialect)
        return print_json({"version": version, "format": format, format: text}) if common.json else print_text(text)

    from ..tables.writing import whole_file
    from ..tasks.handover.mlflow_folder import export_mlflow
    from ..tasks.handover.workbook import export_workbook
    from ..tasks.outputs import Output

    output = Path(os.path.expanduser(output))  # noqa: PTH111 - Path.expanduser raises on an unknown user
    if (output.suffix.lower() == ".xlsx") != (format == "xlsx"):
        raise BadInput("--format xlsx and an --output that ends in .xlsx go together.")
    if format == "mlflow":
        export_mlflow(folder, output)
    else:
        destination = Output(output, "export", project.folder.absolute().parent)
        destination.check([])
        if format == "xlsx":
            export_workbook(folder, output)
        else:
            with whole_file(output) as part:
                part.write_bytes(_text(load_model(folder), format, table, dialect).encode())
        destination.note()
    if common.json:
        return print_json({"version": version, "format": format, "output": str(output)})
    return say(f"Wrote version {version} to {output}.")


def _text(model: "StoredModel", format: str, table: str | None, dialect: str) -> str:
    if format != "points":
        return model.to_sql(table, dialect) if format == "sql" else model.to_rules()
    import pandas as pd

    from ..tables.writing import csv_text

    return csv_text(pd.DataFrame([row.model_dump() for row in model.card().bins]))
