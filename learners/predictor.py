"""A whole model: preparation, learner, calibration and the rule that turns probabilities into a decision."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from .calibration import calibrated
from .families import restore_learner
from .families.points import Points
from .features import encode
from .learner import Learner, State
from .preparation import Preparation


def expected_saving(probability: np.ndarray, stakes: np.ndarray) -> np.ndarray:
    """What flagging each case saves on average, given its cost of a false alarm and of a miss."""
    return probability * stakes[:, 1] - (1 - probability) * stakes[:, 0]


@dataclass(frozen=True)
class Rule:
    """With two classes, flag at or above `threshold`. With more, predict the class of least expected cost.

    With costs by the row, flag where that is expected to save `least_saving` or more. `threshold` is then what this
    comes to for a typical case, and serves only where no row is at hand, as in the picture of a tree.
    """

    threshold: float | None = None
    costs: list[list[float]] | None = None
    least_saving: float | None = None

    def decide(self, outputs: np.ndarray, stakes: np.ndarray | None = None) -> np.ndarray:
        """Class codes, or for regression the numbers themselves."""
        if outputs.shape[1] == 1:
            return outputs[:, 0]
        if self.least_saving is not None and stakes is not None:
            return (expected_saving(outputs[:, 1], stakes) >= self.least_saving).astype(np.intp)
        if self.threshold is not None:
            return (outputs[:, 1] >= self.threshold).astype(np.intp)
        if self.costs is None:
            return outputs.argmax(axis=1)
        costs = np.array(self.costs)
        misses = costs.max(axis=1)
        if np.array_equal(costs, misses[:, None] * (1 - np.eye(len(costs)))):  # far quicker with many classes
            return (outputs * misses).argmax(axis=1)
        return (outputs @ costs).argmin(axis=1)


@dataclass(frozen=True, repr=False, eq=False)
class Predictor:
    preparation: Preparation
    learner: Learner
    calibration: list[float]
    rule: Rule
    one_sided_reasons: bool = True  # with two classes, they all speak for the answer given

    def finished(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None = None) -> Self:
        """Ready to be shown or stored, given the real training rows, prepared, and the cases that each stands for."""
        calibration = self.learner.absorb(self.calibration, X, weight)
        self.learner.count_rows(X, y, weight)
        return replace(self, calibration=calibration)

    def state(self) -> State:
        parts = {"preparation": vars(self.preparation), "learner": self.learner.state(), "rule": vars(self.rule)}
        return vars(self) | parts

    @classmethod
    def restore(cls, state: State) -> Self:
        learner = restore_learner(state["learner"])
        preparation, rule = Preparation(**state["preparation"]), Rule(**state["rule"])
        return cls(preparation, learner, state["calibration"], rule, state.get("one_sided_reasons", False))

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """Calibrated probabilities, one column a class; or a single column of predicted numbers."""
        return self.outputs_of_encoded(encode(frame, self.preparation.features)) * self.preparation.exposure_of(frame)

    def points(self, frame: pd.DataFrame) -> np.ndarray | None:
        """Each row's sum of points; None unless the model is a scorecard."""
        if not isinstance(self.learner, Points):
            return None
        return self.learner.total_points(self.preparation.transform(frame))

    def decide(self, frame: pd.DataFrame, outputs: np.ndarray) -> np.ndarray:
        return self.rule.decide(outputs, self.preparation.stakes_of(frame))

    def outputs_of_encoded(self, encoded: np.ndarray) -> np.ndarray:
        """For one unit of exposure."""
        outputs = calibrated(self.learner.predict(self.preparation.project(encoded)), self.calibration)
        return self.preparation.shifted(outputs, self.preparation.shift_of(encoded))
