"""How a table was built. The contract holds these records, so a stored model builds new rows the same way."""

from datetime import datetime
from typing import Annotated, Literal

from pydantic import Field

from .record import Record

AS_OF = "as_of"  # the time of the rows that [outcome] makes

ValueType = Literal["number", "whole", "boolean", "date", "text"]  # whole: only in older models
Leniency = Literal["case", "zeros"]
Statistic = Literal[
    "count",
    "days",
    "since_first",
    "since_last",
    "pace",
    "gap",
    "overdue",
    "sum",
    "mean",
    "min",
    "max",
    "last",
    "distinct",
]


class Expression(Record):
    """A checked expression."""

    text: str  # as the brief has it
    sql: str  # in DuckDB's dialect, over c0, c1 and so on
    reads: dict[str, ValueType]  # the columns that those stand for, in order
    type: ValueType
    unseen: dict[str, str] = {}  # text that it compares with a category that has no such level, and that column
    text_sizes: tuple[str, ...] = ()  # SQL for the bytes of text that its parts make in a row, the innermost first
    failed_parts_are_blank: bool = False  # in older models, one that fails makes the whole expression blank


class Derived(Record):
    kind: Literal["derived"] = "derived"
    expression: Expression
    of_summaries: bool = False  # it reads nothing but earlier events


class Joined(Record):
    """A column of a lookup table. That table is undated, and may hold today's state."""

    kind: Literal["joined"] = "joined"
    table: str
    column: str


class Summary(Record):
    """One figure of the events before a row's time. Its column is named in words."""

    kind: Literal["summary"] = "summary"
    table: str
    statistic: Statistic
    column: str | None = None
    level: str | None = None  # only events that have it in `column` are counted
    window: str | None = None  # None: all earlier events

    @property
    def follows_calendar(self) -> bool:
        """Whether it creeps up, or its range widens, just because history gets longer."""
        return self.window is None and self.statistic not in ("mean", "last")


class Distance(Record):
    """The days from one date to another."""

    kind: Literal["distance"] = "distance"
    date: str
    time: str
    ahead: bool = False  # counted from the time to the date, as a lead time is

    @property
    def start_and_end(self) -> tuple[str, str]:
        return (self.time, self.date) if self.ahead else (self.date, self.time)


class Measured(Record):
    """The target that [outcome] works out from the events that follow a row's time."""

    kind: Literal["outcome"] = "outcome"
    table: str
    measure: Literal["any", "none", "count", "sum"]
    amount: Expression | None = None  # what is summed
    where: Expression | None = None
    within: str
    every: str
    active: str | None = None


Recipe = Annotated[Derived | Joined | Summary | Distance | Measured, Field(discriminator="kind")]


class History(Record):
    """When a table's events happened."""

    time: str  # its column
    delay: str | None = None
    windows: tuple[str, ...] = ()
    first: datetime
    last: datetime
    quiet_days: float  # a longer silence means that events have stopped arriving


class Link(Record):
    """How a related table is joined to the rows, and how that went in training."""

    key: dict[str, str]  # ours: theirs
    ignores: tuple[Leniency, ...] = ("case", "zeros")  # in keys
    where: Expression | None = None
    history: History | None = None  # None for a lookup, which is undated
    label: str = ""  # what messages call its source
    rows: int = 0  # as read
    matched: float = 1.0  # the share of our rows whose key it has
    digest: str = ""  # of its content

    @property
    def columns(self) -> list[str]:
        """Those of the related table that any use of it reads."""
        return [
            *self.key.values(),
            *(self.where.reads if self.where else ()),
            *([self.history.time] if self.history else ()),
        ]


class Building(Record):
    """What building did to the rows themselves."""

    time: str | None = None  # the column that events are set against
    where: Expression | None = None
    filtered: int = 0  # rows that `where` left out
    dates: tuple[datetime, ...] = ()  # with [outcome]: the as-of dates
    unripe: int = 0  # with [outcome]: rows left out because their outcome is not known yet
