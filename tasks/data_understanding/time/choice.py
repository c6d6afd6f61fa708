"""The column that puts the rows in order of time."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
import pandas as pd

from ....schemas.building import Joined
from ....schemas.errors import BadInput
from ....schemas.findings import Code
from ....schemas.names import ATTRIBUTE_NAME, BIRTH_NAME, ENTITY_NAME, ROW_YEAR_NAME, TIME_COUNTER_NAME, is_named
from ....selection.dataset import sample_places
from ....selection.splits import latest_holdout
from ..facts import FEW_VALUES
from ..keys.detection import key_groups, repeating_keys
from ..statistics import CHOICE_ERROR, FEW, MOST, MOST_ROWS, SLIP_SHARE, critical_z, rank_correlation
from ..table import TimeAxis, TypedTable, where_in_file
from ..verdicts import Assign, Doubt, Verdict, Verdicts, apply, note
from .moved_dates import CLOSE_ORDER, moved_dates
from .reading import YEAR, stated_axis, stray_times, time_axes

LONGEST_SPAN_YEARS = 25
LONG_BEFORE_YEARS = 12  # a date this much earlier than another describes the case, as a date of birth does
MOST_BLANKS = 1 / 3


def settle_time(table: TypedTable) -> TypedTable:
    """With the brief's time column, or else the one that best says when each row arose. Stray times are blanked."""
    if table.brief.data.time is False:
        return table
    axis, verdicts = _stated(table, table.named.time) if table.named.time else _found(table)
    table = apply(table, verdicts)
    if axis is None:
        return table
    table = replace(apply(table, _chosen(table, axis)), time_axis=axis)
    if axis.written_as != "date":
        return table
    # A stray date would stretch the span that decides whether the months recur.
    frame = table.frame.copy(deep=False)
    frame[axis.column] = frame.loc[:, axis.column].mask(np.isnan(axis.times))
    return replace(table, frame=frame)


def _chosen(table: TypedTable, axis: TimeAxis) -> Verdicts:
    name = axis.column
    message = (
        f"The rows are split by {', '.join(axis.parts) or name}: the latest are the holdout, "
        "so the model is tested on later rows than it learned from."
    )
    if table.first_validating is not None:
        message = f"{name} orders the rows, so cross-validation tests on later rows than it learns from."
    if table.named.time is None:
        message += " Name another column in data.time, or set it to false for a random split."
    yield note(Code.TIME_COLUMN, "info", name, message)
    yield from _undated_rows(table, axis)
    if table.columns[name].role == "input":
        yield Assign(name, "time")


def _stated(table: TypedTable, name: str) -> tuple[TimeAxis | None, list[Verdict]]:
    axis = _without_strays(stated_axis(table, name))
    # Events need the column to cut their history, even where it cannot order the rows.
    if table.brief.has_events and not table.brief.outcome and len(np.unique(axis.times[~np.isnan(axis.times)])) == 1:
        message = (
            f"All rows have the same {name}, so the model is not tested on a later date. "
            "To test that, add the rows as they stood on an earlier date."
        )
        return None, [note(Code.TIME_COLUMN, "warning", name, message)]
    if cause := _why_no_split(table, axis.times):
        raise BadInput(f"The rows cannot be split by '{name}': {cause}. Name another data.time, or set it to false.")
    return axis, []


