"""One rule on the best single column."""

from itertools import pairwise

import numpy as np

from ...schemas.brief import Effort
from ...schemas.kinds import Classes
from ..encoding import as_frame, as_labels, known_levels, only_known
from ..formula import Formula, Node, Test
from ..learner import Learner, Settings, Shape
from ..oner import OneRClassifier, buckets_of

CLASSIC_MIN_ROWS = 6
SHARE_IN_A_WIDE_INTERVAL = 0.03


class OneR(Learner):
    name = "oner"
    base_explainability = 1.0
    setting_names = OneRClassifier().get_params()
    predicts = Classes
    exportable = True
    is_tree = True
    most_cells = 1e6

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        sizes = {CLASSIC_MIN_ROWS, max(CLASSIC_MIN_ROWS, int(shape.rows * SHARE_IN_A_WIDE_INTERVAL))}
        return [{"min_rows": size} for size in sorted(sizes)]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.known_ = known_levels(X, self.levels)
        rule = OneRClassifier(**self.settings).fit(as_frame(X, self.known_), as_labels(y, self.classes), weight)
        self.feature_, self.boundaries_ = rule.feature_, rule.boundaries_
        self.probabilities_, self.weight_ = rule.probabilities_, rule.weight_

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.probabilities_[self._buckets(X)]

    def count_rows(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.weight_ = np.bincount(self._buckets(X), minlength=len(self.weight_))

    def _buckets(self, X: np.ndarray) -> np.ndarray:
        known = self.known_[self.feature_]
        return buckets_of(only_known(X[:, self.feature_], known), range(known) or None, self.boundaries_)

    def describe(self) -> str:
        return "one rule on a single input"

    def formula(self) -> Formula:
        feature = self.feature_
        unknown = frozenset(range(self.known_[feature], self.levels[feature]))
        if self.levels[feature]:
            tests = [Test(feature, frozenset([code]), blank_codes=unknown) for code in range(self.known_[feature])]
        else:
            cuts = [-np.inf, *self.boundaries_.tolist(), np.inf]
            tests = [Test(feature, low=low, high=high, includes_high=False) for low, high in pairwise(cuts)]
        tests.append(Test(feature, frozenset(), blank=1.0, blank_codes=unknown))
        leaves = [Node(tuple(shares), rows) for shares, rows in zip(self.probabilities_, self.weight_, strict=True)]
        overall = np.average(self.probabilities_, axis=0, weights=self.weight_)
        root = Node(tuple(overall), self.weight_.sum(), tuple(zip(tests, leaves, strict=True)))
        return Formula("identity", (0.0,) * self.classes, (root,))
