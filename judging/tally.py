"""What is kept of a batch as its chunks pass."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from functools import cached_property

import numpy as np
import pandas as pd

from ..measures.drift import drawn_by_weight
from ..schemas.monitoring import LEAST_ROWS
from ..tables import Problem

SAMPLE_ROWS = (500, 20_000)
SAMPLE_CELLS = 2_000_000


class Tally:
    """A batch's odd cells, counted; its mean predictions; and a shuffled sample of these of its `columns`."""

    def __init__(self, columns: Sequence[str] = ()) -> None:
        self.rows = 0
        self.counts: defaultdict[str, Counter[Problem]] = defaultdict(Counter)
        self._columns = columns
        self._waiting: list[tuple[pd.DataFrame, np.ndarray, int]] = []  # nothing is sampled from too few to judge
        self._kept: list[pd.DataFrame] = []
        self._lots, self._weight = np.empty(0), np.empty(0)
        self._cases, self._outputs, self._decided = 0.0, 0.0, 0.0

    def add(
        self,
        frame: pd.DataFrame,
        problems: Mapping[str, np.ndarray],
        weight: np.ndarray | None = None,
        predicted: tuple[np.ndarray, np.ndarray] | None = None,
    ) -> None:
        """`predicted` holds the model's outputs for the rows, and its decisions."""
        for name, found in problems.items():
            if np.count_nonzero(found):
                cells = np.bincount(found).tolist()
                self.counts[name].update({Problem(code): count for code, count in enumerate(cells) if code and count})
        weight = np.ones(len(frame)) if weight is None else weight
        if predicted is not None:
            self._cases += weight.sum()
            self._outputs, self._decided = self._outputs + weight @ predicted[0], self._decided + weight @ predicted[1]
        self._waiting.append((frame, weight, self.rows))
        self.rows += len(frame)
        while self._waiting and self.rows >= LEAST_ROWS:
            self._draw(*self._waiting.pop(0))

    @property
    def mean_outputs(self) -> np.ndarray:
        return np.divide(self._outputs, self._cases)

    @property
    def share_flagged(self) -> float:
        """With two classes."""
        return float(self._decided / self._cases)

    @cached_property
    def _random(self) -> np.random.Generator:
        return np.random.default_rng(0)

    def _draw(self, frame: pd.DataFrame, weight: np.ndarray, start: int) -> None:
        frame = frame.filter(self._columns)
        # The rows that draw the lowest lots are kept, so the sample does not depend on where the chunks end.
        most = int(np.clip(SAMPLE_CELLS // max(1, frame.shape[1]), *SAMPLE_ROWS))
        lots = self._random.random(len(frame))
        drawn = np.flatnonzero(lots < self._lots[-1]) if len(self._lots) == most else np.argsort(lots)[:most]
        rows = pd.concat([*self._kept, frame.iloc[drawn].set_axis(drawn + start)])
        lots = np.append(self._lots, lots[drawn])
        lowest = np.argsort(lots)[:most]
        self._weight = np.append(self._weight, weight[drawn])[lowest]
        self._kept, self._lots = [rows.iloc[lowest]], lots[lowest]

    @property
    def places(self) -> np.ndarray:
        """Of the sample's rows in the batch."""
        return self._kept[0].index.to_numpy()[drawn_by_weight(self._weight)]

    @cached_property
    def sample(self) -> pd.DataFrame:
        """In the proportions of the cases that the rows stand for."""
        return self._kept[0].iloc[drawn_by_weight(self._weight)].reset_index(drop=True)
