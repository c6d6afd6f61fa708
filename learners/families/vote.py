"""Different families combined: the weighted mean of their calibrated probabilities, or of their numbers."""

from collections.abc import Collection
from typing import Self

import numpy as np

from ..calibration import calibrated
from ..learner import Learner
from . import families


class Vote(Learner):
    """`settings["members"]` lists each member's model, settings, weight and calibration."""

    name = "vote"
    base_explainability = 0.0
    least_effort = "normal"

    @classmethod
    def known_settings(cls) -> Collection[str]:
        return ("members",)

    def fit(self, X: np.ndarray, y: np.ndarray, sample_weight: np.ndarray | None = None) -> Self:
        self.members_ = [
            families()[member["model"]](member["settings"], self.levels, self.classes, self.seed, self.threads)
            for member in self.settings["members"]
        ]
        for learner in self.members_:
            learner.fit(X, y, sample_weight)
        return self

    def predict(self, X: np.ndarray) -> np.ndarray:
        pairs = zip(self.settings["members"], self.members_, strict=True)
        votes = [member["weight"] * calibrated(learner.predict(X), member["calibration"]) for member, learner in pairs]
        return np.sum(votes, axis=0)

    def describe(self) -> str:
        names = list(dict.fromkeys(member["model"] for member in self.settings["members"]))
        return f"a blend of the {', '.join(names[:-1])} and {names[-1]} models"
