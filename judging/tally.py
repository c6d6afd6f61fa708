"""What is kept of a batch as its chunks pass."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd

from ..measures.drift import drawn_by_weight
from ..tables import Problem

SAMPLE_ROWS = (500, 20_000)
SAMPLE_CELLS = 2_000_000


class Tally:
    """A batch's odd cells, counted, and a shuffled sample of its rows."""

    def __init__(self) -> None:
        self.rows = 0
        self.counts: defaultdict[str, Counter[Problem]] = defaultdict(Counter)
        self._random = np.random.default_rng(0)
        self._kept: list[pd.DataFrame] = []
        self._lots, self._weight = np.empty(0), np.empty(0)

    def add(self, frame: pd.DataFrame, problems: Mapping[str, np.ndarray], weight: np.ndarray | None = None) -> None:
        for name, found in problems.items():
            self.counts[name].update(
                {Problem(code): int(cells) for code, cells in enumerate(np.bincount(found)) if code and cells}
            )
        # The rows that draw the lowest lots are kept, so the sample does not depend on where the chunks end.
        most = int(np.clip(SAMPLE_CELLS // max(1, frame.shape[1]), *SAMPLE_ROWS))
        lots = self._random.random(len(frame))
        drawn = np.flatnonzero(lots < self._lots[-1]) if len(self._lots) == most else np.argsort(lots)[:most]
        rows = pd.concat([*self._kept, frame.iloc[drawn].set_axis(drawn + self.rows)])
        lots = np.append(self._lots, lots[drawn])
        lowest = np.argsort(lots)[:most]
        self._weight = np.append(self._weight, np.ones(len(drawn)) if weight is None else weight[drawn])[lowest]
        self._kept, self._lots, self.rows = [rows.iloc[lowest]], lots[lowest], self.rows + len(frame)

    @property
    def places(self) -> np.ndarray:
        """Of the sample's rows in the batch."""
        return self._kept[0].index.to_numpy()[drawn_by_weight(self._weight)]

    @cached_property
    def sample(self) -> pd.DataFrame:
        """In the proportions of the cases that the rows stand for."""
        return self._kept[0].iloc[drawn_by_weight(self._weight)].reset_index(drop=True)
