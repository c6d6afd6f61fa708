"""What each column is to a segmentation."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...schemas.brief import Brief
from ...schemas.building import AS_OF
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding
from ...schemas.profile import ColumnSummary
from ...schemas.segments import LeftOut
from ...tables import Table, find_column
from ..data_understanding import check_table

FEWEST_ROWS = 10
CLUSTERED_TYPES = ("number", "category", "boolean")
ABOUT_MODELS = (Code.NOT_CHECKED, Code.TOO_FEW_ROWS, Code.DUPLICATE_ROWS, Code.REPEATED_ENTITY, Code.TIME_COLUMN)


@dataclass(frozen=True, repr=False, eq=False)
class Columns:
    """Each frame has all the table's rows."""

    source: str
    rows: np.ndarray  # their numbers in the source, from 1
    inputs: pd.DataFrame
    ids: pd.DataFrame
    target: pd.Series | None
    keep: tuple[str, ...]
    left_out: tuple[LeftOut, ...]
    findings: tuple[Finding, ...]


def choose_columns(table: Table, brief: Brief) -> Columns:
    """The numbers, categories and booleans that the guards leave as inputs."""
    if len(table.frame) < FEWEST_ROWS:
        raise BadInput(f"Segments need {FEWEST_ROWS} rows or more, and {table.label} has {len(table.frame)}.")
    data = brief.data
    target = find_column(data.target, table.contract, table.label, "data.target") if data.target else None
    keep = tuple(find_column(name, table.contract, table.label, "data.keep") for name in data.keep)
    # Nothing is predicted, so no column is a leak, and no date or key is needed to split the rows.
    settings = {
        "target": None,
        "drop": (*data.drop, *filter(None, [target])),
        "time": False,
        "group": data.group or False,
    }
    check = check_table(table, brief.model_copy(update={"data": data.model_copy(update=settings)}))
    findings = tuple(finding for finding in check.findings if finding.code not in ABOUT_MODELS)

    inputs = [column for column in check.columns if column.role == "input" and column.type in CLUSTERED_TYPES]
    if not inputs:
        raise BadInput(
            f"{table.label} has no number, category or yes/no column left to segment by. "
            "Add some, or name one in data.keep.",
            findings,
        )
    as_of = AS_OF if brief.outcome else None  # a key then has a row for each date
    used = {column.name for column in inputs}
    return Columns(
        source=table.label,
        rows=1 + (np.arange(len(table.frame)) if table.source_rows is None else table.source_rows),
        inputs=pd.DataFrame(
            {column.name: _as_checked(table.frame.loc[:, column.name], column) for column in inputs}, copy=False
        ),
        ids=table.frame.loc[
            :, [column.name for column in check.columns if column.role in ("id", "group") or column.name == as_of]
        ],
        target=table.frame.loc[:, target] if target else None,
        keep=keep,
        left_out=tuple(
            LeftOut(column=column.name, reason="as the target" if column.name == target else _why_unused(column))
            for column in check.columns
            if column.name not in used
        ),
        findings=findings,
    )


def _as_checked(values: pd.Series, column: ColumnSummary) -> pd.Series:
    """The guards take some numbers, such as postcodes, as categories."""
    if column.type == "number" or values.dtype.kind != "f":
        return values
    return values.map("{:.0f}".format, na_action="ignore").astype("category")


def _why_unused(column: ColumnSummary) -> str:
    if column.role in ("id", "group") or column.type == "id":
        return "as identifiers"
    if column.role == "protected":
        return "as protected"
    if column.role in ("dropped", "weight", "exposure"):
        return "by the brief or a check of the data"
    return "as dates" if column.type == "date" else "as free text"
