"""Different families combined: the weighted mean of their calibrated probabilities, or of their numbers."""

from typing import Self

import numpy as np

from ...schemas.brief import VARIANCE_POWERS
from ..calibration import calibrated
from ..learner import Learner, Member, State
from . import families, restore_learner


class Vote(Learner):
    """`settings["members"]` lists each member's model, settings, weight and calibration."""

    name = "vote"
    base_explainability = 0.0
    # Given members that do: the line-up leaves out the others.
    losses = tuple(VARIANCE_POWERS)
    honours_monotone = True
    setting_names = ("members",)
    least_effort = "normal"

    def _fit(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        self.members_ = [
            families()[member["model"]](
                member["settings"], self.levels, self.classes, self.seed, self.threads, self.features
            )
            for member in self.settings["members"]
        ]
        for learner in self.members_:
            learner.fit(X, y, weight)

    def state(self) -> State:
        return super().state() | {"fitted": {"members": [learner.state() for learner in self.members_]}}

    @classmethod
    def restore(cls, state: State) -> Self:
        members = [restore_learner(member) for member in state["fitted"]["members"]]
        return super().restore(state | {"fitted": {"members": members}})

    @property
    def exportable(self) -> bool:  # pyright: ignore[reportIncompatibleVariableOverride]
        return all(learner.exportable for learner in self.members_)

    def members(self) -> list[Member]:
        pairs = zip(self.members_, self.settings["members"], strict=True)
        return [Member(learner, member["weight"], member["calibration"]) for learner, member in pairs]

    def predict(self, X: np.ndarray) -> np.ndarray:
        votes = [share * calibrated(learner.predict(X), calibration) for learner, share, calibration in self.members()]
        return np.sum(votes, axis=0)

    def count_rows(self, X: np.ndarray, y: np.ndarray, weight: np.ndarray | None) -> None:
        for learner in self.members_:
            learner.count_rows(X, y, weight)

    def describe(self) -> str:
        names = list(dict.fromkeys(member["model"] for member in self.settings["members"]))
        return f"a blend of the {', '.join(names[:-1])} and {names[-1]} models"
