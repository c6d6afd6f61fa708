"""The development rows: all that may be seen of how inputs relate to the target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from ...schemas.contract import Target
from ...selection.splits import Split
from .skill import Sample, draw_sample, skill_of
from .study import Study

STRONG_SKILL = 0.90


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
        sample = self.sample
        return {
            column.name: 0.0 if sample is None else skill_of(facts.values[sample.rows], sample)
            for column, facts in self.study.inputs()
        }

    def skills(self) -> dict[str, float]:
        """The skill of every column that is still an input, strongest first."""
        names = sorted(self.study.having("input"), key=lambda name: -self._skills[name])
        return {name: self._skills[name] for name in names}

    def values(self, name: str) -> np.ndarray:
        return self.study.facts[name].values[self.split.development.rows]

    def blank(self, name: str) -> np.ndarray:
        return self.study.facts[name].blank[self.split.development.rows]

    def independent_rows(self, among: np.ndarray) -> int:
        """How many of the marked rows count as evidence: one for each group."""
        if (groups := self.split.development.groups) is None:
            return int(np.count_nonzero(among))
        return int(np.count_nonzero(np.bincount(groups[among])))
