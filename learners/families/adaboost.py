"""Small trees, each weighted towards the rows that those before it got wrong."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from scipy.special import softmax
from sklearn.ensemble import AdaBoostClassifier, AdaBoostRegressor
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...schemas.brief import Effort
from ..encoding import median, rank_levels, ranked
from ..learner import Learner, Settings, Shape

VOTE_SCALE = 4  # votes run from -1 to 1; this spreads them over the range of log-odds that calibration expects


class AdaBoost(Learner):
    name = "adaboost"
    base_explainability = 0.2
    least_effort = "thorough"
    most_cells = 1e5
    work = 3

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        depth = 2 if shape.classes == 2 else 4
        return [{"max_depth": depth, "n_estimators": 25 if effort == "quick" else 50, "learning_rate": 0.5}]

    @classmethod
    def known_settings(cls) -> Collection[str]:
        return ("max_depth", "n_estimators", "learning_rate")

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.ranks_ = rank_levels(X, y, self.levels, self.classes)
        values = ranked(X, self.ranks_)
        self.medians_ = np.array([median(column) for column in values.T])
        self.with_gaps_ = np.flatnonzero(np.isnan(values).any(axis=0))
        tree = (DecisionTreeClassifier if self.classes else DecisionTreeRegressor)(max_depth=self.settings["max_depth"])
        kind = AdaBoostClassifier if self.classes else AdaBoostRegressor
        self.ensemble_: Any = kind(tree, random_state=self.seed, **self._other_settings("max_depth"))
        self.ensemble_.fit(self._filled(X), y, sample_weight=sample_weight)
        return self

    def _filled(self, X: np.ndarray) -> np.ndarray:
        values = ranked(X, self.ranks_)
        blank = np.isnan(values)
        return np.hstack([np.where(blank, self.medians_, values), blank[:, self.with_gaps_]])

    def predict(self, X: np.ndarray) -> np.ndarray:
        if not self.classes:
            return self.ensemble_.predict(self._filled(X))[:, None]
        votes = self.ensemble_.decision_function(self._filled(X))
        votes = np.column_stack([-votes, votes]) / 2 if votes.ndim == 1 else votes
        return self._over_all_classes(softmax(VOTE_SCALE * votes, axis=1), self.ensemble_.classes_)

    def describe(self) -> str:
        return f"a weighted vote of {len(self.ensemble_.estimators_)} small decision trees (AdaBoost)"
