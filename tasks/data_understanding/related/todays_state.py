"""Undated columns that hold today's state, such as a segment that is worked out each night from the last order."""

import math
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import product
from typing import NamedTuple

import numpy as np
import pandas as pd

from ....schemas.building import History, Joined, Link, Summary
from ....selection.dataset import sample_places
from ....tables.building import Builder
from ..development import Development
from ..facts import FEW_VALUES, Facts, by_frequency
from ..leaks.conditions import rule_of
from ..leaks.deciding import ORDINARY_END_ODDS, ORDINARY_ODDS
from ..quick_model import MOST_FITTED_ROWS
from ..skill import Sample
from ..statistics import (
    FEW,
    MOST,
    QUESTION_ERROR,
    SLIP_SHARE,
    critical_z,
    is_shown_above,
    separation,
)
from ..table import TypedTable
from ..verdicts import Doubt, Verdicts
from .histories import dated_tables

TELLING = 0.4  # a separation, which for a flag is a ROC AUC of 0.7. An honest plan or region stays below it


class Agreement(NamedTuple):
    strength: float
    rows: int  # that could have disagreed

    def is_over(self, bar: float, tests: int) -> bool:
        return self.strength > bar and is_shown_above(self.strength, bar, self.rows, QUESTION_ERROR / tests)

    def exceeds(self, other: "Agreement", error: float) -> bool:
        """Fisher's test of two correlations."""
        ours, theirs = (math.atanh(min(each.strength, 1 - SLIP_SHARE)) for each in (self, other))
        return other.rows > 0 and ours - theirs > critical_z(error) * math.sqrt(1 / self.rows + 1 / other.rows)


def state_of_keys(builder: Builder, development: Development, _: Sample) -> Verdicts:
    """An honest trait says as much of a key's events at an earlier date as it does today. Today's state says more."""
    table = development.table
    for name, link, history in dated_tables(table):
        if all(table.columns[part].built is None for part in link.key):
            yield from _against_events(builder, development, name, link, history)


def _against_events(builder: Builder, development: Development, events: str, link: Link, history: History) -> Verdicts:
    table, recipes = development.table, {column.name: column.built for column in development.table.columns.values()}
    theirs = {name: each for name, each in recipes.items() if isinstance(each, Summary) and each.table == events}
    idle = next((name for name, each in theirs.items() if each.statistic == "since_last"), None)
    totals = [name for name, each in theirs.items() if each.statistic in ("count", "sum") and each.level is None]
    suspects = [column.name for column, _ in development.suspects()]
    joined = [name for name in suspects if isinstance(recipes[name], Joined)]
    cells = [name for name in suspects if name in theirs and theirs[name].statistic == "last"]
    if idle is None or not (joined or cells):
        return
    rows = _last_row_of_each_key(table, link)
    keys, step = table.frame.iloc[rows].loc[:, list(link.key)], (history.last - history.first) / 4
    wanted = [idle, *(totals if joined else ()), *cells]
    today, lately, then, earlier = (
        builder.at(history.last - steps * step).conform(keys, [idle] if steps % 2 else wanted).frame
        for steps in range(4)
    )
    was_active, had_been = (frame[idle].to_numpy() <= step / timedelta(days=1) for frame in (lately, earlier))
    if not was_active.any() or np.mean(today[idle].to_numpy()[was_active] <= step / timedelta(days=1)) < 1 - MOST:
        return  # these keys had all finished long before the table ends, as the students of past years have
    is_old, tests = then[idle].notna().to_numpy(), len(joined) * (len(totals) + 2) + 2 * len(cells)

    def tells_of(now: np.ndarray, before: np.ndarray, sums: Sequence[str] = ()) -> str | None:
        """`now` and `before` are the column, as it is built today and at the earlier date."""
        ours = _agreement(now[was_active], today[idle].to_numpy()[was_active])
        if ours.is_over(TELLING, tests) and ours.exceeds(
            _agreement(before[had_been], then[idle].to_numpy()[had_been]), FEW
        ):
            return idle
        # A larger customer honestly has larger totals, so only a column that all but restates one counts.
        for name in (idle, *sums):
            ours = _agreement(now[is_old], today[name].to_numpy()[is_old])
            if ours.strength < 1 - FEW or not ours.is_over(TELLING, tests):
                continue
            if ours.exceeds(_agreement(before[is_old], then[name].to_numpy()[is_old]), QUESTION_ERROR / tests):
                return name
        return None

    when = f"as of {history.last:%Y-%m-%d}, more closely than it does at an earlier date"
    for related in dict.fromkeys(each.table for name in joined if isinstance(each := recipes[name], Joined)):
        names = tuple(name for name in joined if getattr(recipes[name], "table", None) == related)
        absent = np.all([table.facts[name].blank[rows] for name in names], axis=0).astype(np.intp)
        if summary := tells_of(absent, absent):
            evidence = f"is blank where {related} lacks the key, and that follows {summary} {when}"
            yield Doubt(names[0], f"{evidence}. {related} may hold only the keys that are still there", names)
            continue
        for name in names:
            for values in _readings(table.facts[name], rows):
                if summary := tells_of(values, values, totals):
                    yield Doubt(name, f"follows {summary} {when}. {related} has no time, and may hold today's state")
    for name in cells:
        now, before = (_as_read(frame[name].to_numpy(float), theirs[name]) for frame in (today, then))
        if summary := tells_of(now, before):
            yield Doubt(
                name, f"follows {summary} {when}. Today's {theirs[name].column} may be written into old {events}"
            )


