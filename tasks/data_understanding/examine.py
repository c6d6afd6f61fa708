"""From a typed table to roles, findings and a split. It runs one way, and no step takes back what another did."""

from dataclasses import dataclass, replace

import pandas as pd

from ...schemas.brief import Brief
from ...schemas.errors import BadInput
from ...schemas.findings import Code
from ...selection.dataset import Dataset, Fold
from ...selection.splits import Split
from ...tables import Table
from ...tables.building import Sources
from . import related, roles, target
from .description.profile import build_profile
from .description.summaries import summarise
from .development import Development, develop
from .facts import facts_of
from .keys.recognition import repeated_entities
from .leaks import look_for_leaks
from .records import TableCheck, Understanding
from .roles.identifiers import identifier_roles, keys_as_text
from .split.partition import Partition, partition, why_no_split
from .split.validation_file import refuse_if_incomplete, with_validation
from .table import TypedTable, open_table
from .time.choice import settle_time
from .time.distances import with_distances
from .time.period_dates import with_period_date
from .time.unfinished import unfinished_outcomes
from .verdicts import apply, note, run_guards

MOST_CAUSES_NAMED = 5


@dataclass(frozen=True, repr=False, eq=False)
class Examination:
    """All that `check` shows, and that a run goes on from."""

    source: Table
    table: TypedTable
    parts: Partition
    development: Development | None  # None without a target, or where the rows cannot be split


def examine(
    source: Table, brief: Brief, tables: Sources | None = None, frame: pd.DataFrame | None = None
) -> Examination:
    """`frame` and `tables` are what `source` was built from, where a caller gave those in place of files."""
    has_file = brief.data.validation and brief.data.target
    whole, absent = with_validation(source, brief, tables) if has_file else (source, [])
    table = open_table(whole, brief, len(source.frame) if has_file else None)
    table = target.settle_target(run_guards(table, *roles.STATED_GUARDS))
    table = settle_time(run_guards(table, *roles.GUARDS, *target.GUARDS))
    table, parts = partition(run_guards(table, unfinished_outcomes))
    development = parts.split and develop(table, parts.split.development, parts.group_column)
    table = with_distances(apply(table, identifier_roles(table, development, parts.group_column, parts.recurring_keys)))
    if development:
        table = look_for_leaks(replace(development, table=table), *related.guards(table, frame, tables))
        development = replace(development, table=table)
        table = apply(table, [] if table.time_axis else repeated_entities(development))
        _refuse_without_inputs(table)
    refuse_if_incomplete(table, absent)
    table = with_period_date(run_guards(table, keys_as_text))
    parts = replace(parts, split=parts.split and _with_final_columns(parts.split, table))
    return Examination(source, table, parts, development and replace(development, table=table))


def understand(
    source: Table, brief: Brief, tables: Sources | None = None, frame: pd.DataFrame | None = None
) -> Understanding:
    """Settle the target and the roles, set the holdout aside, and describe the rest."""
    if not brief.data.target:
        raise BadInput(
            f"No target is given. Name the column of {source.label} to predict with --target or data.target."
        )
    found = examine(source, brief, tables, frame)
    table, parts, read = found.table, found.parts, found.table.source
    if found.development is None or parts.split is None or parts.identity is None:
        raise BadInput(f"{source.label}: {why_no_split(table, parts.group_column)}")
    return Understanding(
        target=found.development.target,
        contract=table.contract,
        split=parts.split,
        findings=table.findings,
        questions=table.questions,
        profile=build_profile(found.development, parts.periods),
        rows_read=len(read.frame),
        identity=parts.identity,
        source_rows=table.places if read.source_rows is None else read.source_rows[table.places],
        named=table.named,
        unripe_rows=parts.unripe_rows,
        frame=frame,
        tables=tables,
    )


def check_table(source: Table, brief: Brief, tables: Sources | None = None) -> TableCheck:
    return as_check(examine(source, brief, tables))


def as_check(found: Examination) -> TableCheck:
    """What a run would find, as far as it can be told without a target or a split."""
    table, frame, findings = found.table, found.source.frame, found.table.findings
    if table.target is None:
        message = "No target is given, so leaks, telling blanks and rare classes were not looked for."
        findings += (note(Code.NOT_CHECKED, "info", None, message),)
    elif found.development is None:
        message = f"Leaks were not looked for, and a run would stop. {why_no_split(table, found.parts.group_column)}"
        findings += (note(Code.NOT_CHECKED, "error", None, message),)
    all_rows_seen = table.rows == len(frame) == len(table.source.frame)
    return TableCheck(
        rows=len(frame),
        columns=tuple(
            summarise(column, table.facts[name] if all_rows_seen or name not in frame else facts_of(frame.loc[:, name]))
            for name, column in table.columns.items()
        ),
        findings=findings,
        questions=table.questions,
        target=table.target,
        time_column=table.time_column,
        group_column=found.parts.group_column,
    )


def _with_final_columns(split: Split, table: TypedTable) -> Split:
    def final(rows: Dataset) -> Dataset:
        return replace(rows, table=table.frame)

    return replace(
        split,
        all_rows=final(split.all_rows),
        development=final(split.development),
        holdout=final(split.holdout),
        folds=tuple(Fold(*map(final, fold)) for fold in split.folds),
        in_time_folds=tuple(Fold(*map(final, fold)) for fold in split.in_time_folds),
    )


def _refuse_without_inputs(table: TypedTable) -> None:
    if table.having("input"):
        return
    remedy = "Add columns that describe each row, or take some out of data.drop and data.id."
    if named := [f"{name} ({code})" for name, code in table.excluded.items()]:
        more = f" and {len(named) - MOST_CAUSES_NAMED:,} more" if len(named) > MOST_CAUSES_NAMED else ""
        remedy = f"Guards left out {', '.join(named[:MOST_CAUSES_NAMED])}{more}. Add columns, or name one in data.keep."
    raise BadInput(f"{table.source.label} has no usable input left. {remedy}", table.findings)
