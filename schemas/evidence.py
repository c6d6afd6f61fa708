"""What the report shows of the holdout, beyond the run's result. Single cases are for report.html only."""

from pydantic import Field

from .profile import Histogram
from .record import Estimate, Record

Point = tuple[float, float]


class Decile(Record):
    """About a tenth of the cases, ranked by the model. Cases with equal outputs share their positives evenly."""

    reached: float  # the share of all cases in this decile and those before it
    rate: float  # of the positive class
    lift: float
    caught: float  # the share of all positives in this decile and those before it


class Agreement(Record):
    """Cases with a similar output: their mean output, and what happened."""

    rows: int
    predicted: float
    actual: float


class MeanLevel(Record):
    """The mean output over all cases, and the mean outcome."""

    predicted: float
    actual: float
    biased: bool  # they differ by more than chance explains, and by enough to matter


class CutOff(Record):
    threshold: float | None  # None where each case is decided by its own costs
    flagged: float
    caught: float | None
    precision: float | None
    rate_in_rest: float | None
    cost: float | None  # per 1,000 cases
    chosen: bool = False


class ClassFigures(Record):
    label: str
    rows: int
    recall: float | None
    precision: float | None
    mistaken_for: str | None  # the commonest wrong answer


class Residuals(Record):
    """Actual less predicted."""

    mean: float
    half_within: float
    most_within: float  # nine in ten
    most_within_at_ends: tuple[float, float] | None = None  # in the lowest and highest fifth, where those differ much
    histogram: Histogram
    sample: tuple[Point, ...]  # predicted, actual


class CaseAxis(Record):
    """An input as an axis. With `levels`, a case's position is its level's place, spread a little to show it."""

    column: str
    levels: tuple[str, ...] = ()
    clipped: bool = False  # extreme numbers were moved to the edge


class CaseMap(Record):
    """A sample of the cases on the two strongest inputs, or on the only one and the model's output."""

    across: CaseAxis
    up: CaseAxis
    right: tuple[Point, ...]
    missed: tuple[Point, ...]  # positives not flagged; any mistake among many classes; a number put far too low
    false_alarms: tuple[Point, ...]  # negatives flagged; a number put far too high
    not_shown: int  # not sampled, or blank in an input


class Slice(Record):
    label: str
    rows: int
    figure: float | None  # the run's metric
    loss: float
    loss_in_rest: float | None
    weak: bool  # worse than the rest, beyond sampling error


class Breakdown(Record):
    column: str
    slices: tuple[Slice, ...]


class TopOfList(Record):
    """The rows with the highest scores on each list, such as each as-of date's."""

    size: int | None  # None: a tenth of each list
    lists: int
    rows: int  # on a list, on average
    mean: float  # of the outcome: with two classes, the positive one's share
    at_random: float


class SeenAndNew(Record):
    """The skill on rows whose value in a column the model learned from, and on rows with a new one."""

    column: str
    is_key: bool  # the one that rows are grouped by
    metric: str
    rows: tuple[int, int]  # seen, new
    seen: Estimate
    new: Estimate


class Strongest(Record):
    """The words of a text, or the values of a column of many levels, that move the answer most."""

    input: str
    label: str | None  # the class whose chance they move
    are_words: bool
    up: tuple[str, ...]
    down: tuple[str, ...]
    rates: dict[str, float] = {}  # of each value: that class's share, or the typical number


class Evidence(Record):
    loss: str  # the metric by which slices are compared: cost, misclassification or mae
    weighted: bool = False  # rows count by their weights
    segments: tuple[Breakdown, ...] = ()
    periods: Breakdown | None = None
    by_key: Breakdown | None = None  # keys that the model learned from, and new ones
    novelty: tuple[SeenAndNew, ...] = ()
    strongest: tuple[Strongest, ...] = Field(default=(), repr=False)  # for report.html only
    top: TopOfList | None = None  # where the scores are used as a ranked list
    level: MeanLevel | None = None  # not with many classes
    cases: CaseMap | None = None
    calibration: tuple[Agreement, ...] = ()  # with many classes: of the likeliest class, against being right
    roc: tuple[Point, ...] = ()  # share of negatives flagged, share of positives caught
    deciles: tuple[Decile, ...] = ()
    cut_offs: tuple[CutOff, ...] = ()
    cost_curve: tuple[Point, ...] = ()  # threshold, cost per 1,000 cases
    classes: tuple[ClassFigures, ...] = ()  # of many, the weakest first
    residuals: Residuals | None = None
    expected: tuple[Agreement, ...] = ()  # of a count or an amount, for one unit of exposure
