"""A multiway tree by gain ratio, pruned."""

import numpy as np

from ...schemas.brief import Effort
from ...schemas.kinds import Classes
from ..c45 import C45Classifier
from ..c45.tree import LEAF, MultiwayTree
from ..encoding import as_frame, as_labels, known_levels, only_known
from ..formula import Formula, Node, Test
from ..learner import Learner, Settings, Shape, by_effort, leaves_in_words, tree_explainability
from ..table_classifier import TrainingRows

CLASSIC_MIN_ROWS = 2
CLASSIC_UP_TO_ROWS = 1000  # on more rows the classic setting grows a tree that no one can read


class C45(Learner):
    name = "c45"
    base_explainability = 1.0
    setting_names = C45Classifier().get_params()
    predicts = Classes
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

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.known_ = known_levels(X, self.levels)
        tree = C45Classifier(**self.settings).fit(as_frame(X, self.known_), as_labels(y, self.classes), weight)
        self.feature_, self.threshold_, self.probabilities_ = tree.feature_, tree.threshold_, tree.probabilities_
        self.first_child_, self.n_children_ = tree.first_child_, tree.n_children_
        self.weight_, self.share_ = tree.weight_, tree.share_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self._tree().class_shares(only_known(X, self.known_).T.copy(), self.share_, self.probabilities_)

    def count_rows(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        rows = TrainingRows(only_known(X, self.known_).T.copy(), y, np.ones(len(y)))
        self.weight_ = self._tree().class_weights(rows, self.classes).sum(axis=1)

    def _tree(self) -> MultiwayTree:
        return MultiwayTree(self.feature_, self.threshold_, self.first_child_, self.n_children_)

    def explainability(self, stage: int = 0) -> float:
        return tree_explainability(np.sum(self.feature_ == LEAF))

    def describe(self) -> str:
        return f"a C4.5 decision tree with {leaves_in_words(np.sum(self.feature_ == LEAF))}"

    def formula(self) -> Formula:
        return Formula("identity", (0.0,) * self.classes, (self._node(0),))

    def _node(self, index: int) -> Node:
        feature, cut, branches = int(self.feature_[index]), float(self.threshold_[index]), []
        for place in range(self.n_children_[index]):
            child = self.first_child_[index] + place
            share = float(self.share_[child])
            if self.levels[feature]:
                unknown = frozenset(range(self.known_[feature], self.levels[feature]))
                test = Test(feature, frozenset([place]), blank=share, blank_codes=unknown)
            else:
                test = Test(feature, low=cut, blank=share) if place else Test(feature, high=cut, blank=share)
            branches.append((test, self._node(child)))
        return Node(tuple(self.probabilities_[index]), float(self.weight_[index]), tuple(branches))
