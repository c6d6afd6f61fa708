"""`check`: what a run would find, and every refusal that it would make before training."""

from functools import partial

import pandas as pd

from ..schemas.brief import Brief, DataSettings
from ..schemas.contract import Contract
from ..selection.splits import Split
from ..tables.building import Sources, build_table
from .business_understanding.goals import check_against_table, check_settings
from .data_understanding import TableCheck, check_table


def check_brief(brief: Brief, frame: pd.DataFrame | None = None, tables: Sources | None = None) -> TableCheck:
    check_settings(brief)
    return check_table(build_table(brief, frame, tables), brief, tables, partial(_as_later_phases_would, brief))


def _as_later_phases_would(brief: Brief, contract: Contract, split: Split) -> None:
    usual = Brief(data=DataSettings())
    is_plain = all(getattr(brief, part) == getattr(usual, part) for part in ("preparation", "modelling", "evaluation"))
    only_dates = all(column.type == "date" for column in contract.columns if column.role == "input")
    if is_plain and brief.data.favourable is None and not only_dates:
        return  # the later phases take seconds to import, and have nothing to refuse

    from ..learners.learner import Shape
    from ..measures.objective import aim_at
    from .data_preparation.plan import decide_plan
    from .modelling.lineup import line_up
    from .modelling.loss import choose_loss

    assert contract.target is not None
    check_against_table(brief, contract)
    loss = choose_loss(brief, contract.target, split.development.y, split.all_rows.y.min())
    recipe, rows = decide_plan(brief, contract, split).recipe, split.development
    shape = Shape(len(rows), len(recipe.inputs), rows.classes, False, loss, bool(recipe.monotone))
    line_up(brief, aim_at(brief.evaluation, contract.target, len(split.holdout), loss), shape)
