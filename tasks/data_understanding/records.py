"""What data understanding hands to the later phases."""

from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ...schemas.contract import Contract, Target
from ...schemas.findings import Finding
from ...schemas.profile import ColumnSummary, Profile
from ...schemas.record import Record


class Fold(NamedTuple):
    """Positions in `Understanding.frame`."""

    training: np.ndarray
    validation: np.ndarray


@dataclass(frozen=True, repr=False, eq=False)
class Split:
    kind: Literal["random", "group", "time"]
    development: np.ndarray
    holdout: np.ndarray
    folds: tuple[Fold, ...]
    in_time_folds: tuple[Fold, ...]  # with a time column: shuffled folds of the same development rows
    groups: np.ndarray | None  # one code a row, joining a key's rows and copies; None when every row stands alone
    time_column: str | None
    group_column: str | None
    group_overlap: float | None  # with both: the share of holdout rows whose group is also in development


@dataclass(frozen=True, repr=False, eq=False)
class Understanding:
    frame: pd.DataFrame  # typed; every column, whatever its role; only rows that have a target
    y: np.ndarray  # class codes, or the numbers to predict
    target: Target
    contract: Contract  # with roles and target settled
    split: Split
    findings: tuple[Finding, ...]
    profile: Profile
    rows_read: int


class TableCheck(Record):
    """The roles and findings that a run would get. Summaries cover all rows read."""

    rows: int
    columns: tuple[ColumnSummary, ...]
    findings: tuple[Finding, ...]
    target: Target | None
    time_column: str | None
    group_column: str | None
