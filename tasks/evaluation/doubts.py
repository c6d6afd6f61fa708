"""What rides on the columns that the guards have questioned."""

from collections.abc import Sequence
from dataclasses import replace

from ...measures.objective import Objective
from ...schemas.brief import Brief
from ...schemas.findings import Code, Question
from ...selection.dataset import Fold
from ...selection.folds import TrainingPlan, prepare_folds
from ...selection.threads import workers_for
from ...selection.trial import Judge, Trial
from ..data_preparation.balance import PROBES


def weigh_questions(
    brief: Brief,
    questions: Sequence[Question],
    chosen: Trial,
    baseline: Trial,
    plan: TrainingPlan,
    folds: Sequence[Fold],
    objective: Objective,
) -> tuple[Question, ...]:
    """Give each suspicious input the cross-validated figure with all of them, and with none."""
    doubted = {question.column for question in questions if question.code == Code.SUSPICIOUS} & set(plan.columns)
    without, workers = baseline.validation, workers_for(brief)
    if doubted and (rest := plan.recipe.without(doubted)).inputs:
        narrower = replace(plan, recipe=rest)
        judge = Judge(prepare_folds(narrower, folds, brief.modelling.seed, workers), objective)
        # The chosen setting may be good for nothing but reading a leak.
        settings = [(chosen.model, chosen.settings), *PROBES.items()]
        trials = (judge.cross_validate(model, setting, workers) for model, setting in settings)
        without = max(trials, key=lambda trial: trial.accuracy).validation
    figures = {"with_it": chosen.validation, "without_it": without}
    return tuple(
        question.model_copy(update=figures)
        if question.column in doubted and question.code == Code.SUSPICIOUS
        else question
        for question in questions
    )
