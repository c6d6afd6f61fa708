"""Everything that the report of a run tells."""

from dataclasses import dataclass, field
from datetime import date

from ..schemas.brief import Brief
from ..schemas.contract import Target
from ..schemas.evidence import Evidence
from ..schemas.explanation import Driver, Explanation
from ..schemas.profile import Profile
from ..schemas.results import RunResult

SLIGHT = 0.05  # of the strongest driver's effect


@dataclass(frozen=True, repr=False, eq=False)
class Story:
    brief: Brief
    result: RunResult
    profile: Profile
    explanation: Explanation
    evidence: Evidence
    written: date = field(default_factory=date.today)

    @property
    def target(self) -> Target:
        return Target(name=self.result.target, task=self.result.task, labels=self.result.labels)

    @property
    def strongest(self) -> list[Driver]:
        """The drivers worth naming."""
        drivers = self.explanation.drivers
        return [own for own in drivers if own.share >= SLIGHT * drivers[0].share]
