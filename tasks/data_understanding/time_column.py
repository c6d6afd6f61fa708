"""The column that puts the rows in order of time."""

import re
from dataclasses import replace

import numpy as np
import pandas as pd

from ...schemas.building import Joined
from ...schemas.errors import BadInput
from ...schemas.findings import Code
from ...selection.dataset import sample_places
from ...selection.splits import latest_holdout
from .clocks import ATTRIBUTE, UNIT_WORDS, YEAR, Clock, clocks_of, stated_clock, stray_times
from .grouping import key_groups, repeating_keys
from .keys import name_words, named_as_entity
from .moved_dates import moved_dates
from .ranks import rank_correlation
from .study import Study, where_in_file

LONGEST_SPAN_YEARS = 25
LONG_BEFORE_YEARS = 12
FEW_BLANKS, MOST_BLANKS = 0.05, 1 / 3
SMALLEST_SIDE = 0.05
FEW_TIMES = 10
NEARLY_ALL = 0.95
MOST_ROWS = 20_000
FIXED_VARIANCE, SPREAD_VARIANCE = 0.01, 0.1  # shares of a date's variance that lie within the keys
CLOSE_ORDER = 0.6
BIRTH = re.compile(r"birth|\b(dob|yob|born|geburt\w*|naissance|nacimiento)\b")
ROW_EVENTS = (
    "fiscal|financial|calendar|report(ing)?|survey|snapshot|observation|application|origination|issued?|order|sale|sold|"
    "transaction|booking|policy|claim|accident|underwriting"
)
COUNTER_OF_TIME = re.compile(r"(.* )?(year|quarter|month|week|period|wave|snapshot|cohort)( (id|no|num|number|index))?")
OF_THE_ROW = re.compile(rf"(({ROW_EVENTS}) )?({UNIT_WORDS['year']})( (of )?({ROW_EVENTS}))?")


def settle_clock(study: Study) -> Clock | None:
    """The brief's time column, or else the one that best says when each row arose. Stray times are blanked."""
    if study.brief.data.time is False:
        return None
    clock = _stated(study, study.named.time) if study.named.time else _found(study)
    if clock is None:
        return None
    name, settled = clock.column, _without_strays(clock)
    message = (
        f"The rows are split by {', '.join(clock.parts) or name}: the latest are the holdout, "
        "so the model is tested on later rows than it learned from."
    )
    if study.first_validating is not None:
        message = f"{name} orders the rows, so cross-validation tests on later rows than it learns from."
    if study.named.time is None:
        message += " Name another column in data.time, or set it to false for a random split."
    study.note(Code.TIME_COLUMN, "info", name, message)
    _note_undated(study, settled)
    study.give_role(name, study.named.roles.get(name, "time" if study.columns[name].role != "dropped" else "dropped"))
    if clock.kind == "date":
        # Or else one date would stretch the span that decides whether the months recur.
        study.frame[name] = study.frame.loc[:, name].mask(np.isnan(settled.times))
    return settled


def _stated(study: Study, name: str) -> Clock | None:
    clock = stated_clock(study, name)
    times = _without_strays(clock).times
    # Events need the column to cut their history, even where it cannot order the rows.
    if study.brief.has_events and not study.brief.outcome and len(np.unique(times[~np.isnan(times)])) == 1:
        message = (
            f"All rows have the same {name}, so the model is not tested on a later date. "
            "To test that, add the rows as they stood on an earlier date."
        )
        study.note(Code.TIME_COLUMN, "warning", name, message)
        return None
    if cause := _why_no_split(study, times):
        raise BadInput(f"The rows cannot be split by '{name}': {cause}. Name another data.time, or set it to false.")
    return clock


