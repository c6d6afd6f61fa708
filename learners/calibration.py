"""Sigmoid calibration: one slope on the log-probabilities and one shift a class, as a plain list [slope, *shifts]."""

import numpy as np
from scipy.optimize import minimize
from scipy.special import softmax

from .learner import MANY_CLASSES

FLOOR = 1e-4  # added to every probability, so that a pure leaf has a finite logarithm
SLOPE_RANGE = (0.01, 25.0)  # always positive, so that calibration never changes the ranking
MOST_STEPS, FEW_STEPS = 40, 6
SLOPE_PULL, SHIFT_PULL = 0.5, 0.02  # weak pulls towards "no change", which matter only on a handful of rows


def calibrated(outputs: np.ndarray, calibration: list[float]) -> np.ndarray:
    """An empty calibration changes nothing."""
    if not calibration:
        return outputs
    return softmax(calibration[0] * np.log(outputs + FLOOR).T + np.array(calibration[1:])[:, None], axis=0).T


def fit_calibration(probabilities: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None) -> list[float]:
    """Fit to out-of-fold probabilities."""
    weight = np.ones(len(y)) if weight is None else weight / weight.mean()
    logs, rows = np.ascontiguousarray(np.log(probabilities + FLOOR).T), np.arange(len(y))
    counts, of_actual = np.bincount(y, weight, len(logs)), logs[y, rows] @ weight

    # With many classes each shift moves the loss little. In units that allow for that, a few steps are enough.
    unit, steps = (np.sqrt(len(logs)), FEW_STEPS) if len(logs) > MANY_CLASSES else (1, MOST_STEPS)

    def loss_and_gradient(point: np.ndarray) -> tuple[float, np.ndarray]:
        slope, shifts = point[0], unit * point[1:]
        shares = softmax(slope * logs + shifts[:, None], axis=0)  # classes first: sums then run along whole rows
        pull = (SLOPE_PULL * (slope - 1) ** 2 + SHIFT_PULL * shifts @ shifts) / 2
        by_slope = (shares * logs).sum(axis=0) @ weight - of_actual + SLOPE_PULL * (slope - 1)
        gradient = np.array([by_slope, *unit * (shares @ weight - counts + SHIFT_PULL * shifts)])
        return (pull - np.log(shares[y, rows] + 1e-300) @ weight) / len(y), gradient / len(y)

    start, bounds = np.array([1.0, *np.zeros(len(logs))]), [SLOPE_RANGE, *[(-30 / unit, 30 / unit)] * len(logs)]
    found = minimize(loss_and_gradient, start, jac=True, method="L-BFGS-B", bounds=bounds, options={"maxiter": steps}).x
    return [float(found[0]), *(unit * found[1:]).tolist()]


def shifted_to(
    mix: np.ndarray, probabilities: np.ndarray, calibration: list[float], weight: np.ndarray | None = None
) -> list[float]:
    """The calibration, shifted until these probabilities average `mix`."""
    slope, shifts = calibration[0], np.array(calibration[1:])
    for _ in range(MOST_STEPS):
        found = np.average(calibrated(probabilities, [slope, *shifts]), axis=0, weights=weight)
        shifts += np.log((mix + 1e-9) / (found + 1e-9))
    return [slope, *shifts.tolist()]
