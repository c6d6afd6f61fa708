"""The model beside the rules that anyone could use without one. The folds choose the rule that it has to match."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

import numpy as np

from ...learners.calibration import calibrated
from ...measures.intervals import leads
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective
from ...schemas.rivals import Rival
from ...selection.dataset import Dataset
from ...selection.folds import PreparedFold
from ...selection.one_input import best_one_input_rule
from ...selection.splits import Split
from ...selection.trial import FoldRun, Judge, Trial
from ..data_preparation.prepare import Prepared
from .holdout import Holdout


class PlainRule(Protocol):
    @property
    def name(self) -> str: ...

    def outputs(self, known: Dataset, rows: Dataset) -> np.ndarray: ...


def compare_with_rivals(prepared: Prepared, split: Split, objective: Objective, holdout: Holdout) -> tuple[Rival, ...]:
    """The rule that the folds chose comes first."""
    seed, rows, ours = prepared.development.seed, holdout.rows, holdout.outcome
    rules: list[PlainRule] = [best_one_input_rule(prepared.plan.recipe, split, seed)]
    # Recall or precision alone can be had by flagging more or fewer, so they say nothing of which is better.
    metric = objective.skill_metric if METRICS[objective.metric].of_one_class else objective.metric
    trials = [(rule, _cross_validated(rule, prepared.folds, split, objective)) for rule in rules]
    rivals: list[Rival] = []
    for rule, trial in sorted(trials, key=lambda pair: -pair[1].accuracy):
        outputs = rows.totals(calibrated(rule.outputs(split.development, rows), trial.calibration))
        theirs = ours.of_rival(outputs, trial.rule.decide(outputs, ours.stakes))
        lead = None if rivals else leads(metric, ours, [theirs], rows.groups, seed)[0]
        rivals.append(
            Rival(name=rule.name, metric=metric, value=measure(metric, theirs), validation=trial.validation, lead=lead)
        )
    return tuple(rivals)


def _cross_validated(rule: PlainRule, folds: Sequence[PreparedFold], split: Split, objective: Objective) -> Trial:
    """It gets its calibration and its threshold as a model does."""

    def run(fold: PreparedFold) -> FoldRun:
        known, *sides = (
            replace(rows, table=split.all_rows.table)
            for rows in (fold.training.real, fold.measured_rows, fold.validation)
        )
        training, validation = (rule.outputs(known, rows) for rows in sides)
        return FoldRun(training, validation, explainability=1.0)

    return Judge(folds, objective).trial(rule.name, {}, list(map(run, folds)), final=True)
