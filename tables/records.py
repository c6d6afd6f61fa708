"""Typed tables.

A typed frame has a RangeIndex, and its columns have the contract's names and these dtypes: float64 for a number;
a categorical of text, in the order of the contract's levels, for a category or boolean; naive datetime64 for a date;
str for text and ids.
"""

from dataclasses import dataclass, field
from enum import IntEnum

import numpy as np
import pandas as pd

from ..schemas.contract import Contract
from ..schemas.findings import Finding, Question
from .written import Written


@dataclass(frozen=True, repr=False, eq=False)
class Table:
    """A source as it was read, with the contract inferred from it."""

    frame: pd.DataFrame
    contract: Contract
    findings: tuple[Finding, ...]
    label: str  # what messages call the source: a file's name, or a URL without its password
    lines: np.ndarray  # each row's line in its file, or its row number where there are no lines
    source_rows: np.ndarray | None = None  # each row's place in the source, from 0, where data.where left some out
    questions: tuple[Question, ...] = ()  # that building it raised


class Problem(IntEnum):
    NONE = 0
    BLANK = 1
    UNREADABLE = 2
    UNSEEN = 3
    OUT_OF_RANGE = 4
    RULE_BROKEN = 5


@dataclass(frozen=True, repr=False, eq=False)
class Batch:
    """New rows, read by a stored contract. Unseen levels follow the contract's in each categorical."""

    frame: pd.DataFrame
    problems: dict[str, np.ndarray]  # for each column that is no id or text, one int8 Problem a row
    findings: tuple[Finding, ...] = ()  # on the source's layout so far, so the last batch has them all
    cautions: dict[str, np.ndarray] = field(default_factory=dict)  # a warning's words, and the rows that it is for
    written: Written = field(default_factory=Written)
