"""The result of a run: printed by `run --json` and stored as result.json."""

from typing import Any, Literal

from .bounds import BoundsCheck
from .brief import Balance, Loss, Missing, Reducer, Weights
from .fairness import Audit, GroupFigures
from .findings import Code, Finding, Question
from .grades import Grade
from .kinds import Kind, Task, kind_of
from .life import Life
from .record import Estimate, Record
from .rivals import Rival

Decision = Literal["go", "review", "no-go"]
FLATTERING_LOOKS = 5


class Rows(Record):
    read: int
    development: int
    holdout: int
    deleted: int  # development rows that listwise deletion kept out of training


class SplitSummary(Record):
    kind: Literal["random", "group", "time"]
    folds: int
    tuning_rows: int | None  # set when a fold's training rows were sampled down to this many
    time_column: str | None
    group_column: str | None
    group_overlap: float | None


class Deletion(Record):
    """What listwise deletion costs, or would cost, on the development rows."""

    rows: int
    share: float
    by_column: tuple[tuple[str, int], ...]
    label: str | None  # the class whose share is compared; None when it is the target's mean
    with_gaps: float
    without_gaps: float | None
    biased: bool


class Treatment(Record):
    """What preparation did to one source column."""

    column: str
    used: bool
    action: str
    importance: float | None = None  # from tree or forest reduction
    guard: Code | None = None  # of the finding that left it out


class Component(Record):
    name: str
    variance: float
    loadings: tuple[tuple[str, float], ...]  # the largest


class PreparationSummary(Record):
    missing: Missing
    balance: Balance
    reduce: tuple[Reducer, ...]
    missing_reason: str
    balance_reason: str
    reduce_reason: str
    deletion: Deletion | None
    treatments: tuple[Treatment, ...]  # most important first, where inputs were ranked
    components: tuple[Component, ...] = ()


class Candidate(Record):
    """One row of the scorecard. Figures are means over the folds, on a scale where 1 is perfect."""

    model: str
    training: float | None = None
    validation: float | None = None
    stability: float | None = None
    explainability: float | None = None
    score: float | None = None
    eligible: bool = False
    objections: tuple[str, ...] = ()  # why it is not eligible
    fit: Literal["over-fitting", "under-fitting"] | None = None
    settings: dict[str, Any] = {}
    settings_tried: int = 0
    error: str | None = None


class Alternative(Record):
    """Weights under which another row of the scorecard would win."""

    weights: Weights
    model: str


class Choice(Record):
    weights: Weights
    summary: str  # why this candidate won, in sentences
    most_accurate: str
    given_up: float  # validation figure of the most accurate setting of any family, less that of the chosen one
    alternatives: tuple[Alternative, ...]
    left_out: dict[str, str]  # family: why `auto` did not run it


class StepBack(Record):
    cause: str
    change: str
    first_pass: tuple[Candidate, ...]
    kept: bool  # whether the scorecard comes from the second pass


class TimeComparison(Record):
    in_time: float | None  # shuffled folds of the development rows
    out_of_time: float | None  # forward-chaining folds
    holdout: float | None


class Check(Record):
    """One condition of the decision."""

    passed: bool
    sentence: str


class Policy(Record):
    """Another way to decide, priced on the holdout per 1,000 cases."""

    name: str
    kind: Literal["blanket", "incumbent", "half"]  # "half" is the same model with a threshold of 0.5
    cost: float
    saving: Estimate  # its cost less the model's, paired by row
    over_capacity: bool = False  # it flags everyone, which the brief does not allow
    saving_on_all_rows: Estimate | None = None  # out of fold; measured where the holdout cannot tell


class Money(Record):
    costs: tuple[tuple[float, ...], ...]  # actual class by predicted class
    cost: Estimate  # per 1,000 cases
    policies: tuple[Policy, ...]  # every blanket policy, cheapest first, then the others


class Incumbent(Record):
    column: str
    reading: str  # how the column was turned into predictions
    metric: str
    figure: Estimate
    lead: Estimate  # how much better the model is, paired by row


