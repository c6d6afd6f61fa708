"""An input that is learned from the target must reach each training row without that row's own outcome."""

from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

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
        starts = np.quantile(time, np.arange(PARTS) / PARTS, method="lower")
        known = time[:, None] + horizon < np.append(starts, np.inf)
        return cls(np.searchsorted(starts, time, "right") - 1, known.astype(np.float32))

    def own(self, by_fit: np.ndarray) -> np.ndarray:
        """Of rows by fits by anything, what each row's own fit says."""
        return by_fit[np.arange(len(by_fit)), self.of_row]
