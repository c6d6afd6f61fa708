"""How a table was built. The contract holds these records, so a stored model builds new rows the same way."""

import re
from datetime import datetime
from typing import Annotated, Literal, NamedTuple

from pydantic import Field

from .record import Record
from .spans import Span
from .summary_words import OF_A_COLUMN, OF_A_LEVEL, OF_THE_ROWS, UNDATED_COUNT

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
    "age",
    "spells",
    "away",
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
    """The target that [outcome] works out from the events that follow a row's time, or from the end of its spell."""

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
    ends: bool = False  # it ends a key's life, as it always does with spells
    grace_days: float = 0  # an event so soon after the end, such as a last bill, does not bring the key back

    @property
    def reads(self) -> list[str]:
        return [name for part in (self.amount, self.where) if part for name in part.reads]

    @property
    def may_end(self) -> bool:
        return self.measure == "any" and self.where is not None

    @property
    def year(self) -> str:
        """The span back to the same date a year before. Weeks keep their weekday."""
        return "1y" if Span.parse(self.every).unit in ("mo", "y") else "52w"

    @property
    def aim(self) -> Aim:
        who, within = self.who or "key", Span.parse(self.within).in_words.removeprefix("1 ")
        whos = re.sub("(?<=[^aeiou])y$", "ie", who) + ("es" if who.endswith(("s", "x", "ch", "sh")) else "s")
        does = {"any": f"has any {self._events}", "none": f"has no {self._events}"}.get(self.measure, self.total)
        return Aim(who, whos, self.means or does, within, self.measure in ("count", "sum"))

    @property
    def total(self) -> str:
        """What is added up, in words."""
        return f"total {self.amount.text} of {self._events}" if self.amount else f"number of {self._events}"

    @property
    def _events(self) -> str:
        if self.where is None:
            return self.table
        label = re.fullmatch(r'\s*"?([\w ]+?)"?\s*=\s*(\'[^\']*\')\s*', self.where.text)
        return f"{self.table} with {f'{label[1]} {label[2]}' if label else self.where.text}"


class Summary(Record):
    """One figure of the events before a row's time, of a key's undated rows, or of its spells."""

    kind: Literal["summary"] = "summary"
    table: str
    statistic: Statistic
    column: str | None = None
    level: str | None = None  # only events that have it in `column` are counted
    window: str | None = None  # None: all earlier events
    outcome: Measured | None = None  # it is this outcome's total in the same period a year before
    dated: bool = True  # False: its table has no time, so all of a key's rows count, whenever they arose

    @property
    def follows_calendar(self) -> bool:
        """Whether it creeps up, or its range widens, just because history gets longer."""
        return self.dated and not (self.window or self.outcome) and self.statistic not in ("mean", "last")

    @property
    def reads(self) -> list[str]:
        return self.outcome.reads if self.outcome else [self.column] if self.column else []

    @property
    def title(self) -> str:
        """The name of its column, such as "orders in the last 90 days"."""
        return self._worded(0)

    @property
    def description(self) -> str:
        """A sentence for someone who has not seen the tables."""
        return self._worded(1)

    def _worded(self, form: int) -> str:
        if outcome := self.outcome:
            period = f"in the same {outcome.aim.within} a year before"
            return (f"{outcome.total} {period}", f"The {outcome.total} {period}. Blank if it was new then.")[form]
        span = self.window and f" in the last {Span.parse(self.window).in_words.removeprefix('1 ')}"
        words = OF_A_LEVEL if self.level is not None else OF_A_COLUMN if self.column else OF_THE_ROWS
        text = words[self.statistic][form] if self.dated or self.column else UNDATED_COUNT[form]
        return text.format(**vars(self), span=span or "", when=span or " so far" * self.dated)


Recipe = Annotated[Derived | Joined | Summary | Distance | Measured, Field(discriminator="kind")]


class History(Record):
    """When a table's events happened."""

    time: str  # its column
    delay: str | None = None
    windows: tuple[str, ...] = ()
    first: datetime
    last: datetime
    quiet_days: float  # a longer silence means that events have stopped arriving


class Spells(Record):
    """When the rows of a table of spells start and end."""

    start: str  # its columns
    end: str
    first: datetime
    last: datetime  # up to which it tells who has ended
    quiet_days: float  # a longer silence means that the table is out of date
    planned_ends: bool = False  # an end may lie after the day of the export, so the last start tells that day


class Link(Record):
    """How a related table is joined to the rows, and how that went in training."""

    key: dict[str, str]  # ours: theirs
    ignores: tuple[Leniency, ...] = ("case", "zeros")  # in keys
    where: Expression | None = None
    history: History | None = None  # of dated events
    spells: Spells | None = None
    summarised: bool = False  # it is undated, with many rows for a key. A table that is none of these is a lookup
    of: str | None = None  # the table that its rows take their owner from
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
            *((self.spells.start, self.spells.end) if self.spells else ()),
        ]


class Building(Record):
    """What building did to the rows themselves."""

    time: str | None = None  # the column that events are set against
    where: Expression | None = None
    filtered: int = 0  # rows that `where` left out
    dates: tuple[datetime, ...] = ()  # with [outcome]: the as-of dates
    unripe: int = 0  # with [outcome]: rows left out because their outcome is not known yet
