"""What the brief promised beyond its metric, held against a batch: bounds, grades and fairness."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...judging.effects import percent
from ...measures.conformal import check_bounds
from ...measures.grades import grade_table
from ...measures.outcome import Outcome
from ...schemas.bounds import BoundsCheck
from ...schemas.criteria import Criterion
from ...schemas.fairness import Audit, GroupFigures
from ...schemas.grades import Grade
from ...schemas.monitoring import LEAST_ROWS
from ...store.model import StoredModel
from ..evaluation.fairness import audit_groups, impact_checks
from .scored import ScoredRows


@dataclass(frozen=True, repr=False)
class Promises:
    interval: BoundsCheck | None = None
    grades: tuple[Grade, ...] = ()
    fairness: tuple[GroupFigures, ...] = ()
    audit: Audit | None = None

    def broken(self, criteria: Sequence[str]) -> Iterator[str]:
        if self.interval and self.interval.too_narrow:
            held, meant = percent(self.interval.cover.share), f"{100 * self.interval.level:g}%"
            yield f"The bounds held {held} of the outcomes, where they should hold {meant}."
        for grade in self.grades:
            if grade.exceeded:
                rate, limit = percent(grade.actual or 0), f"{100 * grade.up_to:g}%"
                yield f"Grade {grade.grade} has a rate of {rate}, clearly over its limit of {limit}."
        for check in (
            impact_checks(self.audit, self.fairness, list(map(Criterion.parse, criteria))) if self.audit else ()
        ):
            if group := check.clearly_missed:
                ratio = f"{group.group} has {group.impact_ratio.value:.2f}"
                yield f"The criterion {check.criterion} clearly fails for {check.column}: {ratio}."


def check_promises(model: StoredModel, scored: ScoredRows, audited: pd.DataFrame) -> Promises:
    """`audited` has those of the audited columns that the batch has."""
    reference, known, interval, grades = model.reference, scored.known(), None, ()
    if reference.bounds and known.bounds is not None and len(known) >= LEAST_ROWS:
        low, high = known.bounds.T
        interval = check_bounds(low, high, known.outputs[:, 0], known.actual, reference.bounds.level, known.weight)
    if reference.grades:
        actual = scored.actual if scored.can_be_judged else np.full(len(scored), np.nan)
        grades = grade_table(scored.outputs[:, 1], actual, reference.grades, scored.weight)
    if model.result.audit is None or audited.columns.empty:
        return Promises(interval, grades)
    actual = np.nan_to_num(scored.actual).astype(model.target.kind.dtype)
    outcome = Outcome(
        actual, scored.outputs, model.predictor.rule.decide(scored.outputs, scored.stakes), weight=scored.weight
    )
    groups = audit_groups(model.result.audit, audited, outcome, model.target, known=~np.isnan(scored.actual))
    return Promises(interval, grades, groups, model.result.audit)
