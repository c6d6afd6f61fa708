"""Columns that restate the target."""

import math
from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..development import Development
from ..ranks import rank_correlation
from ..weighted_sum import find_weighted_sum
from .guard import Exclusion, development_guard, leak, needed_sample

RECODING_SKILL = 0.99
NUMBER_RECODING_SKILL = 0.999
ONE_CLASS_SHARE = 0.99
CHANCE = 1e-6
# Where 99% of all rows are one class, any rows are. The other classes must also be this much rarer than usual.
OTHERS_RATIO = 0.1
IN_STEP = 0.999
FEWEST_ROWS = 8
FEWEST_ROWS_WITH_GAPS = 20  # among many sparse columns, a few rows agree by chance
MOST_ROWS = 2000


@development_guard(Code.LEAK, order=10)
def recoded_targets(development: Development) -> Iterator[Exclusion]:
    needed_sample(development)
    classes = len(development.target.labels)
    for name, skill in development.skills().items():
        if skill >= (RECODING_SKILL if classes else NUMBER_RECODING_SKILL):
            values = len(np.unique(development.values(name)[~development.blank(name)]))
            if values <= (classes or len(np.unique(development.y))) and (
                classes or not development.study.facts[name].ordered
            ):
                yield leak(name, f"it is {development.target.name} under other labels")


@development_guard(Code.LEAK, order=20)
def filled_for_one_class(development: Development) -> Iterator[Exclusion]:
    labels = development.target.labels
    if not labels:
        return
    class_rows = np.bincount(development.y, minlength=len(labels))
    for column, _ in development.study.inputs():
        for state, marked in _telling_rows(development, column.name):
            if (found := _only_class(development, marked, class_rows)) is not None:
                yield leak(column.name, f"where it is {state}, the class is nearly always '{labels[found]}'")
                break


def _telling_rows(development: Development, name: str) -> Iterator[tuple[str, np.ndarray]]:
    facts = development.study.facts[name]
    if facts.missing:
        yield "filled", ~development.blank(name)
    if development.study.columns[name].type == "number" and facts.low <= 0 <= facts.high:
        values = development.values(name)
        zeros = np.count_nonzero(values == 0)
        other = (values != 0) & ~np.isnan(values)
        # A flag of 0 and 1 is no amount.
        if zeros > np.count_nonzero(other) > 0 and (values[other] != 1).any():
            yield "not 0", other


def _only_class(development: Development, marked: np.ndarray, class_rows: np.ndarray) -> int | None:
    counts = np.bincount(development.y[marked], minlength=len(class_rows))
    found = int(counts.argmax())
    share, usual = counts[found] / max(1, counts.sum()), class_rows[found] / class_rows.sum()
    if share < ONE_CLASS_SHARE or usual == 1 or 1 - share > OTHERS_RATIO * (1 - usual):
        return None
    if usual >= 0.5 and counts[found] <= class_rows[found] / 2:
        return None
    trials = development.independent_rows(marked)
    return found if _binomial_tail(round(share * trials), trials, usual) < CHANCE else None


def _binomial_tail(hits: int, trials: int, rate: float) -> float:
    def log_chance(count: int) -> float:
        ways = math.lgamma(trials + 1) - math.lgamma(count + 1) - math.lgamma(trials - count + 1)
        return ways + count * math.log(rate) + (trials - count) * math.log1p(-rate)

    return sum(math.exp(log_chance(count)) for count in range(hits, trials + 1))


@development_guard(Code.LEAK, order=40)
def in_step_with_the_target(development: Development) -> Iterator[Exclusion]:
    if development.target.labels:
        return
    rows = needed_sample(development).rows
    y = development.study.y[rows]
    for column, facts in development.study.inputs():
        if not facts.ordered:
            continue
        values = facts.values[rows]
        filled = np.count_nonzero(~np.isnan(values))
        if filled >= (FEWEST_ROWS if filled == len(rows) else FEWEST_ROWS_WITH_GAPS):
            correlation = rank_correlation(values, y) or 0.0
            if abs(correlation) >= IN_STEP:
                yield leak(column.name, f"its rank correlation with {development.target.name} is {correlation:.3f}")


@development_guard(Code.LEAK, order=50)
def parts_of_the_target(development: Development) -> Iterator[Exclusion]:
    if development.target.labels:
        return
    study, rows = development.study, needed_sample(development).rows
    if (groups := development.split.all_rows.groups) is not None and development.split.group_column is None:
        rows = rows[np.unique(groups[rows], return_index=True)[1]]  # copies are no evidence
    rows = rows[:: len(rows) // MOST_ROWS + 1]
    names = [column.name for column, _ in study.inputs() if column.type == "number"]
    # A total can be broken down in more ways than one, so search again without the parts already found.
    while names:
        inputs = np.column_stack([study.facts[name].values[rows] for name in names])
        parts = [names[place] for place in find_weighted_sum(inputs, study.y[rows])]
        if not parts:
            return
        for name in parts:
            yield leak(name, f"{development.target.name} is a weighted sum of {' and '.join(parts)}")
            names.remove(name)
