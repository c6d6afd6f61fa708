"""Leaks that are filled in, or not 0, for one class only."""

import math
from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..development import Development
from .guard import Exclusion, development_guard, leak

ONE_CLASS_SHARE = 0.99
CHANCE = 1e-6
# Where 99% of all rows are one class, any rows are. The other classes must also be this much rarer than usual.
OTHERS_RATIO = 0.1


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
