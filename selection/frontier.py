"""The bound on what a choice may give up against the most accurate setting of any family."""

from collections.abc import Iterable, Sequence
from dataclasses import replace

import numpy as np

from ..measures.objective import Objective
from ..schemas.brief import Weights
from ..schemas.objections import GivesUpTooMuch
from .trial import TOLERANCE, Trial

USUAL_SACRIFICE = 0.01


def frontier(trials: Iterable[Trial]) -> tuple[Trial, ...]:
    """The best trial, then each that stands lower but is more accurate: a bound can choose no other."""
    kept: list[Trial] = []
    for trial in sorted(trials, key=lambda trial: trial.standing, reverse=True):
        if not kept or trial.accuracy > kept[-1].accuracy:
            kept.append(trial)
    return tuple(kept)


def yardstick(trials: Sequence[Trial]) -> Trial:
    """The most accurate trial that could be chosen: one that misses a criterion binds no other."""
    return max(trials, key=lambda trial: (not trial.objections, trial.accuracy))


def bounded(trial: Trial, accurate: Trial, objective: Objective) -> Trial:
    """The trial, with an objection if it gives up more than the brief allows."""
    trial = replace(
        trial, objections=tuple(found for found in trial.objections if not isinstance(found, GivesUpTooMuch))
    )
    allowed = objective.max_sacrifice
    if allowed is None and _are_usual(objective.weights):
        allowed = max(USUAL_SACRIFICE, _paired_error(trial, accurate))
    if allowed is None or trial.objections or accurate.accuracy - trial.accuracy <= allowed + TOLERANCE:
        return trial
    return replace(trial, objections=(GivesUpTooMuch(accurate.accuracy - trial.accuracy, allowed),))


def _are_usual(weights: Weights) -> bool:
    ours, usual = [np.array([weight for _, weight in given]) / given.total for given in (weights, Weights())]
    return bool(np.allclose(ours, usual))


def _paired_error(one: Trial, other: Trial) -> float:
    differences = np.array(one.by_fold, dtype=float) - np.array(other.by_fold, dtype=float)
    differences = differences[~np.isnan(differences)]
    return float(differences.std(ddof=1) / np.sqrt(len(differences))) if len(differences) > 1 else 0.0
