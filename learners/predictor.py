"""A whole model: preparation, learner, calibration and the rule that turns probabilities into a decision."""

import numpy as np
import pandas as pd

from .calibration import calibrated
from .learner import Learner
from .preparation import Preparation


class Rule:
    """With two classes, flag at or above `threshold`. With more, predict the class of least expected cost."""

    def __init__(self, threshold: float | None = None, costs: list[list[float]] | None = None) -> None:
        self.threshold = threshold
        self.costs = costs

    def decide(self, outputs: np.ndarray) -> np.ndarray:
        """Class codes, or for regression the numbers themselves."""
        if outputs.shape[1] == 1:
            return outputs[:, 0]
        if self.threshold is not None:
            return (outputs[:, 1] >= self.threshold).astype(np.intp)
        return outputs.argmax(axis=1) if self.costs is None else (outputs @ np.array(self.costs)).argmin(axis=1)


class Predictor:
    def __init__(self, preparation: Preparation, learner: Learner, calibration: list[float], rule: Rule) -> None:
        self.preparation = preparation
        self.learner = learner
        self.calibration = calibration
        self.rule = rule

    def outputs(self, frame: pd.DataFrame) -> np.ndarray:
        """Calibrated probabilities, one column a class; or a single column of predicted numbers."""
        return self.outputs_of_matrix(self.preparation.transform(frame))

    def outputs_of_matrix(self, matrix: np.ndarray) -> np.ndarray:
        return calibrated(self.learner.predict(matrix), self.calibration)
