"""Every candidate at its best setting, best first."""

from dataclasses import dataclass

from ...schemas.results import Candidate, StepBack
from ..data_preparation.prepare import Prepared
from ..evaluation.business_score import standing
from .lineup import Lineup
from .trial import Judge, Trial
from .tuning import Tuned

OVER_FITTING_GAP = 0.10
LEAST_HEADROOM_USED = 0.25  # of the way from the baseline to a perfect figure
CLEARLY_BEHIND = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Leaderboard:
    prepared: Prepared
    candidates: tuple[Candidate, ...]  # the baseline is last
    trials: dict[str, Trial]  # of those that ran to the end
    left_out: dict[str, str]
    step_back: StepBack | None = None
    seconds: float = 0.0

    @property
    def leader(self) -> Candidate:
        return self.candidates[0]


def rank(prepared: Prepared, lineup: Lineup, tuned: dict[str, Tuned | BaseException]) -> Leaderboard:
    baseline = Judge(prepared.folds, prepared.objective).baseline
    trials = {name: own.best for name in lineup.shown if isinstance(own := tuned[name], Tuned)}
    best = max((trial.candidate.validation or 0.0 for trial in trials.values()), default=0.0)
    candidates = [
        _diagnosed(trials[name].candidate, baseline.candidate, best) if name in trials else _failed(name, tuned[name])
        for name in lineup.shown
    ]
    ranked = (*sorted(candidates, key=standing, reverse=True), baseline.candidate)
    return Leaderboard(prepared, ranked, {**trials, "baseline": baseline}, lineup.left_out)


def _failed(model: str, error: object) -> Candidate:
    cause = f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:300]}"
    return Candidate(model=model, error=cause, objections=(f"It failed with {cause}",))


def _diagnosed(candidate: Candidate, baseline: Candidate, best_validation: float) -> Candidate:
    training, validation, floor = candidate.training, candidate.validation, baseline.training or 0.0
    if training is None or validation is None:
        return candidate
    if training - validation > OVER_FITTING_GAP:
        return candidate.model_copy(update={"fit": "over-fitting"})
    if training < floor + LEAST_HEADROOM_USED * (1 - floor) or training < best_validation - CLEARLY_BEHIND:
        return candidate.model_copy(update={"fit": "under-fitting"})
    return candidate