class Contest(Record):
    """The challenger against the champion."""

    champion: int
    is_earlier: bool = False  # it is an earlier champion, which beat a challenger that the present one did not
    metric: str
    fresh_rows: int  # holdout rows that the champion never saw
    paired_rows: int = 0  # of the paired test: fresh ones, and those that both versions held out
    forfeited: tuple[str, ...] = ()  # columns that the champion reads and may no longer
    broken: tuple[str, ...] = ()  # settings of the new brief that the champion does not keep to
    champion_figure: Estimate | None = None
    challenger_figure: float | None = None
    champion_lead: Estimate | None = None  # set when the paired test ran


class Promotion(Record):
    promoted: bool
    reason: str
    contest: Contest | None = None
    restored: int | None = None  # an earlier champion that beat this version, and takes a forfeited place


class ReleaseFault(Record):
    """Against the tested model, a fit did worse, lost an input that mattered, or leaned on an untested column."""

    kind: Literal["worse", "lost", "untested"]
    column: str | None = None


class Release(Record):
    """The release check: the stored model, loaded, on raw rows of the holdout."""

    fit: Literal["refit", "tested"]  # on all rows, or on the development rows as it was tested
    passed: bool
    faults: tuple[ReleaseFault, ...]  # of the fits that were not stored
    rows: int
    tested: float | None  # the run's metric on those rows
    stored: float | None  # flattered by a refit, which has seen them
    unread: str | None = None  # why the rows could not be read or built again


class Seconds(Record):
    total: float
    modelling: float


class RunDecision(Record):
    """What was decided, and why."""

    name: str
    version: int
    decision: Decision
    promoted: bool
    reasons: tuple[str, ...]  # the failed checks
    cautions: tuple[str, ...] = ()  # to be read with a go
    questions: tuple[Question, ...] = ()
    checks: tuple[Check, ...]


class RunData(Record):
    """What was predicted, and from which rows."""

    task: Task
    target: str
    positive: str | None
    labels: tuple[str, ...]
    rows: Rows
    split: SplitSummary
    preparation: PreparationSummary
    findings: tuple[Finding, ...]

    @property
    def kind(self) -> Kind:
        return kind_of(len(self.labels))


class RunSearch(Record):
    """What the folds chose."""

    metric: str
    loss: Loss = "squared"
    candidates: tuple[Candidate, ...]  # best first, the baseline last
    chosen: str
    choice: Choice
    step_back: StepBack | None
    threshold: float | None
    threshold_reason: str


class RunTest(Record):
    """How the chosen setting did on the holdout."""

    holdout: dict[str, Estimate]
    baseline: dict[str, float | None]  # on the holdout
    confusion: tuple[tuple[int, ...], ...] | None  # actual class by predicted class
    interval: BoundsCheck | None = None  # on the holdout
    grades: tuple[Grade, ...] = ()  # on the holdout
    time: TimeComparison | None
    life: Life | None = None
    money: Money | None
    incumbent: Incumbent | None
    rivals: tuple[Rival, ...] = ()  # the one that the folds chose comes first
    fairness: tuple[GroupFigures, ...] = ()
    audit: Audit | None = None


class RunVersion(Record):
    """What was stored."""

    inputs: tuple[str, ...]
    description: str  # the model as a noun phrase: "a decision tree with 7 leaves"
    release: Release | None = None  # None in versions from before the check
    looks: int = 1  # the versions tested on much the same holdout, with this one
    promotion: Promotion
    fingerprint: str
    libraries: dict[str, str]
    seconds: Seconds
    report: str

    @property
    def is_flattered(self) -> bool:
        """Whether so many versions have met this holdout that the choices between them have been fitted to it."""
        return self.looks >= FLATTERING_LOOKS


class RunResult(RunVersion, RunTest, RunSearch, RunData, RunDecision):
    """All of the parts in one flat record, as programs read it. The last base gives the first fields."""
