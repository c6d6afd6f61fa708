"""Outcomes that are not over yet: a case that is still running is taken for one that never ends, or is left out."""

import json
from itertools import permutations

import numpy as np

from ....schemas.findings import Answer, Code, answer
from ....schemas.names import DURATION_NAME, ENDED_NAME, is_named
from ....schemas.spans import Span
from ...building.spell_columns import WITHIN, periods_for
from ..facts import as_numbers
from ..keys.detection import is_key
from ..statistics import FEW, FEWEST_ROWS, MOST, SLIP_SHARE, rank_correlation
from ..table import TypedTable
from ..verdicts import Verdicts, ask
from .horizon import NO_HORIZON
from .reading import DAY

ALL_OVER = answer("No: every outcome is final", NO_HORIZON)


def unfinished_outcomes(table: TypedTable) -> Verdicts:
    """It reads the rows as they came, since those that are still running may have no target."""
    if table.target is None or table.brief.data.horizon is not None or not table.target.kind.is_ranked:
        return
    frame, name = table.source.frame, table.target.name
    dates = {date: as_numbers(frame.loc[:, date]) for date, column in table.columns.items() if column.type == "date"}
    for start, end in permutations(dates, 2):
        if (harm := _harm(table, dates[start], dates[end])) is not None:
            running = int(np.count_nonzero(np.isnan(dates[end])))
            message = (
                f"{name} is set by {end}, which is blank in {running:,} of {len(frame):,} rows. If those are still "
                f"running, {harm}. May they yet end?"
            )
            yield ask(Code.IMMATURE, end, message, *_as_spells(table, start, end, dates), ALL_OVER)
            return
    if not table.target.kind.has_classes and is_named(name, DURATION_NAME) and table.y.min() >= 0:
        for flag in (each for each in table.columns if table.facts[each].distinct == 2 and is_named(each, ENDED_NAME)):
            message = (
                f"{name} looks like a length of time, and {flag} says that only some cases have ended. For the others "
                f"{name} is the time so far, so a model would predict too little. May they yet end?"
            )
            other = answer(f"Yes: predict {flag} in its place", f"data.target = {_quoted(flag)}")
            yield ask(Code.IMMATURE, flag, message, other, ALL_OVER)
            return


def _harm(table: TypedTable, start: np.ndarray, end: np.ndarray) -> str | None:
    """What it does to the model, if the target is whether or when cases end, and many may end yet."""
    lengths, running = end - start, np.isnan(end) & ~np.isnan(start)
    ended = np.sort(lengths[~np.isnan(lengths)])
    if min(len(ended), running.sum()) < FEWEST_ROWS or np.mean(ended < 0) > FEW:
        return None
    # The last start stands for today, since an end may be planned ahead.
    ages = np.nanmax(start) - start
    still_to_end = 1 - np.searchsorted(ended, ages[running], "right") / len(ended)
    if still_to_end.sum() < FEW * len(ended):
        return None
    assert table.target is not None
    y, rows = table.y, table.places
    if table.target.kind.has_classes:
        agreement = np.mean((y == 1) == np.isnan(end[rows]))
        harm = "they count as never ending, and the newest cases look the safest"
        return harm if abs(2 * agreement - 1) >= 1 - 2 * SLIP_SHARE else None
    if rank_correlation(y, lengths[rows]) < 1 - FEW:
        return None
    if running[rows].sum() < (1 - MOST) * running.sum():
        return "those who have stayed are left out, so a model would predict too short a time"
    return "they are taken as gone today, so a model would predict too short a time"


def _as_spells(table: TypedTable, start: str, end: str, dates: dict[str, np.ndarray]) -> list[Answer]:
    """The answer that makes [outcome] of the table. It needs a key, and dates that the source itself has."""
    read = [name for name, column in table.columns.items() if column.built is None]
    keys = [name for name in read if name in table.named.ids or is_key(table.columns[name], table.facts[name])]
    key = table.named.group or max(keys, key=lambda name: table.facts[name].distinct, default=None)
    if key is None or not {start, end} <= set(read):
        return []
    usual_days = np.nanmean(dates[end] - dates[start]) / DAY
    periods = periods_for(table.source.frame.loc[:, start], [days for days in WITHIN if days <= usual_days])
    settings, span = {"key": key, "start": start, "end": end, **periods}, Span.parse(periods["within"])
    target = table.named.target
    assert target is not None
    # A target that the source holds tells who has ended by today, so it must not become an input.
    dropped = [table.setting("drop", target)] if target in read else []
    return [
        Answer(
            words=f"Yes: predict for each running case whether it ends within {span.in_words}, with [outcome]",
            settings=(*(f"outcome.{each} = {_quoted(value)}" for each, value in settings.items()), *dropped),
            removes=(
                *(["data.target"] if dropped else []),
                *(["data.time"] if table.brief.data.time is not None else []),
            ),
        )
    ]


def _quoted(text: str) -> str:
    return json.dumps(text, ensure_ascii=False)
