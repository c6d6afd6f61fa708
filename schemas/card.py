"""A scorecard, as it is printed."""

from .record import Record


class CardBin(Record):
    input: str
    bin: str
    rows: int  # of the training table
    rate: float | None  # of the positive class, among the cases that those rows stand for
    woe: float  # weight of evidence: above 0 where the positive class is rarer than overall
    iv: float  # this bin's part of its input's information value
    points: int


class PointsCard(Record):
    """A case falls in one bin of each input, and its score is the sum of their points.

    `base` points stand for `odds` to 1 against the positive class, and `double` more points double those odds.
    """

    base: float
    odds: float
    double: float
    bins: tuple[CardBin, ...]
