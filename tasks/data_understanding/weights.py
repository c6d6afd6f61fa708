"""How much each row counts: data.weight, data.exposure and data.population_rate."""

import numpy as np

from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding
from ...tables import counted
from .study import Study, where_in_file


def check_amounts(study: Study) -> None:
    """Refuse a weight or an exposure that cannot be one, and leave out the rows where it is 0."""
    for role in ("weight", "exposure"):
        for name in study.having(role):
            facts = study.facts[name]
            if study.columns[name].type != "number":
                raise BadInput(f"data.{role} names '{name}', which holds no numbers. Name a column of numbers above 0.")
            # A row without an outcome is left out anyway.
            waiting = study.facts[study.named.target].blank if study.named.target else False
            if (unusable := ~(facts.values >= 0) & ~np.asarray(waiting)).any():
                cells = study.cells(name, unusable)
                message = (
                    f"{study.table.label}: {name}, which data.{role} names, is blank or below 0 in "
                    f"{counted(int(unusable.sum()), 'row')} ({where_in_file(cells)}). "
                    "Correct them, or leave them out with data.where."
                )
                finding = Finding(code=Code.RULE_BROKEN, severity="error", column=name, message=message, cells=cells)
                raise BadInput(message, [finding])
            if not facts.high > 0:
                raise BadInput(f"{name}, which data.{role} names, is never above 0. Name another column.")
            if (nothing := facts.values == 0).any():
                cells = study.cells(name, nothing)
                message = f"{name} is 0 in {counted(int(nothing.sum()), 'row')} ({where_in_file(cells)}), left out."
                study.note(Code.MISSING_TARGET, "warning", name, message, cells)
                study.leave_out(nothing)


def check_against_target(study: Study) -> None:
    target, data = study.target, study.brief.data
    if target and data.exposure and target.labels:
        raise BadInput(f"{target.name} has classes, and data.exposure needs a count or an amount. Remove it.")
    if target and data.population_rate is not None and target.task != "binary":
        raise BadInput(
            f"data.population_rate is the share of one of two classes, and {target.name} has not two. Remove it."
        )


def exposure_of(study: Study) -> np.ndarray | None:
    return next((study.facts[name].values for name in study.having("exposure")), None)


def weight_of(study: Study) -> np.ndarray | None:
    """The stated weights, tilted so that the positive class has its real share in each file."""
    weight = next((study.facts[name].values for name in study.having("weight")), None)
    if (rate := study.brief.data.population_rate) is None:
        return weight
    weight = np.ones(study.rows) if weight is None else weight
    cell = 2 * study.validating + study.y
    totals = np.bincount(cell, weight, 4).reshape(2, 2)
    return weight * (totals.sum(axis=1, keepdims=True) * [1 - rate, rate]).ravel()[cell] / totals.ravel()[cell]
