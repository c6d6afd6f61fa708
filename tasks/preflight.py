"""`check`: the first part of a run, up to where it would start to train."""

from typing import TYPE_CHECKING

import pandas as pd

from ..schemas.brief import Brief, DataSettings
from ..schemas.contract import Contract
from ..selection.splits import Split
from ..tables.building import Sources, build_table
from .business_understanding.goals import check_against_table, check_settings
from .data_understanding import TableCheck
from .data_understanding.examine import as_check, examine

if TYPE_CHECKING:
    from ..measures.objective import Objective


def check_brief(brief: Brief, frame: pd.DataFrame | None = None, tables: Sources | None = None) -> TableCheck:
    check_settings(brief)
    found = examine(build_table(brief, frame, tables), brief, tables, frame)
    if found.parts.split and _may_be_refused(brief, found.table.contract):
        _plan_training(brief, found.table.contract, found.parts.split)
    return as_check(found)


def set_objective(brief: Brief, contract: Contract, split: Split) -> "Objective":
    """What the search aims at. Refuses the settings that do not suit this table."""
    from ..measures.objective import aim_at
    from .modelling.loss import choose_loss

    assert contract.target is not None
    check_against_table(brief, contract)
    loss = choose_loss(brief, contract.target, split.development.y, split.all_rows.y.min())
    return aim_at(brief.evaluation, contract.target, len(split.holdout), loss)


def _may_be_refused(brief: Brief, contract: Contract) -> bool:
    """The later phases take seconds to import, and have nothing to refuse in a brief that asks nothing of them."""
    usual = Brief(data=DataSettings())
    is_plain = all(getattr(brief, part) == getattr(usual, part) for part in ("preparation", "modelling", "evaluation"))
    only_dates = all(column.type == "date" for column in contract.columns if column.role == "input")
    return only_dates or not is_plain or brief.data.favourable is not None


def _plan_training(brief: Brief, contract: Contract, split: Split) -> None:
    from ..learners.learner import Shape
    from .data_preparation.plan import decide_plan
    from .modelling.lineup import line_up

    objective = set_objective(brief, contract, split)
    recipe, rows = decide_plan(brief, contract, split).recipe, split.development
    shape = Shape(len(rows), len(recipe.inputs), rows.classes, False, objective.loss, bool(recipe.monotone))
    line_up(brief, objective, shape)
