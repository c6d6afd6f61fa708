"""What a batch is compared with, and the result of the comparison."""

from datetime import date, datetime
from typing import Any, Literal

from pydantic import ConfigDict, Field

from .bounds import BoundsCheck, Margins, Widths
from .contract import Target
from .fairness import Audit, GroupFigures
from .findings import Finding
from .grades import Grade
from .record import Record
from .results import Estimate

LEAST_ROWS = 20  # fewer are too few to judge
FALSE_ALARMS = 0.01  # the error rate of each test of a batch; a test of every input shares it among them
MOST_NAMED = 10  # alerts or inputs, in a message or a list
RECENT_CHECKS = 40  # in the trend

Status = Literal["healthy", "alert", "too_few"]
State = Literal[
    "steady",
    "calendar",  # it moved as it does from one period to the next
    "minor",  # it moved, with little effect on the predictions
    "confirmed",  # it moved the predictions, and the outcomes moved with them
    "moved",  # an alert
    "wrong",  # an alert, and `score` rejects the batch
]


def _stored_as(name: str, default: Any) -> Any:
    return Field(default, validation_alias=name, serialization_alias=name)


class Bins(Record):
    """Training rows in each range between `edges`, or in each of `levels`, other levels and unseen ones; then blank."""

    column: str
    part: Literal["month", "weekday", "hour"] | None = None  # of a date
    unknown: Literal["words", "values"] | None = None  # the `levels` are then the known ones and the unknown ones
    edges: tuple[float, ...] | None = None
    levels: tuple[str, ...] | None = None
    rows: tuple[int, ...]

    @property
    def name(self) -> str:
        if self.unknown:
            return f"{self.unknown} of {self.column}"
        return f"{self.part} of {self.column}" if self.part else self.column


class Typical(Record):
    """A feature's usual values and their shares, against which a row's reasons are measured. None is blank."""

    feature: int
    values: tuple[float | None, ...]
    shares: tuple[float, ...]
    grid: tuple[float, ...] = ()  # values across the input's range, at which reasons sketch the model


class Size(Record):
    """How large some numbers are: the mean and the deviation of their logarithms. Another unit moves only the mean."""

    mean: float
    shape: float
    month: int | None = None  # counted from 1970, where the numbers are one month's


class InputProfile(Record):
    """How an input behaved in training: its values, and how it changed from period to period."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    values: tuple[float, ...] = ()  # of a number, in order
    shares: tuple[float, ...] = ()
    dates: tuple[datetime, ...] = ()  # of a date: some of its values, evenly spread over the rows
    sizes: tuple[Size, ...] = ()  # of a number: in each period, oldest first, or in all rows
    # The total variation distance of the most unusual period from the whole, beyond chance.
    period_shift: float = _stored_as("swing", 0.0)
    mean_range: float = _stored_as("travel", 0.0)  # from the lowest period's mean to the highest
    trend: int = 0  # 1 where it rose from period to period, -1 where it fell
    clock: bool = False  # it had one value in each period, as a month's number has
    blank: float = 0.0  # the share of the latest period's rows
    importance: float = 0.0  # of a text: the `Effect.size` of leaving it blank


class Bounds(Record):
    """What gives each predicted number its low and high bound."""

    level: float
    inputs: tuple[Bins, ...]  # those that say something of the error
    widths: Widths
    margins: Margins
    never_negative: bool


class Reference(Record):
    """What a version remembers of its training rows. Stored as reference.json."""

    model_config = ConfigDict(validate_by_name=True, serialize_by_alias=True)

    inputs: tuple[Bins, ...]
    context: tuple[Bins, ...] = ()  # the time, and the keys of a past, where they are no input of their own: no drift
    score: Bins
    odd_shares: dict[str, float]  # of holdout rows that were blank, unseen or out of range, by column
    typical: tuple[Typical, ...]  # the strongest features first
    profiles: dict[str, InputProfile] = _stored_as("habits", {})  # by column
    score_period_shift: float = _stored_as("score_swing", 0.0)
    bounds: Bounds | None = None
    grades: dict[str, float] = {}  # the highest probability of each


class BinShare(Record):
    label: str
    training: float
    batch: float


class Effect(Record):
    """What a change did to the predictions, against the same rows with the input put back as it was in training."""

    size: float  # the mean change in a prediction, as a share of how far predictions usually lie from their mean
    # The mean probability of `label`, or the mean predicted number, with only this input put back. A text cannot be.
    before: float | None
    after: float  # the batch's real mean
    label: str | None = None
    flagged: tuple[float, float] | None = None  # with two classes: the share of rows, before and after


class Drift(Record):
    column: str
    psi: float
    limit: float  # the PSI past which a batch of this size counts as drifted
    drifted: bool
    state: State | None = None  # None in checks that were stored before inputs were judged by their effect
    change: str = ""  # what moved, in a sentence
    effect: Effect | None = None
    bins: tuple[BinShare, ...] = ()


class Level(Record):
    """The share of the class `label`, or the mean number, on the rows whose outcome is known."""

    label: str | None
    predicted: float
    actual: float
    low: float  # the range of `actual` that chance allows
    high: float
    departed: bool


class Performance(Record):
    metric: str
    estimated: float | None  # from the calibrated probabilities alone
    realised: float | None
    mean_prediction: float | None = None  # the chance of the positive class, or the number
    low: float | None = None  # the realised figure's 99% interval
    high: float | None = None
    labelled_rows: int = 0
    holdout: Estimate
    figures: dict[str, Estimate] = {}  # every metric that the labelled rows allow
    level: Level | None = None  # with many classes, of the one that is furthest off
    note: str  # what could and could not be measured


class MonitorResult(Record):
    name: str
    version: int
    number: int  # of this check among the project's
    time: str  # ISO, UTC
    batch: str
    status: Status
    rows: int
    alerts: tuple[str, ...]
    cautions: tuple[str, ...] = ()  # no alerts: the model is past its shelf life, or has never seen this season
    retrain_by: date | None = None
    advice: str = ""  # what to do
    target: Target = Target(name="", task="regression")
    findings: tuple[Finding, ...]  # cells that break the contract
    drift: tuple[Drift, ...]  # the inputs, worst first
    score_drift: Drift | None
    performance: Performance
    interval: BoundsCheck | None = None
    grades: tuple[Grade, ...] = ()
    fairness: tuple[GroupFigures, ...] = ()
    audit: Audit | None = None
    report: str
