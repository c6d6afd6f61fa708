"""How long a model is used before it is retrained, and the steps that this cuts a table into."""

from dataclasses import dataclass
from itertools import count, takewhile
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from ..learners.time.years import YEAR_SECONDS
from ..schemas.spans import Span
from .dataset import Dataset
from .splits import Split, before

BLOCKS = 6  # of time, behind an interval. A holdout of fewer dates is fitted once
MOST_STEPS = 12  # each is one more fit
ROUND_SPANS = "1h 6h 1d 2d 3d 1w 2w 3w 1mo 6w 2mo 3mo 4mo 6mo 9mo 1y 18mo 2y 3y 5y 10y"


class Step(NamedTuple):
    """The rows that a fit knows, and the places of the holdout's rows that it answers."""

    known: Dataset
    places: np.ndarray | slice


@dataclass(frozen=True)
class Timeline:
    """Times are seconds since 1970."""

    life: Span
    start: float  # of the holdout
    reach: float  # in years, from the last development row to the holdout's
    steps: tuple[float, ...]  # the start of each fit that is tested on the holdout

    @classmethod
    def of(cls, split: Split, life: str | None) -> Self | None:
        """None unless the holdout's rows are dated, and later than those that a model learns from."""
        held, development = split.holdout.time, split.development.time
        if not split.dated or held is None or development is None or not np.nanmin(held) >= np.nanmax(development):
            return None
        dates = np.unique(held[~np.isnan(held)])
        gap = float(np.median(np.diff(np.union1d(development[~np.isnan(development)], dates).astype(float))))
        span = Span.parse(life) if life else _round_span(max((np.ptp(dates) + gap) / 3, gap))
        start, reach = float(dates[0]), float(dates[-1] - np.nanmax(development)) / YEAR_SECONDS
        if len(dates) < BLOCKS:
            return cls(span, start, reach, (start,))
        lives = _lives(start, span, dates[-1])
        # A step starts at its first row, and one that has none is no step.
        steps = np.unique(dates[np.searchsorted(dates, lives[:: 1 + (len(lives) - 1) // MOST_STEPS])])
        return cls(span, start, reach, tuple(steps.tolist()))

    def walk(self, split: Split) -> list[Step]:
        """Rows without a time stay with the first fit."""
        assert split.holdout.time is not None
        step = np.searchsorted(self.steps, np.nan_to_num(split.holdout.time, nan=self.start), "right") - 1
        dated = split.all_rows.take(~np.isin(split.all_rows.rows, split.holdout.rows[np.isnan(split.holdout.time)]))
        later = (before(dated, start, split.horizon) for start in self.steps[1:])
        return [Step(known, np.flatnonzero(step == at)) for at, known in enumerate([split.development, *later])]

    def lives(self, times: np.ndarray) -> np.ndarray:
        """How many whole lives into the holdout each of these times lies."""
        times = np.nan_to_num(times, nan=self.start)
        return np.searchsorted(_lives(self.start, self.life, times.max()), times, "right") - 1

    def blocks(self, rows: Dataset) -> np.ndarray | None:
        """Each row's block: as many dates in each. None where the dates are too few."""
        assert rows.time is not None
        dates, places = np.unique(np.nan_to_num(rows.time, nan=self.start), return_inverse=True)
        return BLOCKS * places // len(dates) if len(dates) >= BLOCKS else None

    def steps_since(self, first: float) -> list[float]:
        """With those that a model would have been retrained at before the holdout."""
        stride = 1 + int((self.start - first) / self.life.seconds) // MOST_STEPS**2
        earlier = (moved(self.start, self.life, -stride * times) for times in count(1))
        return [*reversed(list(takewhile(lambda time: time > first, earlier))), *self.steps]


def moved(time: float, span: Span, times: int = 1) -> float:
    later: Any = pd.Timestamp(round(time), unit="s") + Span(span.count * times, span.unit).offset
    return later.timestamp()


def _lives(start: float, life: Span, until: float) -> list[float]:
    return list(takewhile(lambda time: time <= until, (moved(start, life, times) for times in count())))


def _round_span(seconds: float) -> Span:
    return min(map(Span.parse, ROUND_SPANS.split()), key=lambda span: abs(np.log(span.seconds / seconds)))
