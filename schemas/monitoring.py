"""What a batch is compared with, and the result of the comparison."""

from typing import Literal

from .findings import Finding
from .record import Record
from .results import Estimate


class Bins(Record):
    """Training rows in each range between `edges`, or in each of `levels`, other levels and unseen ones; then blank."""

    column: str
    part: Literal["month", "weekday", "hour"] | None = None  # of a date
    edges: tuple[float, ...] | None = None
    levels: tuple[str, ...] | None = None
    rows: tuple[int, ...]

    @property
    def name(self) -> str:
        return f"{self.part} of {self.column}" if self.part else self.column


class Typical(Record):
    """A feature's usual values and their shares, against which a row's reasons are measured. None is blank."""

    feature: int
    values: tuple[float | None, ...]
    shares: tuple[float, ...]


class Reference(Record):
    """What a version remembers of its training rows. Stored as reference.json."""

    inputs: tuple[Bins, ...]
    score: Bins
    odd_shares: dict[str, float]  # of holdout rows that were blank, unseen or out of range, by column
    typical: tuple[Typical, ...]  # the strongest features first


class BinShare(Record):
    label: str
    training: float
    batch: float


class Drift(Record):
    column: str
    psi: float
    limit: float  # the PSI past which a batch of this size counts as drifted
    drifted: bool
    alerts: bool = True  # parts of dates never do
    bins: tuple[BinShare, ...] = ()


class Performance(Record):
    metric: str
    estimated: float | None  # from the calibrated probabilities alone
    realised: float | None
    low: float | None = None  # the realised figure's 99% interval
    high: float | None = None
    labelled_rows: int = 0
    holdout: Estimate
    figures: dict[str, Estimate] = {}  # every metric that the labelled rows allow
    note: str  # what could and could not be measured


class MonitorResult(Record):
    name: str
    version: int
    number: int  # of this check among the project's
    time: str  # ISO, UTC
    batch: str
    status: Literal["healthy", "alert"]
    rows: int
    alerts: tuple[str, ...]
    findings: tuple[Finding, ...]  # cells that break the contract
    drift: tuple[Drift, ...]  # the inputs, worst first
    score_drift: Drift | None
    performance: Performance
    report: str
