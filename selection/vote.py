"""Tuning the vote from its members' out-of-fold outputs, with nothing refitted."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import combinations, product

import numpy as np

from ..learners.calibration import calibrated
from ..measures.objective import Objective
from .folds import PreparedFold
from .trial import FoldRun, Judge, Trial
from .tuning import Tuned, settle

Blend = list[tuple[Trial, float]]
PAIR_SHARES = (0.25, 0.5, 0.75)


def tune_vote(folds: Sequence[PreparedFold], objective: Objective, members: Sequence[Tuned]) -> Tuned:
    if len(members) < 2:
        raise RuntimeError("fewer than two of its members could be fitted")
    judge = Judge(folds, objective)
    blends = list(_blends(members))
    voters = {member for blend in blends for member, _ in blend}
    votes = {member: [_calibrated(run, member.calibration) for run in member.runs] for member in voters}
    trials = [_trial(judge, blend, votes) for blend in blends]
    return settle(judge, trials, len(trials))


def _blends(members: Sequence[Tuned]) -> Iterator[Blend]:
    """Few and coarse blends: freely fitted weights would flatter the vote's validation figure."""
    for pair in combinations(members, 2):
        for (first, second), share in product(product(*map(_finalists, pair)), PAIR_SHARES):
            yield [(first, share), (second, 1 - share)]
    for size in range(2, len(members) + 1):
        for group in combinations(members, size):
            voices = [member.best for member in group]
            if size > 2:
                yield [(trial, 1 / size) for trial in voices]
            if seconds := [trial for trial in map(_second_voice, group) if trial]:
                yield [(trial, 1 / (size + len(seconds))) for trial in (*voices, *seconds)]


def _second_voice(member: Tuned) -> Trial | None:
    """Boosting's recipes differ far more from each other than any other family's do."""
    return member.runner_up if member.best.model == "boosting" else None


def _finalists(member: Tuned) -> list[Trial]:
    same = member.best.settings == member.most_accurate.settings
    return [member.best] if same else [member.best, member.most_accurate]


def _calibrated(run: FoldRun, calibration: list[float]) -> FoldRun:
    return FoldRun(calibrated(run.training, calibration), calibrated(run.validation, calibration), run.explainability)


def _trial(judge: Judge, blend: Blend, votes: Mapping[Trial, list[FoldRun]]) -> Trial:
    members = [
        {
            "model": member.model,
            "weight": share,
            "settings": member.settings,
            "calibration": member.calibration,
        }
        for member, share in blend
    ]

    def mixed(fold: int, side: str) -> np.ndarray:
        return np.sum([share * getattr(votes[member][fold], side) for member, share in blend], 0)

    runs = [FoldRun(mixed(fold, "training"), mixed(fold, "validation"), 0.0) for fold in range(len(judge.folds))]
    return judge.trial("vote", {"members": members}, runs)
