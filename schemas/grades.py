"""How each grade of risk turned out."""

from .record import Record


class Grade(Record):
    grade: str
    up_to: float  # its highest probability
    rows: int
    share: float  # of all cases
    predicted: float | None = None  # the mean probability; of the rows with an outcome, where there are any
    actual: float | None = None  # the positive class's rate
    low: float | None = None  # the range of `actual` that chance allows
    high: float | None = None
    exceeded: bool = False  # the rate is clearly above the grade's highest probability
