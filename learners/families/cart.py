"""A binary tree by Gini or squared error, pruned by cost and complexity."""

from collections.abc import Collection, Iterator
from typing import Any, Self

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...schemas.brief import Effort
from ..encoding import rank_levels, ranked
from ..form import Form, Node, Test
from ..learner import Learner, Settings, Shape, by_effort, leaves_in_words, tree_explainability

# The share of the root's impurity that a split must remove, as in rpart's cp.
COMPLEXITIES = [0.05, 0.02, 0.01, 0.005, 0.003, 0.002, 0.001, 0.0005, 0.0002, 0.00005]
DEEPEST = 20


class Cart(Learner):
    """scikit-learn grows the tree. It is kept as plain arrays and read in double precision, as a database would."""

    name = "cart"
    base_explainability = 1.0
    exportable = True
    is_tree = True
    staged = "complexity"

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        shares = [0.002] if shape.large else by_effort(effort, [0.01], [0.003], [0.03])
        sizes = sorted({max(1, int(share * shape.rows / max(1, shape.classes / 10))) for share in shares}, reverse=True)
        return [{"min_samples_leaf": size, "complexity": COMPLEXITIES} for size in sizes]

    @classmethod
    def known_settings(cls) -> Collection[str]:
        return ["complexity", *DecisionTreeClassifier().get_params()]

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.ranks_ = rank_levels(X, y, self.levels, self.classes)
        options = {"random_state": self.seed, "max_depth": DEEPEST, **self._other_settings(self.staged)}
        grower: Any = (DecisionTreeClassifier if self.classes else DecisionTreeRegressor)(**options)
        tree = grower.fit(ranked(X, self.ranks_), y, sample_weight=sample_weight).tree_
        self.feature_, self.rows_ = tree.feature.copy(), tree.weighted_n_node_samples.copy()
        self.children_ = np.column_stack([tree.children_left, tree.children_right])
        self.blank_goes_right_ = tree.missing_go_to_left == 0
        self.cut_ = np.array([_tidy(cut) for cut in tree.threshold])
        self.value_ = self._smoothed(tree.value[:, 0], grower) if self.classes else tree.value[:, 0].copy()
        impurity = tree.impurity * self.rows_
        self.splits_ = np.array([self._pruned(impurity, share * impurity[0]) for share in self._stages()])
        return self

    def _smoothed(self, shares: np.ndarray, grower: Any) -> np.ndarray:
        """One more row of the overall class mix in each node, so that a small pure leaf claims no certainty."""
        rows = self.rows_[:, None]
        return self._over_all_classes((shares * rows + shares[0]) / (rows + 1), grower.classes_)

    def _pruned(self, impurity: np.ndarray, price: float) -> np.ndarray:
        """Which nodes still split when each leaf costs `price`."""
        cost, splits = (impurity + price).tolist(), np.zeros(len(impurity), dtype=bool)
        for node, (left, right) in reversed(list(enumerate(self.children_.tolist()))):
            if left >= 0 and cost[left] + cost[right] < cost[node]:
                cost[node], splits[node] = cost[left] + cost[right], True
        for node in np.flatnonzero(self.children_[:, 0] >= 0):
            splits[self.children_[node]] &= splits[node]
        return splits

    def predict(self, X: np.ndarray) -> np.ndarray:
        return next(self.predict_stages(X))

    def predict_stages(self, X: np.ndarray) -> Iterator[np.ndarray]:
        values = ranked(X, self.ranks_)
        for splits in self.splits_:
            nodes = np.zeros(len(X), dtype=np.intp)
            moving = np.flatnonzero(splits[nodes])
            while len(moving):
                at = nodes[moving]
                value = values[moving, self.feature_[at]]
                right = np.where(np.isnan(value), self.blank_goes_right_[at], value > self.cut_[at])
                nodes[moving] = self.children_[at, right.astype(np.intp)]
                moving = moving[splits[nodes[moving]]]
            yield self.value_[nodes]

    def explainability(self, stage: int = 0) -> float:
        return tree_explainability(int(self.splits_[stage].sum()) + 1)

    def describe(self) -> str:
        return f"a decision tree with {leaves_in_words(self.splits_[0].sum() + 1)}"

    def form(self) -> Form:
        return Form("identity", (0.0,) * self.value_.shape[1], (self._node(0),))

    def _node(self, index: int) -> Node:
        branches = ()
        if self.splits_[0, index]:
            branches = tuple(zip(self._tests(index), map(self._node, self.children_[index]), strict=True))
        return Node(tuple(self.value_[index]), float(self.rows_[index]), branches)

    def _tests(self, index: int) -> tuple[Test, Test]:
        feature, cut = int(self.feature_[index]), float(self.cut_[index])
        if not self.levels[feature]:
            right = float(self.blank_goes_right_[index])
            above = Test(feature, frozenset(), blank=right) if np.isinf(cut) else Test(feature, low=cut, blank=right)
            return Test(feature, high=cut, blank=1 - right), above
        goes_right = np.array(self.ranks_[feature]) > cut
        left, right = (
            Test(feature, frozenset(np.flatnonzero(side[:-1]).tolist()), blank=float(side[-1]))
            for side in (~goes_right, goes_right)
        )
        return left, right


def _tidy(cut: float) -> float:
    """The shortest decimal that is the same cut in single precision, in which it was found."""
    if np.isinf(cut):
        return cut
    error = float(np.spacing(np.float32(abs(cut)))) / 2
    return next(
        short for digits in range(1, 18) if abs((short := float(f"{cut:.{digits}g}")) - cut) < error or short == cut
    )
