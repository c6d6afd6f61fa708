"""A batch's predictions beside its outcomes, gathered chunk by chunk."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np
import pandas as pd

from ...judging.bounds import low_and_high
from ...schemas.monitoring import LEAST_ROWS
from ...store.model import StoredModel


@dataclass(frozen=True, repr=False, eq=False)
class ScoredRows:
    outputs: np.ndarray
    actual: np.ndarray  # NaN where the outcome is not known
    weight: np.ndarray | None
    exposure: np.ndarray | None
    stakes: np.ndarray | None
    bounds: np.ndarray | None  # a column of lows and one of highs

    @classmethod
    def of(cls, model: StoredModel, frame: pd.DataFrame) -> Self:
        outputs, bounds, preparation = (
            model.predictor.outputs(frame),
            model.reference.bounds,
            model.predictor.preparation,
        )
        return cls(
            outputs,
            model.actual(frame) if model.target.name in frame else np.full(len(frame), np.nan),
            model.weights(frame),
            preparation.exposure_of(frame)[:, 0] if preparation.exposure else None,
            preparation.stakes_of(frame),
            np.column_stack(low_and_high(bounds, frame, outputs[:, 0])) if bounds else None,
        )

    @classmethod
    def joined(cls, chunks: Sequence[Self]) -> Self:
        by_field = zip(*(vars(chunk).values() for chunk in chunks), strict=True)
        return cls(*(None if parts[0] is None else np.concatenate(parts) for parts in by_field))  # pyright: ignore

    def __len__(self) -> int:
        return len(self.actual)

    def known(self) -> Self:
        """The rows that have an outcome, and count for something."""
        kept = ~np.isnan(self.actual)
        for amounts in (self.weight, self.exposure):
            kept &= amounts is None or amounts > 0
        return type(self)(*(None if values is None else values[kept] for values in vars(self).values()))  # pyright: ignore

    @property
    def can_be_judged(self) -> bool:
        """Where only one outcome has been filled in so far, the blanks are probably the other."""
        actual = self.known().actual
        return len(actual) >= LEAST_ROWS and (not np.isnan(self.actual).any() or np.ptp(actual) > 0)