def _found(table: TypedTable) -> tuple[TimeAxis | None, list[Verdict]]:
    names = [
        name
        for name, column in table.columns.items()
        if table.named.roles.get(name, "dropped") == "dropped"
        and table.excluded.get(name) != Code.DUPLICATE_COLUMN
        and not (column.is_summary or isinstance(column.built, Joined) or is_named(name, BIRTH_NAME))
    ]
    axes: dict[str, TimeAxis] = {}
    for axis in time_axes(table, names):
        is_of_the_row = axis.written_as != "year" or is_named(axis.column, ROW_YEAR_NAME)
        if is_of_the_row and table.facts[axis.column].distinct > 1:
            axes.setdefault(axis.column, _without_strays(axis))
    moved = _moved(table, axes)
    causes = {name: "the outcome seems to set it" if name in moved else _unfit(table, axes[name]) for name in axes}
    # The leak guards doubt a date themselves, but a period is only a number or a level to them.
    verdicts: list[Verdict] = [
        Doubt(name, "follows the outcome so closely that the outcome may set it")
        for name in moved
        if axes[name].written_as in ("period", "parts") and name not in table.named.roles
    ]
    if fit := [axis for name, axis in axes.items() if not causes[name] and name not in table.named.roles]:
        return _best(table, fit), verdicts
    return None, [*verdicts, *(_unused_dates(table, causes) if causes else _possible_counter(table, names))]


def _unused_dates(table: TypedTable, causes: Mapping[str, str | None]) -> Verdicts:
    for name, cause in causes.items():
        if cause is None or name not in table.named.roles:
            message = (
                f"The rows were not split by {name}, since {cause or 'the brief drops it'}. If it says when each row "
                "arose, name it in data.time: a random split flatters a model on dated rows."
            )
            yield note(Code.TIME_COLUMN, "warning", name, message)


def _possible_counter(table: TypedTable, names: list[str]) -> Verdicts:
    for name in names:
        counts_time, facts = is_named(name, TIME_COUNTER_NAME) and not is_named(name, ATTRIBUTE_NAME), table.facts[name]
        if counts_time and facts.distinct > 1 and facts.whole:
            message = (
                f"{name} may count time, but it is no date, so the rows were not split by it. "
                "If later rows have higher values, name it in data.time."
            )
            yield note(Code.TIME_COLUMN, "info", name, message)
            return


def _moved(table: TypedTable, axes: Mapping[str, TimeAxis]) -> list[str]:
    if table.target is None:
        return []
    times = {name: axis.times for name, axis in axes.items()}
    moved = moved_dates(times, table.y, table.target.kind)
    if table.target.kind.is_ranked or len(moved) < 2:
        return moved
    # Many classes may be the stages of a case. They follow its age, but do not set the date that comes first.
    return [name for name in moved if any((times[name] > times[other]).mean() > FEW for other in moved)]


def _without_strays(axis: TimeAxis) -> TimeAxis:
    return replace(axis, times=np.where(stray_times(axis), np.nan, axis.times))


def _unfit(table: TypedTable, axis: TimeAxis) -> str | None:
    """Why a column that the brief does not name should not order the rows."""
    times, blank = axis.times, np.isnan(axis.times)
    if blank.mean() > MOST_BLANKS:
        return f"it is blank in {blank.sum():,} of {table.rows:,} rows"
    if blank.mean() > FEW and _follows_target(table, blank.astype(float), 0.2):
        return "whether it is blank depends on the outcome"
    if (years := np.ptp(times[~blank]) / YEAR) >= LONGEST_SPAN_YEARS and not _is_a_series(times[~blank]):
        return f"it spans {years:.0f} years, like a date of birth or of founding"
    if axis.written_as == "year" and _follows_target(table, times, 0.1):
        return "it is only a year and the target follows it, so it may describe the case, as a car's year does"
    if cause := _why_no_split(table, times):
        return cause
    held = latest_holdout(times, table.brief.modelling).sum()
    return "nearly all rows have the same time" if min(held, (~blank).sum() - held) < FEW * table.rows else None


def _why_no_split(table: TypedTable, times: np.ndarray) -> str | None:
    held = latest_holdout(times, table.brief.modelling)
    if not held.any():
        return "a holdout needs 2 different times or more"
    return "its earlier rows all have the same outcome" if table.target and not np.ptp(table.y[~held]) else None


