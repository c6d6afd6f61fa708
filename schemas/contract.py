"""The data contract: how each column was read and what it is used for. Stored as contract.json."""

import re
from typing import Any, Literal, Self

import numpy as np
from pydantic import Field

from .brief import ColumnRules, ColumnType
from .building import Building, Derived, Link, Recipe, Summary
from .kinds import Kind, Task, kind_of
from .record import Record

Role = Literal["input", "target", "time", "group", "id", "protected", "weight", "exposure", "stake", "dropped"]
SCORE_TITLE = re.compile(r"row|prediction|probability_.*|points|grade|low|high|reason_\d+|warnings|model_version")
EDITION = 2  # of the rules by which cells are read today
LEAST_STORED_ROWS = 5  # a word or a level that fewer rows have may be a person's, and is not stored
QUIET_NAN = np.uint64(0x7FF8 << 48)


def blank_for(code: float) -> np.float64:
    """The NaN that stands for a code for missing. It is a blank to all but `holds_code`, as SAS's .A and .B are."""
    return (QUIET_NAN | np.float64(code).view(np.uint64) >> np.uint64(13) | np.uint64(1)).view(np.float64)


def holds_code(values: np.ndarray, code: float) -> np.ndarray:
    """Which blanks of a typed number column were written as this code. Copies and selections of rows keep that."""
    return np.asarray(values, np.float64).view(np.uint64) == blank_for(code).view(np.uint64)


def was_code(values: np.ndarray) -> np.ndarray:
    """Which blanks were written as any code."""
    return np.isnan(values) & (values.view(np.uint64) & np.uint64(1)).astype(bool)


class Column(Record):
    name: str  # after data.rename
    source_name: str  # as the file has it
    type: ColumnType
    role: Role = "input"
    unnamed: bool = False  # the file gave it no header, as with R's row names
    key: bool = False  # an input that names a store or the like, and is copied into scores
    levels: tuple[str, ...] = ()  # of a category; of a boolean, its (no, yes) spellings
    rare_levels: frozenset[str] = Field(default=frozenset(), exclude=True)  # known only while training
    missing_words: tuple[str, ...] = ()  # trimmed and case-folded
    missing_codes: tuple[float, ...] = ()
    decimal: Literal[".", ","] | None = None  # of a number, where its cells showed one
    percent: bool = False  # a number written as 8.9%, and read as 8.9
    unit: str | None = None  # of a number written with one; "" for multiples such as 19M; "h:mm" is read as hours
    currency: str | None = None  # of a number written with one; an amount in another cannot be read
    crores: bool = True  # of a number: Cr is ten million, as it is beside lakhs, and does not mark a credit
    limits: bool = False  # a number that may be written as <5 or 100+, and is then read as that limit
    value_labels: dict[str, str] = {}  # of a category from SPSS, SAS or Stata: the label of each code
    last_year: int | None = None  # of a date: the last that two digits stand for, where that is not 2068
    day_first: bool | None = None  # of a date, where its cells were written like 31/01/2024
    date_format: str | None = None  # of a date, in strftime's codes: the brief's, or one that its digits showed
    language: str | None = None  # of a date's month names, where that is none of the usual ones
    zone: str | None = None  # of a date whose cells had zones: the IANA zone whose clock they were put on
    other_zones: tuple[str, ...] = ()  # those that fitted the cells as well; a batch's time on their clock stays
    plain_zone: str | None = "UTC"  # of a date whose cells had none: data.timezone. Older contracts took UTC
    open_ends: bool = False  # of a date: 9999-12-31 stands for no end, and is a blank
    missing_dates: tuple[str, ...] = ()  # other days that stand for none, such as 2099-12-31
    edition: int = 1  # of the rules for reading cells. A stored model keeps those that it was trained with
    low: float | None = None  # of a number
    high: float | None = None
    rules: ColumnRules = ColumnRules()
    built: Recipe | None = None  # None: it was read from the source

    @property
    def is_summary(self) -> bool:
        """Whether it holds nothing but what earlier events say."""
        return isinstance(self.built, Summary) or (isinstance(self.built, Derived) and self.built.of_summaries)

    @property
    def clock(self) -> str | None:
        """The zone to which times with a zone are converted. None: each stays on its own clock."""
        return self.zone or self.plain_zone

    def updated(self, **fields: Any) -> Self:
        return self.model_copy(update=fields)


class Target(Record):
    name: str
    task: Task
    labels: tuple[str, ...] = ()  # a class's code is its place here; with two classes the positive one is last
    label_type: Literal["text", "integer", "float", "boolean"] = "text"  # predictions are returned in this type
    count: bool = False  # a number of events, such as claims or visits

    @property
    def kind(self) -> Kind:
        return kind_of(len(self.labels), self.count)

    @property
    def positive(self) -> str | None:
        return self.labels[1] if self.task == "binary" else None

    def typed_labels(self) -> list[str | int | float | bool]:
        if self.label_type == "boolean":
            return [label.lower() == "true" for label in self.labels]
        return [{"text": str, "integer": int, "float": float}[self.label_type](label) for label in self.labels]


class Contract(Record):
    format: int = 1
    columns: tuple[Column, ...]
    target: Target | None = None
    header: bool = True  # False: the file had none, and its columns are known by position
    code_pages: tuple[str, ...] = ("cp1252", "cp1250", "cp1251")  # the one-byte encodings that a batch may be in
    related: dict[str, "Contract"] = {}  # the tables of [tables], by name
    link: Link | None = None  # of a related table
    building: Building | None = None

    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def named(self, *roles: Role) -> list[str]:
        return [column.name for column in self.columns if column.role in roles]

    def carried(self) -> dict[str, str]:
        """The columns that are copied into scores, each with its title there."""
        names = (column.name for column in self.columns if column.role in ("id", "group") or column.key)
        return {name: f"input_{name}" if SCORE_TITLE.fullmatch(name) else name for name in names}
