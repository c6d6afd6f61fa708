"""Dates that the outcome moves, and columns that are nearly enough alone. Were they known before the outcome?"""

import math
from collections.abc import Iterator

import numpy as np

from ....schemas.building import Joined
from ....schemas.findings import Code
from ....tables import number_text
from ..development import Development
from ..facts import Facts
from ..marks import FEW_VALUES, pile_of
from ..moved_dates import moved_dates
from ..ranks import order_of
from .guard import Doubt, development_guard, needed_sample

CHANCE = 0.01  # of a question that sampling error alone raises, in the whole table
CLASS_SKILL, NUMBER_SKILL = 0.90, 0.96
CLASS_ORDER, NUMBER_ORDER = 0.965, 0.98
ORDINARY_STRENGTH = 0.7  # a column must be shown to be stronger than this
HOPELESS_SKILL = 0.2  # no such column is nearly in order, and ranking thousands of them is slow
LEAST_PART = 0.1  # of the rows
LATER_SHARE = 0.02
LEAST_PILE = 0.005
MOST_GRADES = 20  # a category with more levels stands for shops or people, which have a question of their own
FEWEST_COPIED_VALUES = 20
COPY_SPIKE = 5


@development_guard(Code.SUSPICIOUS, order=50)
def dates_that_the_outcome_moves(development: Development) -> Iterator[Doubt]:
    study = development.study
    dates = {
        name: study.facts[name].values for name in study.having("input", "time") if study.columns[name].type == "date"
    }
    # All rows are seen, as they were when such dates were refused as the time column.
    for name in moved_dates(dates, study.y, len(development.target.labels)) if dates else ():
        if study.columns[name].role == "input":
            yield Doubt(name, f"moves with {development.target.name}, as the date of a last visit or payment does")


@development_guard(Code.SUSPICIOUS, order=50)
def dates_from_the_future(development: Development) -> Iterator[Doubt]:
    """A related table with no time holds today's state, such as the date of the last order."""
    time = development.split.time_column or development.study.named.time
    if time is None or development.study.columns[time].type != "date":
        return
    for column, _ in development.suspects():
        if column.type == "date" and isinstance(column.built, Joined):
            later = development.values(column.name) > development.values(time)
            if np.count_nonzero(later) > max(1, LATER_SHARE * len(later)):
                evidence = f"is after {time} in {later.mean():.0%} of the rows"
                yield Doubt(column.name, f"{evidence}, and comes from {column.built.table}, which has no time")


@development_guard(Code.SUSPICIOUS, order=53)
def nearly_enough_alone(development: Development) -> Iterator[Doubt]:
    sample, suspects, target = needed_sample(development), development.suspects(), development.target.name
    y = sample.y if sample.classes else development.study.y[sample.rows]
    least_skill, least_order = (CLASS_SKILL, CLASS_ORDER) if sample.classes else (NUMBER_SKILL, NUMBER_ORDER)
    margin = math.sqrt(2 * math.log(max(1, len(suspects)) / CHANCE))

    def is_shown(strength: float, rows: np.ndarray) -> bool:
        outcomes, counts = np.unique(y[rows], return_counts=True)
        error = 1 / math.sqrt(max(1, sample.independent(rows & (y != outcomes[counts.argmax()]))))
        return math.atanh(min(strength, 0.99)) - margin * error >= math.atanh(ORDINARY_STRENGTH)

    for column, facts in suspects:
        name, values = column.name, facts.values[sample.rows]
        for where, rows in _parts(facts, sample.rows) if facts.ordered else ():
            if rows.mean() > 1 - LEAST_PART and development.skill(name) < HOPELESS_SKILL:
                continue
            if (order := order_of(values[rows], y[rows])) >= least_order and is_shown(order, rows):
                shown = math.floor(1000 * order) / 1000
                yield Doubt(name, f"puts {target} in order{where} with a score of {shown:g}, where 1 is perfect")
        is_entity = not (sample.classes or facts.ordered) and (column.key or facts.distinct > MOST_GRADES)
        skill = 0.0 if is_entity else development.skill(name)
        if skill >= least_skill and is_shown(skill, np.ones(len(y), dtype=bool)):
            yield Doubt(name, f"alone predicts {target} with a skill of {skill:.2f}, where 1 is perfect")
        if not sample.classes and column.type == "number" and (share := _copied_share(values, y)):
            yield Doubt(name, f"equals {target} in {share:.0%} of the rows")


def _parts(facts: Facts, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The rows that have a number, and those where it is not the one that may stand for "none yet"."""
    values, filled = facts.values[rows], ~facts.blank[rows]
    parts = {"" if filled.all() else " where it is filled": filled}
    for number in pile_of(facts, values, LEAST_PILE) if facts.distinct > FEW_VALUES else ():
        parts[f" where it is not {number_text(number)}"] = filled & (values != number)
    return ((where, part) for where, part in parts.items() if part.mean() >= LEAST_PART)


def _copied_share(values: np.ndarray, y: np.ndarray) -> float:
    """The share of rows that repeat the target, if far more do than miss it by any one amount; else 0."""
    same = values == y
    if same.mean() < LEAST_PART or len(np.unique(y[same])) < FEWEST_COPIED_VALUES:
        return 0.0
    misses = np.unique((values - y)[~same & ~np.isnan(values)].round(9), return_counts=True)[1]
    return float(same.mean()) if same.sum() >= COPY_SPIKE * misses.max(initial=0) else 0.0
