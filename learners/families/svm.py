"""A kernel machine: exact on small tables, and on a sample of landmark rows on large ones."""

from typing import Any

import numpy as np
from sklearn.kernel_approximation import Nystroem
from sklearn.metrics.pairwise import rbf_kernel
from sklearn.svm import SVC, SVR

from ...schemas.brief import Effort
from ..encoding import dense, fit_dense, scaled_target
from ..formula import apply_link
from ..learner import Learner, Settings, Shape, by_effort

EXACT_UP_TO_ROWS = 1500
LANDMARKS = 500
BLOCK_ROWS = 10_000
MARGIN_SCALE = 2  # a margin of 1 then reads as a probability of about 0.9


class Svm(Learner):
    name = "svm"
    base_explainability = 0.1
    reads_time = False
    setting_names = ("C", "gamma", "link")
    least_effort = "thorough"
    most_cells = 1e6
    work = 3

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        pairs = by_effort(effort, [(1.0, 0.5)], [(10.0, 0.5), (1.0, 0.1)], [(10.0, 0.1), (30.0, 1.5)])
        return [{"C": cost, "gamma": gamma, "link": shape.link} for cost, gamma in pairs]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.encoding_ = fit_dense(X, self.levels)
        # `gamma` is relative to the inputs' spread, so that one grid suits every table.
        self.gamma_ = float(self.settings["gamma"] / (dense(X[:BLOCK_ROWS], self.encoding_).var(axis=0).sum() or 1))
        if self.classes:
            # Each class against the rest; of two classes, the second is enough.
            targets = np.where(self.kind.as_outputs(y)[:, self.kind.watched], 1.0, -1.0)
            centre, scale = 0.0, MARGIN_SCALE
        else:
            targets, centre, scale = scaled_target(y[:, None], self._link() == "log")
        weight = np.ones(len(y)) if weight is None else weight
        solve = self._exact if len(y) <= EXACT_UP_TO_ROWS else self._on_landmarks
        self.points_, coefficients, intercepts = solve(X, targets, weight)
        self.coefficients_, self.intercepts_ = coefficients * scale, intercepts * scale + centre
        if self._link() == "log":
            self.intercepts_ += self._shortfall(X[:BLOCK_ROWS], y[:BLOCK_ROWS], weight[:BLOCK_ROWS])

    def _exact(self, X: np.ndarray, targets: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, ...]:
        points = dense(X, self.encoding_)
        kernel = rbf_kernel(points, gamma=self.gamma_)
        coefficients, intercepts = np.zeros(targets.shape), targets[0].copy()
        for index in np.flatnonzero(np.ptp(targets, axis=0)):
            machine: Any = self.kind.choose(SVC, SVR)(C=self.settings["C"], kernel="precomputed")
            machine.fit(kernel, targets[:, index], sample_weight=weight)
            coefficients[machine.support_, index], intercepts[index] = machine.dual_coef_[0], machine.intercept_[0]
        support = coefficients.any(axis=1) | (np.arange(len(X)) == 0)
        return points[support], coefficients[support], intercepts

    def _on_landmarks(self, X: np.ndarray, targets: np.ndarray, weight: np.ndarray) -> tuple[np.ndarray, ...]:
        """The least-squares machine, whose sums can be gathered block by block."""
        landmarks = dense(X[np.random.default_rng(self.seed).choice(len(X), LANDMARKS, replace=False)], self.encoding_)
        mapping: Any = Nystroem(gamma=self.gamma_, n_components=LANDMARKS, random_state=self.seed).fit(landmarks)
        intercepts = np.average(targets, axis=0, weights=weight)
        gram, moments = np.eye(LANDMARKS) / self.settings["C"], np.zeros((LANDMARKS, targets.shape[1]))
        for start in range(0, len(X), BLOCK_ROWS):
            block = slice(start, start + BLOCK_ROWS)
            features = mapping.transform(dense(X[block], self.encoding_))
            weighted = features.T * weight[block]
            gram += weighted @ features
            moments += weighted @ (targets[block] - intercepts)
        return mapping.components_, mapping.normalization_.T @ np.linalg.solve(gram, moments), intercepts

    def predict(self, X: np.ndarray) -> np.ndarray:
        blocks = (dense(X[start : start + BLOCK_ROWS], self.encoding_) for start in range(0, len(X), BLOCK_ROWS))
        margins = np.vstack([rbf_kernel(rows, self.points_, gamma=self.gamma_) @ self.coefficients_ for rows in blocks])
        return apply_link(self._link(), margins + self.intercepts_)

    def describe(self) -> str:
        return "a support vector machine, which judges a case by its likeness to earlier ones"
