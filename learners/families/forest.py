"""Trees on bootstrap samples, each node drawing the square root of the columns."""

from collections.abc import Collection
from typing import Any, Self

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from ...schemas.brief import Effort
from ..encoding import rank_levels, ranked
from ..learner import Learner, Settings, Shape, by_effort

TREES = {"quick": 30, "normal": 50, "thorough": 120}


class Forest(Learner):
    name = "forest"
    base_explainability = 0.2
    most_cells = 6e5
    work = 3
    columns_at_a_node: Any = "sqrt"

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        # Large leaves are what let a forest compete on stability.
        sizes = {max(1, round(share * shape.rows)) for share in by_effort(effort, [0.015], [0.002], [0])}
        return [{"n_estimators": TREES[effort], "min_samples_leaf": size} for size in sorted(sizes, reverse=True)]

    @classmethod
    def known_settings(cls) -> Collection[str]:
        return RandomForestClassifier().get_params()

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.ranks_ = rank_levels(X, y, self.levels, self.classes)
        options = {"max_features": self.columns_at_a_node, "random_state": self.seed, "n_jobs": self.threads}
        kind = RandomForestClassifier if self.classes else RandomForestRegressor
        self.forest_: Any = kind(**{**options, **self.settings})
        self.forest_.fit(ranked(X, self.ranks_), y, sample_weight=sample_weight)
        # Threads would add the trees up in a different order each time.
        self.forest_.set_params(n_jobs=1)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        if not self.classes:
            return self.forest_.predict(ranked(X, self.ranks_))[:, None]
        return self._over_all_classes(self.forest_.predict_proba(ranked(X, self.ranks_)), self.forest_.classes_)

    def describe(self) -> str:
        return f"a random forest of {self.forest_.n_estimators} decision trees"
