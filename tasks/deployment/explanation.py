"""What the stored model does, with a small tree and one rule beside it for comparison."""

from collections.abc import Mapping

from ...learners.card import card_of
from ...learners.export.wording import drawn
from ...learners.families import families
from ...learners.families.cart import COMPLEXITIES
from ...learners.learner import READABLE_LEAVES, Shape
from ...learners.predictor import Predictor
from ...measures.objective import Objective
from ...schemas.contract import Target
from ...schemas.explanation import Explanation, Tree
from ...selection.trial import Trial
from ...selection.tuning import Search, tune
from ..data_preparation.prepare import Prepared
from ..modelling.lineup import shape_of
from .refit import Refit


def explain_model(
    chosen: Trial, refit: Refit, trials: Mapping[str, Trial], prepared: Prepared, objective: Objective
) -> Explanation:
    shape, stored = shape_of(prepared, objective), refit.bundle.predictor

    def tree(trial: Trial) -> Tree:
        # Another model is only an illustration, so on a large table one fold's sample will do.
        rows = prepared.folds[-1].training if shape.large else refit.training
        return _drawn(stored if trial is chosen else trial.fit(rows), trial, objective.target, trial is chosen)

    is_tree = stored.learner.is_tree and chosen.model != "oner"
    return Explanation(
        drivers=refit.drivers,
        tree=tree(chosen if is_tree else _small_tree(trials, prepared, objective, shape)),
        rule=tree(trials["oner"]) if "oner" in trials else None,
        card=card_of(stored, refit.bundle.contract),
    )


def _small_tree(trials: Mapping[str, Trial], prepared: Prepared, objective: Objective, shape: Shape) -> Trial:
    """The most accurate readable tree on the scorecard, or else one tuned for the purpose."""
    trees = [
        trial
        for name, trial in trials.items()
        if families()[name].is_tree and name != "oner" and trial.explainability == 1
    ]
    if trees:
        return max(trees, key=lambda trial: (trial.validation or 0.0, trial.model == "c45"))
    fixed = {"max_leaf_nodes": READABLE_LEAVES, "complexity": COMPLEXITIES[:5]}
    folds = prepared.folds[-1:] if shape.large or shape.classes > READABLE_LEAVES else prepared.folds
    return tune(folds, Search("cart", objective, shape, "quick", fixed, 1)).most_accurate


def _drawn(predictor: Predictor, trial: Trial, target: Target, is_chosen: bool) -> Tree:
    root = drawn(predictor, target)
    leaves, pending = 0, [root]
    while pending:
        node = pending.pop()
        leaves, pending = leaves + (not node.children), [*pending, *node.children]
    return Tree(model=trial.model, chosen=is_chosen, validation=trial.validation, leaves=leaves, root=root)
