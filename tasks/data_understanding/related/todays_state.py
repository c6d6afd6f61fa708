"""Undated columns that hold today's state, such as a segment that is worked out each night from the last order."""

import math
from collections.abc import Iterator, Sequence
from datetime import timedelta
from itertools import product
from typing import NamedTuple

import numpy as np

from ....schemas.brief import rough_days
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
    FEWEST_ROWS,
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

LEAST_JUMP = 1.04  # in simulation an honest trait stays within 1%, unless it is very strong and has drifted too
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
        "how long its spell has run": table.facts[age].values[rows],
    }
    for name in names:
        facts = table.facts[name]
        if facts.ordered and _jump_on_the_last_day(table, name, age, rough_days(outcome.within)) > LEAST_JUMP:
            yield Doubt(
                name, "foretells more ends for today's spells than for earlier ones, so it may be a total up to today"
            )
            continue
        for values, (what, reference) in product(_readings(facts, rows), ends.items()):
            ours = _agreement(values, reference)
            if ours.strength >= MOST and ours.is_over(TELLING, len(names) * len(ends)):
                yield Doubt(name, f"tells {what} by the end of the table, so it may hold today's state")
        if _is_filled_once_ended(~facts.blank[rows], has_ended, len(names)):
            yield Doubt(name, "is filled in almost only for spells that have ended by the end of the table")


def _jump_on_the_last_day(table: TypedTable, name: str, age: str, days: float) -> float:
    """How much more a model with this column expects of today's live spells than of the last date's, `days` before.

    A total that is small for a spell's age shows that the spell ended soon after, and today every total is. An honest
    trait, however strong, gives about 1: the spells that have ended since took their risk with them.
    """
    from sklearn.linear_model import LogisticRegression

    rows = np.flatnonzero(~table.facts[name].blank)
    dates, y, ages = table.frame[table.time_column].to_numpy()[rows], table.y[rows], table.facts[age].values[rows]
    known, last = sample_places(len(rows), MOST_FITTED_ROWS, 0), dates == dates.max()
    if len(np.unique(y[known])) < 2 or (live := last & (y == 0)).sum() < FEWEST_ROWS:
        return 1.0
    values = table.facts[name].values[rows] - table.facts[name].low
    logs = np.log(values + (np.median(values) or values.mean() or 1) / 3)
    then, now = (np.column_stack([np.log(ages + days + later), logs]) for later in (0, days))

    def jump(inputs: slice) -> float:
        model = LogisticRegression(C=100).fit(then[known, inputs], y[known])
        after, before = (model.predict_proba(each[:, inputs])[:, 1].mean() for each in (now[live], then[last]))
        return float(after / before)

    return jump(slice(2)) / jump(slice(1))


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
