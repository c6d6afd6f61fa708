"""From a plan to everything that modelling needs."""

from dataclasses import dataclass, replace

from ...measures.objective import Objective
from ...schemas.brief import Brief
from ...selection.folds import PreparedFold, Training, prepare_folds, prepare_training, rebalanced, timed_fold
from ...selection.splits import Split
from ...selection.threads import workers_for
from .balance import choose_balance
from .plan import Plan
from .time_form import choose_form


@dataclass(frozen=True, repr=False, eq=False)
class Prepared:
    plan: Plan
    folds: tuple[PreparedFold, ...]
    development: Training


def prepare_data(brief: Brief, plan: Plan, split: Split, objective: Objective) -> Prepared:
    seed, workers = brief.modelling.seed, workers_for(brief)
    if plan.open_form:
        folds = prepare_folds(replace(plan, balance="none"), split.folds, seed, workers)
        form = choose_form(plan.open_form, plan.panel, folds, split.all_rows, workers)
        plan = replace(plan, form=form, open_form=None)
        folds = rebalanced([timed_fold(fold, form, split.all_rows) for fold in folds], plan.balance)
    else:
        folds = prepare_folds(plan, split.folds, seed, workers)
    if brief.preparation.balance == "auto" and "balance" in objective.kind.settings and plan.balance == "none":
        balance, why = choose_balance(folds, objective, workers)
        plan, folds = replace(plan, balance=balance, balance_reason=why), rebalanced(folds, balance)
    return Prepared(plan, folds, prepare_training(plan, split.development, seed, workers))
