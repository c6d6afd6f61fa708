"""Columns that are nearly enough alone, or that hold much of the skill. Were they known before the outcome?"""

import math
from collections.abc import Iterator

import numpy as np

from ....schemas.kinds import Number, TwoClasses
from ....selection.dataset import sample_places
from ....tables import number_text
from ..development import Development, applies_to
from ..facts import FEW_VALUES, Facts
from ..quick_model import MOST_FITTED_ROWS, out_of_fold
from ..skill import Sample
from ..statistics import FEW, MOST, QUESTION_ERROR, SLIP_SHARE, critical_z, is_shown_above, separation
from ..verdicts import Doubt, Verdicts
from .conditions import pile_of

# Of classes, and of a number. Honest inputs come close: carat's rank correlation with a diamond's price is 0.96.
CLASS_SKILL, NUMBER_SKILL = 0.90, 0.96
CLASS_ORDER, NUMBER_ORDER = 0.965, 0.98
ORDINARY_STRENGTH = 0.7  # a column must be shown to be stronger than this
HOPELESS_SKILL = 0.2  # no such column is nearly in order, and ranking thousands of them is slow
MOST_GRADES = 20  # a category with more levels stands for shops or people, which have a question of their own
COPY_SPIKE = 5
STRONG_AUC = 0.86
MUCH_OF_THE_SKILL = 0.25


def nearly_enough_alone(development: Development, sample: Sample) -> Verdicts:
    suspects, target, kind = development.suspects(), development.target.name, development.target.kind
    y = kind.choose(sample.y, development.table.y[sample.rows])
    least_skill, least_order = kind.choose((CLASS_SKILL, CLASS_ORDER), (NUMBER_SKILL, NUMBER_ORDER))

    def is_shown(strength: float, rows: np.ndarray) -> bool:
        outcomes, counts = np.unique(y[rows], return_counts=True)
        telling = sample.independent(rows & (y != outcomes[counts.argmax()]))
        return is_shown_above(strength, ORDINARY_STRENGTH, telling, QUESTION_ERROR / len(suspects))

    for column, facts in suspects:
        name, values = column.name, facts.values[sample.rows]
        for where, rows in _parts(facts, sample.rows) if facts.ordered else ():
            if rows.mean() > MOST and development.skill(name) < HOPELESS_SKILL:
                continue
            if (order := separation(values[rows], y[rows])) >= least_order and is_shown(order, rows):
                shown = math.floor(1000 * order) / 1000
                yield Doubt(name, f"puts {target} in order{where} with a score of {shown:g}, where 1 is perfect")
        is_entity = not (kind.has_classes or facts.ordered) and (column.key or facts.distinct > MOST_GRADES)
        skill = 0.0 if is_entity else development.skill(name)
        if skill >= least_skill and is_shown(skill, np.ones(len(y), dtype=bool)):
            yield Doubt(name, f"alone predicts {target} with a skill of {skill:.2f}, where 1 is perfect")


@applies_to(Number)
def partial_copies(development: Development, sample: Sample) -> Verdicts:
    """Numbers that equal the target in far more rows than miss it by any one amount."""
    y = development.table.y[sample.rows]
    for column, facts in development.suspects():
        values = facts.values[sample.rows]
        if column.type != "number" or (same := values == y).mean() < 1 - MOST or len(np.unique(y[same])) < MOST_GRADES:
            continue
        misses = np.unique((values - y)[~same & ~np.isnan(values)].round(9), return_counts=True)[1]
        if same.sum() >= COPY_SPIKE * misses.max(initial=0):
            yield Doubt(column.name, f"equals {development.target.name} in {same.mean():.0%} of the rows")


@applies_to(TwoClasses)
def dominant_inputs(development: Development, sample: Sample) -> Verdicts:
    """An input that is very strong alone, and without which the others tell much less."""
    alone = {
        column.name: _auc_alone(facts.values[sample.rows], sample)
        for column, facts in development.suspects()
        if (facts.ordered or facts.distinct <= MOST_GRADES) and development.skill(column.name) >= HOPELESS_SKILL
    }
    name = max(alone, key=lambda name: alone[name], default=None)
    if name is None or _lower_bound(alone[name], sample) < STRONG_AUC:
        return
    inputs = list(development.skills())
    with_it = max(alone[name], _auc_of_model(development, sample, inputs))
    without = _auc_of_model(development, sample, [other for other in inputs if other != name])
    if with_it - without >= MUCH_OF_THE_SKILL * (with_it - 0.5):
        evidence = f"has a ROC AUC of {alone[name]:.2f} for {development.target.name} alone"
        yield Doubt(name, f"{evidence}, where all the other inputs together reach {without:.2f}")


def _parts(facts: Facts, rows: np.ndarray) -> Iterator[tuple[str, np.ndarray]]:
    """The rows that have a number, and those where it is not the one that may stand for "none yet"."""
    values, filled = facts.values[rows], ~facts.blank[rows]
    parts = {"" if filled.all() else " where it is filled": filled}
    for number in pile_of(facts, values, SLIP_SHARE / 2) if facts.distinct > FEW_VALUES else ():
        parts[f" where it is not {number_text(number)}"] = filled & (values != number)
    return ((where, part) for where, part in parts.items() if part.mean() >= 1 - MOST)


def _auc_alone(values: np.ndarray, sample: Sample) -> float:
    """Numbers stand in their own order, and levels in that of their rates. Blanks count as typical."""
    if values.dtype.kind == "f":
        return (1 + separation(np.nan_to_num(values, nan=np.nanmedian(values)), sample.y)) / 2
    levels = np.unique(values, return_inverse=True)[1]
    return (1 + separation((np.bincount(levels, sample.y) / np.bincount(levels))[levels], sample.y)) / 2


def _lower_bound(auc: float, sample: Sample) -> float:
    """One-sided, by Hanley and McNeil's standard error."""
    few, many = sorted(sample.independent(sample.y == code) for code in (0, 1))
    spread = auc * (1 - auc) + (few - 1) * (auc / (2 - auc) - auc**2) + (many - 1) * (2 * auc**2 / (1 + auc) - auc**2)
    return auc - critical_z(FEW) * math.sqrt(max(0.0, spread) / (few * many))


def _auc_of_model(development: Development, sample: Sample, names: list[str]) -> float:
    places = sample_places(len(sample.rows), MOST_FITTED_ROWS, 0)
    y, inputs = sample.y[places], [development.table.facts[name] for name in names]
    predicted = out_of_fold(inputs, sample.rows[places], y[:, None].astype(float), sample.fold[places])
    return (1 + separation(predicted[:, 0], y)) / 2
