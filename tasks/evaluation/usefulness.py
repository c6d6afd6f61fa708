"""The checks of a go that ask whether the model's answers can be used: against a rule, as flags, and as amounts."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from scipy.stats.contingency import relative_risk

from ...measures.metrics import METRICS
from ...measures.outcome import Outcome
from ...measures.uncertainty import LEAST_CLASS_ROWS, MATERIAL, clusters_of, sample_mean, weights_or_ones
from ...report.figures import class_name, format_figure, number, percent, short
from ...schemas.contract import Target
from ...schemas.rivals import Rival

NEGLIGIBLE_LOSS = 0.02  # of a rule's error: a large holdout shows any small loss beyond doubt
USEFUL_LIFT = 1.15


@dataclass(frozen=True)
class NoWorseThanRule:
    rival: Rival
    figure: float | None

    @property
    def passed(self) -> bool:
        lead, theirs = self.rival.lead, self.rival.value
        if lead is None or lead.value is None or lead.high is None or theirs is None:
            return True
        error = theirs if METRICS[self.rival.metric].is_loss else 1 - theirs
        return lead.high >= 0 or -lead.value <= NEGLIGIBLE_LOSS * error

    def __str__(self) -> str:
        name, rule = self.rival.metric, short(self.rival.name)
        figures = f"{format_figure(name, self.figure)} against {format_figure(name, self.rival.value)}"
        if not self.passed:
            return (
                f"The model is clearly worse than a plain rule, {rule}: {METRICS[name].in_text} {figures}. "
                "Use that rule, or allow more kinds of model or more inputs."
            )
        is_better = self.rival.lead is not None and (self.rival.lead.low or 0) > 0
        return f"It {'beats' if is_better else 'is about as good as'} the best plain rule, {rule}: {figures}."


@dataclass(frozen=True)
class UsefulFlags:
    """The lift is how many times as often a positive case is flagged as another. Flags at random have 1."""

    flagged: float
    lift: float
    lift_at_best: float

    @classmethod
    def of(cls, outcome: Outcome) -> Self:
        (cleared, alarms), (missed, caught) = np.bincount(2 * outcome.actual + outcome.predicted, None, 4).reshape(2, 2)
        flagged = outcome.mean(outcome.predicted) or 0.0
        if not (alarms and caught):  # the interval has no upper end
            return cls(flagged, np.nan, np.inf)
        lift = relative_risk(caught, caught + missed, alarms, alarms + cleared)
        return cls(flagged, lift.relative_risk, lift.confidence_interval().high)

    @property
    def passed(self) -> bool:
        return self.lift_at_best >= USEFUL_LIFT

    def __str__(self) -> str:
        return (
            f"The model flags {percent(self.flagged)} of the cases, and its flags are hardly better than flags at "
            f"random: a positive case is only {self.lift:.2f} times as likely to be flagged as another. "
            "Check data.positive and the costs, set evaluation.capacity or threshold, or add more telling inputs."
        )


@dataclass(frozen=True)
class RightLevel:
    """Whether the mean prediction is near the mean outcome."""

    target: str
    label: str | None  # of the class whose share it is
    predicted: float
    actual: float
    passed: bool

    @classmethod
    def of(cls, outcome: Outcome, target: Target, groups: np.ndarray | None) -> Self | None:
        """Of the number, of the positive class, or of a class that is off if there is one."""
        if not target.kind.has_classes:
            return cls._compared(target.name, None, outcome.predicted, outcome.actual, outcome.weight, groups)
        codes = np.flatnonzero(np.bincount(outcome.actual) >= LEAST_CLASS_ROWS)
        levels = (
            cls._compared(
                target.name,
                target.labels[code],
                outcome.outputs[:, code],
                outcome.actual == code,
                outcome.weight,
                groups,
            )
            for code in codes[::-1]
        )
        return min(levels, key=lambda level: level.passed, default=None)

    @classmethod
    def _compared(
        cls,
        target: str,
        label: str | None,
        predicted: np.ndarray,
        actual: np.ndarray,
        weight: np.ndarray | None,
        groups: np.ndarray | None,
    ) -> Self:
        # The mean of a target of both signs may lie near 0, and any miss would be a large share of that.
        allowed = MATERIAL * (actual.std() if actual.min() < 0 < actual.max() else np.abs(actual))
        weight, clusters = weights_or_ones(weight, len(actual)), clusters_of(groups, len(actual))
        excesses = (sample_mean(way * (predicted - actual) - allowed, weight, clusters) for way in (1, -1))
        off = any(excess.value > excess.margin for excess in excesses)
        means = (float(np.average(values, weights=weight)) for values in (predicted, actual))
        return cls(target, label, *means, passed=not off)

    def __str__(self) -> str:
        said, happened = f"a mean {short(self.target, 40)} of {number(self.predicted, 4)}", number(self.actual, 4)
        if self.label is not None:
            said = f"{percent(self.predicted, 1)} of cases to be {class_name(self.target, self.label)}"
            happened = percent(self.actual, 1)
        return (
            f"The model predicts far too {'high' if self.predicted > self.actual else 'low'}: {said} on the holdout, "
            f"where it was {happened}. Find out what changed, and train on the rows since then."
        )
