"""What a guard is, and what it can say."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Generic, Literal, TypeVar

from ....schemas.contract import Role
from ....schemas.findings import Cell, Code, Severity
from ..development import Development
from ..skill import Sample
from ..study import Study

Seen = TypeVar("Seen", Study, Development)


@dataclass(frozen=True)
class Remark:
    """A finding that changes no role."""

    column: str | None
    message: str
    severity: Severity = "warning"
    cells: tuple[Cell, ...] = ()


@dataclass(frozen=True)
class Exclusion:
    """A column that is to be no input, unless the brief keeps it. `evidence` follows its name in a sentence."""

    column: str
    evidence: str
    severity: Severity = "info"
    role: Role = "dropped"
    is_text: bool = False


@dataclass(frozen=True)
class Doubt:
    """A column that may have been recorded after the outcome. `evidence` follows its name in a sentence."""

    column: str
    evidence: str
    together: tuple[str, ...] = ()  # all the columns that one answer should name, if there are several
    is_left_out: bool = False  # until the brief says that it is known


@dataclass(frozen=True)
class Query:
    """A question with answers of its own."""

    column: str
    message: str
    answers: tuple[str, ...]


Verdicts = Iterator[Remark | Exclusion | Doubt | Query]


class CannotCheck(Exception):
    """Raised by a guard, with the cause as a clause."""


@dataclass(frozen=True)
class Guard(Generic[Seen]):
    code: Code
    order: int  # a column that one guard excludes is not shown to later ones
    sees: Literal["table", "development"]
    check: Callable[[Seen], Verdicts]


def table_guard(code: Code, order: int) -> Callable[[Callable[[Study], Verdicts]], Guard[Study]]:
    """Mark a guard that sees all rows, before the split. It must not relate an input to the target."""
    return lambda check: Guard(code, order, "table", check)


def development_guard(code: Code, order: int) -> Callable[[Callable[[Development], Verdicts]], Guard[Development]]:
    """Mark a guard that relates inputs to the target."""
    return lambda check: Guard(code, order, "development", check)


def needed_sample(development: Development) -> Sample:
    if development.sample is None:
        raise CannotCheck("too few development rows have a second outcome")
    return development.sample
