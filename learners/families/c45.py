"""A multiway tree by gain ratio, pruned."""

from collections.abc import Collection
from typing import Self

import numpy as np

from ...schemas.brief import Effort
from ..c45 import C45Classifier
from ..encoding import as_frame, as_labels, known_levels
from ..form import Form, Node, Test
from ..learner import Learner, Settings, Shape, by_effort, leaves_in_words, tree_explainability

CLASSIC_MIN_ROWS = 2
CLASSIC_UP_TO_ROWS = 1000  # on more rows the classic setting grows a tree that no one can read


class C45(Learner):
    name = "c45"
    base_explainability = 1.0
    regression = False
    exportable = True
    is_tree = True
    least_effort = "normal"
    most_cells = 3e5
    work = 2

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        shares = by_effort(effort, [0.01], [0 if shape.rows <= CLASSIC_UP_TO_ROWS else 0.004], [0, 0.025])
        sizes = {max(CLASSIC_MIN_ROWS, int(share * shape.rows)) for share in shares}
        return [{"min_rows": size} for size in sorted(sizes, reverse=True)]

    @classmethod
    def known_settings(cls) -> Collection[str]:
        return C45Classifier().get_params()

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.known_ = known_levels(X, self.levels)
        self.tree_ = C45Classifier(**self.settings)
        self.tree_.fit(as_frame(X, self.known_), as_labels(y, self.classes), sample_weight=sample_weight)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.tree_.predict_proba(as_frame(X, self.known_))

    def explainability(self, stage: int = 0) -> float:
        return tree_explainability(self.tree_.get_n_leaves())

    def describe(self) -> str:
        return f"a C4.5 decision tree with {leaves_in_words(self.tree_.get_n_leaves())}"

    def form(self) -> Form:
        return Form("identity", (0.0,) * self.classes, (self._node(0),))

    def _node(self, index: int) -> Node:
        tree, feature = self.tree_, int(self.tree_.feature_[index])
        branches = []
        for place in range(tree.n_children_[index] if feature >= 0 else 0):
            child, cut = tree.first_child_[index] + place, float(tree.threshold_[index])
            share = float(tree.share_[child])
            if self.levels[feature]:
                unknown = frozenset(range(self.known_[feature], self.levels[feature]))
                test = Test(feature, frozenset([place]), blank=share, blank_codes=unknown)
            else:
                test = Test(feature, low=cut, blank=share) if place else Test(feature, high=cut, blank=share)
            branches.append((test, self._node(child)))
        return Node(tuple(tree.probabilities_[index]), float(tree.weight_[index]), tuple(branches))
