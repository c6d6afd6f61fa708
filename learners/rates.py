"""What the rows of each level say of the target: shrunk towards the whole, and cross-fitted."""

from dataclasses import dataclass
from itertools import combinations
from typing import Self

import numpy as np
import pandas as pd
from scipy import sparse
from scipy.special import ndtri

from .cross_fitting import Parts
from .features import FEW_LEVELS
from .levels import Levels, keys_of, places_in, value_places

CLEAR = -ndtri(0.001)  # standard errors: one needless input in a thousand gets by
PRIOR_ROWS = (0.3, 200)  # the least and the most rows of the whole that a level's rate is mixed with
LEAST_ROUGHNESS = 0.01  # of the target's variance
STEPS = 3  # a quantity may have a few, as at the age of retirement. The values on both sides of each miss the line
MOST_PAIRED = 12  # columns, and then pairs of them


@dataclass(frozen=True, repr=False, eq=False)
class Coded:
    """The training rows by their level of a column, or of a pair of columns."""

    levels: Levels
    by_column: list[np.ndarray]  # each row's place among that column's values
    places: np.ndarray  # among the keys; -1 where the value is too rare to be stored

    @classmethod
    def of(cls, columns: list[str], values: list[np.ndarray], by_column: list[np.ndarray]) -> Self:
        keys = keys_of(values, by_column)
        known = np.unique(keys[keys >= 0])
        return cls(Levels(columns=columns, values=values, keys=known), by_column, places_in(known, keys))

    @classmethod
    def of_column(cls, cells: pd.Series, values: np.ndarray) -> Self:
        return cls.of([str(cells.name)], [values], [value_places(values, cells.array)])

    @property
    def size(self) -> int:
        return len(self.levels["keys"])

    @property
    def indicators(self) -> sparse.csr_array:
        return indicators_of(self.places, self.size)

    def paired(self, other: Self) -> Self:
        ours, theirs = self.levels, other.levels
        return self.of(
            ours["columns"] + theirs["columns"], ours["values"] + theirs["values"], self.by_column + other.by_column
        )

    def own(self, by_key: np.ndarray, parts: Parts) -> np.ndarray:
        """Of keys by fits, what each row's own fit has for it; 0 for a value that is not stored."""
        return np.where(self.places < 0, 0, by_key[self.places, parts.of_row])

    def counts(self, parts: Parts) -> np.ndarray:
        """Keys by fits, as if each fit had seen all rows."""
        return self.indicators.T @ parts.learns_from * (len(self.places) / parts.learns_from.sum(axis=0).clip(1))

    def rates(self, signal: np.ndarray, weight: np.ndarray, parts: Parts) -> np.ndarray:
        """Keys by fits. The more that levels differ beyond chance, the less each is shrunk (empirical Bayes)."""
        indicators, seen = self.indicators.T, parts.learns_from * weight[:, None]
        rows, totals = indicators @ seen, indicators @ (seen * signal[:, None])
        cases, explained = rows[:, -1].sum(), (totals[:, -1] ** 2 / rows[:, -1].clip(1e-9)).sum()
        within = ((indicators @ (weight * signal**2)).sum() - explained) / max(1, cases - self.size)
        between = max(1e-9, (explained - self.size * within) / (cases or 1))
        return totals / (rows + np.clip(within / between, *PRIOR_ROWS))


def indicators_of(places: np.ndarray, size: int) -> sparse.csr_array:
    known = places >= 0
    starts = np.append(0, known.cumsum())
    return sparse.csr_array((np.ones(starts[-1], np.float32), places[known], starts), shape=(len(places), size))


def evidence(guess: np.ndarray, left: np.ndarray) -> float:
    """In standard errors: how clearly a cross-fitted guess goes with what other inputs leave unexplained."""
    products = guess * left
    return float(products.sum() / (np.linalg.norm(products) or 1))


def acts_as_codes(values: np.ndarray, signals: np.ndarray) -> bool:
    """Whether each value has an effect of its own, which the values on either side of it do not foretell.

    This is a test for lack of fit. Each value's mean is set against the line between its neighbours' means.
    """
    places, points = pd.factorize(values, sort=True)
    rows = np.bincount(places + 1, minlength=len(points) + 1)[1:]
    if (recurring := rows > 1).sum() <= FEW_LEVELS:
        return False
    points, rows, indicators = (
        np.asarray(points)[recurring],
        rows[recurring, None],
        indicators_of(places, len(points)).T,
    )
    means, squares = ((indicators @ signals.astype(float) ** power)[recurring] / rows for power in (1, 2))
    errors = (squares - means**2) / (rows - 1)
    after = ((points[1:-1] - points[:-2]) / (points[2:] - points[:-2]))[:, None]

    def spread(each: np.ndarray) -> np.ndarray:
        return each[1:-1] + (1 - after) ** 2 * each[:-2] + after**2 * each[2:]

    misses = means[1:-1] - (1 - after) * means[:-2] - after * means[2:]
    weight, by_chance = 1 / spread(1 / rows), spread(errors)
    excesses = (weight * (misses**2 - by_chance)).sum(axis=1)
    nearest = np.minimum(np.abs(means[1:-1] - means[:-2]), np.abs(means[1:-1] - means[2:]))
    beside_a_step = nearest.sum(axis=1) < np.abs(misses).sum(axis=1) / 2
    excess = excesses.sum() - np.sort(excesses[beside_a_step])[-2 * STEPS :].sum()
    # A square's variance is twice its mean squared, and neighbouring misses share their means, which doubles that.
    error = 2 * np.linalg.norm(weight * by_chance)
    return bool(excess > max(CLEAR * error, LEAST_ROUGHNESS * weight.sum()))


def pairs_that_pay(
    singles: list[Coded], signal: np.ndarray, left: np.ndarray, weight: np.ndarray, parts: Parts
) -> list[Coded]:
    """Those whose rate, beyond the rates of its two columns, goes with what is `left` of the signal."""

    def rate(coded: Coded) -> np.ndarray:
        return coded.own(coded.rates(signal, weight, parts), parts)

    rated = sorted(((coded, rate(coded)) for coded in singles), key=lambda entry: -entry[1] @ signal)[:MOST_PAIRED]
    found = []
    for (one, its_rate), (other, other_rate) in combinations(rated, 2):
        pair = one.paired(other)
        is_finer = pair.size > max(one.size, other.size)
        if is_finer and (strength := evidence(rate(pair) - (its_rate + other_rate) / 2, weight * left)) > CLEAR:
            found.append((strength, pair))
    return [pair for _, pair in sorted(found, key=lambda entry: -entry[0])[:MOST_PAIRED]]
