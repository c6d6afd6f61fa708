"""Which summaries to make of a table's events, and their names in words."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping
from typing import Any, Literal

import numpy as np
import pandas as pd

from ...schemas.brief import rough_days
from ...schemas.building import Statistic, Summary
from ...schemas.contract import Column
from ...schemas.spans import Span
from .events import Events
from .feed import as_seconds

Use = Literal["amount", "levels", "code"]
LADDER = (1, 7, 30, 90, 365)  # days
MOST_WINDOWS = 3
MOST_LEVELS = 12  # of a column with more, only the common ones are counted
COMMON_SHARE = 0.02
NEARLY_ALL = 0.9  # a column with more values than this share of the events says no more than their count
MOST_WINDOWED = 20  # numbers and levels; the rest are summarised over all earlier events only
CODE_NAME = re.compile(r"(^|[\W_])(id|no|nr|code|key|ref|sku|zip)$|^id[\W_]", re.IGNORECASE)
SERIAL_CORRELATION = 0.99
OF_A_NUMBER = {"sum": "total", "mean": "mean", "min": "lowest", "max": "highest", "last": "last"}


def uses_of(columns: Iterable[Column], frame: pd.DataFrame, time: str) -> dict[str, Use]:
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


def _is_amount(column: Column, frame: pd.DataFrame, time: str) -> bool:
    """A code, such as an order's number, measures nothing."""
    if column.rules.type or column.built:
        return True
    sample = frame.iloc[:: 1 + len(frame) // 10_000]
    values = sample.loc[:, column.name]
    if (values.dropna() % 1).any():
        return True
    if column.unnamed or CODE_NAME.search(re.sub(r"(?<=[a-z])(?=[A-Z])", "_", column.name)):
        return False
    if values.nunique() < max(50, len(sample) / 100):
        return True
    return not values.rank().corr(pd.Series(as_seconds(sample.loc[:, time]), sample.index).rank()) > SERIAL_CORRELATION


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
            Summary(table=events.related.name, statistic=statistic, window=span, **about) for span in (None, *spans)
        )

    daily = [window for window in windows if rough_days(window) >= 2]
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


def in_words(summary: Summary) -> str:
    """Such as "orders in the last 90 days"."""
    table, column = summary.table, summary.column
    when = f" in the last {Span.parse(summary.window).in_words.removeprefix('1 ')}" if summary.window else ""
    if summary.level is not None:
        having = f"{column} '{summary.level}'"
        return {
            "sum": f"{table} with {having}{when or ' so far'}",
            "mean": f"share of {table} with {having}{when}",
            "last": f"last of the {table} had {having}",
        }[summary.statistic]
    if summary.statistic == "distinct":
        return f"different values of {column} in {table}"
    if column:
        return f"{OF_A_NUMBER[summary.statistic]} {column} of {table}{when}"
    return {
        "count": f"{table}{when or ' so far'}",
        "days": f"days with {table}{when or ' so far'}",
        "since_first": f"days since the first of the {table}",
        "since_last": f"days since the last of the {table}",
        "pace": f"share of days with {table} since the first",
        "gap": f"usual days between {table}",
        "overdue": f"usual gaps since the last of the {table}",
    }[summary.statistic]