def state_of_spells(_builder: Builder, development: Development, _: Sample) -> Verdicts:
    """A table of spells has no time for its other columns, such as a status or the total billed."""
    table, outcome = development.table, development.table.outcome
    link = outcome and table.source.contract.related[outcome.table].link
    if not (outcome and link and link.spells):
        return
    names = [
        column.name
        for column, _ in development.suspects()
        if isinstance(column.built, Joined)
        and (column.built.table, column.built.column) != (outcome.table, link.spells.start)
    ]
    if not names:
        return
    age = next(name for name, each in table.columns.items() if getattr(each.built, "statistic", None) == "age")
    rows = _last_row_of_each_key(table, link)
    has_ended = table.y[rows] == 1
    ends = {
        "whether its spell has ended": has_ended.astype(float),
        "how long its spell has run": (length := table.facts[age].values[rows]),
    }
    start = table.frame[table.time_column].to_numpy("M8[D]").astype(float)[rows] - length
    for name in names:
        facts = table.facts[name]
        if facts.ordered and _grew_while_running(facts.values[rows], start, length, len(names)):
            yield Doubt(name, "grows with how long its spell has run, so it may be a total up to today")
            continue
        for values, (what, reference) in product(_readings(facts, rows), ends.items()):
            ours = _agreement(values, reference)
            if ours.strength >= MOST and ours.is_over(TELLING, len(names) * len(ends)):
                yield Doubt(name, f"tells {what} by the end of the table, so it may hold today's state")
        if _is_filled_once_ended(~facts.blank[rows], has_ended, len(names)):
            yield Doubt(name, "is filled in almost only for spells that have ended by the end of the table")


def _grew_while_running(values: np.ndarray, start: np.ndarray, length: np.ndarray, tests: int) -> bool:
    """A total is low in recent spells only because they are short. An honest trait that has changed over the years
    still goes with the start once the length is allowed for.
    """
    spells = pd.DataFrame({"value": values, "start": start, "length": length}).dropna()
    with_start, with_length, between = spells.corr("spearman").to_numpy()[[0, 0, 1], [1, 2, 2]]
    if not max(abs(with_length), abs(between)) < 1:
        return False
    given_length = (with_start - with_length * between) / math.sqrt((1 - with_length**2) * (1 - between**2))
    margin = critical_z(QUESTION_ERROR / tests) / math.sqrt(len(spells))
    still_with_start = max(0, given_length * np.sign(with_start))
    return bool(abs(with_length) > TELLING and abs(with_start) > 2 * still_with_start + margin)


def _is_filled_once_ended(filled: np.ndarray, has_ended: np.ndarray, tests: int) -> bool:
    """As a reason for leaving is. It is not quite pure, since some spells end after the last row's outcome."""
    spells = np.bincount(has_ended, minlength=2)
    if not (spells.all() and filled.any()):
        return False
    rule = rule_of(np.bincount(has_ended[filled], minlength=2), spells, spells / len(filled))
    is_telling = rule.label == 1 and rule.recall >= ORDINARY_END_ODDS * rule.false_positive_rate
    return is_telling and rule.p_value(int(filled.sum()), ORDINARY_ODDS) < QUESTION_ERROR / tests


def _last_row_of_each_key(table: TypedTable, link: Link) -> np.ndarray:
    rows = np.flatnonzero(~table.frame.duplicated(list(link.key), keep="last").to_numpy())
    return rows[sample_places(len(rows), MOST_FITTED_ROWS, 0)]


def _readings(facts: Facts, rows: np.ndarray) -> Iterator[np.ndarray]:
    """A column as numbers, or as whole-number codes of its commonest values. Its blanks may tell something too."""
    values, blank = facts.values[rows], facts.blank[rows]
    if facts.ordered and facts.distinct > FEW_VALUES:
        yield from (values, blank.astype(np.intp))
    else:
        yield by_frequency(values, FEW_VALUES)


def _as_read(values: np.ndarray, summary: Summary) -> np.ndarray:
    """Whether the last event had a level is a code, and its last amount a number."""
    return values if summary.level is None else (values == 1).astype(np.intp)


def _agreement(values: np.ndarray, reference: np.ndarray) -> Agreement:
    """How closely the two put the keys in one order. `values` are numbers, or whole-number codes."""
    known = ~np.isnan(reference) & ~np.isnan(values)
    values, reference = values[known], reference[known]
    if not len(values):
        return Agreement(0.0, 0)
    unusual = min(len(each) - int(np.unique(each, return_counts=True)[1].max()) for each in (values, reference))
    return Agreement(separation(reference, values), min(len(values), 2 * unusual))
