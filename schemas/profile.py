"""The description of a table. Figures that relate an input to the target come from development rows only."""

from .brief import ColumnType
from .contract import Role
from .record import Record


class Band(Record):
    """A range of a number or date, a level, the pooled rare levels, or the blanks."""

    label: str
    rows: int
    class_rows: tuple[int, ...] = ()  # in the order of the target's labels
    mean: float | None = None  # of a number target


class Period(Band):
    unripe: bool = False  # most of its rows were left out by data.horizon


class Histogram(Record):
    edges: tuple[float, ...]
    counts: tuple[int, ...]


class ColumnSummary(Record):
    name: str
    type: ColumnType
    role: Role
    missing: int
    distinct: int
    min: float | str | None = None  # ISO text for a date
    max: float | str | None = None
    mean: float | None = None
    median: float | None = None
    deviation: float | None = None


class InputView(Record):
    """One input against the target."""

    name: str
    skill: float  # 0 is chance, 1 is perfect
    histogram: Histogram | None  # of a number
    bands: tuple[Band, ...]


class Pivot(Record):
    """The target over two inputs: its mean, or the share of the class `label`."""

    down: str
    across: str
    label: str | None
    down_labels: tuple[str, ...]
    across_labels: tuple[str, ...]
    values: tuple[tuple[float | None, ...], ...]
    rows: tuple[tuple[int, ...], ...]


class Correlations(Record):
    """Rank correlations among the strongest number inputs."""

    names: tuple[str, ...]
    values: tuple[tuple[float | None, ...], ...]


class Profile(Record):
    rows: int
    incomplete_rows: int  # with a gap in an input
    columns: tuple[ColumnSummary, ...]
    target_bands: tuple[Band, ...] = ()  # one a class (of over 12, the rarest are pooled), or a number's ranges
    periods: tuple[Period, ...] = ()  # under a time split, the target of all rows, oldest first
    skills: tuple[tuple[str, float], ...] = ()  # every input, strongest first
    views: tuple[InputView, ...] = ()  # the strongest inputs only
    pivot: Pivot | None = None
    correlations: Correlations | None = None
