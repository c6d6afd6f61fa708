"""One rule on the best single column."""

from collections.abc import Collection
from itertools import pairwise
from typing import Self

import numpy as np

from ...schemas.brief import Effort
from ..encoding import as_frame, as_labels, known_levels
from ..form import Form, Node, Test
from ..learner import Learner, Settings, Shape
from ..oner import OneRClassifier

CLASSIC_MIN_ROWS = 6
SHARE_IN_A_WIDE_INTERVAL = 0.03


class OneR(Learner):
    name = "oner"
    base_explainability = 1.0
    regression = False
    exportable = True
    is_tree = True
    most_cells = 1e6

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        sizes = {CLASSIC_MIN_ROWS, max(CLASSIC_MIN_ROWS, int(shape.rows * SHARE_IN_A_WIDE_INTERVAL))}
        return [{"min_rows": size} for size in sorted(sizes)]

    @classmethod
    def known_settings(cls) -> Collection[str]:
        return OneRClassifier().get_params()

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.known_ = known_levels(X, self.levels)
        self.rule_ = OneRClassifier(**self.settings)
        self.rule_.fit(as_frame(X, self.known_), as_labels(y, self.classes), sample_weight=sample_weight)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        return self.rule_.predict_proba(as_frame(X, self.known_))

    def describe(self) -> str:
        return "one rule on a single input"

    def form(self) -> Form:
        rule, feature = self.rule_, int(self.rule_.feature_)
        unknown = frozenset(range(self.known_[feature], self.levels[feature]))
        if self.levels[feature]:
            tests = [Test(feature, frozenset([code]), blank_codes=unknown) for code in range(self.known_[feature])]
        else:
            cuts = [-np.inf, *rule.boundaries_.tolist(), np.inf]
            tests = [Test(feature, low=low, high=high, includes_high=False) for low, high in pairwise(cuts)]
        tests.append(Test(feature, frozenset(), blank=1.0, blank_codes=unknown))
        leaves = [Node(tuple(shares), rows) for shares, rows in zip(rule.probabilities_, rule.weight_, strict=True)]
        overall = np.average(rule.probabilities_, axis=0, weights=rule.weight_)
        root = Node(tuple(overall), rule.weight_.sum(), tuple(zip(tests, leaves, strict=True)))
        return Form("identity", (0.0,) * self.classes, (root,))
