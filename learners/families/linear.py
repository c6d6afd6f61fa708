"""Regularised logistic or linear regression, in which each input may have its own curve."""

from collections.abc import Iterator

import numpy as np

from ...schemas.brief import VARIANCE_POWERS, Effort
from ...schemas.kinds import Kind
from ..additive.basis import build_basis, cell_matrix, curves_of, summed_effects
from ..additive.solver import Solver
from ..formula import Formula, apply_link
from ..learner import MANY_CLASSES, Learner, Settings, Shape

SHRINKAGES = [10, 3, 1, 0.3]  # times the penalties that the training rows themselves suggest
MOST_CURVES = 150
KINDS = {"squared": "linear", "poisson": "Poisson", "gamma": "gamma", "tweedie": "Tweedie"}


def has_room_for_curves(features: int, kind: Kind) -> bool:
    """The work grows with the outputs, and faster than the square of the features."""
    return features**2 * min(len(kind.watched), MANY_CLASSES) <= MOST_CURVES**2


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
        if has_room_for_curves(shape.features, shape.kind):
            # Given the choice, only curves get the log link: a straight line would carry an outlier into an exponent.
            variants += [(True, 2.0, link) for link in dict.fromkeys([shape.link, plain])]
            if effort == "thorough" and not shape.large:
                variants += [(True, pooling, shape.link) for pooling in (20.0, 0.3)]
        common = {"shrinkage": [1] if shape.large else SHRINKAGES, **cls._loss_setting(shape)}
        return [{"curves": curves, "pooling": pooling, "link": link, **common} for curves, pooling, link in variants]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        basis = build_basis(X, self.levels, self.settings["curves"], self._directions())
        cells = cell_matrix(X, self.levels, basis.knots)
        solver = Solver(cells, basis, y, weight, self._link(), self.classes, VARIANCE_POWERS[self._loss()] or 1)
        solver.learn_penalties(self.settings["pooling"])
        self.knots_ = basis.knots
        # A forward fold spans too few months to show what shrinking the season costs.
        seasons = [place for place, feature in enumerate(self.features) if feature["part"] == "month"]
        # For each stage, a row for each knot, level and blank, then the intercept.
        self.effects_ = np.array([solver.effects(shrinkage, seasons) for shrinkage in self._stages()])

    def predict_stages(self, X: np.ndarray) -> Iterator[np.ndarray]:
        every_stage = summed_effects(X, self.levels, self.knots_, np.hstack(list(self.effects_)))
        for sums in np.hsplit(every_stage, len(self.effects_)):
            yield apply_link(self._link(), sums)

    def describe(self) -> str:
        kind = "logistic regression" if self.classes else f"{KINDS[self._loss()]} regression"
        return f"a {kind} that gives each input its own curve" if self.settings["curves"] else f"a {kind}"

    def formula(self) -> Formula:
        intercept, curves = curves_of(self.levels, self.knots_, self.effects_[0])
        return Formula(self._link(), tuple(intercept), curves=curves)
