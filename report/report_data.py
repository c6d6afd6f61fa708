"""Everything that the report of a run tells."""

from dataclasses import dataclass, field
from datetime import date
from typing import NamedTuple

from ..schemas.brief import Brief
from ..schemas.building import Aim, Derived, Distance, Measured
from ..schemas.contract import Contract, Target
from ..schemas.criteria import Criterion
from ..schemas.evidence import CutOff, Evidence
from ..schemas.explanation import Driver, Explanation
from ..schemas.findings import Code
from ..schemas.kinds import Kind
from ..schemas.profile import Profile
from ..schemas.results import Policy, RunResult
from ..schemas.secrets import hide_password
from .figures import class_name, short

SLIGHT = 0.05  # of the strongest driver's effect


class Wording(NamedTuple):
    """How the first screen speaks of the cases and of their outcomes."""

    cases: str
    yes: str
    no: str
    that_are_yes: str
    that_are_no: str
    turned_out_yes: str


@dataclass(frozen=True, repr=False, eq=False)
class ReportData:
    brief: Brief
    result: RunResult
    profile: Profile
    explanation: Explanation
    evidence: Evidence
    contract: Contract | None = None
    written: date = field(default_factory=date.today)

    @property
    def target(self) -> Target:
        return Target(name=self.result.target, task=self.result.task, labels=self.result.labels)

    @property
    def kind(self) -> Kind:
        return self.result.kind

    @property
    def yes(self) -> str:
        """The positive class, as it is named in a sentence."""
        return class_name(self.result.target, self.result.positive)

    @property
    def no(self) -> str:
        return class_name(self.result.target, self.result.labels[0])

    @property
    def cases(self) -> int:
        """Those of the confusion matrix, in which a row counts by its weight."""
        return max(1, sum(map(sum, self.result.confusion or ())))

    @property
    def chosen_cut(self) -> CutOff | None:
        """What the model's own threshold does, with two classes."""
        return next((cut for cut in self.evidence.cut_offs if cut.chosen), None)

    @property
    def flagged_over_capacity(self) -> bool:
        capacity, cut = self.brief.evaluation.capacity, self.chosen_cut
        rounding = max(0.001, 1 / self.result.rows.holdout)
        return capacity is not None and cut is not None and cut.flagged - capacity >= rounding

    @property
    def asked_metrics(self) -> set[str]:
        """The run's own, and those that a criterion names."""
        asked = {self.result.metric, *(Criterion.parse(text).metric for text in self.brief.evaluation.criteria)}
        return asked | {"accuracy"} if "misclassification" in asked else asked

    @property
    def rivals(self) -> list[Policy]:
        """What the model's cost has to beat: the cheapest blanket policy that is allowed, then today's way."""
        policies = self.result.money.policies if self.result.money else ()
        blankets = [policy for policy in policies if policy.kind == "blanket" and not policy.over_capacity]
        return [*blankets[:1], *(policy for policy in policies if policy.kind == "incumbent")]

    @property
    def reads_keys(self) -> bool:
        """Whether a key or free text is an input. The model's rules may then quote its values."""
        private = {
            finding.column for finding in self.result.findings if finding.code in (Code.IDENTIFIER, Code.FREE_TEXT)
        }
        private |= {column.name for column in self.profile.columns if column.type == "text"}
        return not {*private, self.result.split.group_column}.isdisjoint(self.result.inputs)

    @property
    def validation(self) -> str | None:
        """The source of the holdout, where the brief gives one."""
        source = self.brief.data.validation
        return short(hide_password(source), 200) if source else None

    @property
    def outcome(self) -> Measured | None:
        """How [outcome] made the target."""
        recipe = self.contract.by_name()[self.result.target].built if self.contract else None
        return recipe if isinstance(recipe, Measured) else None

    @property
    def aim(self) -> Aim | None:
        """Who does what by when, where that is what a high score means."""
        return self.outcome.aim if self.outcome and self.result.positive != "0" else None

    @property
    def wording(self) -> Wording:
        if self.aim:
            return Wording(self.aim.whos, "'yes'", "'no'", "who do so", "who do not", "did so")
        yes, no = (self.yes, self.no) if self.kind.has_positive else ("", "")
        return Wording("cases", yes, no, f"that are {yes}", f"that are {no}", f"turned out {yes}")

    @property
    def summaries(self) -> set[str]:
        return {column.name for column in self.contract.columns if column.is_summary} if self.contract else set()

    @property
    def unused_summaries(self) -> set[str]:
        """Events give them by the dozen, so they are counted with their table and not listed."""
        return self.summaries - set(self.result.inputs)

    @property
    def unproven(self) -> list[str]:
        """The strongest inputs that may not be known before the outcome.

        The time and a summary of earlier events always are, and the brief has answered for those in data.known.
        """
        known = {name.casefold() for name in (*self.summaries, *self.brief.data.known)}
        return [
            short(each.column) for each in self.strongest if each.column.casefold() not in known and not each.of_time
        ]

    @property
    def unread(self) -> set[str]:
        """The columns that were offered or dropped, and that play no part in the model or in building its rows."""
        if self.contract is None:
            return set()
        columns, building = self.contract.by_name(), self.contract.building
        read = {*self.result.inputs, self.result.target, *(building.where.reads if building and building.where else ())}
        for column in reversed(self.contract.columns):  # a built column follows those that it is made from
            if column.name in read and isinstance(column.built, Derived):
                read.update(column.built.expression.reads)
            elif column.name in read and isinstance(column.built, Distance):
                read.add(column.built.date)
        read.update(key for table in self.contract.related.values() if table.link for key in table.link.key)
        return {name for name, column in columns.items() if column.role in ("input", "dropped")} - read

    @property
    def strongest(self) -> list[Driver]:
        """The drivers worth naming."""
        drivers = self.explanation.drivers
        return [driver for driver in drivers if driver.share >= SLIGHT * drivers[0].share]
