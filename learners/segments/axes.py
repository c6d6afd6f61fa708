"""Each column as coordinates whose differences can be compared with another column's, whatever its unit."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from typing import ClassVar

import numpy as np
import pandas as pd

from ...schemas.segments import Distance

STRAY_SHARE = 0.02  # a group of up to this share of the rows is outliers, not a segment
STRAY_ROWS = 10  # so are this many rows,
STRAY_SHARE_OF_FEW = 0.05  # if they are no more than this share of a small table
MAX_LEVELS = 40  # the rarer levels of a category count as one


def most_strays(rows: int) -> int:
    """The size of the largest group that is too small to be a segment."""
    return int(max(STRAY_SHARE * rows, min(STRAY_ROWS, STRAY_SHARE_OF_FEW * rows)))


@dataclass(frozen=True)
class NumberAxis:
    """Measured in standard deviations of its usual values: a range would be set by its two oddest rows."""

    name: str
    low: float  # values beyond low and high are outliers
    high: float
    origin: float
    unit: float
    width: ClassVar[int] = 1

    def read(self, table: pd.DataFrame) -> np.ndarray:
        return _numbers(table.loc[:, self.name])

    def is_outlier(self, values: np.ndarray) -> np.ndarray:
        return (values < self.low) | (values > self.high)

    def place(self, values: np.ndarray) -> np.ndarray:
        return ((values.clip(self.low, self.high) - self.origin) / self.unit)[:, None]


@dataclass(frozen=True)
class CategoryAxis:
    """A coordinate for each level. By Gower's sum, another level is as far off as two standard deviations."""

    name: str
    levels: tuple[object, ...]  # commonest first
    width: int  # one more than the levels, if there are rarer ones

    def read(self, table: pd.DataFrame) -> np.ndarray:
        codes, seen = pd.factorize(table[self.name])
        position = {level: code for code, level in enumerate(self.levels)}
        return np.array([*(position.get(level, len(self.levels)) for level in seen), np.nan])[codes]

    def is_outlier(self, values: np.ndarray) -> np.ndarray:
        return np.zeros(len(values), bool)

    def place(self, values: np.ndarray) -> np.ndarray:
        return np.where(np.isnan(values)[:, None], np.nan, values[:, None] == np.arange(self.width))


Axis = NumberAxis | CategoryAxis


def learn_axis(name: str, column: pd.Series, distance: Distance) -> Axis | None:
    """None for a column with nothing to tell rows apart."""
    if is_number(column):
        values = _numbers(column)
        return _number_axis(name, np.sort(values[~np.isnan(values)]), distance)
    codes, seen = pd.factorize(column)
    if len(seen) < 2:
        return None
    counts = np.bincount(codes[codes >= 0])
    common = np.argsort(-counts, kind="stable")[:MAX_LEVELS]
    return CategoryAxis(name, tuple(seen[common]), min(len(seen), MAX_LEVELS + 1))


def place(axes: Sequence[Axis], table: pd.DataFrame) -> np.ndarray:
    """Rows x coordinates; NaN at a gap."""
    return np.hstack([axis.place(axis.read(table)) for axis in axes])


def blocks(axes: Sequence[Axis]) -> list[slice]:
    """The coordinates of each axis."""
    return [slice(*ends) for ends in pairwise(accumulate((axis.width for axis in axes), initial=0))]


def is_number(column: pd.Series) -> bool:
    return column.dtype.kind in "iuf"


def _numbers(column: pd.Series) -> np.ndarray:
    values = column.to_numpy(dtype=np.float64, na_value=np.nan)
    return np.where(np.isinf(values), np.nan, values)


def _number_axis(name: str, ordered: np.ndarray, distance: Distance) -> NumberAxis | None:
    if not len(ordered) or ordered[0] == ordered[-1]:
        return None
    low, high = _limits(ordered)
    usual = ordered[(ordered >= low) & (ordered <= high)]
    if usual[0] == usual[-1]:
        low, high, usual = -np.inf, np.inf, ordered
    if distance == "cosine":
        # A row's direction from zero is its mix of amounts, which moving the origin or clipping would change.
        return NumberAxis(name, -np.inf, np.inf, 0, float(np.sqrt(np.mean(usual**2))))
    return NumberAxis(name, low, high, float(usual.mean()), float(usual.std()))


def _limits(ordered: np.ndarray) -> tuple[float, float]:
    """The range in which values have company. A far group stays inside if it is large and close-knit."""
    middle = ordered[len(ordered) // 2]
    # In an amount that is mostly 0, the other values say what is usual.
    varying = ordered[ordered != middle] if (ordered == middle).mean() > 0.5 else ordered
    span = np.ptp(np.quantile(varying, [0.1, 0.9]))
    company = max(most_strays(len(ordered)), 1)
    close_knit = np.flatnonzero(ordered[company:] - ordered[:-company] <= span)
    if span == 0 or not len(close_knit):
        return -np.inf, np.inf
    return float(ordered[close_knit[0]] - span / 2), float(ordered[close_knit[-1] + company] + span / 2)
