"""Each input as independent evidence: Gaussian for numbers, counts for categories."""

import numpy as np
from scipy.special import softmax

from ...schemas.brief import Effort
from ...schemas.kinds import Classes
from ..encoding import codes_with_blank
from ..learner import Learner, Settings, Shape

FURTHEST_DEVIATIONS = 10.0  # past this, one outlying number would overrule every other input


class NaiveBayes(Learner):
    name = "naive_bayes"
    base_explainability = 0.6
    setting_names = ("smoothing",)
    predicts = Classes
    least_effort = "normal"
    most_cells = 1e6

    @classmethod
    def recipes(cls, shape: Shape, effort: Effort) -> list[Settings]:
        return [{"smoothing": 1.0}]

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        weight = np.ones(len(y)) if weight is None else weight
        smoothing = self.settings["smoothing"]
        self.log_prior_ = np.log(np.bincount(y, weight, self.classes) + 1e-9)
        self.log_shares_: list[np.ndarray] = []
        self.moments_: list[np.ndarray] = []
        for column, levels in zip(X.T, self.levels, strict=True):
            # A number's two states are "known" and "blank", so that a telling gap counts as evidence.
            states = (levels or 1) + 1
            codes = codes_with_blank(column, levels) if levels else np.isnan(column).astype(np.intp)
            rows = np.bincount(codes * self.classes + y, weight, states * self.classes).reshape(states, -1)
            seen = rows.any(axis=1, keepdims=True)
            shares = (rows + smoothing) / (rows.sum(axis=0) + smoothing * seen.sum())
            self.log_shares_.append(np.where(seen, np.log(shares), 0.0))
            self.moments_.append(np.empty((0, self.classes)) if levels else self._moments(column, y, weight))

    def _moments(self, column: np.ndarray, y: np.ndarray, weight: np.ndarray) -> np.ndarray:
        """Each class's mean and deviation, with one row's worth of the overall ones mixed in."""
        known = ~np.isnan(column)
        values, y, weight = column[known], y[known], weight[known]
        if not len(values) or not values.var():
            return np.array([np.zeros(self.classes), np.ones(self.classes)])
        rows = np.bincount(y, weight, self.classes) + 1
        means = (np.bincount(y, weight * values, self.classes) + values.mean()) / rows
        variances = (np.bincount(y, weight * (values - means[y]) ** 2, self.classes) + values.var()) / rows
        return np.array([means, np.sqrt(variances)])

    def predict(self, X: np.ndarray) -> np.ndarray:
        evidence = np.tile(self.log_prior_, (len(X), 1))
        for column, levels, log_shares, moments in zip(X.T, self.levels, self.log_shares_, self.moments_, strict=True):
            if levels:
                evidence += log_shares[codes_with_blank(column, levels)]
                continue
            means, deviations = moments
            distance = np.minimum(np.abs(column[:, None] - means) / deviations, FURTHEST_DEVIATIONS)
            known = log_shares[0] - distance**2 / 2 - np.log(deviations)
            evidence += np.where(np.isnan(column)[:, None], log_shares[1], known)
        # Correlated inputs count their evidence many times over; undamped, most probabilities would round to 0 or 1.
        return softmax(evidence / np.sqrt(X.shape[1]), axis=1)

    def describe(self) -> str:
        return "a naive Bayes model, which adds up each input's evidence"
