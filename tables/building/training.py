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
from .joining import join_lookup, make_rows, summarise_events
from .lineage import descendants, expressions_of, kin_of_target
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
    for name in (name for name, table in draft.settings.items() if not table.time):
        take(f"Join {name}", partial(join_lookup, draft, name))
    for name in (name for name, table in draft.settings.items() if table.time):
        take(f"Summarise {name}", partial(summarise_events, draft, name))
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
    related = {name: _without_unused_levels(draft, name, contract) for name, contract in draft.related.items()}
    contract = draft.so_far().model_copy(update={"related": related})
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


def _without_unused_levels(draft: Draft, name: str, contract: Contract) -> Contract:
    """Names and free text have no place in a stored file. A joined column has its own levels."""
    recipes = [column.built for column in draft.columns.values()]
    counted_levels = {(made.column, made.level) for made in recipes if isinstance(made, Summary) and made.table == name}
    read = {
        column
        for expression, table in expressions_of(draft.so_far())
        if table is contract
        for column in expression.reads
    }

    def trimmed(column: Column) -> Column:
        if column.name in read or len(column.levels) <= MOST_LEVELS:
            return column
        return column.updated(levels=tuple(level for level in column.levels if (column.name, level) in counted_levels))

    return contract.model_copy(update={"columns": tuple(map(trimmed, contract.columns))})
