"""Small trees, each weighted towards the rows that those before it got wrong."""

from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...schemas.brief import Effort
from ..binary_trees import as_arrays, leaf_values
from ..encoding import median, rank_levels, ranked
from ..learner import Learner, Settings, Shape

VOTE_SCALE = 4  # votes run from -1 to 1; this spreads them over the range of log-odds that calibration expects


class AdaBoost(Learner):
    name = "adaboost"
    base_explainability = 0.2
    setting_names = ("max_depth", "n_estimators", "learning_rate")
    least_effort = "thorough"
    most_cells = 1e5
    work = 3

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        depth = 2 if shape.classes == 2 else 4
        return [{"max_depth": depth, "n_estimators": 25 if effort == "quick" else 50, "learning_rate": 0.5}]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.ranks_ = rank_levels(X, y, self.levels, self.kind, weight)
        values = ranked(X, self.ranks_)
        self.medians_ = np.array([median(column) for column in values.T])
        self.with_gaps_ = np.flatnonzero(np.isnan(values).any(axis=0))
        tree = self.kind.choose(DecisionTreeClassifier, DecisionTreeRegressor)(max_depth=self.settings["max_depth"])
        kind = self.kind.choose(AdaBoostClassifier, AdaBoostRegressor)
        ensemble: Any = kind(tree, random_state=self.seed, **self._other_settings("max_depth"))
        ensemble.fit(self._filled(X), y, sample_weight=weight)
        self.trees_ = as_arrays([member.tree_ for member in ensemble.estimators_])
        self.weights_ = ensemble.estimator_weights_
        self.present_ = ensemble.classes_ if self.classes else None

    def _filled(self, X: np.ndarray) -> np.ndarray:
        values = ranked(X, self.ranks_)
        blank = np.isnan(values)
        return np.hstack([np.where(blank, self.medians_, values), blank[:, self.with_gaps_]], dtype=np.float32)

    def predict(self, X: np.ndarray) -> np.ndarray:
        blocks = map(self._vote if self.classes else self._median, leaf_values(self.trees_, self._filled(X)))
        return self._over_all_classes(np.vstack(list(blocks)), self.present_)

    def _vote(self, shares: np.ndarray) -> np.ndarray:
        """A tree gives its weight to one class, and takes as much from the others together."""
        weights, classes = self.weights_[: len(shares), None, None], shares.shape[2]
        chosen = shares.argmax(axis=2, keepdims=True) == np.arange(classes)
        votes = np.where(chosen, weights, -1 / max(1, classes - 1) * weights).sum(axis=0) / self.weights_.sum()
        return softmax(VOTE_SCALE * votes, axis=1)

    def _median(self, numbers: np.ndarray) -> np.ndarray:
        return np.quantile(numbers, 0.5, axis=0, weights=self.weights_[: len(numbers)], method="inverted_cdf")

    def describe(self) -> str:
        return f"a weighted vote of {len(self.trees_['roots'])} small decision trees (AdaBoost)"
