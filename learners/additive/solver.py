"""Penalised Newton steps, with each term's penalty learned from the training rows by MacKay's evidence rule.

An input that shows no effect is thereby shrunk to almost nothing, and a straight one keeps no curve. That is what
keeps the training figure close to the validation figure.
"""

from collections.abc import Sequence
from typing import Any

import numpy as np
from scipy import linalg, sparse
from scipy.optimize import isotonic_regression, nnls
from scipy.sparse.linalg import cg
from scipy.special import expit

from ..formula import Link
from ..learner import MANY_CLASSES
from .basis import Basis, TermKind

lapack: Any = linalg.lapack  # its functions are made at run time
FIRST_PENALTY = {
    TermKind.TREND: 10.0,
    TermKind.CURVE: 30.0,
    TermKind.LEVELS: 10.0,
    TermKind.BLANK: 3.0,
    TermKind.INTERCEPT: 1e-4,
}
PENALTY_RANGE = (0.03, 1e6)
EVIDENCE_ROUNDS = 5
MOST_STEPS = 25
MOST_STEPS_WITH_MANY_CLASSES = 3
SETTLED_GAIN = 0.02  # in log-likelihood
CURVATURE_ROWS = 10_000  # the curvature only steers the steps, so a sample of rows will do
MOST_FACTORED = 1500  # with more coefficients than this, steps come from conjugate gradients and penalties stay fixed