def _is_a_series(times: np.ndarray) -> bool:
    """Whether the rows come in order of time, or the same number of them at each time."""
    rows = np.unique(times, return_counts=True)[1]
    steps = np.diff(times)
    in_order = max((steps >= 0).mean(), (steps <= 0).mean()) >= MOST
    gaps = np.diff(np.unique(times))
    return bool(in_order or (np.bincount(rows).max() >= 0.8 * len(rows) and gaps.max() <= 4 * np.median(gaps)))


def _order(table: TypedTable, values: np.ndarray) -> float:
    """How closely the target, or its commonest class, follows the values."""
    if table.target is None:
        return 0.0
    rows = sample_places(table.rows, MOST_ROWS, 0)
    y = table.y == np.bincount(table.y).argmax() if table.target.kind.has_classes else table.y
    return abs(rank_correlation(values[rows], y[rows].astype(float)))


def _follows_target(table: TypedTable, values: np.ndarray, least: float) -> bool:
    return _order(table, values) >= max(least, critical_z(CHOICE_ERROR / 2) / np.sqrt(table.rows))


def _best(table: TypedTable, axes: list[TimeAxis]) -> TimeAxis:
    """The first of the plainest kind, unless another has a better claim to be the time of the row."""
    latest = max(np.nanmedian(axis.times) for axis in axes)
    recent = [axis for axis in axes if np.nanmedian(axis.times) > latest - LONG_BEFORE_YEARS * YEAR]
    filled = [axis for axis in recent if np.isnan(axis.times).mean() <= FEW] or recent
    keys = {
        *repeating_keys(table),
        *filter(None, [table.named.group]),
        *(name for name in table.columns if is_named(name, ENTITY_NAME)),
    }
    codes = [key_groups(table, key) for key in keys] if len(filled) > 1 else []
    best, *others = [
        axis for axis in filled if not any(_describes_key(key, axis, other) for key in codes for other in filled)
    ] or filled
    for other in others:
        lead = other.times - best.times
        if (lead >= 0).mean() >= 1 - FEW and _are_snapshots(other.times, best.times):
            best = other
        elif (lead <= 0).mean() < 1 - FEW:
            best = other if len(np.unique(best.times)) < FEW_VALUES <= len(np.unique(other.times)) else best
        elif table.target and not table.target.kind.has_classes:
            # When the time between them is the target, the later one is its end.
            is_end = _order(table, lead) >= CLOSE_ORDER and np.nanstd(lead) < np.nanstd(other.times) / 2
            best = other if is_end else best
    return best


def _describes_key(key: np.ndarray, axis: TimeAxis, other: TimeAxis) -> bool:
    """Whether the date has one value for each key, such as a customer, whose rows the other date spreads out.

    A date that always comes first, as the day of joining does before a campaign, is no better a time.
    """
    if (other.times <= axis.times).mean() >= 1 - FEW:
        return False
    times = pd.DataFrame({"own": axis.times, "other": other.times})
    within = (times - times.groupby(key).transform("mean")).var() / times.var()
    return bool(within["own"] < SLIP_SHARE and within["other"] > 1 - MOST)


def _are_snapshots(times: np.ndarray, earlier: np.ndarray) -> bool:
    """A few dates of like size, beside a date such as the day of joining."""
    rows = np.unique(times[~np.isnan(times)], return_counts=True)[1]
    return bool(5 * len(rows) <= len(np.unique(earlier)) and rows.max() <= 3 * np.median(rows))


def _undated_rows(table: TypedTable, axis: TimeAxis) -> Verdicts:
    if not (undated := np.isnan(axis.times)).any():
        return
    cells = [table.cells(part, undated) for part in axis.parts or [axis.column]]
    cells = tuple(
        row[0].model_copy(update={"value": " ".join(each.value for each in row)}) for row in zip(*cells, strict=True)
    )
    message = (
        f"{axis.column} is blank, impossible or far from all other times in {undated.sum():,} of "
        f"{table.rows:,} rows ({where_in_file(cells)}). Such rows are never tested on."
    )
    yield note(Code.TIME_COLUMN, "warning", axis.column, message, cells)
