"""The development rows: all that may be seen of how inputs relate to the target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...schemas.contract import Column, Target
from ...schemas.findings import Code
from ...selection.splits import Split
from .facts import Facts
from .marks import States, states_of
from .skill import Sample, draw_sample, skill_of
from .study import Study


@dataclass(frozen=True, repr=False, eq=False)
class Development:
    study: Study
    target: Target
    split: Split

    @property
    def y(self) -> np.ndarray:
        return self.split.development.y

    @cached_property
    def sample(self) -> Sample | None:
        return draw_sample(self.split.development, self.study.brief.modelling.seed)

    @cached_property
    def _skills(self) -> dict[str, float]:
        return {}

    def skill(self, name: str) -> float:
        if name not in self._skills:
            sample, values = self.sample, self.study.facts[name].values
            self._skills[name] = 0.0 if sample is None else skill_of(values[sample.rows], sample)
        return self._skills[name]

    def skills(self) -> dict[str, float]:
        """The skill of every column that is still an input, strongest first."""
        names = sorted(self.study.having("input"), key=lambda name: -self.skill(name))
        return {name: self.skill(name) for name in names}

    def suspects(self) -> list[tuple[Column, Facts]]:
        """The inputs that could have been recorded after the outcome. Summaries of earlier events cannot."""
        return [(column, facts) for column, facts in self.study.inputs() if not column.is_summary]

    def is_private(self, name: str) -> bool:
        """Whether its values name people or the like. A key or text that is an input is as private as it was."""
        return self.study.columns[name].key or name in self._unquotable

    @cached_property
    def _unquotable(self) -> set[str | None]:
        return {finding.column for finding in self.study.findings if finding.code in (Code.IDENTIFIER, Code.FREE_TEXT)}

    def states(self, name: str, sample: Sample) -> States:
        return states_of(self.study.facts[name], sample.rows, self.is_private(name))

    def values(self, name: str) -> np.ndarray:
        return self.study.facts[name].values[self.split.development.rows]

    def blank(self, name: str) -> np.ndarray:
        return self.study.facts[name].blank[self.split.development.rows]

    def independent_rows(self, among: np.ndarray) -> int:
        """How many of the marked rows count as evidence: one for each group."""
        if (groups := self.split.development.groups) is None:
            return int(np.count_nonzero(among))
        return int(np.count_nonzero(np.bincount(groups[among])))
