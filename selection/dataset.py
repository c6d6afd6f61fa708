"""Rows with all that belongs to them. The development rows, each side of a fold and the holdout are each a Dataset."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from ..schemas.kinds import Kind, kind_of

BY_ROW = ("rows", "y", "weight", "exposure", "stakes", "groups", "time", "identity")


@dataclass(frozen=True, repr=False, eq=False)
class Dataset:
    table: pd.DataFrame  # the typed source columns; subsets share it, so that no cell is copied until it is read
    rows: np.ndarray  # places in `table`
    y: np.ndarray  # class codes, or the numbers to predict
    classes: int  # 0 for a number
    weight: np.ndarray | None = None  # how many cases a row stands for
    exposure: np.ndarray | None = None
    stakes: np.ndarray | None = None  # costs by the row, once a preparation has filled their blanks
    groups: np.ndarray | None = None  # rows with one code stay on one side of a shuffled split
    time: np.ndarray | None = None
    identity: np.ndarray | None = None

    def __len__(self) -> int:
        return len(self.rows)

    def take(self, chosen: np.ndarray | slice) -> Self:
        """The rows at these places among ours, or marked by this mask."""
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool:
            chosen = np.flatnonzero(chosen)  # a mask would be searched again for every array
        return replace(self, **{name: values[chosen] for name in BY_ROW if (values := getattr(self, name)) is not None})

    def without_cells(self) -> Self:
        """Light enough to send to a worker, which is given the inputs as a matrix."""
        return replace(self, table=pd.DataFrame(), groups=None, time=None, identity=None)

    def same_as(self, rows: "Dataset") -> Self:
        """Those of our rows, with all that `without_cells` took from them."""
        return self.take(np.searchsorted(self.rows, rows.rows))

    @property
    def kind(self) -> Kind:
        return kind_of(self.classes)

    @property
    def rates(self) -> np.ndarray:
        """The target for one unit of exposure."""
        return self.y if self.exposure is None else self.y / self.exposure

    @property
    def fitting_weight(self) -> np.ndarray:
        """What each row's rate counts for, with a mean of 1."""
        weight = np.ones(len(self))
        for factor in (self.weight, self.exposure):
            weight = weight if factor is None else weight * factor
        return weight / weight.mean()

    def totals(self, outputs: np.ndarray) -> np.ndarray:
        """Outputs for one unit of exposure, as those for each row's own."""
        return outputs if self.exposure is None else outputs * self.exposure[:, None]

    def sample(self, most: int, seed: int) -> Self:
        return self.take(sample_places(len(self), most, seed))

    def columns(self, names: Iterable[str]) -> pd.DataFrame:
        return self.table[list(names)].iloc[self.rows]

    def column(self, name: str) -> pd.Series:
        return self.table.loc[:, name].iloc[self.rows]

    def complete(self, names: Iterable[str]) -> np.ndarray:
        """Whether each row has a value in every one of these columns."""
        return np.all(self.table[list(names)].notna().to_numpy(), axis=1)[self.rows]


class Fold(NamedTuple):
    training: Dataset
    validation: Dataset


def sample_places(rows: int, most: int, seed: int) -> np.ndarray | slice:
    return slice(None) if rows <= most else np.sort(np.random.default_rng(seed).choice(rows, most, replace=False))
