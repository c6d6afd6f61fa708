"""The model that ignores the inputs."""

import numpy as np

from ..learner import Learner


class Baseline(Learner):
    name = "baseline"
    base_explainability = 1.0

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.value_ = np.bincount(y, minlength=self.classes) / len(y) if self.classes else np.array([y.mean()])

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.tile(self.value_, (len(X), 1))
