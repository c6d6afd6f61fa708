"""An input that is learned from the target must reach each training row without that row's own outcome."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ..schemas.kinds import Kind

PARTS = 5


@dataclass(frozen=True, repr=False, eq=False)
class Parts:
    """The training rows in parts. A row is given what the fit of its part has learned."""

    of_row: np.ndarray
    learns_from: np.ndarray  # rows by fits: 1 where the fit may see the row. The last is the stored fit, and sees all

    @classmethod
    def apart(cls, of_row: np.ndarray) -> Self:
        return cls(of_row, (of_row[:, None] != np.arange(PARTS + 1)).astype(np.float32))

    @classmethod
    def shuffled(cls, rows: int, groups: np.ndarray | None, seed: int) -> Self:
        members = np.arange(rows) if groups is None else pd.factorize(groups)[0]
        return cls.apart(np.random.default_rng(seed).permutation(members.max() + 1)[members] % PARTS)

    @classmethod
    def forward(cls, time: np.ndarray, horizon: float) -> Self:
        """Each part learns from the rows whose outcome was known when it began. A row with no time counts as first."""
        time = np.nan_to_num(time, nan=np.nanmin(time))
        starts = np.quantile(time, (np.arange(PARTS) / PARTS) ** 1.5, method="lower")  # the first learns from no row
        known = time[:, None] + horizon < np.append(starts, np.inf)
        return cls(np.searchsorted(starts, time, "right") - 1, known.astype(np.float32))

    @property
    def both_ways(self) -> Self:
        return self.apart(self.of_row)

    def own(self, by_fit: np.ndarray) -> np.ndarray:
        """Of rows by fits by anything, what each row's own fit says."""
        return by_fit[np.arange(len(by_fit)), self.of_row]


@dataclass(frozen=True, repr=False, eq=False)
class Outcomes:
    """What a preparation may know of its training rows, beside their cells."""

    y: np.ndarray
    kind: Kind
    weight: np.ndarray
    seed: int
    groups: np.ndarray | None = None
    time: np.ndarray | None = None  # only where a model is tested on later rows
    horizon: float = 0  # how long after a row's time its outcome is known

    @property
    def is_dated(self) -> bool:
        return self.time is not None and bool(np.fmin.reduce(self.time) < np.fmax.reduce(self.time))

    def one_of_each_group(self) -> np.ndarray | slice:
        if self.groups is None:
            return slice(None)
        order = np.random.default_rng(self.seed).permutation(len(self.y))
        return order[np.unique(self.groups[order], return_index=True)[1]]

    def parts(self) -> Parts:
        if self.time is not None and self.is_dated:
            return Parts.forward(self.time, self.horizon)
        return Parts.shuffled(len(self.y), self.groups, self.seed)
