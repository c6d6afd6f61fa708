"""Building the table to learn from, a step at a time."""

from collections.abc import Callable
from functools import partial

import pandas as pd

from ...schemas.brief import Brief
from ...schemas.building import Summary
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput, did_you_mean
from ...schemas.findings import Code
from .. import Table, quoted
from .draft import Draft
from .joining import join_lookup, summarise_table
from .lineage import descendants, expressions_of, kin_of_target
from .rows import make_rows
from .sources import Sources
from .summaries import MOST_LEVELS

Step = Callable[[], None]


def build_table(
    brief: Brief,
    frame: pd.DataFrame | None = None,
    tables: Sources | None = None,
    take: Callable[[str, Step], None] = lambda _, step: step(),
) -> Table:
    """The brief's table, with all that it builds. `frame` and `tables` stand in for their sources.

    `take` is given each step with its title. One that fails while it reads can be taken again.
    """
    draft = Draft(brief, frame, tables)
    if brief.outcome:
        take("Make rows and outcomes", partial(make_rows, draft))
    else:
        take("Read table", draft.read)
    for name, table in draft.settings.items():
        if not (table.time or table.summarise or table.of or name in draft.related):
            take(f"Join {name}", partial(join_lookup, draft, name))
    # Reading a table shows which of those that are `of` it only describe its rows, so parents come first.
    for name in sorted(brief.tables, key=lambda name: len(brief.ancestry(name))):
        if name not in draft.related and name not in draft.learner.absorbed:
            take(f"Summarise {name}", partial(summarise_table, draft, name))
    if brief.derive:
        take("Derive columns", partial(draft.derive, brief.derive))
    if brief.data.where:
        take("Filter rows", draft.filter)
    if brief.evaluation.costs_by_row:
        take("Price mistakes", draft.price)
    return _finished(draft)


def _finished(draft: Draft) -> Table:
    if not draft.brief.builds:
        return Table(draft.frame, draft.contract, tuple(draft.findings), draft.label, draft.lines)
    for name in draft.brief.data.columns:
        recipe = draft.columns[draft.find(name, "data.columns")].built
        if recipe and recipe.kind != "derived" and not draft.brief.outcome:
            raise BadInput(f"data.columns names '{name}', which is not read here. Give its rules under its own table.")
    _note_unseen_levels(draft)
    _keep_target_out(draft)
    _keep_protected_out(draft)
    contract = draft.so_far()
    contract = contract.model_copy(update={"related": _without_unused_levels(contract)})
    return Table(
        draft.frame, contract, tuple(draft.findings), draft.label, draft.lines, draft.kept, tuple(draft.questions)
    )


def _note_unseen_levels(draft: Draft) -> None:
    """A mistyped label is no error to SQL: the comparison is just never true."""
    for expression, table in expressions_of(draft.so_far()):
        for text, name in expression.unseen.items():
            hint = did_you_mean(text, table.by_name()[name].levels)
            draft.note(Code.BUILT, "warning", f"No row's {name} is '{text}', in: {expression.text}.{hint}", name)


def _keep_target_out(draft: Draft) -> None:
    data = draft.brief.data
    if not data.target:
        return
    target = draft.find(data.target, "data.target")
    if not (kin := kin_of_target(draft.so_far(), target)):
        return
    if kept := [name for name in data.keep if draft.find(name, "data.keep") in kin]:
        raise BadInput(
            f"data.keep names '{kept[0]}', which is bound up with the target {target}, and cannot be an input."
        )
    if any(draft.columns[name].role == "stake" for name in kin):
        raise BadInput(f"evaluation.costs reads what {target} is made from, which is not known when a case is decided.")
    for name in kin:
        draft.columns[name] = draft.columns[name].model_copy(update={"role": "dropped"})
    message = f"Never inputs, since the target {target} is made from them or they from it: {quoted(kin)}."
    draft.note(Code.BUILT, "info", message, target)


def _keep_protected_out(draft: Draft) -> None:
    protected = [draft.find(name, "data.protected") for name in draft.brief.data.protected]
    kin = [name for name in descendants(draft.so_far(), protected) if name not in protected]
    if target := draft.brief.data.target:
        kin = [name for name in kin if name != draft.find(target, "data.target")]
    if kin:
        draft.columns |= {name: draft.columns[name].updated(role="dropped") for name in kin}
        draft.note(Code.BUILT, "info", f"Never inputs, since they are made from a protected column: {quoted(kin)}.")


def _without_unused_levels(contract: Contract) -> dict[str, Contract]:
    """Its related tables. Names and free text have no place in a stored file. A joined column has its own levels."""
    recipes = [column.built for column in contract.columns]
    counted_levels = {(made.table, made.column, made.level) for made in recipes if isinstance(made, Summary)}
    read = {(id(table), column) for expression, table in expressions_of(contract) for column in expression.reads}

    def trimmed(name: str, table: Contract, column: Column) -> Column:
        if (id(table), column.name) in read or len(column.levels) <= MOST_LEVELS:
            return column
        return column.updated(
            levels=tuple(each for each in column.levels if (name, column.name, each) in counted_levels)
        )

    return {
        name: table.model_copy(
            update={
                "columns": tuple(trimmed(name, table, column) for column in table.columns),
                "related": _without_unused_levels(table),
            }
        )
        for name, table in contract.related.items()
    }
