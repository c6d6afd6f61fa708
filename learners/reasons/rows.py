"""Rows to be explained, each with the model's answer."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from ...schemas.kinds import Kind
from ..features import encode
from ..predictor import Predictor


@dataclass(frozen=True, repr=False, eq=False)
class Explained:
    kind: Kind
    encoded: np.ndarray
    decided: np.ndarray
    about: np.ndarray  # the output that a row's reasons are about
    output: np.ndarray  # its value, for one unit of exposure
    side: np.ndarray | None  # 1 or -1, where only effects in that direction are reasons

    @classmethod
    def of(cls, predictor: Predictor, frame: pd.DataFrame, kind: Kind, outputs: np.ndarray | None = None) -> Self:
        """`outputs` spares a prediction, where the rows have been scored already."""
        encoded = encode(frame, predictor.preparation.features)
        if outputs is None or predictor.preparation.exposure:
            outputs = predictor.outputs_of_encoded(encoded)
        decided = predictor.decide(frame, outputs)
        about = kind.explained(decided)
        side = 2 * decided - 1 if kind.has_positive and predictor.one_sided_reasons else None
        return cls(kind, encoded, decided, about, outputs[np.arange(len(about)), about], side)

    def __len__(self) -> int:
        return len(self.output)

    def part(self, rows: slice) -> Self:
        return replace(self, **{name: each[rows] for name, each in vars(self).items() if isinstance(each, np.ndarray)})

    def towards_answer(self, moves: np.ndarray, rows: np.ndarray | slice = slice(None)) -> np.ndarray:
        """How far these rows' moves speak for their answers. Where there are no sides, any move does."""
        return np.abs(moves) if self.side is None else self.side[rows] * moves
