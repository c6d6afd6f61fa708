"""Bounds for each predicted number, and how often they held."""

from .record import Record


class Widths(Record):
    """A row's error is expected to be `errors` at its prediction, times a factor for each of some inputs' bins."""

    predictions: tuple[float, ...]
    errors: tuple[float, ...]
    factors: dict[int, tuple[float, ...]]  # by the input's place, then by bin


class Margins(Record):
    """How many expected errors the bounds lie from the prediction, in each range of predictions between `edges`."""

    edges: tuple[float, ...]
    below: tuple[float, ...]
    above: tuple[float, ...]


class Cover(Record):
    """How many of some rows had their outcome within the bounds."""

    rows: int
    predicted: float  # the mean
    width: float  # the mean
    share: float
    low: float  # the range of `share` that chance allows
    high: float


class BoundsCheck(Record):
    level: float  # the share of outcomes that the bounds are meant to hold
    cover: Cover
    fifths: tuple[Cover, ...]  # of the predictions, lowest first
    too_narrow: bool  # clearly more outcomes fell outside than was meant
