"""Everything that the report of a run tells."""

from dataclasses import dataclass, field
from datetime import date

from ..schemas.brief import Brief
from ..schemas.contract import Target
from ..schemas.evidence import Evidence
from ..schemas.explanation import Driver, Explanation
from ..schemas.findings import Code
from ..schemas.profile import Profile
from ..schemas.results import Policy, RunResult

SLIGHT = 0.05  # of the strongest driver's effect


@dataclass(frozen=True, repr=False, eq=False)
class ReportData:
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
    def rivals(self) -> list[Policy]:
        """What the model's cost has to beat: the cheapest blanket policy that is allowed, then today's way."""
        policies = self.result.money.policies if self.result.money else ()
        blankets = [own for own in policies if own.kind == "blanket" and not own.over_capacity]
        return [*blankets[:1], *(own for own in policies if own.kind == "incumbent")]

    @property
    def reads_keys(self) -> bool:
        """Whether data.keep made a key or free text an input. The model's rules may then quote its values."""
        private = {own.column for own in self.result.findings if own.code in (Code.IDENTIFIER, Code.FREE_TEXT)}
        return not private.isdisjoint(self.result.inputs)

    @property
    def strongest(self) -> list[Driver]:
        """The drivers worth naming."""
        drivers = self.explanation.drivers
        return [own for own in drivers if own.share >= SLIGHT * drivers[0].share]
