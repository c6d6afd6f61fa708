"""Conditions on one column: a flag, a level, a blank or the end of a range. Does one decide the outcome?

A condition is judged as a rule for one class, by its recall against its false positive rate. Neither depends on how
rare the class is.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ....tables import number_text
from ..facts import FEW_VALUES, MOST_LEVELS, Facts
from ..statistics import FEW, FEWEST_ROWS, FIRST_LOOK_ROWS, MOST, chance_of_hits

MOST_USUAL_LEVELS = 5
BINS = 1000
ROWS_FOR_ONE_MISTYPED = 20

LEAST_RECALL = 0.1
LEAST_RECALL_BY_SHARE = 0.4  # honest signs of the usual class are common, so these must cover more of it
FALSE_POSITIVES_BY_RECALL = 1 / 15  # times the recall squared: the less a rule covers, the purer it must be
LEAST_PRECISION = 2 / 3
EDGE_ODDS = 20  # an end of a range stops where it no longer multiplies the odds by this
BEYOND_EDGE_ODDS = 2.5


@dataclass(frozen=True, repr=False, eq=False)
class States:
    """A column cut into states, and the sets of them that are worth a look. Nothing here has seen the target."""

    of_row: np.ndarray
    conditions: np.ndarray  # a row for each condition, true at its states
    words: list[str]  # each completes "where it is"


def states_of(facts: Facts, rows: np.ndarray, is_private: bool) -> States:
    """The commonest values each alone, then the other values, then blanks."""
    values, filled = facts.values[rows], ~facts.blank[rows]
    if facts.ordered and facts.distinct > FEW_VALUES:
        numbers, counts = np.unique(values[:: len(values) // FIRST_LOOK_ROWS + 1], return_counts=True)
        commonest = numbers[(counts == counts.max()) & (counts >= (1 - MOST) * counts.sum()) & ~np.isnan(numbers)]
        common, kinds = list(dict.fromkeys([*pile_of(facts, values, FEW), *commonest[:1].tolist()])), FEW_VALUES
        of_row = np.select([*(values == number for number in common), filled], range(len(common) + 1))
    else:
        levels, place, counts = np.unique(values[filled], return_inverse=True, return_counts=True)
        by_count = np.argsort(-counts, kind="stable")
        common, kinds = levels[by_count[:MOST_LEVELS]].tolist(), len(levels)
        of_row = np.zeros(len(rows), dtype=int)
        of_row[filled] = np.minimum(np.argsort(by_count), len(common))[place]
    alone = len(common)
    of_row[~filled] = alone + 1
    spelt = ["a certain value" if is_private else _spelt(facts, value) for value in common]
    state = np.arange(alone + 2)
    # The few highest rows of a count are judged as the end of a range, and not value by value.
    tail = np.quantile(values[filled], 1 - FEW) if facts.ordered and facts.distinct > 2 and filled.any() else np.inf
    conditions = [(words, state == at) for at, words in enumerate(spelt) if common[at] <= tail]
    if not filled.all():
        conditions += [("blank", state > alone), ("filled", state <= alone)]
    for usual in range(1, min(kinds - 1, 1 + min(alone, 1 if facts.ordered else MOST_USUAL_LEVELS))):
        conditions.append((f"not {' or '.join(dict.fromkeys(spelt[:usual]))}", (state >= usual) & (state <= alone)))
    return States(
        of_row,
        np.array([condition for _, condition in conditions], dtype=bool).reshape(-1, alone + 2),
        [words for words, _ in conditions],
    )


def pile_of(facts: Facts, values: np.ndarray, share: float) -> list[float]:
    """The number that stands for "none", if so many rows have it. It is 0, or at an end of the range."""
    rows, number = max((np.count_nonzero(values == number), number) for number in (0.0, facts.low, facts.high))
    return [number] if rows > max(1, share * len(values)) else []


def _spelt(facts: Facts, value: float) -> str:
    return number_text(float(value)) if facts.levels is None else f"'{facts.levels[int(value)]}'"


def tally(states: np.ndarray, count: int, y: np.ndarray, classes: int) -> np.ndarray:
    """Rows by state and class."""
    return np.bincount(states * classes + y, minlength=count * classes).reshape(count, classes)


@dataclass(frozen=True)
class Rule:
    """A condition, taken as a rule for the class that it most points to."""

    label: int
    hits: int
    misses: int
    recall: float
    false_positive_rate: float
    precision: float  # the class's share of the marked rows
    share: float  # the class's share of all rows
    odds: float  # of the class, among the rows that were counted

    def p_value(self, independent: int, odds_ratio: float = 1.0) -> float:
        """The chance of so many hits among this many independent rows, if the condition multiplied the odds so."""
        odds = self.odds * odds_ratio
        return chance_of_hits(independent * self.hits / (self.hits + self.misses), independent, odds / (1 + odds))

    def is_decisive(self) -> bool:
        return (
            self.recall >= max(LEAST_RECALL, LEAST_RECALL_BY_SHARE * self.share)
            and self.false_positive_rate <= FALSE_POSITIVES_BY_RECALL * self.recall**2
            and self.precision >= LEAST_PRECISION
        )


def rule_of(counts: np.ndarray, class_rows: np.ndarray, shares: np.ndarray) -> Rule:
    """`counts` and `class_rows` may be of a sample that thinned some classes. `shares` are the true ones."""
    recalls = counts / class_rows
    held = recalls * shares
    label = int(held.argmax())
    hits, misses, share = int(counts[label]), int(counts.sum() - counts[label]), float(shares[label])
    false_positive_rate = (held.sum() - held[label]) / (1 - share)
    if misses and hits >= ROWS_FOR_ONE_MISTYPED:
        false_positive_rate *= (misses - 1) / misses
    odds = class_rows[label] / (class_rows.sum() - class_rows[label])
    return Rule(label, hits, misses, recalls[label], false_positive_rate, held[label] / held.sum(), share, odds)


def sharp_ends(table: np.ndarray) -> Iterator[np.ndarray]:
    """The bins at either end of a range that hold one class, where the next rows are already ordinary.

    `table` has rows by bin and class. An honest measurement has pure ends too, but they fade out.
    """
    class_rows, places = table.sum(axis=0), np.arange(len(table))
    if np.count_nonzero(class_rows) < 2:
        return
    for order in (places, places[::-1]):
        rows = np.cumsum(table[order].sum(axis=1))
        tip = order[: np.searchsorted(rows, max(FEWEST_ROWS, rows[-1] / 50)) + 1]
        label = (table[tip].sum(axis=0) / np.maximum(class_rows, 1)).argmax()
        hits = np.cumsum(table[order, label])
        misses = rows - hits
        edge = int((hits / hits[-1] - EDGE_ODDS * misses / misses[-1]).argmax())
        window = max(2 * FEWEST_ROWS, rows[edge] / 4, 2 * rows[-1] / min(hits[-1], misses[-1]))
        beyond = min(int(np.searchsorted(rows, rows[edge] + window)), len(rows) - 1)
        near, far = (
            np.array([hits[to] - hits[at], misses[to] - misses[at]]) for at, to in ((edge, beyond), (beyond, -1))
        )
        if hits[edge] and _is_ordinary(near, far, np.array([hits[-1], misses[-1]])):
            yield np.isin(places, order[: edge + 1])


def _is_ordinary(near: np.ndarray, far: np.ndarray, whole: np.ndarray) -> bool:
    """Whether the rows just past an edge are like those further on. Each is a count of hits and one of misses."""
    most_hits, (fewest_hits, fewest_misses) = near[0] + 1 + math.sqrt(near[0]), near - np.sqrt(near)
    rest = near + far
    if (
        most_hits / whole[0] > BEYOND_EDGE_ODDS * fewest_misses / whole[1]
        or 2 * near[1] * rest.sum() < rest[1] * near.sum()
    ):
        return False
    return bool(rest[0] <= FEW * whole[0] or fewest_hits * far[1] <= BEYOND_EDGE_ODDS * near[1] * (far[0] + 1))
