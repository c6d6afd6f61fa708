"""Every candidate at its best setting, best first."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from ...measures.business_score import stability
from ...schemas.results import Candidate, StepBack
from ...selection.trial import Trial
from ...selection.tuning import Tuned

OVER_FITTING_GAP = 0.10
LEAST_HEADROOM_USED = 0.25  # of the way from the baseline to a perfect figure
CLEARLY_BEHIND = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Leaderboard:
    trials: dict[str, Trial]  # of the candidates that ran to the end, best first
    baseline: Trial
    failures: dict[str, str]  # the cause, by candidate
    left_out: dict[str, str]
    step_back: StepBack | None = None
    seconds: float = 0.0

    @property
    def leader(self) -> Trial | None:
        return next((trial for trial in self.trials.values() if trial.score is not None), None)

    @property
    def candidates(self) -> tuple[Candidate, ...]:
        """The scorecard's rows. The baseline is last."""
        failed = (
            Candidate(model=model, error=cause, objections=(f"It failed with {cause}",))
            for model, cause in self.failures.items()
        )
        return (*map(self._row, self.trials.values()), *failed, self._row(self.baseline))

    def _row(self, trial: Trial) -> Candidate:
        return Candidate(
            model=trial.model,
            training=trial.training,
            validation=trial.validation,
            stability=None if trial.score is None else stability(trial.training or 0.0, trial.validation or 0.0),
            explainability=trial.explainability,
            score=trial.score,
            eligible=not trial.objections,
            objections=tuple(map(str, trial.objections)),
            fit=self._fit(trial),
            settings=trial.settings,
            settings_tried=trial.settings_tried,
        )

    def _fit(self, trial: Trial) -> Literal["over-fitting", "under-fitting"] | None:
        if trial.training is None or trial.score is None or trial is self.baseline:
            return None
        if trial.gap > OVER_FITTING_GAP:
            return "over-fitting"
        floor, best = self.baseline.training or 0.0, max(rival.validation or 0.0 for rival in self.trials.values())
        behind = trial.training < max(floor + LEAST_HEADROOM_USED * (1 - floor), best - CLEARLY_BEHIND)
        return "under-fitting" if behind else None


def rank(tuned: Mapping[str, Tuned | BaseException], baseline: Trial, left_out: dict[str, str]) -> Leaderboard:
    trials = [outcome.best for outcome in tuned.values() if isinstance(outcome, Tuned)]
    trials.sort(key=lambda trial: trial.standing, reverse=True)
    failures = {
        model: f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:300]}"
        for model, error in tuned.items()
        if not isinstance(error, Tuned)
    }
    return Leaderboard({trial.model: trial for trial in trials}, baseline, failures, left_out)
