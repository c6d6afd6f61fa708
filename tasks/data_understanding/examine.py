"""From a typed table to roles, findings and a split."""

from collections.abc import Callable
from dataclasses import replace

from ...schemas.brief import Brief
from ...schemas.building import Distance
from ...schemas.contract import Contract
from ...schemas.errors import BadInput
from ...schemas.findings import Code
from ...selection.splits import Split
from ...tables import Table
from ...tables.building import Sources, date_distances
from .development import Development
from .entities import ask_about_entities
from .facts import facts_of
from .guards import run_development_guards, run_table_guards
from .partition import Partition, partition, why_no_split
from .profile import build_profile
from .records import TableCheck, Understanding
from .study import Study, open_study
from .summaries import summarise
from .target import settle_target
from .validation_file import refuse_if_incomplete, with_validation
from .weights import check_against_target, check_amounts

MOST_CAUSES_NAMED = 5


def understand(table: Table, brief: Brief, tables: Sources | None = None) -> Understanding:
    """Settle the target and the roles, set the holdout aside, and describe the rest."""
    if not brief.data.target:
        raise BadInput(f"No target is given. Name the column of {table.label} to predict with --target or data.target.")
    study, parts, development = _examine(table, brief, tables)
    if development is None or parts.identity is None:
        raise BadInput(f"{table.label}: {why_no_split(study, parts.group_column)}")
    _refuse_without_inputs(study)
    table = study.table
    return Understanding(
        target=development.target,
        contract=_contract(study),
        split=development.split,
        findings=tuple(study.findings),
        questions=tuple(study.questions),
        profile=build_profile(development, parts.periods),
        rows_read=len(table.frame),
        identity=parts.identity,
        source_rows=study.places if table.source_rows is None else table.source_rows[study.places],
        named=study.named,
        unripe_rows=parts.unripe_rows,
    )


def check_table(
    table: Table, brief: Brief, tables: Sources | None = None, vet: Callable[[Contract, Split], None] | None = None
) -> TableCheck:
    """What a run would find, as far as it can be told without a target or a split. With both, `vet` sees them."""
    study, parts, development = _examine(table, brief, tables)
    if development:
        _refuse_without_inputs(study)
    if vet and development:
        vet(_contract(study), development.split)
    if study.target is None:
        message = "No target is given, so leaks, telling blanks and rare classes were not looked for."
        study.note(Code.NOT_CHECKED, "info", None, message)
    elif development is None:
        message = f"Leaks were not looked for, and a run would stop. {why_no_split(study, parts.group_column)}"
        study.note(Code.NOT_CHECKED, "error", None, message)
    all_rows_seen = study.rows == len(table.frame) == len(study.table.frame)
    return TableCheck(
        rows=len(table.frame),
        columns=tuple(
            summarise(
                column,
                study.facts[name] if all_rows_seen or name not in table.frame else facts_of(table.frame.loc[:, name]),
            )
            for name, column in study.columns.items()
        ),
        findings=tuple(study.findings),
        questions=tuple(study.questions),
        target=study.target,
        time_column=parts.time_column,
        group_column=parts.group_column,
    )


def _contract(study: Study) -> Contract:
    return study.table.contract.model_copy(update={"columns": tuple(study.columns.values()), "target": study.target})


def _examine(table: Table, brief: Brief, tables: Sources | None) -> tuple[Study, Partition, Development | None]:
    has_file = brief.data.validation and brief.data.target
    whole, absent = with_validation(table, brief, tables) if has_file else (table, [])
    study = open_study(whole, brief)
    study.first_validating = len(table.frame) if has_file else None
    check_amounts(study)
    if study.named.target:
        settle_target(study, study.named.target)
    check_against_target(study)
    run_table_guards(study)
    parts = partition(study)
    time = parts.time_column or study.named.time
    distances = _add_distances(study, time) if time else {}
    development = None
    if study.target and parts.split:
        development = Development(study, study.target, parts.split)
        run_development_guards(development)
        for name, date in distances.items():
            if date in study.excluded:
                study.give_role(name, "dropped")
        ask_about_entities(development)
    if absent:
        refuse_if_incomplete(study, absent)
    study.settle_types()
    return study, parts, development


def _add_distances(study: Study, time: str) -> dict[str, str]:
    """Each other date's distance from the time becomes an input. Returns the date of each."""
    dates = {}
    for column, days in list(date_distances(study.frame, study.columns.values(), time)):
        assert isinstance(column.built, Distance)
        study.add_input(column, days)
        dates[column.name] = column.built.date
    # What the brief says of a date holds for its distance.
    known, keep = ({name for name in dates if dates[name] in said} for said in (study.named.known, study.named.keep))
    study.named = replace(study.named, known=study.named.known | known, keep=study.named.keep | keep)
    return dates


def _refuse_without_inputs(study: Study) -> None:
    if not study.having("input"):
        raise BadInput(f"{study.table.label} has no usable input left. {_why_no_input(study)}", study.findings)


def _why_no_input(study: Study) -> str:
    named = [f"{name} ({code})" for name, code in study.excluded.items()]
    if not named:
        return "Add columns that describe each row, or take some out of data.drop and data.id."
    more = f" and {len(named) - MOST_CAUSES_NAMED:,} more" if len(named) > MOST_CAUSES_NAMED else ""
    return f"Guards left out {', '.join(named[:MOST_CAUSES_NAMED])}{more}. Add columns, or name one in data.keep."
