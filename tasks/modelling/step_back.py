"""When no candidate is eligible: one change to the preparation, aimed at the cause."""

from dataclasses import dataclass, replace

from ...learners.reduction import LEAST_INPUTS
from ...schemas.brief import PreparationSettings
from ...schemas.results import StepBack
from ..data_preparation.missing import contrast
from ..data_preparation.plan import Plan, leaves_enough, missing_sentence
from ..data_understanding.records import Understanding
from ..evaluation.business_score import standing
from .leaderboard import Leaderboard
from .trial import over_the_gap

HELPED_BY_BALANCE = {"recall", "balanced_accuracy", "f1"}


@dataclass(frozen=True, repr=False, eq=False)
class Change:
    plan: Plan
    cause: str
    sentence: str


def aim_step_back(first: Leaderboard, settings: PreparationSettings, understanding: Understanding) -> Change | None:
    """None when a candidate is eligible, or nothing is left to change. What the brief fixes is never changed."""
    plan, objective, leader = first.prepared.plan, first.prepared.objective, first.leader
    if leader.eligible or leader.training is None or leader.validation is None:
        return None
    if over_the_gap(leader.training, leader.validation, objective):
        cause = (
            f"The best candidate over-fitted: {leader.training:.3f} in training, {leader.validation:.3f} in validation."
        )
        if settings.reduce == "auto" and (narrower := _narrower(first, cause)):
            return narrower
    else:
        cause = f"No candidate was eligible. The best was {leader.model}. {' '.join(leader.objections)}"
    missed = any(f"misses {name} " in objection for name in HELPED_BY_BALANCE for objection in leader.objections)
    if missed and settings.balance == "auto" and plan.balance == "none":
        why = "The first pass missed too many cases of a class."
        return Change(replace(plan, balance="weights", balance_reason=why), cause, "The classes were weighted equally.")
    if settings.missing == "auto" and plan.deletion is not None:
        return _other_missing_plan(plan, understanding, cause)
    return None


def _narrower(first: Leaderboard, cause: str) -> Change | None:
    plan, width = first.prepared.plan, first.prepared.development.X.shape[1]
    if width <= 1:
        return None
    reduced = "forest" in plan.recipe.reduce
    limit = max(1, width // 2) if reduced or width <= LEAST_INPUTS else min(width - 1, plan.recipe.max_inputs or width)
    recipe = replace(plan.recipe, reduce=plan.recipe.reduce if reduced else ("forest",), max_inputs=limit)
    changed = replace(plan, recipe=recipe, reduce_reason="The first pass over-fitted with more inputs.")
    return Change(changed, cause, "The inputs were reduced to those that matter most to a forest.")


def _other_missing_plan(plan: Plan, understanding: Understanding, cause: str) -> Change | None:
    other = "impute" if plan.missing == "listwise" else "listwise"
    why = "The first pass found no eligible candidate the other way."
    if other == "listwise" and plan.deletion is not None and plan.deletion.biased:
        why += f" This biases the model: {contrast(plan.deletion, understanding.target)}."
    changed = replace(plan, missing=other, missing_reason=missing_sentence(other, plan.complete, why))
    sentence = f"Rows with gaps were {'kept in' if other == 'impute' else 'left out of'} training."
    return Change(changed, cause, sentence) if leaves_enough(changed, understanding) else None


def better_pass(first: Leaderboard, second: Leaderboard, change: Change) -> Leaderboard:
    kept = standing(second.leader) > standing(first.leader)
    account = StepBack(cause=change.cause, change=change.sentence, first_pass=first.candidates, kept=kept)
    return replace(second if kept else first, step_back=account)
