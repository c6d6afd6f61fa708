"""data.validation: a second file whose rows are the holdout."""

from dataclasses import replace

import numpy as np
import pandas as pd
from pandas.api.types import union_categoricals

from ....schemas.brief import Brief, Reading
from ....schemas.contract import Column
from ....schemas.errors import BadInput
from ....schemas.findings import Code
from ....tables import Problem, Table, counted, find_column, label_of, quoted
from ....tables.building import Builder, Sources, made_from
from ....tables.building.expressions import holds
from ..keys.copies import find_copies
from ..table import TypedTable, where_in_file
from ..verdicts import LeaveOut, Verdicts, note

NEEDED_ROLES = ("input", "time", "weight", "exposure", "protected")
UNKNOWN_SHARE = 0.02


def with_validation(table: Table, brief: Brief, tables: Sources | None) -> tuple[Table, list[str]]:
    """The table with that file's rows after its own, and the columns that the file lacks."""
    assert brief.data.validation and brief.data.target
    contract, label = table.contract, label_of(brief.data.validation)
    target = find_column(brief.data.target, contract, table.label, "data.target")
    others = [column.name for column in contract.columns if column.name != target]
    reading = Reading(source=brief.data.validation)
    batches = list(Builder(contract, brief, tables).read_batches(reading, [target], others))
    frames = [batch.frame for batch in batches]
    kept = np.arange(sum(map(len, frames)))
    if where := contract.building and contract.building.where:
        _refuse_absent(label, [name for name in where.reads if name not in frames[0]])
        kept = np.flatnonzero(np.concatenate([holds(where, frame) for frame in frames]))
    odd = np.concatenate([batch.problems.get(target, np.zeros(len(batch.frame))) for batch in batches])[kept]
    if np.isin(odd, (Problem.UNSEEN, Problem.UNREADABLE)).sum() > UNKNOWN_SHARE * len(kept):
        raise BadInput(f"{label} has values of '{target}' that {table.label} lacks. Write the outcomes alike in both.")
    places = np.concatenate([np.arange(len(table.frame)), len(table.frame) + kept])
    columns, cells = [], {}
    for column in contract.columns:
        source = table.frame.loc[:, column.name]
        parts = [
            each.loc[:, column.name] if column.name in each else source.iloc[:0].reindex(each.index) for each in frames
        ]
        cells[column.name] = _joined(column, [source, *parts]).iloc[places].reset_index(drop=True)
        columns.append(_widened(column, cells[column.name]))
    whole = replace(
        table,
        frame=pd.DataFrame(cells, copy=False),
        contract=contract.model_copy(update={"columns": tuple(columns)}),
        lines=np.concatenate([table.lines, kept + 2]),
        source_rows=np.concatenate(
            [places[: len(table.frame)] if table.source_rows is None else table.source_rows, kept]
        ),
    )
    return whole, [name for name in others if name not in frames[0]]


def refuse_if_incomplete(table: TypedTable, absent: list[str]) -> None:
    """Only once the roles are settled is it known which columns the file must have."""
    if not absent:
        return
    contract, incumbent = table.contract, table.brief.evaluation.incumbent
    rival = [find_column(incumbent, contract, table.source.label, "evaluation.incumbent")] if incumbent else []
    needed = made_from(contract, [*table.having(*NEEDED_ROLES), *rival])
    _refuse_absent(_label(table), [name for name in absent if name in needed])


def rows_in_both(table: TypedTable) -> Verdicts:
    """Rows of the source that the validation file repeats would be tested on what they taught."""
    if table.first_validating is None or (copies := find_copies(table)) is None or copies.groups is None:
        return
    groups, held, source = copies.groups, table.validating, table.source.label
    if not (repeated := ~held & np.isin(groups, groups[held])).any():
        return
    if repeated.sum() == (~held).sum():
        raise BadInput(f"Every row of {source} is also in {_label(table)}. Name other rows in data.validation.")
    assert table.target
    again = held & np.isin(groups, groups[repeated])
    cells = table.cells(table.target.name, again)
    message = (
        f"{_label(table)} has {counted(int(again.sum()), 'row')} whose inputs are also in {source} "
        f"({where_in_file(cells)}). Their copies there were left out of training."
    )
    yield note(Code.DUPLICATE_ROWS, "warning", None, message, cells)
    yield LeaveOut(repeated)


def keys_in_both(table: TypedTable, key: str | None, seen: np.ndarray | None) -> Verdicts:
    """`seen` says of each row of the validation file whether the source has its key too."""
    if key and seen is not None and seen.any():
        rows = table.validating
        rows[np.flatnonzero(rows)] = seen
        cells = table.cells(key, rows)
        message = (
            f"{seen.sum():,} of the {len(seen):,} rows of {_label(table)} have a {key} that is also in "
            f"{table.source.label} ({where_in_file(cells)}). Their figures may flatter a model for new ones, so they "
            "are also given apart."
        )
        yield note(Code.REPEATED_ENTITY, "warning", key, message, cells)


def _label(table: TypedTable) -> str:
    return label_of(table.brief.data.validation or "")


def _refuse_absent(label: str, names: list[str]) -> None:
    if names:
        raise BadInput(f"{label}, which data.validation names, lacks {quoted(names)}. Add that, or use data.drop.")


def _joined(column: Column, parts: list[pd.Series]) -> pd.Series:
    if not isinstance(parts[0].dtype, pd.CategoricalDtype):
        return pd.concat(parts, ignore_index=True)
    values = pd.Series(union_categoricals(parts))
    return values.cat.set_categories(parts[0].cat.categories) if column.type == "boolean" else values


def _widened(column: Column, values: pd.Series) -> Column:
    """The stored model is fitted on both files, so its contract covers both."""
    if column.type == "category":
        return column.updated(levels=tuple(values.cat.categories))
    return column if column.low is None else column.updated(low=float(values.min()), high=float(values.max()))
