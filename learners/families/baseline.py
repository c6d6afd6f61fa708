"""The model that ignores the inputs."""

from typing import Self

import numpy as np

from ..learner import Learner


class Baseline(Learner):
    name = "baseline"
    base_explainability = 1.0

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.value_ = np.bincount(y, minlength=self.classes) / len(y) if self.classes else np.array([y.mean()])
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return np.tile(self.value_, (len(X), 1))
