"""Many ridge regressions on one sparse matrix at once, by conjugate gradients."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from .cross_fitting import Parts

TOLERANCE = 0.02  # what may be left of the first gradient
MOST_STEPS = 40
PENALTIES = np.array([100, 30, 10, 3, 1, 0.3], np.float32)
PENALTY_ROWS = 20_000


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


class JointRidge:
    """One ridge on several blocks of columns, so that each block is credited only with what the others lack."""

    def __init__(
        self, blocks: Sequence[sparse.csr_array], signals: np.ndarray, weight: np.ndarray, parts: Parts
    ) -> None:
        self._blocks, self._parts = blocks, parts
        X, weight = sparse.csr_array(sparse.hstack(blocks, format="csr")), weight.astype(np.float32)[:, None]
        penalties = np.full(parts.learns_from.shape[1], _best_penalty(X, signals[:, :1], weight, parts))
        fits = [solve_ridges(X, signal[:, None], weight * parts.learns_from, penalties) for signal in signals.T]
        starts = np.cumsum([block.shape[1] for block in blocks])[:-1]  # pyright: ignore[reportOptionalSubscript]
        self._weights = np.split(np.stack(fits, axis=-1), starts)  # for each block: its columns by fits by signals

    def weights(self, block: int, signal: int) -> np.ndarray:
        """The block's columns by fits."""
        return self._weights[block][..., signal]

    def share(self, block: int, signal: int) -> np.ndarray:
        """What the block adds for each row, by a fit that has not seen the row."""
        return self._parts.own(self._blocks[block] @ self.weights(block, signal))

    def predicted(self, signal: int) -> np.ndarray:
        return np.sum([self.share(block, signal) for block in range(len(self._blocks))], axis=0)


def _best_penalty(X: sparse.csr_array, signal: np.ndarray, weight: np.ndarray, parts: Parts) -> np.float32:
    """The one that predicts the last part best."""
    rows = slice(None, None, 1 + len(signal) // PENALTY_ROWS)
    X, signal, weight, tested = X[rows], signal[rows], weight[rows], parts.of_row[rows] == parts.of_row.max()
    known = np.repeat(weight * ~tested[:, None], len(PENALTIES), axis=1)
    errors = X[tested] @ solve_ridges(X, signal, known, PENALTIES) - signal[tested]
    return np.float32(PENALTIES[(weight[tested] * errors**2).sum(axis=0).argmin()])
