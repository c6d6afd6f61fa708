"""The checks of a go. Each is a record of figures; its sentence, where it fails, says what to try next."""

from dataclasses import dataclass

from ...measures.metrics import METRICS
from ...measures.uncertainty import LEAST_CLASS_ROWS, LEAST_TEST_ROWS
from ...report.figures import format_figure, model_title, number
from ...schemas.criteria import Criterion
from ...schemas.objections import Objection
from ...schemas.results import Estimate, Incumbent, Policy
from .fairness import MeetsImpactRatio
from .usefulness import NoWorseThanRule, RightLevel, UsefulFlags


@dataclass(frozen=True)
class EnoughRows:
    table_rows: int
    rows: int
    scarcer_class: tuple[int, str] | None  # of two: its rows and its label

    @property
    def passed(self) -> bool:
        return self.rows >= LEAST_TEST_ROWS and (
            self.scarcer_class is None or self.scarcer_class[0] >= LEAST_CLASS_ROWS
        )

    def __str__(self) -> str:
        if self.passed:
            return f"The holdout's {self.rows:,} rows are enough to judge by."
        if self.rows >= LEAST_TEST_ROWS and self.scarcer_class:
            rows, label = self.scarcer_class
            return (
                f"The holdout has {rows} rows of '{label}', and a go needs {LEAST_CLASS_ROWS} of each class. "
                "Collect more such cases."
            )
        return (
            f"{self.table_rows} rows cannot support a go: the holdout has {self.rows}, "
            f"and on fewer than {LEAST_TEST_ROWS} a random model passes too often. Collect more rows."
        )


@dataclass(frozen=True)
class Eligible:
    model: str
    objections: tuple[Objection, ...]

    @property
    def passed(self) -> bool:
        return not self.objections

    def __str__(self) -> str:
        if self.passed:
            return "In cross-validation the model beat the baseline and met the brief."
        return (
            f"No candidate was eligible in cross-validation; the best was {model_title(self.model)}. "
            f"{' '.join(map(str, self.objections))} Add rows or more telling inputs, or review the criteria."
        )


@dataclass(frozen=True)
class AboveBaseline:
    metric: str
    estimate: Estimate
    baseline: float
    rival: str
    scope: str = ""

    @property
    def passed(self) -> bool:
        low, high = self.estimate.low, self.estimate.high
        if low is None or high is None:
            return False
        return high < self.baseline if METRICS[self.metric].is_loss else low > self.baseline

    def __str__(self) -> str:
        found, title = self.estimate, METRICS[self.metric].in_text
        if found.low is None:
            return f"On the holdout {title} is undefined. Collect more rows of every class."
        value, low, high, floor = (
            format_figure(self.metric, figure) for figure in (found.value, found.low, found.high, self.baseline)
        )
        figures = f"On the holdout {title} is {value} (95% interval {low} to {high}{self.scope and ' '}{self.scope})"
        if self.passed:
            return f"{figures}, clearly better than {self.rival} {floor}."
        return (
            f"{figures}, not clearly better than {self.rival} {floor}. "
            "The inputs may say too little about the target: add more telling ones, or more rows."
        )


@dataclass(frozen=True)
class HoldsUp:
    validation: float | None
    holdout: float | None
    at_best: float | None  # the holdout's figure at the good end of its interval
    max_gap: float

    @property
    def passed(self) -> bool:
        return (
            self.validation is not None and self.at_best is not None and self.validation - self.at_best <= self.max_gap
        )

    def __str__(self) -> str:
        if self.validation is None or self.holdout is None:
            return "The holdout cannot be compared with cross-validation. Collect more rows."
        figures = f"{self.validation:.3f} in cross-validation, {self.holdout:.3f} on the holdout"
        if self.passed and self.validation - self.holdout > self.max_gap:
            return f"The figure falls on unseen rows, but on so few that chance may explain it: {figures}."
        if self.passed:
            return f"The figure holds up on unseen rows: {figures}."
        return (
            f"The figure clearly falls by more than the max_gap of {self.max_gap:g} on unseen rows: {figures}. "
            "Try fewer inputs or more rows."
        )


@dataclass(frozen=True)
class MeetsCriterion:
    criterion: Criterion
    value: float | None

    @property
    def passed(self) -> bool:
        return self.criterion.holds(self.value)

    def __str__(self) -> str:
        shown = "undefined" if self.value is None else f"{self.value:,.3f}"
        if self.passed:
            return f"The criterion {self.criterion} holds on the holdout, with {shown}."
        return (
            f"The criterion {self.criterion} fails on the holdout, where it is {shown}. "
            "Add more telling inputs, or relax it."
        )


@dataclass(frozen=True)
class NoDearer:
    """Than treating everyone alike, or than today's way."""

    policy: Policy
    cost: float | None  # per 1,000 cases

    @property
    def passed(self) -> bool:
        return self.policy.saving.high is None or self.policy.saving.high >= 0

    def __str__(self) -> str:
        way = self.policy.name[0].lower() + self.policy.name[1:]
        figures = f"{number(self.cost)} per 1,000 cases, against {number(self.policy.cost)}"
        if self.passed:
            return f"The model is not clearly dearer than to {way}: {figures}."
        return f"The model is clearly dearer than to {way}: {figures}. Do that instead, or add more telling inputs."


@dataclass(frozen=True)
class NoWorseThanToday:
    incumbent: Incumbent
    figure: float | None

    @property
    def passed(self) -> bool:
        return self.incumbent.lead.high is None or self.incumbent.lead.high >= 0

    def __str__(self) -> str:
        today, name = self.incumbent, self.incumbent.metric
        ours, theirs = (format_figure(name, value) for value in (self.figure, today.figure.value))
        figures = f"{METRICS[name].in_text} {ours}, against {theirs}"
        if self.passed:
            return f"The model is not clearly worse than the incumbent, {today.column}: {figures}."
        return (
            f"The model is clearly worse than the incumbent, {today.column}: {figures}. "
            f"Keep using {today.column}, or give the model the inputs that it is made from."
        )


@dataclass(frozen=True)
class ChangesOverTime:
    """Given only as the cause of another check's failure."""

    column: str | None
    in_time: float
    later: float
    may_be_unripe: bool
    passed = False

    def __str__(self) -> str:
        return (
            f"The pattern changes over time ({self.column}): the model reaches {self.in_time:.3f} "
            f"within the period it learned from, but {self.later:.3f} on later rows. "
        ) + (
            "The latest outcomes may not have shown yet: answer the question on data.horizon first."
            if self.may_be_unripe
            else "Find out what changed, and train on the rows since then."
        )


GoCheck = (
    EnoughRows
    | Eligible
    | AboveBaseline
    | HoldsUp
    | MeetsCriterion
    | NoDearer
    | NoWorseThanToday
    | NoWorseThanRule
    | UsefulFlags
    | RightLevel
    | MeetsImpactRatio
    | ChangesOverTime
)
