"""Rows and their target, from events alone."""

import re
from collections.abc import Collection, Mapping

import numpy as np
import pandas as pd

from ...schemas.brief import OutcomeSettings, rough_days
from ...schemas.building import AS_OF, Measured
from ...schemas.contract import Column
from ...schemas.errors import BadInput
from ...schemas.spans import Span
from .. import name_key
from .events import OUTCOME, Events
from .expressions import check_expression
from .feed import as_seconds
from .summaries import CODE_NAME

MOST_CELLS = 200_000_000


def check_outcome(settings: OutcomeSettings, columns: Collection[Column], key: Mapping[str, str]) -> Measured:
    amount = settings.summed and check_expression(settings.summed, columns, "outcome.measure", "number")
    where = settings.where and check_expression(settings.where, columns, "outcome.where", "boolean")
    days = rough_days(settings.within)
    return Measured.model_validate(
        {
            **settings.model_dump(include={"table", "within", "active", "means"}),
            "who": one_of(key),
            "measure": "sum" if amount else settings.measure,
            "amount": amount or None,
            "where": where or None,
            "every": settings.every or ("1mo" if days >= 28 else "1w" if days >= 7 else "1d"),
        }
    )


def one_of(key: Mapping[str, str]) -> str | None:
    """What a key stands for, such as "customer" for CustomerID. `key` has its names in both tables."""
    parts = [_without_code_words(ours) or _without_code_words(theirs) for ours, theirs in key.items()]
    return " and ".join(parts) + " pair" * (len(parts) == 2) if all(parts) and len(parts) < 3 else None


def _without_code_words(name: str) -> str:
    return name_key(CODE_NAME.sub("", re.sub(r"(?<=[a-z])(?=[A-Z])", "_", name)))


def as_of_dates(first: pd.Timestamp, last: pd.Timestamp, every: str) -> pd.Series:
    """Whole hours, midnights, Mondays or firsts of the month, after `first` and up to `last`."""
    span = Span.parse(every)
    period = {"h": "h", "d": "D", "w": "W-SUN"}.get(span.unit, "M")
    start = (first.to_period(period) + 1).start_time
    return pd.Series(pd.date_range(start, last, freq=span.offset, unit="us"))


def active_rows(
    events: Events, dates: pd.Series, active: str | None, delay: str | None, columns: int = 1
) -> tuple[pd.DataFrame, np.ndarray]:
    """A row for each key at each date by which it had an event, within `active`; and the numbers of those keys.

    `columns` is how many the rows will have in the end.
    """
    keys = events.lifetimes()
    starts = np.searchsorted(as_seconds(earlier(dates, delay)), keys["first_t"], side="right")
    ends = np.full(len(keys), len(dates))
    if active:
        ends = np.searchsorted(as_seconds(earlier(dates, active)), keys["last_t"], side="right")
    counts = np.maximum(ends - starts, 0)
    check_cells(int(counts.sum()), columns)
    places = np.repeat(np.arange(len(keys)), counts)
    at = np.arange(len(places)) - np.repeat(counts.cumsum() - counts - starts, counts)
    order = np.argsort(at, kind="stable")
    places, times = places[order], pd.Series(dates.to_numpy()[at[order]])
    if active:
        is_active = events.between(places, earlier(times, active), earlier(times, delay), None) > 0
        places, times = places[is_active], times.loc[is_active].reset_index(drop=True)
    rows = {name: keys[f"k{at}"].astype("str").array.take(places) for at, name in enumerate(events.related.link.key)}
    return pd.DataFrame({**rows, AS_OF: times}), places


def check_cells(rows: int, columns: int) -> None:
    if rows * columns > MOST_CELLS:
        raise BadInput(
            f"[outcome] would make up to {rows:,} rows of {columns:,} columns, and the limit is {MOST_CELLS:,} cells. "
            "Lengthen outcome.every, shorten outcome.active, or drop columns of the events."
        )


def measure(events: Events, recipe: Measured, places: np.ndarray, times: pd.Series, until: pd.Timestamp) -> pd.Series:
    """Each row's outcome; blank where its period reaches past `until`."""
    ends = times + Span.parse(recipe.within).offset
    found = events.between(places, times, ends, OUTCOME)
    values = {"any": found > 0, "none": found == 0}.get(recipe.measure, found)
    return pd.Series(values, dtype=float).where(ends <= until)


def earlier(times: pd.Series, span: str | None) -> pd.Series:
    return times - Span.parse(span).offset if span else times
