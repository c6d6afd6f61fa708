"""Outcomes that take time to show: leaving out unripe rows, and asking where the latest rows look unripe."""

import math
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...schemas.errors import BadInput
from ...schemas.findings import Code
from ...schemas.spans import Span
from ...selection.splits import known_at
from .clocks import DAY, YEAR, Clock, stray_times
from .facts import as_moment, as_numbers, iso_text
from .study import Study

MOST_PERIODS = 40
FEWEST_ROWS = 20  # in a period
MOST_CLASSES = 8
STEADY_SHARE = 0.3  # of the span, at least, before the change
CHANGE = 15  # chi-squared of a late change against none
BEYOND_TREND = 5  # and against a steady trend
FOLD = 1.7  # by which the level must change
VANISHED = 6.0  # a fall by this much is no ordinary trend
LONGEST_SHARE = 0.42  # of the span; a longer horizon and its gap would leave no rows


@dataclass(frozen=True)
class LateChange:
    start: float
    before: float
    latest: float
    strength: float


def horizon_of(study: Study, clock: Clock | None) -> Span | None:
    """The brief's horizon, unless it is none or nothing."""
    if study.brief.data.horizon is None or not (span := Span.parse(study.brief.data.horizon)).count:
        return None
    if clock is None or not clock.dated:
        raise BadInput(
            f"data.horizon is {span.in_words}, but the rows have no date to count from. "
            "Name a column of dates or periods in data.time, or remove data.horizon."
        )
    return span


def latest_time(study: Study, clock: Clock) -> float:
    """How far the table reaches. Rows that still wait for their outcome count too."""
    latest = float(np.nanmax(clock.times))
    if clock.kind == "date" and study.rows < len(study.table.frame):
        read = replace(clock, times=as_numbers(study.table.frame.loc[:, clock.column]))
        latest = max(latest, float(np.nanmax(read.times[~stray_times(read)])))
    return latest


def unripe_rows(study: Study, clock: Clock, horizon: Span, latest: float) -> np.ndarray:
    """The rows whose outcome could not be known yet at the table's latest time."""
    if _are_all_ripe(study):
        return np.zeros(study.rows, dtype=bool)
    unripe = ~(known_at(clock.times, horizon) <= latest)
    if unripe.all() or not np.ptp(study.y[~unripe]):
        raise too_long(study, clock, horizon)
    if not unripe.any():
        return unripe
    last = iso_text(as_moment(clock.times[~unripe].max()))
    message = (
        f"Outcomes take {horizon.in_words} to show, so {unripe.sum():,} of {study.rows:,} rows, "
        f"after {last}{' or undated' * bool(np.isnan(clock.times).any())}, were left out as unripe."
    )
    study.note(Code.IMMATURE, "info", clock.column, message)
    return unripe


def too_long(study: Study, clock: Clock, horizon: Span) -> BadInput:
    return BadInput(
        f"{study.table.label}: with a data.horizon of {horizon.in_words}, too few rows are left. The latest rows by "
        f"'{clock.column}' are not ripe, and training must end {horizon.in_words} before the holdout starts. "
        "Add earlier rows, or shorten data.horizon."
    )


def ask_if_immature(study: Study, clock: Clock) -> None:
    """Ask when the target holds steady and then changes in the latest rows, beyond any trend or season."""
    target, horizon = study.target, study.brief.data.horizon
    assert target is not None
    if _are_all_ripe(study) or (horizon is not None and not Span.parse(horizon).count):
        return
    dated = ~np.isnan(clock.times)
    times, y = clock.times[dated], study.y[dated]
    if study.classes:
        codes = [1] if study.classes == 2 else np.argsort(-np.bincount(y))[:MOST_CLASSES].tolist()
        series = {f"The share of '{target.labels[code]}' in {target.name}": y == code for code in codes}
    else:
        # Amounts that accrue are never negative. Growth is ordinary for them, so only a fall counts.
        series = {f"The mean of {target.name}": np.minimum(y, np.quantile(y, 0.995))} if y.min() >= 0 else {}
    changes = {what: found for what, values in series.items() if (found := _late_change(times, values, clock.dated))}
    if not changes:
        return
    what, change = max(changes.items(), key=lambda item: item[1].strength)
    before, latest = (f"{level:.1%}" if study.classes else f"{level:,.3g}" for level in (change.before, change.latest))
    start = iso_text(as_moment(change.start).astype("datetime64[D]")) if clock.dated else f"{change.start:.10g}"
    evidence = f"{what} is {before} until {clock.column} reaches {start}, and {latest} in the latest rows."
    if horizon is not None:
        message = f"{evidence} That is without the unripe rows, so data.horizon may be too short."
        study.note(Code.IMMATURE, "warning", clock.column, message)
        return
    spans = [_span_of(times.max() - change.start, float(np.ptp(times)))] if clock.dated else []
    message = (
        f"{evidence} Their outcomes may not have shown yet. How long do outcomes take to show? "
        'If the change is real, answer "0d".'
    )
    study.ask(Code.IMMATURE, clock.column, message, [f'data.horizon = "{span}"' for span in [*spans, "0d"]])


