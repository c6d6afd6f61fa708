"""A level that only one row has points to that row, so it is taken out of every text that goes to the Prefect server.

Any section of a report may name a level. So this is done where texts leave, and not in each place that writes one.
"""

import html
import re
from base64 import b64decode
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import wraps
from itertools import pairwise
from typing import TYPE_CHECKING, ParamSpec, TypeVar

from ..report.figures import printable
from ..schemas.errors import BadInput

if TYPE_CHECKING:
    import pandas as pd

P = ParamSpec("P")
R = TypeVar("R")

STAND_IN = "(withheld)"
CUT = "…"  # where a long label is cut, at its end or in its middle
SHORTEST_CUT = 6  # characters
OUR_OWN = re.compile(r"[Aa]|\W*|-?\d{1,3}(\.\d+)?%?")  # these cannot be told from a report's own words and figures
IMAGE = re.compile(r"(\(data:image/svg\+xml;base64,[^)]*\))")
CHART = re.compile(r"!\[(?:\\.|[^\]\\])*\]\(data:image/svg\+xml;base64,([^)]*)\)")

_levels: ContextVar[set[str] | None] = ContextVar("withheld", default=None)


@contextmanager
def withholding() -> Iterator[None]:
    """For the length of a flow, with its subflows. Its caller gets the whole text of an error."""
    if _levels.get() is not None:
        yield
        return
    token = _levels.set(set())
    try:
        yield
    except BadInput as error:
        error.args = vars(error).pop("whole_args", error.args)
        raise
    finally:
        _levels.reset(token)


def errors_withheld(function: Callable[P, R]) -> Callable[P, R]:
    """For the body of a task or a flow, whose errors Prefect stores and logs."""

    @wraps(function)
    def call(*args: P.args, **kwargs: P.kwargs) -> R:
        try:
            return function(*args, **kwargs)
        except BadInput as error:
            vars(error).setdefault("whole_args", error.args)
            error.args = (without_withheld(str(error)),)
            raise

    return call


def withhold(levels: Iterable[str]) -> None:
    if (known := _levels.get()) is not None:
        spelt = (printable(" ".join(level.split())) for level in levels)
        known.update(level for level in spelt if not OUR_OWN.fullmatch(level))


def withhold_lone_levels(table: "pd.DataFrame") -> None:
    """A word that is also a column's name, or a level of several rows in another column, gives no row away."""
    lone, shared = set[str](), set(map(str, table.columns))
    for _, column in table.select_dtypes("category").items():
        for level, rows in column.value_counts(sort=False).items():
            (shared if rows > 1 else lone).add(str(level))
    withhold(lone - shared)


def withheld_in(text: str) -> tuple[str, ...]:
    """For another process that is to send this text."""
    return tuple(_spellings(_levels.get() or set(), text))


def without_withheld(text: str) -> str:
    """Of plain text or Markdown. A chart that names such a level is left out."""
    if not (levels := _levels.get()):
        return text
    text = CHART.sub(lambda chart: "" if _spellings(levels, _words_in(chart[1])) else chart[0], text)
    if not (found := _spellings(levels, IMAGE.sub("", text))):
        return text
    return re.sub(f"{IMAGE.pattern}|{'|'.join(map(_pattern, found))}", lambda match: match[1] or STAND_IN, text)


def _words_in(chart: str) -> str:
    return " ".join(html.unescape(re.sub("<[^>]*>", " ", b64decode(chart).decode())).split())


def _spellings(levels: set[str], text: str) -> list[str]:
    """The levels in the text, whole or cut short, the longest first."""
    plain = text.replace("\\", "")
    found = {level for level in levels if level.replace("\\", "") in plain}
    lines = [line for line in plain.splitlines() if CUT in line]
    cuts, with_cuts = {sides for line in lines for sides in pairwise(line.split(CUT))}, " ".join(lines)
    for level in levels:
        if level[:SHORTEST_CUT] in with_cuts or level[-SHORTEST_CUT:] in with_cuts:
            found.update(_remains(level, before, after) for before, after in cuts)
    spellings = (spelling for spelling in found if spelling and re.search(_pattern(spelling), text))
    return sorted(spellings, key=len, reverse=True)


def _remains(level: str, before: str, after: str) -> str:
    """Its start before a cut and its end after it. The cut may be that of a longer phrase, and so lie anywhere."""
    start = next(level[:length] for length in range(len(level), -1, -1) if before.endswith(level[:length]))
    end = next(level[place:] for place in range(len(level) + 1) if after.startswith(level[place:]))
    return f"{start}{CUT}{end}" if max(len(start), len(end)) >= SHORTEST_CUT else ""


def _pattern(spelling: str) -> str:
    """As a whole word, with or without Markdown's backslashes."""
    letters = "".join(letter if letter.isalnum() else rf"\\?{re.escape(letter)}" for letter in spelling)
    return r"(?<![^\W_])" * (spelling[0] != CUT) + letters + r"(?![^\W_])" * (spelling[-1] != CUT)
