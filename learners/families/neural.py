"""A multilayer perceptron."""

from typing import Any

import numpy as np
from sklearn.neural_network import MLPClassifier, MLPRegressor

from ...schemas.brief import Effort
from ..encoding import dense, fit_dense, scaled_target
from ..formula import apply_link, link_for
from ..learner import Learner, Settings, Shape, by_effort

BATCH_ROWS = 128
UPDATES = 1000  # a fixed amount of work, whatever the table's size; the penalty `alpha` stops over-fitting
LEAST_PASSES = 5


class Neural(Learner):
    """scikit-learn fits the network. Only its weights are kept."""

    name = "neural"
    base_explainability = 0.1
    reads_time = False
    losses = ("squared", "poisson")
    setting_names = {"link", *MLPClassifier().get_params()} - {"activation"}
    least_effort = "thorough"
    most_cells = 1e6
    work = 3

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        return [
            {"hidden_layer_sizes": [48], "alpha": alpha, "link": shape.link, **cls._loss_setting(shape)}
            for alpha in by_effort(effort, [0.3], [2.0], [0.02])
        ]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.encoding_ = fit_dense(X, self.levels)
        options = {
            "batch_size": min(BATCH_ROWS, len(y)),
            "max_iter": max(LEAST_PASSES, min(300, UPDATES * BATCH_ROWS // len(y))),
            "learning_rate_init": 0.005,
            "random_state": self.seed,
        }
        network: Any = self.kind.choose(MLPClassifier, MLPRegressor)(**{**options, **self._other_settings("link")})
        if self._loss() == "poisson":  # the last layer then gives a logarithm
            target, centre, scale = y / (np.average(y, weights=weight) or 1), 0, 1
        else:
            target, centre, scale = (y, 0, 1) if self.classes else scaled_target(y, self._link() == "log")
        network.fit(dense(X, self.encoding_), target, sample_weight=weight)
        self.present_ = np.unique(y) if self.classes else np.empty(0)
        self.weights_ = [*network.coefs_[:-1], network.coefs_[-1] * scale]
        self.biases_ = [*network.intercepts_[:-1], network.intercepts_[-1] * scale + centre]
        if self._link() == "log":
            self.biases_[-1] += self._shortfall(X, y, weight)

    def predict(self, X: np.ndarray) -> np.ndarray:
        signal = dense(X, self.encoding_) @ self.weights_[0] + self.biases_[0]
        for weights, biases in zip(self.weights_[1:], self.biases_[1:], strict=True):
            signal = np.maximum(signal, 0) @ weights + biases
        outputs = apply_link(link_for(len(self.present_)) if self.classes else self._link(), signal)
        return self._over_all_classes(outputs, self.present_)

    def describe(self) -> str:
        return f"a neural network with {sum(len(biases) for biases in self.biases_[:-1])} hidden units"
