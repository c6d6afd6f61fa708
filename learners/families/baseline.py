"""The model that ignores the inputs."""

import numpy as np

from ...schemas.brief import VARIANCE_POWERS
from ..learner import Learner


class Baseline(Learner):
    name = "baseline"
    base_explainability = 1.0
    losses = tuple(VARIANCE_POWERS)
    honours_monotone = True

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        totals = np.bincount(y, weight, self.classes) if self.classes else None
        self.value_ = np.array([np.average(y, weights=weight)]) if totals is None else totals / totals.sum()

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.tile(self.value_, (len(X), 1))
