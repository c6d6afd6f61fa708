"""Outcomes that take time to show: leaving out unripe rows, and asking where the latest rows look unripe."""

import math
from dataclasses import replace

import numpy as np

from ....schemas.errors import BadInput
from ....schemas.findings import Code, answer
from ....schemas.spans import Span
from ....selection.splits import known_at
from ..facts import as_moment, as_numbers, iso_text
from ..statistics import SLIP_SHARE
from ..table import TimeAxis, TypedTable
from ..verdicts import LeaveOut, Verdicts, ask, note
from .late_change import late_change
from .reading import DAY, YEAR, stray_times

NO_HORIZON = 'data.horizon = "0d"'
MOST_CLASSES = 8
UNITS, FEWEST_UNITS = {"mo": YEAR / 12, "d": DAY}, 18
LONGEST_SHARE = 0.42  # of the span; a longer horizon and its gap would leave no rows


def horizon_of(table: TypedTable) -> Span | None:
    """The brief's horizon, unless it is none or nothing."""
    if table.brief.data.horizon is None or not (span := Span.parse(table.brief.data.horizon)).count:
        return None
    if table.time_axis is None or not table.time_axis.dated:
        raise BadInput(
            f"data.horizon is {span.in_words}, but the rows have no date to count from. "
            "Name a column of dates or periods in data.time, or remove data.horizon."
        )
    return span


def latest_time(table: TypedTable, axis: TimeAxis) -> float:
    """How far the table reaches. Rows that still wait for their outcome count too."""
    latest = float(np.nanmax(axis.times))
    if axis.written_as == "date" and table.rows < len(table.source.frame):
        read = replace(axis, times=as_numbers(table.source.frame.loc[:, axis.column]))
        latest = max(latest, float(np.nanmax(read.times[~stray_times(read)])))
    return latest


def unripe_rows(table: TypedTable, axis: TimeAxis, horizon: Span | None, latest: float) -> np.ndarray:
    """The rows whose outcome could not be known yet at the table's latest time."""
    if horizon is None or are_all_ripe(table):
        return np.zeros(table.rows, dtype=bool)
    unripe = ~(known_at(axis.times, horizon) <= latest)
    if unripe.all() or not np.ptp(table.y[~unripe]):
        raise too_long(table, horizon)
    return unripe


def without_unripe(axis: TimeAxis, horizon: Span | None, unripe: np.ndarray) -> Verdicts:
    if horizon is None or not unripe.any():
        return
    last = iso_text(as_moment(axis.times[~unripe].max()))
    message = (
        f"Outcomes take {horizon.in_words} to show, so {unripe.sum():,} of {len(unripe):,} rows, "
        f"after {last}{' or undated' * bool(np.isnan(axis.times).any())}, were left out as unripe."
    )
    yield note(Code.IMMATURE, "info", axis.column, message)
    yield LeaveOut(unripe)


def too_long(table: TypedTable, horizon: Span) -> BadInput:
    return BadInput(
        f"{table.source.label}: with a data.horizon of {horizon.in_words}, too few rows are left. The latest rows by "
        f"'{table.time_column}' are not ripe, and training must end {horizon.in_words} before the holdout starts. "
        "Add earlier rows, or shorten data.horizon."
    )


def immature_outcomes(table: TypedTable) -> Verdicts:
    """Ask when the target holds steady and then changes in the latest rows, beyond any trend or season."""
    target, axis, horizon = table.target, table.time_axis, table.brief.data.horizon
    assert target is not None and axis is not None
    if are_all_ripe(table) or (horizon is not None and not Span.parse(horizon).count):
        return
    dated = ~np.isnan(axis.times)
    times, y = axis.times[dated], table.y[dated]
    if target.kind.has_classes:
        codes = target.kind.commonest(y, MOST_CLASSES)
        series = {f"The share of '{target.labels[code]}' in {target.name}": y == code for code in codes}
    else:
        # Amounts that accrue are never negative.
        series = (
            {f"The mean of {target.name}": np.minimum(y, np.quantile(y, 1 - SLIP_SHARE / 2))} if y.min() >= 0 else {}
        )
    changes = {what: found for what, values in series.items() if (found := late_change(times, values, axis.dated))}
    if not changes:
        return
    what, change = max(changes.items(), key=lambda item: item[1].strength)
    before, latest = (format(level, target.kind.choose(".1%", ",.3g")) for level in (change.before, change.latest))
    start = iso_text(as_moment(change.start).astype("datetime64[D]")) if axis.dated else f"{change.start:.10g}"
    evidence = f"{what} is {before} until {axis.column} reaches {start}, and {latest} in the latest rows."
    if horizon is not None:
        message = f"{evidence} That is without the unripe rows, so data.horizon may be too short."
        yield note(Code.IMMATURE, "warning", axis.column, message)
        return
    spans = [_usable_span(times.max() - change.start, float(np.ptp(times)))] if axis.dated else []
    yield ask(
        Code.IMMATURE,
        axis.column,
        f"{evidence} Their outcomes may not have shown yet. How long do outcomes take to show?",
        *(answer(f"About {span.in_words}, or the span that you know", f'data.horizon = "{span}"') for span in spans),
        answer("They are known at once: the change is real", NO_HORIZON),
    )


def are_all_ripe(table: TypedTable) -> bool:
    """Rows that [outcome] made end where the events still show their outcome."""
    building = table.source.contract.building
    return bool(building and building.dates)


def span_of(seconds: float, history: float) -> Span:
    """Rounded up to a unit that suits the history."""
    unit, size = next(((unit, size) for unit, size in UNITS.items() if history > FEWEST_UNITS * size), ("h", 3600))
    return Span(max(1, math.ceil(seconds / size)), unit)


def _usable_span(seconds: float, history: float) -> Span:
    """Short enough to leave rows to learn from."""
    span, longest = span_of(seconds, history), span_of(LONGEST_SHARE * history, history)
    return Span(max(1, min(span.count, longest.count - 1)), span.unit)
