"""The one look at the holdout: the chosen setting is fitted on the development rows, and measured."""

from dataclasses import dataclass

import numpy as np

from ...learners.calibration import shifted_to
from ...learners.predictor import Predictor
from ...schemas.brief import Brief
from ...schemas.results import Estimate, TimeComparison
from ..compute import workers_for
from ..data_preparation.folds import TUNING_ROWS, Training, prepare_folds
from ..data_understanding.records import Understanding
from ..modelling.leaderboard import Leaderboard
from ..modelling.trial import Judge, Trial, run_fold
from .intervals import estimates
from .metrics import Outcome, measure, metrics_for


@dataclass(frozen=True, repr=False, eq=False)
class Holdout:
    predictor: Predictor
    outcome: Outcome  # rows in the order of Split.holdout
    groups: np.ndarray | None
    estimates: dict[str, Estimate]
    baseline: dict[str, float | None]
    figure: float | None  # the metric on the business score's scale


def fit_predictor(trial: Trial, training: Training, threads: int) -> Predictor:
    learner = training.fit(trial.candidate.model, trial.candidate.settings, threads)
    calibration = trial.calibration
    if trial.inflation is not None:
        # Each fit on rebalanced rows has an offset of its own: make this one stand to its rows as the folds' did.
        sample = slice(None, None, 1 + len(training.y) // TUNING_ROWS)
        mix = trial.inflation * np.bincount(training.y[sample], minlength=training.classes)
        calibration = shifted_to(mix / mix.sum(), learner.predict(training.X[sample]), calibration)
    return Predictor(training.preparation, learner, calibration, trial.rule)


def measure_on_holdout(brief: Brief, understanding: Understanding, leaderboard: Leaderboard) -> Holdout:
    split, objective = understanding.split, leaderboard.prepared.objective
    predictor, baseline = (
        fit_predictor(leaderboard.trials[model], leaderboard.prepared.development, workers_for(brief))
        for model in (leaderboard.leader.model, "baseline")
    )
    matrix = predictor.preparation.transform(understanding.frame[predictor.preparation.columns].iloc[split.holdout])
    outcome, blanket = (
        objective.outcome(understanding.y[split.holdout], own.outputs_of_matrix(matrix), own.rule)
        for own in (predictor, baseline)
    )
    groups = None if split.groups is None else split.groups[split.holdout]
    names = metrics_for(objective.target.task, objective.costs is not None)
    found, floor = (
        estimates(names, outcome, groups, brief.modelling.seed),
        {name: measure(name, blanket) for name in names},
    )
    return Holdout(
        predictor,
        outcome,
        groups,
        found,
        floor,
        objective.figure(found[objective.metric].value, floor[objective.metric]),
    )


def compare_with_in_time(
    brief: Brief, understanding: Understanding, leaderboard: Leaderboard, holdout: Holdout
) -> TimeComparison | None:
    """What a shuffled split would have claimed for the chosen setting."""
    if not understanding.split.in_time_folds:
        return None
    prepared, chosen, workers = leaderboard.prepared, leaderboard.leader, workers_for(brief)
    folds = prepare_folds(
        prepared.plan, understanding, understanding.split.in_time_folds, brief.modelling.seed, workers
    )
    runs = [run_fold(chosen.model, chosen.settings, fold, workers)[0] for fold in folds]
    in_time = Judge(folds, prepared.objective).trial(chosen.model, chosen.settings, runs).candidate.validation
    return TimeComparison(in_time=in_time, out_of_time=chosen.validation, holdout=holdout.figure)
