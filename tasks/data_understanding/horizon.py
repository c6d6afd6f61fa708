"""Outcomes that take time to show: leaving out unripe rows, and asking where the latest rows look unripe."""

import math
from dataclasses import replace

import numpy as np

from ...schemas.errors import BadInput
from ...schemas.findings import Code
from ...schemas.spans import Span
from ...selection.splits import known_at
from .clocks import DAY, YEAR, Clock, stray_times
from .facts import as_moment, as_numbers, iso_text
from .late_change import late_change
from .study import Study

MOST_CLASSES = 8
UNITS, FEWEST_UNITS = {"mo": YEAR / 12, "d": DAY}, 18
LONGEST_SHARE = 0.42  # of the span; a longer horizon and its gap would leave no rows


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
        # Amounts that accrue are never negative.
        series = {f"The mean of {target.name}": np.minimum(y, np.quantile(y, 0.995))} if y.min() >= 0 else {}
    changes = {what: found for what, values in series.items() if (found := late_change(times, values, clock.dated))}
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
    """Rounded up to a unit that suits the history, and short enough to leave rows to learn from."""
    unit, size = next(((unit, size) for unit, size in UNITS.items() if history > FEWEST_UNITS * size), ("h", 3600))
    return Span(max(1, min(math.ceil(seconds / size), int(LONGEST_SHARE * history / size))), unit)