def _found(study: Study) -> Clock | None:
    names = [
        name
        for name, column in study.columns.items()
        if study.named.roles.get(name, "dropped") == "dropped"
        and study.excluded.get(name) != Code.DUPLICATE_COLUMN
        and not (column.is_summary or isinstance(column.built, Joined) or BIRTH.search(name_words(name)))
    ]
    clocks: dict[str, Clock] = {}
    for clock in clocks_of(study, names):
        is_of_the_row = clock.kind != "year" or OF_THE_ROW.fullmatch(name_words(clock.column))
        if is_of_the_row and study.facts[clock.column].distinct > 1:
            clocks.setdefault(clock.column, clock)
    tidy = [_without_strays(clock) for clock in clocks.values()]
    moved = _moved(study, tidy)
    causes = {clock.column: _unfit(study, clock) for clock in tidy}
    for name in moved:
        causes[name] = "the outcome seems to set it"
        # The guards put this question of a date, but a period is only a number or a level to them.
        if clocks[name].kind in ("period", "parts") and name not in {*study.named.known, *study.named.roles}:
            message = f"{name} follows the outcome so closely that the outcome may set it. Is it known beforehand?"
            study.ask(Code.SUSPICIOUS, name, message, [study.naming("known", name), study.naming("drop", name)])
    if fit := [clock for clock in tidy if not causes[clock.column] and clock.column not in study.named.roles]:
        return clocks[_best(study, fit).column]
    _note_unused(study, names, causes)
    return None


def _note_unused(study: Study, names: list[str], causes: dict[str, str | None]) -> None:
    for name, cause in causes.items():
        if cause is None or name not in study.named.roles:
            message = (
                f"The rows were not split by {name}, since {cause or 'the brief drops it'}. If it says when each row "
                "arose, name it in data.time: a random split flatters a model on dated rows."
            )
            study.note(Code.TIME_COLUMN, "warning", name, message)
    for name in () if causes else names:
        words, facts = name_words(name), study.facts[name]
        if COUNTER_OF_TIME.fullmatch(words) and not ATTRIBUTE.search(words) and facts.distinct > 1 and facts.whole:
            message = (
                f"{name} may count time, but it is no date, so the rows were not split by it. "
                "If later rows have higher values, name it in data.time."
            )
            study.note(Code.TIME_COLUMN, "info", name, message)
            return


def _moved(study: Study, clocks: list[Clock]) -> list[str]:
    if study.target is None:
        return []
    times = {clock.column: clock.times for clock in clocks}
    moved = moved_dates(times, study.y, study.classes)
    if study.classes <= 2 or len(moved) < 2:
        return moved
    # Many classes may be the stages of a case. They follow its age, but do not set the date that comes first.
    return [name for name in moved if any((times[name] > times[other]).mean() > 1 - NEARLY_ALL for other in moved)]


def _without_strays(clock: Clock) -> Clock:
    return replace(clock, times=np.where(stray_times(clock), np.nan, clock.times))


def _unfit(study: Study, clock: Clock) -> str | None:
    """Why a column that the brief does not name should not order the rows."""
    times, blank = clock.times, np.isnan(clock.times)
    if blank.mean() > MOST_BLANKS:
        return f"it is blank in {blank.sum():,} of {study.rows:,} rows"
    if study.target and blank.mean() > FEW_BLANKS and _follows_target(study, blank.astype(float), 0.2):
        return "whether it is blank depends on the outcome"
    if (years := np.ptp(times[~blank]) / YEAR) >= LONGEST_SPAN_YEARS and not _is_a_series(times[~blank]):
        return f"it spans {years:.0f} years, like a date of birth or of founding"
    if clock.kind == "year" and study.target and _follows_target(study, times, 0.1):
        return "it is only a year and the target follows it, so it may describe the case, as a car's year does"
    if cause := _why_no_split(study, times):
        return cause
    held = latest_holdout(times, study.brief.modelling).sum()
    return (
        "nearly all rows have the same time" if min(held, (~blank).sum() - held) < SMALLEST_SIDE * study.rows else None
    )


def _why_no_split(study: Study, times: np.ndarray) -> str | None:
    held = latest_holdout(times, study.brief.modelling)
    if not held.any():
        return "a holdout needs 2 different times or more"
    return "its earlier rows all have the same outcome" if study.target and not np.ptp(study.y[~held]) else None


