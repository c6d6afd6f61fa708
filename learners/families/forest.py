"""Trees on bootstrap samples, each node drawing the square root of the columns."""

from typing import Any

import numpy as np
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor

from ...schemas.brief import Effort
from ..binary_trees import as_arrays, leaf_values
from ..encoding import rank_levels, ranked
from ..learner import Learner, Settings, Shape, by_effort

TREES = {"quick": 30, "normal": 30, "thorough": 120}


class Forest(Learner):
    name = "forest"
    base_explainability = 0.2
    losses = ("squared", "poisson")
    setting_names = RandomForestClassifier().get_params()
    most_cells = 6e5
    work = 3
    columns_at_a_node: Any = "sqrt"

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        # Large leaves are what let a forest compete on stability.
        sizes = {max(1, round(share * shape.rows)) for share in by_effort(effort, [0.015], [0.002], [0])}
        common = {"n_estimators": TREES[effort], **cls._loss_setting(shape)}
        return [{**common, "min_samples_leaf": size} for size in sorted(sizes, reverse=True)]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.ranks_ = rank_levels(X, y, self.levels, self.kind, weight)
        options = {"max_features": self.columns_at_a_node, "random_state": self.seed, "n_jobs": self.threads}
        options |= {"criterion": "poisson"} if self._loss() == "poisson" else {}
        kind = self.kind.choose(RandomForestClassifier, RandomForestRegressor)
        forest: Any = kind(**options | self._other_settings("loss"))
        forest.fit(ranked(X, self.ranks_), y, sample_weight=weight)
        self.trees_ = as_arrays([member.tree_ for member in forest.estimators_])
        self.present_ = forest.classes_ if self.classes else None

    def predict(self, X: np.ndarray) -> np.ndarray:
        blocks = leaf_values(self.trees_, ranked(X, self.ranks_).astype(np.float32))  # as the trees were grown
        return self._over_all_classes(np.vstack([values.mean(axis=0) for values in blocks]), self.present_)

    def describe(self) -> str:
        return f"a random forest of {len(self.trees_['roots'])} decision trees"
