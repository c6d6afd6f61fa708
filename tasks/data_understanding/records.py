"""What data understanding hands to the later phases."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...schemas.contract import Contract, Target
from ...schemas.findings import Finding, Question
from ...schemas.profile import ColumnSummary, Profile
from ...schemas.record import Record
from ...selection.identity import Identity
from ...selection.splits import Split
from ...tables.building import Sources
from .brief_columns import Named


@dataclass(frozen=True, repr=False, eq=False)
class Understanding:
    target: Target
    contract: Contract  # with roles and target settled
    split: Split  # of the rows that have a target, with every column whatever its role
    findings: tuple[Finding, ...]
    questions: tuple[Question, ...]
    profile: Profile
    rows_read: int
    identity: Identity
    source_rows: np.ndarray  # of each row of the split's table, its place in the source from 0
    named: Named
    unripe_rows: int = 0  # left out by data.horizon
    frame: pd.DataFrame | None = None  # what a caller gave in place of data.source, as it was given
    tables: Sources | None = None  # and in place of the related tables


class TableCheck(Record):
    """The roles and findings that a run would get. Summaries cover all rows read."""

    rows: int
    columns: tuple[ColumnSummary, ...]
    findings: tuple[Finding, ...]
    questions: tuple[Question, ...]
    target: Target | None
    time_column: str | None
    group_column: str | None
