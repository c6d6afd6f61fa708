"""Columns that restate the target. They are dropped without a question, so each test here is for an exact relation."""

import math
from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ....schemas.kinds import Classes, Number
from ..development import Development, applies_to
from ..facts import FEW_VALUES
from ..skill import Sample
from ..statistics import LEAK_ERROR, QUESTION_ERROR, SLIP_SHARE, chance_of_hits, separation
from ..verdicts import Doubt, Exclude, Verdicts
from .conditions import ROWS_FOR_ONE_MISTYPED
from .weighted_sum import WeightedSum, find_weighted_sum

IN_STEP = 0.999  # a rank correlation
FEWEST_ROWS_IN_STEP = 40  # in fewer, two things that both grow are often in one order
MOST_SUMMED_ROWS = 2000


def _leak(column: str, evidence: str) -> Exclude:
    return Exclude(column, Code.LEAK, f"gives the target away: {evidence}")


def _mistyped(rows: float) -> float:
    return max(float(rows >= ROWS_FOR_ONE_MISTYPED), SLIP_SHARE * rows)


def recoded_targets(development: Development, sample: Sample) -> Verdicts:
    outcomes = np.unique(development.table.y[sample.rows], return_inverse=True)[1]
    for column, facts in development.suspects():
        if facts.ordered and facts.distinct > max(FEW_VALUES, sample.classes + 1):
            continue
        filled = ~facts.blank[sample.rows]
        groups = None if sample.groups is None else sample.groups[filled]
        if _each_has_one_outcome(facts.values[sample.rows][filled], outcomes[filled], groups):
            yield _leak(column.name, f"each of its values goes with one value of {development.target.name}")


def _each_has_one_outcome(values: np.ndarray, outcomes: np.ndarray, groups: np.ndarray | None) -> bool:
    if not len(values):
        return False
    levels, width = np.unique(values, return_inverse=True)[1], int(outcomes.max()) + 1
    pairs = levels * width + outcomes
    if groups is not None:  # a customer's rows agree with each other, and that proves nothing
        pairs = np.unique(groups.astype(np.int64) * (pairs.max() + 1) + pairs) % (pairs.max() + 1)
    shares = np.bincount(pairs % width) / len(pairs)
    pairs, rows = np.unique(pairs, return_counts=True)
    commonest = np.lexsort((-rows, pairs // width))
    commonest = commonest[np.unique(pairs[commonest] // width, return_index=True)[1]]
    # A level's first row only sets its outcome. The rest could have disagreed.
    repeats, usual = rows[commonest] - 1, shares[pairs[commonest] % width]
    broken = rows.sum() - rows[commonest].sum()
    if 2 * repeats.sum() < rows.sum() or broken > _mistyped(float(repeats @ (1 - usual)) / 2):
        return False
    is_copy = not broken and len(commonest) == np.count_nonzero(shares) and len(values) == len(outcomes)
    error = QUESTION_ERROR if is_copy else LEAK_ERROR  # a copy is a copy, even in a table of a dozen rows
    return float(repeats @ np.log(usual)) + broken * math.log(rows.sum()) < math.log(error)


@applies_to(Classes)
def filled_for_one_class(development: Development, sample: Sample) -> Verdicts:
    for column, facts in development.suspects():
        states = {"filled": ~facts.blank[sample.rows]} if facts.missing else {}
        if column.type == "number" and facts.median == 0:
            values = np.nan_to_num(facts.values[sample.rows])
            if len(np.unique(values[values != 0])) > FEW_VALUES:  # an amount, and no flag or small count
                states["not 0"] = values != 0
        for state, marked in states.items():
            if (found := only_class(sample, marked)) is not None:
                label = development.target.labels[sample.labels[found]]
                yield _leak(column.name, f"it is {state} only where the class is '{label}'")
                break


def only_class(sample: Sample, marked: np.ndarray) -> int | None:
    counts, class_rows = np.bincount(sample.y[marked], minlength=sample.classes), np.bincount(sample.y)
    found = int(counts.argmax())
    usual, others = class_rows[found] / len(marked), counts.sum() - counts[found]
    if others > _mistyped(counts.sum() * (1 - usual)):
        return None
    if sample.shares[found] >= 0.5 and counts[found] <= class_rows[found] / 2:
        return None  # a few rows may all be of the usual class for an honest reason
    trials = sample.independent(marked)
    return found if chance_of_hits(trials - others, trials, usual) < LEAK_ERROR else None


@applies_to(Number)
def rescaled_targets(development: Development, sample: Sample) -> Verdicts:
    """Such as the target's logarithm or rank. Noise that swaps neighbours shows a measurement, however close."""
    rows = sample.rows
    for column, facts in development.suspects():
        if column.type != "number":
            continue
        filled = rows[~facts.blank[rows]]
        values, y = facts.values[filled], development.table.y[filled]
        steps = min(len(np.unique(values)), len(np.unique(y)))
        if steps < FEWEST_ROWS_IN_STEP or separation(values, y) < IN_STEP - 6 / len(y):
            continue
        for direction in (y, -y):
            if np.count_nonzero(np.diff(direction[np.lexsort((direction, values))]) < 0) <= _mistyped(steps):
                yield _leak(column.name, f"it is {development.target.name} on another scale")


@applies_to(Number)
def parts_of_the_target(development: Development, sample: Sample) -> Verdicts:
    y, target, rows = development.table.y, development.target.name, sample.rows
    if sample.groups is not None and development.group_column is None:
        rows = rows[np.unique(sample.groups, return_index=True)[1]]  # copies are no evidence
    rows = rows[:: len(rows) // MOST_SUMMED_ROWS + 1]
    numbers = {column.name: facts.values[rows] for column, facts in development.suspects() if column.type == "number"}
    for parts, found in _sums(numbers, y[rows]):
        for name in parts:
            if found.exact and len(parts) == 1:
                yield _leak(name, f"it is {target} on another scale")
            elif found.exact:
                # One of the parts may be known beforehand, as an order's total is before its refund.
                evidence = f"is part of a sum that gives {target}: {', '.join(parts)}"
                yield Doubt(name, evidence, parts if found.is_total else (), left_out=found.is_total)
            elif len(parts) > 1:
                yield Doubt(name, f"is part of a sum that gives {target} in most rows: {', '.join(parts)}", parts)
            else:
                yield Doubt(name, f"gives {target} almost exactly in many rows")
    positive = y[rows] > 0
    logarithms = {name: np.log(values[positive]) for name, values in numbers.items() if not any(values[positive] <= 0)}
    for parts, _ in _sums(logarithms, np.log(y[rows][positive])) if positive.any() else ():
        for name in parts if len(parts) > 1 else ():
            yield Doubt(name, f"is part of a product or ratio that gives {target}: {', '.join(parts)}", parts)


def _sums(numbers: dict[str, np.ndarray], y: np.ndarray) -> Iterator[tuple[tuple[str, ...], WeightedSum]]:
    """A total can be broken down in more ways than one, so search again without the parts already found."""
    while numbers and (found := find_weighted_sum(np.column_stack(list(numbers.values())), y)):
        parts = tuple(list(numbers)[place] for place in found.parts)
        yield parts, found
        for name in parts:
            del numbers[name]
