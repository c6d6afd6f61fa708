"""The stored model: the chosen setting, refitted on all rows, and what it does in words."""

from dataclasses import dataclass

import numpy as np

from ...learners.export.wording import drawn
from ...learners.families import families
from ...learners.families.cart import COMPLEXITIES
from ...learners.learner import READABLE_LEAVES
from ...learners.predictor import Predictor
from ...learners.reasons import find_drivers
from ...schemas.brief import Brief
from ...schemas.contract import Contract, Target
from ...schemas.explanation import Explanation, Tree
from ...schemas.results import PreparationAccount
from ...store.bundle import Bundle
from ...store.fingerprints import row_hashes
from ..compute import workers_for
from ..data_preparation.account import account_for
from ..data_preparation.folds import Training, prepare_training
from ..data_understanding.records import Understanding
from ..evaluation.holdout import Holdout, fit_predictor
from ..modelling.leaderboard import Leaderboard
from ..modelling.lineup import shape_of
from ..modelling.trial import Trial
from ..modelling.tuning import Order, tune
from .reference import build_reference


@dataclass(frozen=True, repr=False, eq=False)
class Refit:
    bundle: Bundle
    account: PreparationAccount
    explanation: Explanation


def refit_on_all_rows(brief: Brief, understanding: Understanding, leaderboard: Leaderboard, holdout: Holdout) -> Refit:
    frame, target, plan = understanding.frame, understanding.target, leaderboard.prepared.plan
    seed, workers = brief.modelling.seed, workers_for(brief)
    training = prepare_training(plan, understanding, np.arange(len(frame)), seed, workers)
    chosen = leaderboard.trials[leaderboard.leader.model]
    predictor = fit_predictor(chosen, training, workers)
    typical, drivers = find_drivers(predictor, frame, target, seed)
    bundle = Bundle(
        brief=brief,
        contract=_stored_contract(understanding.contract, predictor),
        predictor=predictor,
        reference=build_reference(understanding, predictor, holdout, typical, seed),
        row_hashes=row_hashes(frame.loc[:, [*predictor.preparation.columns, target.name]]),
    )
    if predictor.learner.is_tree and chosen.candidate.model != "oner":
        tree = _tree(predictor, chosen, target, is_chosen=True)
    else:
        tree = _beside(_small_tree(leaderboard), training, leaderboard)
    if chosen.candidate.model == "oner":
        rule = _tree(predictor, chosen, target, is_chosen=True)
    else:
        rule = _beside(leaderboard.trials.get("oner"), training, leaderboard)
    return Refit(bundle, account_for(plan, training, understanding), Explanation(drivers=drivers, tree=tree, rule=rule))


def _stored_contract(contract: Contract, predictor: Predictor) -> Contract:
    """Names, keys and free text that the model does not read have no place in a stored file."""
    kept = {*predictor.preparation.columns, *contract.named("target")}
    columns = (own if own.name in kept else own.model_copy(update={"levels": ()}) for own in contract.columns)
    return contract.model_copy(update={"columns": tuple(columns)})


def _small_tree(leaderboard: Leaderboard) -> Trial:
    """The most accurate readable tree on the scorecard, or else one tuned for the purpose."""
    trees = [
        trial
        for name, trial in leaderboard.trials.items()
        if families()[name].is_tree and name != "oner" and trial.candidate.explainability == 1
    ]
    if trees:
        return max(trees, key=lambda trial: (trial.candidate.validation or 0.0, trial.candidate.model == "c45"))
    prepared = leaderboard.prepared
    fixed = {"max_leaf_nodes": READABLE_LEAVES, "complexity": COMPLEXITIES[:5]}
    folds = prepared.folds[-1:] if shape_of(prepared).large else prepared.folds
    return tune(folds, Order("cart", prepared.objective, shape_of(prepared), "quick", fixed, 1)).most_accurate


def _beside(trial: Trial | None, training: Training, leaderboard: Leaderboard) -> Tree | None:
    if trial is None:
        return None
    prepared = leaderboard.prepared
    # It is only an illustration, so on a large table one fold's sample will do.
    rows = prepared.folds[-1].training if shape_of(prepared).large else training
    return _tree(fit_predictor(trial, rows, 1), trial, prepared.objective.target, is_chosen=False)


def _tree(predictor: Predictor, trial: Trial, target: Target, is_chosen: bool) -> Tree:
    root = drawn(predictor, target)
    leaves, pending = 0, [root]
    while pending:
        node = pending.pop()
        leaves, pending = leaves + (not node.children), [*pending, *node.children]
    return Tree(
        model=trial.candidate.model, chosen=is_chosen, validation=trial.candidate.validation, leaves=leaves, root=root
    )
