"""How much chance is allowed for, and the few statistics on weighted or grouped rows that every test shares."""

from typing import NamedTuple

import numpy as np
from scipy.special import betaincinv, stdtrit

ERROR_RATE = 0.05  # of an interval, on both sides together
MATERIAL = 0.25  # of a figure. Many rows show any trifle beyond doubt, so a difference must also be this large
LEAST_TEST_ROWS = 30  # on fewer, a random model passes too often
LEAST_CLASS_ROWS = 10  # with fewer, nothing is concluded about a class


class SampleMean(NamedTuple):
    value: float
    variance: float
    draws: float  # the number of equal, independent rows that would be as precise

    @property
    def margin(self) -> float:
        """Half the width of Student's interval."""
        if self.draws < 2:
            return np.inf
        return stdtrit(self.draws - 1, 1 - ERROR_RATE / 2) * np.sqrt(self.variance * self.draws / (self.draws - 1))


def sample_mean(values: np.ndarray, weight: np.ndarray, clusters: np.ndarray) -> SampleMean:
    """With the cluster-robust variance: the rows of one cluster count as one draw."""
    mean, shares = float(np.average(values, weights=weight)), weight / weight.sum()
    errors = np.bincount(clusters, shares * (values - mean))
    return SampleMean(mean, float(errors @ errors), effective_rows(np.bincount(clusters, shares)))


def clusters_of(groups: np.ndarray | None, rows: int) -> np.ndarray:
    """Each row's group, numbered from 0. Without groups, a row is its own."""
    return np.arange(rows) if groups is None else np.unique(groups, return_inverse=True)[1]


def weights_or_ones(weight: np.ndarray | None, rows: int) -> np.ndarray:
    return np.ones(rows) if weight is None else weight


def effective_rows(weight: np.ndarray) -> float:
    """Kish's effective sample size."""
    return float(weight.sum() ** 2 / (weight @ weight))


def binomial_interval(share: float, rows: float, error_rate: float) -> tuple[float, float]:
    """Clopper and Pearson's. scipy's binomtest has it only for whole numbers of rows."""
    low = betaincinv(share * rows, (1 - share) * rows + 1, error_rate / 2) if share > 0 else 0.0
    high = betaincinv(share * rows + 1, (1 - share) * rows, 1 - error_rate / 2) if share < 1 else 1.0
    return float(low), float(high)


def share_interval(happened: np.ndarray, weight: np.ndarray, error_rate: float) -> tuple[float, float, float]:
    """A share of cases, then the least and the most that chance allows."""
    share = float(np.average(happened, weights=weight))
    return share, *binomial_interval(share, effective_rows(weight), error_rate)