def _are_all_ripe(study: Study) -> bool:
    """Rows that [outcome] made end where the events still show their outcome."""
    building = study.table.contract.building
    return bool(building and building.dates)


def _span_of(seconds: float, history: float) -> Span:
    size, unit = next(
        pair for pair in ((YEAR / 12, "mo"), (DAY, "d"), (3600, "h")) if history > 18 * pair[0] or pair[1] == "h"
    )
    return Span(max(1, min(math.ceil(seconds / size), int(LONGEST_SHARE * history / size))), unit)


def _late_change(times: np.ndarray, values: np.ndarray, dated: bool) -> LateChange | None:
    """Fits a level that holds, ramps and holds again to the periods' means, and sets it against simpler accounts."""
    is_share = values.dtype == bool
    if is_share and values.mean() > 0.5:  # a change shows as a multiple only in the rarer outcome
        found = _late_change(times, ~values, dated)
        return found and LateChange(found.start, 1 - found.before, 1 - found.latest, found.strength)
    period = _periods(times)
    rows = np.bincount(period)
    if len(rows) < (2 if is_share else 6) or not np.ptp(values.astype(float)):
        return None
    when, means = (np.bincount(period, each) / rows for each in (times, values))
    # The root of a rate or an amount varies about as much at any level.
    roots = np.sqrt(means + 0.375 * is_share / rows)
    weights = 4 * rows * values.mean() / max(np.mean((values - means[period]) ** 2), 1e-9 * values.var())
    starts, ends = np.triu_indices(len(rows), 1)
    late = when[starts] >= when[0] + STEADY_SHARE * (when[-1] - when[0]) if len(rows) > 3 else starts == len(rows) - 2
    starts, ends = starts[late], ends[late]
    ramps = ((when - when[starts, None]) / (when[ends] - when[starts])[:, None]).clip(0, 1)
    fits = np.maximum(0, _fitted(ramps, means, rows))
    misfits = (roots - np.sqrt(fits + 0.375 * is_share / rows)) ** 2 @ weights
    best = int(misfits.argmin())
    before, latest, scatter = fits[best, 0], fits[best, -1], max(1.0, misfits[best] / max(1, len(rows) - 4))
    line = (when - when[0])[None] / (when[-1] - when[0])
    trends = [
        np.sqrt(np.maximum(0, _fitted(line, means, rows)) + 0.375 * is_share / rows),
        np.exp(_fitted(line, np.log(roots + 1e-9), weights * roots**2)),
    ]
    flat = (roots - np.average(roots, weights=weights)) ** 2 @ weights
    strength = (flat - misfits[best]) / scatter
    beyond_trend = (min(((roots - trend[0]) ** 2 @ weights) for trend in trends) - misfits[best]) / scatter
    odds = (latest * (1 - before), before * (1 - latest)) if is_share else (latest, before)
    stands_out = odds[0] * FOLD < odds[1] or (is_share and odds[1] * FOLD < odds[0])
    if (
        strength < CHANGE
        or not stands_out
        or (beyond_trend < BEYOND_TREND and not (is_share and latest * VANISHED < before))
    ):
        return None
    # A level that wanders, or that stood here at this time last year, has not changed.
    steady = slice(0, starts[best] + 1)
    wander = np.mean((roots[steady] - math.sqrt(before)) ** 2 - 1 / weights[steady])
    if (math.sqrt(latest) - math.sqrt(before)) ** 2 < 9 * wander:
        return None
    middle = (when[starts[best]] + when[ends[best]]) / 2
    year_ago = (times >= max(middle, times.max() - YEAR / 2) - YEAR) & (times <= times.max() - YEAR)
    if (
        dated
        and year_ago.sum() >= FEWEST_ROWS
        and times.max() - YEAR < middle
        and (values[year_ago].mean() - before) / (latest - before) > 0.5
    ):
        return None
    return LateChange(
        float(times[period == starts[best]].min() if len(rows) > 12 else when[starts[best]]),
        float(before),
        float(latest),
        float(strength),
    )


def _periods(times: np.ndarray) -> np.ndarray:
    """Runs of about equal rows, numbered from the earliest. No time is in two."""
    _, place, rows = np.unique(times, return_inverse=True, return_counts=True)
    count = min(MOST_PERIODS, len(times) // FEWEST_ROWS)
    return pd.factorize(((np.cumsum(rows) - rows / 2) / len(times) * count).astype(int))[0][place]


def _fitted(shapes: np.ndarray, values: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The weighted least-squares fit of the values to each row of `shapes`."""
    centred = shapes - np.average(shapes, axis=1, weights=weights)[:, None]
    slopes = centred @ (weights * values) / np.maximum(centred**2 @ weights, 1e-300)
    return np.average(values, weights=weights) + slopes[:, None] * centred