def _is_a_series(times: np.ndarray) -> bool:
    """Whether the rows come in order of time, or the same number of them at each time."""
    rows = np.unique(times, return_counts=True)[1]
    steps = np.diff(times)
    in_order = max((steps >= 0).mean(), (steps <= 0).mean()) >= 0.9
    gaps = np.diff(np.unique(times))
    return bool(in_order or (np.bincount(rows).max() >= 0.8 * len(rows) and gaps.max() <= 4 * np.median(gaps)))


def _order(study: Study, values: np.ndarray) -> float:
    """How closely the target, or its commonest class, follows the values."""
    rows = sample_places(study.rows, MOST_ROWS, 0)
    y = study.y == np.bincount(study.y).argmax() if study.classes else study.y
    return abs(rank_correlation(values[rows], y[rows].astype(float)) or 0.0)


def _follows_target(study: Study, values: np.ndarray, least: float) -> bool:
    return _order(study, values) >= max(least, 3.5 / np.sqrt(study.rows))


def _best(study: Study, clocks: list[Clock]) -> Clock:
    """The first of the plainest kind, unless another has a better claim to be the time of the row."""
    latest = max(np.nanmedian(clock.times) for clock in clocks)
    recent = [clock for clock in clocks if np.nanmedian(clock.times) > latest - LONG_BEFORE_YEARS * YEAR]
    filled = [clock for clock in recent if np.isnan(clock.times).mean() <= FEW_BLANKS] or recent
    keys = {*repeating_keys(study), *filter(None, [study.named.group]), *filter(named_as_entity, study.columns)}
    codes = [key_groups(study, key) for key in keys] if len(filled) > 1 else []
    best, *others = [
        clock for clock in filled if not any(_describes_key(key, clock, other) for key in codes for other in filled)
    ] or filled
    for other in others:
        lead = other.times - best.times
        if (lead >= 0).mean() >= NEARLY_ALL and _are_snapshots(other.times, best.times):
            best = other
        elif (lead <= 0).mean() < NEARLY_ALL:
            best = other if len(np.unique(best.times)) < FEW_TIMES <= len(np.unique(other.times)) else best
        elif study.target and not study.classes:
            # When the time between them is the target, the later one is its end.
            is_end = _order(study, lead) >= CLOSE_ORDER and np.nanstd(lead) < np.nanstd(other.times) / 2
            best = other if is_end else best
    return best


def _describes_key(key: np.ndarray, clock: Clock, other: Clock) -> bool:
    """Whether the date has one value for each key, such as a customer, whose rows the other date spreads out.

    A date that always comes first, as the day of joining does before a campaign, is no better a time.
    """
    if (other.times <= clock.times).mean() >= NEARLY_ALL:
        return False
    times = pd.DataFrame({"own": clock.times, "other": other.times})
    within = (times - times.groupby(key).transform("mean")).var() / times.var()
    return bool(within["own"] < FIXED_VARIANCE and within["other"] > SPREAD_VARIANCE)


def _are_snapshots(times: np.ndarray, earlier: np.ndarray) -> bool:
    """A few dates of like size, beside a date such as the day of joining."""
    rows = np.unique(times[~np.isnan(times)], return_counts=True)[1]
    return bool(5 * len(rows) <= len(np.unique(earlier)) and rows.max() <= 3 * np.median(rows))


def _note_undated(study: Study, clock: Clock) -> None:
    if not (undated := np.isnan(clock.times)).any():
        return
    cells = [study.cells(part, undated) for part in clock.parts or [clock.column]]
    cells = tuple(
        row[0].model_copy(update={"value": " ".join(each.value for each in row)}) for row in zip(*cells, strict=True)
    )
    message = (
        f"{clock.column} is blank, impossible or far from all other times in {undated.sum():,} of "
        f"{study.rows:,} rows ({where_in_file(cells)}). Such rows are never tested on."
    )
    study.note(Code.TIME_COLUMN, "warning", clock.column, message, cells)
