"""How a table was built. The contract holds these records, so a stored model builds new rows the same way."""

import re
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from .record import Record
from .spans import Span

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


class Aim(NamedTuple):
    """Who does what, by when."""

    who: str  # such as "customer"
    whos: str  # several of them
    does: str  # such as "cancels"; of a number, a noun such as "total amount of orders"
    within: str  # such as "90 days"
    is_number: bool

    def __str__(self) -> str:
        """What follows "predicts"."""
        if self.is_number:
            return f"each {self.who}'s {self.does} over the next {self.within}"
        return f"whether each {self.who} {self.does} in the next {self.within}"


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
    means: str | None = None  # the brief's words for it
    who: str | None = None  # what one key is, where its name says so

    @property
    def aim(self) -> Aim:
        who, within = self.who or "key", Span.parse(self.within).in_words.removeprefix("1 ")
        whos = re.sub("(?<=[^aeiou])y$", "ie", who) + ("es" if who.endswith(("s", "x", "ch", "sh")) else "s")
        return Aim(who, whos, self.means or self._in_words, within, self.measure in ("count", "sum"))

    @property
    def _in_words(self) -> str:
        events = self.table
        if self.where:
            label = re.fullmatch(r"\s*\"?([\w ]+?)\"?\s*=\s*('[^']*')\s*", self.where.text)
            events += f" with {label[1]} {label[2]}" if label else f" with {self.where.text}"
        if self.amount:
            return f"total {self.amount.text} of {events}"
        return {"any": "has any", "none": "has no"}.get(self.measure, "number of") + f" {events}"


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
