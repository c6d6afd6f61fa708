"""The development rows: all that may be seen of how inputs relate to the target."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import wraps

import numpy as np

from ...schemas.building import Summary
from ...schemas.contract import Column, Target
from ...schemas.findings import Code
from ...schemas.kinds import Kind
from ...selection.dataset import Dataset
from ...tables import name_key
from .facts import Facts
from .skill import Sample, draw_sample, skill_of
from .table import TypedTable
from .verdicts import Verdicts

PRIVATE = (Code.IDENTIFIER, Code.FREE_TEXT)  # a column with such a finding may name people or the like


@dataclass(frozen=True, repr=False, eq=False)
class Development:
    table: TypedTable
    target: Target
    rows: Dataset
    group_column: str | None
    sample: Sample | None  # None where the rows hold too few outcomes to measure anything
    _skills: dict[str, float] = field(default_factory=dict)  # a cache

    def skill(self, name: str) -> float:
        if name not in self._skills:
            sample, values = self.sample, self.table.facts[name].values
            self._skills[name] = 0.0 if sample is None else skill_of(values[sample.rows], sample)
        return self._skills[name]

    def skills(self) -> dict[str, float]:
        """The skill of every input, strongest first."""
        names = sorted(self.table.having("input"), key=lambda name: -self.skill(name))
        return {name: self.skill(name) for name in names}

    def suspects(self) -> list[tuple[Column, Facts]]:
        """The inputs that could have been recorded after the outcome."""
        return [(column, facts) for column, facts in self.table.inputs() if not self._is_own_past(column)]

    def _is_own_past(self, column: Column) -> bool:
        """Whether it is the outcome at earlier dates, or the activity that [outcome] carries on."""
        outcome, summary = self.table.outcome, column.built
        if not isinstance(summary, Summary):
            return column.is_summary and outcome is not None
        if outcome is None or not summary.dated:
            return summary.dated and name_key(summary.column or "") == name_key(self.target.name)
        is_activity = summary.column is None or bool(summary.window) or summary.statistic in ("sum", "distinct")
        return is_activity or (summary.table == outcome.table and summary.column in outcome.reads)

    def is_private(self, name: str) -> bool:
        """Whether no message may quote its values. A key or text that is an input is as private as it was."""
        told = any(finding.column == name and finding.code in PRIVATE for finding in self.table.findings)
        return told or self.table.columns[name].key

    def values(self, name: str) -> np.ndarray:
        return self.table.facts[name].values[self.rows.rows]


LeakGuard = Callable[[Development, Sample], Verdicts]


def develop(table: TypedTable, rows: Dataset, group_column: str | None) -> Development:
    assert table.target is not None
    return Development(table, table.target, rows, group_column, draw_sample(rows, table.brief.modelling.seed))


def applies_to(*kinds: type[Kind]) -> Callable[[LeakGuard], LeakGuard]:
    """Mark a guard that has something to say only of these kinds of target."""

    def mark(guard: LeakGuard) -> LeakGuard:
        @wraps(guard)
        def if_it_applies(development: Development, sample: Sample) -> Verdicts:
            if isinstance(development.target.kind, kinds):
                yield from guard(development, sample)

        return if_it_applies

    return mark
