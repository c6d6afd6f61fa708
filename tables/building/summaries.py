"""Which summaries to make of a table's events."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...schemas.brief import rough_days
from ...schemas.building import Derived, Statistic, Summary
from ...schemas.contract import Column
from ...schemas.names import CODE_WORDS, words_of
from .events import Events
from .feed import as_seconds

Use = Literal["amount", "levels", "code"]
LADDER = (1, 7, 30, 90, 365)  # days
MOST_WINDOWS = 3
MOST_LEVELS = 12  # of a column with more, only the common ones are counted
COMMON_SHARE = 0.02
NEARLY_ALL = 0.9  # a column with more values than this share of the events says no more than their count
MOST_WINDOWED = 20  # numbers and levels; the rest are summarised over all earlier events only
SERIAL_CORRELATION = 0.99
OF_TIME = ("days", "since_first", "since_last", "pace", "gap", "overdue", "last")


def uses_of(columns: Iterable[Column], frame: pd.DataFrame, time: str | None) -> dict[str, Use]:
    """How each column can be summarised. Other dates cannot: they may have been filled in after the event."""
    uses: dict[str, Use] = {}
    for column in columns:
        if column.role == "dropped" or column.type == "date":
            continue
        if column.type == "number" and _is_amount(column, frame, time):
            uses[column.name] = "amount"
        elif column.type == "boolean" or frame.loc[:, column.name].nunique() <= max(
            MOST_LEVELS, NEARLY_ALL * len(frame)
        ):
            uses[column.name] = "levels" if column.levels else "code"
    return uses


def _is_amount(column: Column, frame: pd.DataFrame, time: str | None) -> bool:
    """A code, such as an order's number, measures nothing."""
    if column.rules.type or isinstance(column.built, Derived):
        return True
    sample = frame.iloc[:: 1 + len(frame) // 10_000]
    values = sample.loc[:, column.name]
    if (values.dropna() % 1).any():
        return True
    if column.unnamed or is_named_as_code(column.name):
        return False
    if time is None or values.nunique() < max(50, len(sample) / 100):
        return True
    return not values.rank().corr(pd.Series(as_seconds(sample.loc[:, time]), sample.index).rank()) > SERIAL_CORRELATION


def is_named_as_code(name: str) -> bool:
    words = words_of(name) or ("",)
    return words[-1] in CODE_WORDS or words[0] == "id"


def noun_of(key: str) -> str:
    """Such as "customer" for CustomerID. Empty for a name that says only that it is a key."""
    return " ".join(word for word in words_of(key) if word not in CODE_WORDS)


def choose_windows(gap_days: float, history_days: float, delay_days: float) -> tuple[str, ...]:
    """The shortest that usually hold an event, as far as history fills them."""
    fitting = [days for days in LADDER if delay_days < days < history_days]
    long_enough = [days for days in fitting if days > (0 if np.isnan(gap_days) else gap_days / 2) and days > 1]
    if history_days < LADDER[2]:
        long_enough = fitting
    return tuple(f"{days}d" for days in long_enough[:MOST_WINDOWS] or fitting[-1:])


def plan_summaries(events: Events, uses: Mapping[str, Use], windows: Collection[str], before: float) -> list[Summary]:
    """Only events before `before`, the latest row's time, have a say."""

    def made(statistic: Statistic, spans: Collection[str] = (), **about: Any) -> Iterator[Summary]:
        return (
            Summary(table=events.related.name, statistic=statistic, window=span, dated=dated, **about)
            for span in (None, *spans)
            if dated or statistic not in OF_TIME
        )

    dated, daily = events.time is not None, [window for window in windows if rough_days(window) >= 2]
    planned = [*made("count", windows), *made("days", daily), *made("since_last"), *made("since_first"), *made("pace")]
    planned += [*made("gap"), *made("overdue")]
    columns = events.related.contract.by_name()
    measured = [{"column": name} for name, use in uses.items() if use == "amount"]
    for name in (name for name, use in uses.items() if use != "amount"):
        levels = _common_levels(events, columns[name], before) if uses[name] == "levels" else []
        measured += [{"column": name, "level": level} for level in levels]
        planned += made("distinct", column=name) if columns[name].type != "boolean" else []
    for place, about in enumerate(measured):
        spans = windows if place < MOST_WINDOWED else ()
        if "level" in about:
            planned += [*made("sum", spans, **about), *made("mean", **about), *made("last", **about)]
        else:
            planned += [*made("sum", spans, **about), *made("mean", spans, **about)]
            planned += [*made("min", **about), *made("max", **about), *made("last", **about)]
    return planned


def _common_levels(events: Events, column: Column, before: float) -> list[str]:
    counts = events.level_counts(column.name, before)
    if len(counts) > MOST_LEVELS:
        counts = counts.loc[counts >= COMMON_SHARE * counts.sum()].head(MOST_LEVELS)
    return [] if len(counts) == 1 and column.levels == tuple(counts.index) else list(map(str, counts.index))