class Solver:
    def __init__(
        self,
        cells: sparse.csr_array,
        basis: Basis,
        y: np.ndarray,
        weight: np.ndarray | None,
        link: Link,
        classes: int,
        power: float = 1,
    ) -> None:
        """With the log link, the target's variance is taken to grow as this `power` of its mean."""
        self.power = power if link == "log" else 1
        self.cells, self.basis, self.link = cells, basis, link
        self.cells_by_row, self.shapes_by_cell = cells.T, basis.shapes.T
        self.weight = np.ones(len(y)) if weight is None else weight
        self.y, self.outputs = y, classes if link == "softmax" else 1
        mean = np.average(y, weights=weight)
        self.centre = mean if link == "identity" else 0.0
        self.scale = 1.0 if classes else (mean if link == "log" else y.std()) or 1.0
        self.sample = np.sort(np.random.default_rng(0).permutation(len(y))[:CURVATURE_ROWS])
        self.design = (cells[self.sample] @ basis.shapes).toarray()
        self.coefficients = np.zeros((self.outputs, len(basis.term)))
        self.sums = np.zeros((self.outputs, len(y)))
        self.penalties = np.array([FIRST_PENALTY[TermKind(kind)] for kind in basis.kind])
        self.dispersion = 1.0
        self.most_steps = MOST_STEPS if self.outputs <= MANY_CLASSES else MOST_STEPS_WITH_MANY_CLASSES
        self.curvatures: dict[int, np.ndarray] = {}  # by output
        self.factors: dict[int, tuple[np.ndarray, float, np.ndarray]] = {}
        self.factored = len(basis.term) <= MOST_FACTORED and len(basis.term) ** 2 * self.outputs < 5e7
        steps = [np.diff(basis.shapes[cells].toarray(), axis=0) for cells in basis.rising]
        self.steps = np.vstack(steps) if steps else None  # times the coefficients, none may be negative

    def learn_penalties(self, pooling: float) -> None:
        """`pooling` is how far each term's penalty is pulled towards that of its kind."""
        term, kind = self.basis.term, self.basis.kind
        for _ in range(min(EVIDENCE_ROUNDS, self.most_steps) if self.factored else 0):
            self._sweep(self.penalties[term], refresh=True)
            freedom = np.bincount(term, sum(map(self._freedom, range(self.outputs)))).clip(1e-9)
            size = np.bincount(term, (self.coefficients**2).sum(axis=0))
            usual = (np.bincount(kind, size) + 1e-3) / (np.bincount(kind, freedom) + 1e-2)
            learned = (freedom + pooling) / (size + pooling * usual[kind])
            self.penalties = np.where(kind == TermKind.INTERCEPT, self.penalties, learned.clip(*PENALTY_RANGE))
            if self.link in ("identity", "log"):
                slopes, curvatures = self._derivatives(self.sums[0], self._target(0))
                spare_rows = max(len(self.y) - freedom.sum(), len(self.y) / 10)
                self.dispersion = max(1e-8, np.sum(self.weight * slopes**2 / curvatures) / spare_rows)

    def effects(self, shrinkage: float, spared: Sequence[int] = ()) -> np.ndarray:
        """Cells by outputs, in the target's own units, with the learned penalties times `shrinkage`.

        The `spared` columns keep their penalties as they were learned.
        """
        penalties = (np.where(np.isin(self.basis.column, spared), 1, shrinkage) * self.penalties)[self.basis.term]
        for step in range(self.most_steps):
            if self._sweep(penalties, refresh=step % 4 == 3) < SETTLED_GAIN:
                break
        effects = self.basis.shapes @ self.coefficients.T
        for cells in self.basis.rising:  # mends rounding, and holds the order where steps were not factored
            effects[cells, 0] = isotonic_regression(effects[cells, 0]).x
        if self.link == "log":
            effects[-1] += np.log(self.scale)
        else:
            effects *= self.scale
            effects[-1] += self.centre
        return effects

    def _target(self, output: int) -> np.ndarray:
        return (self.y == output) * 1.0 if self.link == "softmax" else (self.y - self.centre) / self.scale

    def _derivatives(self, sums: np.ndarray, target: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The slope of each row's log-likelihood in its sum, and its expected curvature."""
        if self.link == "identity":
            return target - sums, np.ones(len(sums))
        if self.link == "log":
            mean = np.maximum(np.exp(sums), 1e-9)
            return (target - mean) * mean ** (1 - self.power), mean ** (2 - self.power)
        mean = expit(sums)
        return target - mean, np.maximum(mean * (1 - mean), 1e-9)

    def _loss(self, sums: np.ndarray, target: np.ndarray) -> float:
        if self.link == "log":
            sums = sums.clip(-50, 50)
            natural, cumulant = (
                np.exp(rate * sums) / rate if rate else sums for rate in (1 - self.power, 2 - self.power)
            )
        else:
            natural, cumulant = sums, sums**2 / 2 if self.link == "identity" else _softplus(sums)
        return float(self.weight @ (cumulant - target * natural)) / self.dispersion

    def _freedom(self, output: int) -> np.ndarray:
        """How far each coefficient is set by the rows rather than by its penalty, from 0 to 1."""
        penalties = self.penalties[self.basis.term]
        inverse_factor = lapack.dtrtri(self._factor(output, penalties), lower=1)[0]
        return 1 - penalties * (inverse_factor**2).sum(axis=0)

    def _factor(self, output: int, penalties: np.ndarray) -> np.ndarray:
        """The lower Cholesky factor. It is most of a step's work, so it is kept until what it rests on changes."""
        kept = self.factors.get(output)
        if kept is None or not np.array_equal(kept[0], penalties) or kept[1] != self.dispersion:
            curvature = self.curvatures[output] / self.dispersion
            np.fill_diagonal(curvature, curvature.diagonal() * (1 + 1e-10) + penalties)
            factor, fault = lapack.dpotrf(curvature.T, lower=1, overwrite_a=1)
            if fault:
                raise linalg.LinAlgError("the curvature is not positive definite")
            kept = self.factors[output] = penalties, self.dispersion, factor
        return kept[2]

    def _sweep(self, penalties: np.ndarray, refresh: bool) -> float:
        """One step for each output in turn, the others held still. Returns the gain."""
        if self.outputs == 1:
            return self._step(0, self.sums[0].copy(), penalties, refresh)
        gain, top = 0.0, self.sums.max(axis=0)
        total = np.exp(self.sums - top).sum(axis=0)  # kept up to date, so that a sweep is linear in the classes
        for output, sums in enumerate(self.sums):
            rivals = np.maximum(total - np.exp(sums - top), 1e-12 * total)
            gain += self._step(output, sums - top - np.log(rivals), penalties, refresh)
            total = rivals + np.exp(sums - top)
        return gain

    def _step(self, output: int, sums: np.ndarray, penalties: np.ndarray, refresh: bool) -> float:
        target, current = self._target(output), self.coefficients[output]
        slopes, curvatures = self._derivatives(sums, target)
        residuals = self.weight * slopes / self.dispersion
        slope = self.shapes_by_cell @ (self.cells_by_row @ residuals) - penalties * current
        row_weights = (self.weight * curvatures)[self.sample] * len(sums) / len(self.sample)
        move = self._direction(output, slope, row_weights, penalties, refresh)
        shift = self.cells @ (self.basis.shapes @ move)
        before = self._loss(sums, target) + penalties @ current**2 / 2
        for length in 0.5 ** np.arange(12):
            after = self._loss(sums + length * shift, target) + penalties @ (current + length * move) ** 2 / 2
            if after <= before:
                self.coefficients[output] += length * move
                self.sums[output] += length * shift
                return before - after
        return 0.0

    def _direction(
        self, output: int, slope: np.ndarray, row_weights: np.ndarray, penalties: np.ndarray, refresh: bool
    ) -> np.ndarray:
        if not self.factored:
            design = sparse.linalg.aslinearoperator(self.design)
            rows, ridge = (sparse.linalg.aslinearoperator(sparse.diags_array(d)) for d in (row_weights, penalties))
            return cg(design.T @ rows @ design / self.dispersion + ridge, slope, rtol=1e-2, maxiter=40)[0]
        if output not in self.curvatures or (refresh and self.link != "identity"):
            scaled = self.design * np.sqrt(row_weights)[:, None]
            self.curvatures[output] = scaled.T @ scaled
            self.factors.pop(output, None)
        factor = self._factor(output, penalties)
        move = lapack.dpotrs(factor, slope, lower=1)[0]
        if self.steps is None:
            return move
        # The best move that keeps the order, by its dual: least squares in multipliers that are not negative.
        pushes = linalg.solve_triangular(factor, self.steps.T, lower=True)
        multipliers = nnls(pushes, -factor.T @ (self.coefficients[output] + move), maxiter=50 * len(self.steps))[0]
        return move + linalg.solve_triangular(factor.T, pushes @ multipliers)


def _softplus(sums: np.ndarray) -> np.ndarray:
    """As `np.logaddexp(0, sums)`, which is several times slower."""
    return np.maximum(sums, 0) + np.log1p(np.exp(-np.abs(sums)))
