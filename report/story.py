"""Everything that the report of a run tells."""

from dataclasses import dataclass

from ..schemas.brief import Brief
from ..schemas.contract import Target
from ..schemas.evidence import Evidence
from ..schemas.explanation import Explanation
from ..schemas.profile import Profile
from ..schemas.results import RunResult


@dataclass(frozen=True, repr=False, eq=False)
class Story:
    brief: Brief
    result: RunResult
    profile: Profile
    explanation: Explanation
    evidence: Evidence

    @property
    def target(self) -> Target:
        return Target(name=self.result.target, task=self.result.task, labels=self.result.labels)
