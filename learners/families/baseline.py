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
        self.value_ = self.kind.baseline(y, weight)

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.tile(self.value_, (len(X), 1))
