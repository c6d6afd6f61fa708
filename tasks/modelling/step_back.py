"""When no candidate is eligible, or the best over-fits: one change to the preparation, aimed at the cause."""

from dataclasses import dataclass, replace

from ...learners.learner import MANY_CLASSES
from ...learners.reduction import LEAST_INPUTS
from ...measures.metrics import METRICS
from ...measures.objective import Objective
from ...report.figures import model_title
from ...schemas.brief import PreparationSettings
from ...schemas.contract import Target
from ...schemas.criteria import GAP
from ...schemas.objections import MissedCriterion
from ...schemas.results import StepBack
from ...selection.splits import Split
from ...selection.trial import Judge, Trial
from ..data_preparation.missing import contrast
from ..data_preparation.plan import Plan, leaves_enough, missing_sentence
from ..data_preparation.prepare import Prepared
from .leaderboard import OVER_FITTING_GAP, Leaderboard, rank

Pass = tuple[Prepared, Leaderboard]


@dataclass(frozen=True, repr=False, eq=False)
class Remedy:
    plan: Plan
    cause: str
    sentence: str


def aim_step_back(
    leader: Trial | None, prepared: Prepared, settings: PreparationSettings, split: Split, objective: Objective
) -> Remedy | None:
    """None when the leader is sound, or nothing is left to change. What the brief fixes is never changed."""
    plan = prepared.plan
    if leader is None:
        return None
    missed = {objection.criterion.metric for objection in leader.objections if isinstance(objection, MissedCriterion)}
    # With so many classes a gap comes from the few rows of each, which fewer inputs would not mend.
    may_narrow = objective.weights.stability > 0 and objective.kind.outputs <= MANY_CLASSES
    if GAP in missed or (may_narrow and leader.gap > OVER_FITTING_GAP):
        cause = (
            f"The best candidate over-fitted: {leader.training:.3f} in training, {leader.validation:.3f} in validation."
        )
        if settings.reduce == "auto" and (narrower := _narrower(plan, prepared.development.X.shape[1], cause)):
            return narrower
    else:
        objections = " ".join(map(str, leader.objections))
        cause = f"No candidate was eligible. The best was {model_title(leader.model)}. {objections}"
    helped = any(METRICS[name].helped_by_balance for name in missed - {GAP})
    if helped and settings.balance == "auto" and plan.balance == "none":
        why = "The first pass missed too many cases of a class."
        return Remedy(replace(plan, balance="weights", balance_reason=why), cause, "The classes were weighted equally.")
    if leader.objections and settings.missing == "auto" and plan.deletion is not None:
        return _other_missing_plan(plan, split, objective.target, cause)
    return None


def _narrower(plan: Plan, width: int, cause: str) -> Remedy | None:
    if width <= 1:
        return None
    reduced = "forest" in plan.recipe.reduce
    limit = max(1, width // 2) if reduced or width <= LEAST_INPUTS else min(width - 1, plan.recipe.max_inputs or width)
    recipe = replace(plan.recipe, reduce=plan.recipe.reduce if reduced else ("forest",), max_inputs=limit)
    changed = replace(plan, recipe=recipe, reduce_reason="The first pass over-fitted with more inputs.")
    return Remedy(changed, cause, "The inputs were reduced to those that matter most to a forest.")


def _other_missing_plan(plan: Plan, split: Split, target: Target, cause: str) -> Remedy | None:
    other = "impute" if plan.missing == "listwise" else "listwise"
    why = "The first pass found no eligible candidate the other way."
    if other == "listwise" and plan.deletion is not None and plan.deletion.biased:
        why += f" This biases the model: {contrast(plan.deletion, target)}."
    changed = replace(
        plan, missing=other, missing_reason=missing_sentence(other, split.all_rows.complete(plan.columns), why)
    )
    sentence = f"Rows with gaps were {'kept in' if other == 'impute' else 'left out of'} training."
    return Remedy(changed, cause, sentence) if leaves_enough(changed, split) else None


def better_pass(first: Pass, second: Pass, change: Remedy, objective: Objective) -> Pass:
    """Each pass may give up only so much against the other's settings too: they were validated on the same rows."""
    first_pass = first[1].candidates
    first, second = (
        (prepared, rank(board.tuned, Judge(prepared.folds, objective), board.left_out, other.settings))
        for (prepared, board), (_, other) in ((first, second), (second, first))
    )
    before, after = first[1].leader, second[1].leader
    kept = after is not None and (before is None or after.standing > before.standing)
    prepared, board = second if kept else first
    step_back = StepBack(cause=change.cause, change=change.sentence, first_pass=first_pass, kept=kept)
    return prepared, replace(board, step_back=step_back)
