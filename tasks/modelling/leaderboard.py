"""Every candidate at its best setting, best first."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Literal

from ...measures.business_score import stability
from ...schemas.results import Candidate, StepBack
from ...selection.frontier import bounded, yardstick
from ...selection.trial import Judge, Trial
from ...selection.tuning import Tuned

OVER_FITTING_GAP = 0.10
LEAST_HEADROOM_USED = 0.25  # of the way from the baseline to a perfect figure
CLEARLY_BEHIND = 0.05


@dataclass(frozen=True, repr=False, eq=False)
class Leaderboard:
    trials: dict[str, Trial]  # of the candidates that ran to the end, best first
    most_accurate: Trial | None  # of every setting of every family
    baseline: Trial
    tuned: Mapping[str, Tuned | BaseException]
    failures: dict[str, str]  # the cause, by candidate
    left_out: dict[str, str]
    step_back: StepBack | None = None
    seconds: float = 0.0

    @property
    def leader(self) -> Trial | None:
        return next((trial for trial in self.trials.values() if trial.score is not None), None)

    @property
    def settings(self) -> list[Trial]:
        """All that a bound on the sacrifice could choose."""
        return _settings(self.tuned)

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


def rank(
    tuned: Mapping[str, Tuned | BaseException], judge: Judge, left_out: dict[str, str], others: Sequence[Trial] = ()
) -> Leaderboard:
    """Each family at its best setting that gives up little enough against its rivals' settings, and `others`."""
    rivals = [*_settings(tuned), *others]

    def best_of(family: Tuned) -> Trial:
        allowed = [bounded(trial, yardstick(rivals), judge.objective) for trial in family.frontier]
        return judge.finalised(max(allowed, key=lambda trial: trial.standing))

    trials = [best_of(outcome) for outcome in tuned.values() if isinstance(outcome, Tuned)]
    trials.sort(key=lambda trial: trial.standing, reverse=True)
    failures = {
        model: f"{type(error).__name__}: {str(error).strip().partition(chr(10))[0][:300]}"
        for model, error in tuned.items()
        if not isinstance(error, Tuned)
    }
    accurate = max(rivals, key=lambda trial: trial.accuracy, default=None)
    return Leaderboard({trial.model: trial for trial in trials}, accurate, judge.baseline, tuned, failures, left_out)


def _settings(tuned: Mapping[str, Tuned | BaseException]) -> list[Trial]:
    return [trial for outcome in tuned.values() if isinstance(outcome, Tuned) for trial in outcome.frontier]
