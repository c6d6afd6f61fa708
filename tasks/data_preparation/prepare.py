"""From a plan to everything that modelling needs."""

from dataclasses import dataclass, replace

from ...schemas.brief import Brief
from ...schemas.results import PreparationAccount
from ..business_understanding.goals import Goals
from ..compute import workers_for
from ..data_understanding.records import Understanding
from ..evaluation.objective import Objective, aim_at
from .account import account_for
from .balance import choose_balance
from .folds import PreparedFold, Training, prepare_folds, prepare_training, rebalanced
from .plan import Plan


@dataclass(frozen=True, repr=False, eq=False)
class Prepared:
    plan: Plan
    objective: Objective
    folds: tuple[PreparedFold, ...]
    development: Training
    account: PreparationAccount


def prepare_data(brief: Brief, goals: Goals, understanding: Understanding, plan: Plan) -> Prepared:
    split, seed, workers = understanding.split, brief.modelling.seed, workers_for(brief)
    objective = aim_at(goals, understanding.target, len(split.holdout))
    folds = prepare_folds(plan, understanding, split.folds, seed, workers)
    if brief.preparation.balance == "auto" and objective.classes and plan.balance == "none":
        balance, why = choose_balance(folds, objective, workers)
        plan, folds = replace(plan, balance=balance, balance_reason=why), rebalanced(folds, balance)
    development = prepare_training(plan, understanding, split.development, seed, workers)
    return Prepared(plan, objective, folds, development, account_for(plan, development, understanding))
