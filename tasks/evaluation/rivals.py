"""The model beside the rules that anyone could use without one. The folds choose the rule that it has to match."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np

from ...learners.calibration import calibrated
from ...learners.time.years import YEAR_SECONDS
from ...measures.intervals import leads
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective
from ...schemas.rivals import Rival
from ...selection.dataset import Dataset, Fold
from ...selection.folds import TUNING_ROWS, PreparedFold
from ...selection.one_input import best_one_input_rule
from ...selection.past_rules import past_rules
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
    if (panel := prepared.plan.panel) and (times := holdout.steps[-1].known.time) is not None:
        rules += past_rules(panel, (np.nanmax(times) - np.nanmin(times)) / YEAR_SECONDS)
    # Recall or precision alone can be had by flagging more or fewer, so they say nothing of which is better.
    metric = objective.skill_metric if METRICS[objective.metric].of_one_class else objective.metric
    trials = [(rule, _cross_validated(rule, prepared.folds, split, objective)) for rule in rules]
    rivals: list[Rival] = []
    for rule, trial in sorted(trials, key=lambda pair: -pair[1].accuracy):
        outputs = np.empty(ours.outputs.shape)
        for known, places in holdout.steps:
            outputs[places] = rule.outputs(known, rows.take(places))
        outputs = rows.totals(calibrated(outputs, trial.calibration))
        theirs = ours.of_rival(outputs, trial.rule.decide(outputs, ours.stakes))
        lead = leads(metric, ours, [theirs], rows.groups, seed)[0]
        rivals.append(
            Rival(name=rule.name, metric=metric, value=measure(metric, theirs), validation=trial.validation, lead=lead)
        )
    return tuple(rivals)


def _cross_validated(rule: PlainRule, folds: Sequence[PreparedFold], split: Split, objective: Objective) -> Trial:
    """It gets its calibration and its threshold as a model does."""

    def run(fold: PreparedFold, whole: Fold) -> FoldRun:
        known, sides = whole.training.sample(TUNING_ROWS, fold.training.seed), (fold.measured_rows, fold.validation)
        training, validation = (rule.outputs(known, split.all_rows.same_as(rows)) for rows in sides)
        return FoldRun(training, validation, explainability=1.0)

    return Judge(folds, objective).trial(rule.name, {}, list(map(run, folds, split.folds)), final=True)
