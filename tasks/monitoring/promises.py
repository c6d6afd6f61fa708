"""What the brief promised beyond its metric, held against a batch: bounds and grades."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ...measures.conformal import check_bounds
from ...measures.grades import grade_table
from ...schemas.bounds import BoundsCheck
from ...schemas.grades import Grade
from ...schemas.monitoring import LEAST_ROWS
from ...store.effects import percent
from ...store.model import StoredModel
from .scored import ScoredRows


@dataclass(frozen=True, repr=False)
class Promises:
    interval: BoundsCheck | None = None
    grades: tuple[Grade, ...] = ()

    def broken(self) -> Iterator[str]:
        if self.interval and self.interval.too_narrow:
            held, meant = percent(self.interval.cover.share), f"{100 * self.interval.level:g}%"
            yield f"The bounds held {held} of the outcomes, where they should hold {meant}."
        for grade in self.grades:
            if grade.exceeded:
                rate, limit = percent(grade.actual or 0), f"{100 * grade.up_to:g}%"
                yield f"Grade {grade.grade} has a rate of {rate}, clearly over its limit of {limit}."


def check_promises(model: StoredModel, scored: ScoredRows) -> Promises:
    reference, known, interval, grades = model.reference, scored.known(), None, ()
    if reference.bounds and known.bounds is not None and len(known) >= LEAST_ROWS:
        low, high = known.bounds.T
        interval = check_bounds(low, high, known.outputs[:, 0], known.actual, reference.bounds.level, known.weight)
    if reference.grades:
        actual = scored.actual if scored.can_be_judged else np.full(len(scored), np.nan)
        grades = grade_table(scored.outputs[:, 1], actual, reference.grades, scored.weight)
    return Promises(interval, grades)
