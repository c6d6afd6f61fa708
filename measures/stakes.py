"""Costs by the row: for two classes, each case's cost of a false alarm and of a miss, in two columns."""

import numpy as np

DEAREST = 0.1  # the share of cases whose costs are evened out


def cost_if_wrong(y: np.ndarray, stakes: np.ndarray) -> np.ndarray:
    return stakes[np.arange(len(y)), y]


def evened_out(stakes: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """The dearest cases, each at their mean cost: the total is kept, and no one case's luck decides a comparison."""
    evened = stakes.astype(float)
    for costs in evened.T:
        dearest = costs > np.quantile(costs, 1 - DEAREST)
        if dearest.any():
            costs[dearest] = np.average(costs[dearest], weights=None if weight is None else weight[dearest])
    return evened


def mean_costs(y: np.ndarray, stakes: np.ndarray, weight: np.ndarray | None) -> np.ndarray:
    """Actual class by predicted class: the matrix that prices treating everyone alike as the stakes do."""
    cases = np.ones(len(y)) if weight is None else weight
    alarm, miss = np.bincount(y, cases * cost_if_wrong(y, stakes), 2) / np.bincount(y, cases, 2).clip(1e-300)
    return np.array([[0, alarm], [miss, 0]])
