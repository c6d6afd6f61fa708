"""Regularised logistic or linear regression, in which each input may have its own curve."""

from collections.abc import Iterator

import numpy as np

from ...schemas.brief import VARIANCE_POWERS, Effort
from ..additive.basis import build_basis, cell_matrix, cell_starts
from ..additive.solver import Solver
from ..formula import Curve, Formula, apply_link
from ..learner import Learner, Settings, Shape, by_effort

SHRINKAGES = [10, 3, 1, 0.3]  # times the penalties that the training rows themselves suggest
MOST_CURVES = 150
KINDS = {"squared": "linear", "poisson": "Poisson", "gamma": "gamma", "tweedie": "Tweedie"}
BLOCK_ROWS = 50_000


class Linear(Learner):
    name = "linear"
    base_explainability = 0.8
    losses = tuple(VARIANCE_POWERS)
    honours_monotone = True
    setting_names = ("curves", "pooling", "link", "shrinkage")
    exportable = True
    staged = "shrinkage"
    work = 2

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        plain = "identity" if shape.loss == "squared" else "log"
        variants = [(False, 4.0, plain)]
        if shape.features <= MOST_CURVES:
            # Given the choice, only curves get the log link: a straight line would carry an outlier into an exponent.
            variants += [(True, 2.0, link) for link in dict.fromkeys([shape.link, plain])]
            variants += (
                [] if shape.large else by_effort(effort, [], [(True, 20.0, shape.link)], [(True, 0.3, shape.link)])
            )
        common = {"shrinkage": [1] if shape.large else SHRINKAGES, **cls._loss_setting(shape)}
        return [{"curves": curves, "pooling": pooling, "link": link, **common} for curves, pooling, link in variants]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        basis = build_basis(X, self.levels, self.settings["curves"], self._directions())
        cells = cell_matrix(X, self.levels, basis.knots)
        solver = Solver(cells, basis, y, weight, self._link(), self.classes, VARIANCE_POWERS[self._loss()] or 1)
        solver.learn_penalties(self.settings["pooling"])
        self.knots_ = basis.knots
        # For each stage, a row for each knot, level and blank, then the intercept.
        self.effects_ = np.array([solver.effects(shrinkage) for shrinkage in self._stages()])

    def predict_stages(self, X: np.ndarray) -> Iterator[np.ndarray]:
        blocks = (cell_matrix(X[at : at + BLOCK_ROWS], self.levels, self.knots_) for at in range(0, len(X), BLOCK_ROWS))
        every_stage = np.hstack(list(self.effects_))
        for sums in np.hsplit(np.vstack([cells @ every_stage for cells in blocks]), len(self.effects_)):
            yield apply_link(self._link(), sums)

    def describe(self) -> str:
        kind = "logistic regression" if self.classes else f"{KINDS[self._loss()]} regression"
        return f"a {kind} that gives each input its own curve" if self.settings["curves"] else f"a {kind}"

    def formula(self) -> Formula:
        *parts, intercept = np.split(self.effects_[0], cell_starts(self.levels, self.knots_)[1:])
        curves = (Curve(index, tuple(self.knots_[index]), effects) for index, effects in enumerate(parts))
        return Formula(self._link(), tuple(intercept[0]), curves=tuple(curves))
