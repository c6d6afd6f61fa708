"""A binary tree by Gini or squared error, pruned by cost and complexity."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from sklearn.tree import DecisionTreeClassifier, DecisionTreeRegressor

from ...schemas.brief import Effort
from ..binary_trees import as_arrays, cut_back, leaf_values
from ..encoding import rank_levels, ranked
from ..formula import Formula, Node, Test
from ..learner import Learner, Settings, Shape, by_effort, leaves_in_words, tree_explainability

# The share of the root's impurity that a split must remove, as in rpart's cp.
COMPLEXITIES = [0.05, 0.02, 0.01, 0.005, 0.003, 0.002, 0.001, 0.0005, 0.0002, 0.00005]
DEEPEST = 20


class Cart(Learner):
    """scikit-learn grows the tree. It is kept as plain arrays and read in double precision, as a database would."""

    name = "cart"
    base_explainability = 1.0
    losses = ("squared", "poisson")
    honours_monotone = True
    setting_names = ("complexity", *DecisionTreeClassifier().get_params())
    exportable = True
    is_tree = True
    staged = "complexity"

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        shares = [0.002] if shape.large else by_effort(effort, [0.01], [0.003], [0.03])
        sizes = sorted({max(1, int(share * shape.rows / max(1, shape.classes / 10))) for share in shares}, reverse=True)
        return [{"min_samples_leaf": size, "complexity": COMPLEXITIES, **cls._loss_setting(shape)} for size in sizes]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.ranks_ = rank_levels(X, y, self.levels, self.kind, weight)
        options = {"random_state": self.seed, "max_depth": DEEPEST, **self._other_settings(self.staged, "loss")}
        options |= {"criterion": "poisson"} if self._loss() == "poisson" else {}
        options |= {"monotonic_cst": self._directions()} if any(self._directions()) else {}
        grower: Any = self.kind.choose(DecisionTreeClassifier, DecisionTreeRegressor)(**options)
        tree = grower.fit(ranked(X, self.ranks_), y, sample_weight=weight).tree_
        self.rows_ = tree.weighted_n_node_samples.copy()
        self.tree_ = as_arrays([tree])
        self.tree_["cut"] = np.array([_tidy(cut) for cut in tree.threshold])
        if self.classes:  # one more row of the overall mix in each node, so that a small pure leaf claims no certainty
            shares, rows = self.tree_["value"], self.rows_[:, None]
            self.tree_["value"] = self._over_all_classes((shares * rows + shares[0]) / (rows + 1), grower.classes_)
        if any(self._directions()):
            self._keep_in_order()
        impurity = tree.impurity * self.rows_
        self.splits_ = np.array([self._pruned(impurity, share * impurity[0]) for share in self._stages()])

    def _keep_in_order(self) -> None:
        """Smoothing may undo the order of the leaves. Bound each side of a monotone split by its middle."""
        values, directions = self.tree_["value"][:, -1], self._directions()
        low, high = np.full(len(values), -np.inf), np.full(len(values), np.inf)
        for node, pair in self._inner_nodes():
            low[pair], high[pair] = low[node], high[node]
            if direction := directions[self.tree_["feature"][node]]:
                lower, higher = pair[::direction]
                high[lower] = low[higher] = values[pair].clip(low[node], high[node]).mean()
        np.clip(values, low, high, out=values)
        if self.classes:
            self.tree_["value"][:, 0] = 1 - values

    def _inner_nodes(self) -> list[tuple[int, list[int]]]:
        """Each with its two children. Parents come first."""
        return [(node, pair) for node, pair in enumerate(self.tree_["children"].tolist()) if node not in pair]

    def _pruned(self, impurity: np.ndarray, price: float) -> np.ndarray:
        """Which nodes still split when each leaf costs `price`."""
        cost, splits = (impurity + price).tolist(), np.zeros(len(impurity), dtype=bool)
        inner = self._inner_nodes()
        for node, (left, right) in reversed(inner):
            if cost[left] + cost[right] < cost[node]:
                cost[node], splits[node] = cost[left] + cost[right], True
        for node, pair in inner:
            splits[pair] &= splits[node]
        return splits

    def predict_stages(self, X: np.ndarray) -> Iterator[np.ndarray]:
        values = ranked(X, self.ranks_)
        for splits in self.splits_:
            yield np.hstack(list(leaf_values(cut_back(self.tree_, splits), values)))[0]

    def count_rows(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        nodes = np.arange(len(self.rows_))
        leaves = np.hstack(list(leaf_values({**self.tree_, "value": nodes}, ranked(X, self.ranks_))))[0]
        self.rows_ = np.bincount(leaves, minlength=len(nodes))
        for node, pair in reversed(self._inner_nodes()):
            self.rows_[node] = self.rows_[pair].sum()

    def explainability(self, stage: int = 0) -> float:
        return tree_explainability(int(self.splits_[stage].sum()) + 1)

    def describe(self) -> str:
        return f"a decision tree with {leaves_in_words(self.splits_[0].sum() + 1)}"

    def formula(self) -> Formula:
        return Formula("identity", (0.0,) * max(1, self.classes), (self._node(0),))

    def _node(self, index: int) -> Node:
        branches = ()
        if self.splits_[0, index]:
            branches = tuple(zip(self._tests(index), map(self._node, self.tree_["children"][index]), strict=True))
        return Node(tuple(self.tree_["value"][index]), float(self.rows_[index]), branches)

    def _tests(self, index: int) -> tuple[Test, Test]:
        feature, cut = int(self.tree_["feature"][index]), float(self.tree_["cut"][index])
        if not self.levels[feature]:
            right = float(self.tree_["blank_goes_right"][index])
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
