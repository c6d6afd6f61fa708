"""Many ridge regressions on one sparse matrix at once, by conjugate gradients."""

import numpy as np
from scipy import sparse

TOLERANCE = 0.02  # what may be left of the first gradient
MOST_STEPS = 40


def solve_ridges(X: sparse.csr_array, targets: np.ndarray, weights: np.ndarray, penalties: np.ndarray) -> np.ndarray:
    """Terms by problems. `targets` and `weights` are rows by problems, and each problem has its own penalty."""
    diagonal = X.power(2).T @ weights + penalties
    left = X.T @ (weights * targets)
    solution, direction = np.zeros_like(left), left / diagonal
    first = size = _dot(left, direction)
    for _ in range(MOST_STEPS):
        if np.all(size <= TOLERANCE**2 * first):
            break
        bent = X.T @ (weights * (X @ direction)) + penalties * direction
        length = size / _dot(direction, bent).clip(1e-30)
        solution += length * direction
        left -= length * bent
        scaled = left / diagonal
        size, before = _dot(left, scaled), size
        direction = scaled + size / before.clip(1e-30) * direction
    return solution


def _dot(one: np.ndarray, other: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->j", one, other)
