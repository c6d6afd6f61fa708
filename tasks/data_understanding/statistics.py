"""The error rates at which guards act, and the tests that they share.

SciPy is imported as a whole, since it then loads `stats`, which is slow to import, only where that is used.
"""

import math

import numpy as np
import pandas as pd
import scipy

QUESTION_ERROR = 0.01  # of a question or a warning that chance alone raises, in the whole table
CHOICE_ERROR = 0.001  # of a choice that chance alone settles, such as a column's role
LEAK_ERROR = 1e-6  # of dropping an honest column as a leak
MOST_ROWS = 20_000  # more would hardly change a test
FIRST_LOOK_ROWS = 500  # on which most candidates are ruled out, to save time
FEWEST_ROWS = 10  # in fewer, no pattern is looked for
MOST, FEW = 0.9, 0.05  # shares of the rows
SLIP_SHARE = 0.01  # of the cells, which may be mistyped without hiding a pattern


def critical_z(error: float) -> float:
    """The standard errors by which chance exceeds a mean with this probability."""
    return -float(scipy.special.ndtri(error))


def chance_of_hits(hits: float, trials: int, rate: float) -> float:
    """The binomial test: the probability of so many hits or more."""
    return float(scipy.special.bdtrc(math.floor(hits) - 1, trials, rate))


def is_shown_above(correlation: float, bar: float, rows: int, error: float) -> bool:
    """Fisher's test that a correlation is over the bar."""
    excess = math.atanh(min(correlation, 1 - SLIP_SHARE)) - math.atanh(bar)
    return excess * math.sqrt(rows) >= critical_z(error)


def ranks_of(values: np.ndarray) -> np.ndarray:
    """Ranks that average 0. Equal values share one."""
    return pd.Series(values).rank().to_numpy() - (len(values) + 1) / 2


def rank_correlation(one: np.ndarray, other: np.ndarray) -> float:
    """Spearman's, over the rows that have both values. It is 0 when either never varies there."""
    both = ~(np.isnan(one) | np.isnan(other))
    if not (both.any() and np.ptp(one[both]) and np.ptp(other[both])):
        return 0.0
    return float(np.corrcoef(ranks_of(one[both]), ranks_of(other[both]))[0, 1])


def separation(values: np.ndarray, y: np.ndarray) -> float:
    """How nearly the values put the target in order, from 0 to 1, over the rows that have one.

    For numbers it is the size of the rank correlation. For classes 1 means that they do not overlap, and with two it
    is the Gini coefficient: twice the ROC AUC, less 1.
    """
    if y.dtype.kind == "f":
        return abs(rank_correlation(values, y))
    filled = ~np.isnan(values)
    y = y[filled].astype(np.intp)
    ranks, rows = ranks_of(values[filled]), np.bincount(y).astype(float)
    between = (np.bincount(y, ranks) ** 2 / np.maximum(rows, 1)).sum()
    most = (float(len(y)) ** 3 - (rows**3).sum()) / 12
    return float(np.sqrt(between / most)) if most else 0.0


def are_related(values: np.ndarray, y: np.ndarray) -> bool:
    """Spearman's test for a number target, and Kruskal and Wallis's for classes."""
    filled = ~np.isnan(values)
    values, y = values[filled], y[filled]
    if not len(y) or values.min() == values.max() or y.min() == y.max():
        return False
    if y.dtype.kind == "f":
        return bool(scipy.stats.spearmanr(values, y).pvalue < CHOICE_ERROR)
    return bool(scipy.stats.kruskal(*(values[y == code] for code in np.unique(y))).pvalue < CHOICE_ERROR)
