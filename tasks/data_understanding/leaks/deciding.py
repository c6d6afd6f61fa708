"""Flags, levels, blanks and ranges that decide the outcome in many rows. Were they known before it?"""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np
import scipy

from ....schemas.kinds import Classes, ManyClasses, Number
from ..development import Development, applies_to
from ..facts import FEW_VALUES, Facts
from ..keys.detection import MANY_VALUES
from ..skill import Sample, range_leaves
from ..statistics import FEW, FEWEST_ROWS, FIRST_LOOK_ROWS, MOST, QUESTION_ERROR, separation
from ..verdicts import Doubt, Verdicts
from .conditions import (
    BINS,
    LEAST_PRECISION,
    LEAST_RECALL,
    ROWS_FOR_ONE_MISTYPED,
    Rule,
    States,
    rule_of,
    sharp_ends,
    states_of,
    tally,
)
from .restated import only_class

MEMBER_ERROR = 0.2  # of one flag too many among several that are judged together
MEMBER_ODDS = 100
MOST_JOINED_SHARE = 0.6  # honest signs of the usual class would add up to most of it
# A rule must be shown to beat an honest input that multiplies the odds by this much. At an end of a range, many do.
ORDINARY_ODDS, ORDINARY_END_ODDS = 3, 8
LEAST_END_RECALL = 0.25
LEAST_RECALL_AMONG_MANY = 0.4  # among many classes, honest traits often rule out all but one
COMMON_STATE = 0.2
MOST_COMPARED = 50
CROSSING_SHARE = 0.02  # of the smaller side, where a condition parts the classes into two sets


@dataclass(frozen=True, repr=False, eq=False)
class Condition:
    column: str
    words: str
    rows: np.ndarray
    rule: Rule
    ordinary_odds: float = ORDINARY_ODDS


@applies_to(Classes)
def conditions_of_one_class(development: Development, sample: Sample) -> Verdicts:
    conditions, tests = [], 1
    for column, facts in development.suspects():
        tried, telling = _telling_conditions(column.name, facts, _states(development, column.name, sample), sample)
        conditions, tests = conditions + telling, tests + tried * (sample.classes - 1)
    for label in sorted({condition.rule.label for condition in conditions}):
        theirs = sorted(
            (condition for condition in conditions if condition.rule.label == label),
            key=lambda condition: -condition.rule.recall,
        )
        doubted = [
            condition
            for condition in theirs
            if _decides(condition.rule, condition.rows, sample, tests, condition.ordinary_odds)
        ]
        doubted += [condition for condition in theirs if _is_exact(condition, sample)]
        members = [condition for condition in theirs if _is_member(condition, sample, tests)]
        together: tuple[str, ...] = ()
        if members and members[0].rule.share <= MOST_JOINED_SHARE:
            joined = np.any([condition.rows for condition in members], axis=0)
            if _decides(_rule(joined, sample), joined, sample, tests, ORDINARY_ODDS):
                doubted, together = doubted + members, tuple(dict.fromkeys(condition.column for condition in members))
        name = development.target.labels[sample.labels[label]]
        for condition in doubted:
            there, everywhere = percent(condition.rule.precision), percent(condition.rule.share)
            evidence = (
                f"all but decides {development.target.name}: where it is {condition.words}, {there} "
                f"of the rows are '{name}', against {everywhere} of all rows"
            )
            yield Doubt(condition.column, evidence, together if condition.column in together else ())


def _states(development: Development, name: str, sample: Sample) -> States:
    return states_of(development.table.facts[name], sample.rows, development.is_private(name))


def _telling_conditions(name: str, facts: Facts, states: States, sample: Sample) -> tuple[int, list[Condition]]:
    """How many conditions of the column were tried, and those that might decide a class."""
    class_rows = np.bincount(sample.y)
    counts = states.conditions @ tally(states.of_row, states.conditions.shape[1], sample.y, sample.classes)
    held = counts / class_rows * sample.shares
    conditions = []
    for at in np.flatnonzero((held.max(axis=1) >= LEAST_PRECISION * held.sum(axis=1)) & (counts.sum(axis=1) > 1)):
        rule = rule_of(counts[at], class_rows, sample.shares)
        # In a long list, such as the kinds of call, some levels honestly have one outcome each.
        is_one_of_many = not facts.ordered and facts.distinct > MANY_VALUES and states.conditions[at].sum() == 1
        if (rule.is_decisive() or _is_pure(rule)) and not (is_one_of_many and rule.recall < LEAST_END_RECALL):
            conditions.append(Condition(name, states.words[at], states.conditions[at][states.of_row], rule))
    if facts.ordered and facts.distinct > 2:
        bins = range_leaves(facts.values[sample.rows], BINS)
        for end in sharp_ends(tally(bins, BINS + 1, sample.y, sample.classes)[:-1]):
            rows = np.append(end, False)[bins]
            if (rule := _rule(rows, sample)).recall >= LEAST_END_RECALL:
                conditions.append(
                    Condition(name, "at its lowest" if end[0] else "at its highest", rows, rule, ORDINARY_END_ODDS)
                )
    return len(counts) + 2 * facts.ordered, conditions


def _rule(rows: np.ndarray, sample: Sample) -> Rule:
    return rule_of(np.bincount(sample.y[rows], minlength=sample.classes), np.bincount(sample.y), sample.shares)


def _decides(rule: Rule, rows: np.ndarray, sample: Sample, tests: int, ordinary_odds: float) -> bool:
    if not rule.is_decisive() or (sample.classes > 2 and rule.recall < LEAST_RECALL_AMONG_MANY):
        return False
    return rule.p_value(sample.independent(rows), ordinary_odds) < QUESTION_ERROR / tests


def _is_pure(rule: Rule) -> bool:
    return (
        rule.recall >= MEMBER_ODDS * rule.false_positive_rate and rule.p_value(rule.hits + rule.misses) < QUESTION_ERROR
    )


def _is_exact(condition: Condition, sample: Sample) -> bool:
    """Whether it is set only for one class, on the evidence that makes an amount a leak. It need not reach far."""
    return (
        sample.classes == 2
        and condition.ordinary_odds == ORDINARY_ODDS
        and only_class(sample, condition.rows) is not None
    )


def _is_member(condition: Condition, sample: Sample, tests: int) -> bool:
    """Whether it may be one of several flags, each too rare to decide much alone."""
    if condition.ordinary_odds != ORDINARY_ODDS:
        return False
    return (
        _is_pure(condition.rule) and condition.rule.p_value(sample.independent(condition.rows)) < MEMBER_ERROR / tests
    )


def percent(share: float) -> str:
    return f"{share:.0%}" if 0.02 <= share <= 0.98 or share == 1 else f"{share:.1%}"


@applies_to(ManyClasses)
def conditions_of_several_classes(development: Development, sample: Sample) -> Verdicts:
    """Such as a balance that is 0 for every loan that is repaid or written off, and for no open one."""
    for column, _ in development.suspects():
        states = _states(development, column.name, sample)
        for words, condition in _common_conditions(states):
            if theirs := _classes_marked(condition[states.of_row], sample, 1 - MOST):
                classes = f"{theirs} of the {sample.classes} classes of {development.target.name}"
                yield Doubt(column.name, f"is {words} for {classes}, and hardly ever for the others")


@applies_to(Classes)
def comparisons_that_decide(development: Development, sample: Sample) -> Verdicts:
    """Such as the amount paid against the amount due. Neither need say much alone."""
    amounts = {
        column.name: facts.values[sample.rows]
        for column, facts in development.suspects()
        if column.type == "number" and facts.distinct > FEW_VALUES
    }
    first = np.flatnonzero(
        np.random.default_rng(0).random(len(sample.y)) < sample.weights * FIRST_LOOK_ROWS / len(sample.y)
    )
    for pair in combinations(sorted(amounts, key=development.skill)[-MOST_COMPARED:], 2):
        for one, other in (pair, pair[::-1]):
            early = np.bincount(sample.y[first], amounts[one][first] < amounts[other][first])
            crossing = np.minimum(early, np.bincount(sample.y[first]) - early).sum()
            looks_clean = 0 < early.sum() < len(first) and crossing <= (1 - MOST) * len(first)
            if not looks_clean or not _classes_marked(less := amounts[one] < amounts[other], sample, 0):
                continue
            # If one of the two decides the class alone, the comparison adds nothing, and its partner is innocent.
            if all(separation(np.nan_to_num(amounts[name], nan=-np.inf), less.astype(int)) < MOST for name in pair):
                evidence = f"is part of a comparison that decides {development.target.name}: {one} < {other}"
                yield from (Doubt(name, evidence) for name in pair)


def _classes_marked(rows: np.ndarray, sample: Sample, least_side: float) -> int:
    """How many classes the marked rows make up, if they part the classes cleanly into two sets; else 0."""
    counts, class_rows = np.bincount(sample.y, rows), np.bincount(sample.y)
    theirs = counts > class_rows / 2
    smaller = min(theirs, ~theirs, key=lambda side: class_rows[side].sum())
    crossing, side = np.minimum(counts, class_rows - counts).sum(), class_rows[smaller].sum()
    if side <= least_side * len(rows) or crossing > CROSSING_SHARE * side:
        return 0
    return int(theirs.sum()) if sample.independent(smaller[sample.y]) >= ROWS_FOR_ONE_MISTYPED else 0


@applies_to(Number)
def conditions_of_a_range(development: Development, sample: Sample) -> Verdicts:
    """A flag that is set only above some amount of a number target, or only where that is not 0."""
    suspects = development.suspects()
    y = development.table.y[sample.rows]
    bins = range_leaves(y, BINS)
    for column, facts in suspects:
        if column.key:
            continue
        states = _states(development, column.name, sample)
        is_graded = facts.ordered and 2 < facts.distinct <= FEW_VALUES and facts.low != 0  # 0 may mean "none yet"
        table = tally(bins, BINS, states.of_row, states.conditions.shape[1])
        for words, condition in _common_conditions(states):
            sides = np.column_stack([table[:, condition].sum(axis=1), table[:, ~condition].sum(axis=1)])
            one_grade = is_graded and condition.sum() == 1
            if (edge := _bounded_end(sides, bins, y, sample, len(suspects) * len(states.words), one_grade)) is not None:
                evidence = f"is {edge[0]} {words} where {development.target.name} is at its {edge[1]}"
                yield Doubt(column.name, f"{evidence}, up to a sharp line")
                break


def _common_conditions(states: States) -> Iterator[tuple[str, np.ndarray]]:
    """Being filled, and each value that many rows have. A rare flag is judged by the rows that lack it."""
    shares = np.bincount(states.of_row, minlength=states.conditions.shape[1]) / len(states.of_row)
    for words, condition in zip(states.words, states.conditions, strict=True):
        if condition[:-1].all() or (condition.sum() == 1 and shares[condition].sum() >= COMMON_STATE):
            yield words, condition


def _bounded_end(
    sides: np.ndarray, bins: np.ndarray, y: np.ndarray, sample: Sample, tests: int, one_grade: bool
) -> tuple[str, str] | None:
    """Of any honest grade, the lowest fills the target's low end. So one grade must also be rare beyond that end."""
    rows = sides.sum(axis=0)
    for end in sharp_ends(sides):
        rule, rest = rule_of(sides[end].sum(axis=0), rows, rows / rows.sum()), sides[~end].sum(axis=0)
        if one_grade and (rule.label or rest[0] > FEW * rows[0]):
            continue
        is_common = rest[1 - rule.label] >= LEAST_RECALL * rest.sum()
        is_clean = rule.hits > rest[rule.label] and rule.precision >= 1 - FEW
        if is_common and is_clean and _decides(rule, end[bins], sample, tests, ORDINARY_END_ODDS):
            if _lies_in_a_valley(y, end[bins]):
                continue
            return "never" if rule.label else "always", "lowest" if end[0] else "highest"
    return None


def _lies_in_a_valley(y: np.ndarray, at_end: np.ndarray) -> bool:
    """Whether the target is clearly sparser at the line than on either side of it.

    A cause with a large effect leaves such a gap. A flag that was cut from the target leaves none.
    """
    low, high = sorted((np.sort(y[at_end]), np.sort(y[~at_end])), key=lambda side: side[0])
    half = min(len(low) // 4, len(high) // 4, FEWEST_ROWS)
    if not half:
        return False
    steps = 2 * half - 1
    widths = [float(np.median(side[steps:] - side[:-steps])) for side in (low, high)]
    # The width of so many steps is gamma distributed, so a ratio of two is an F statistic. A pile of zeros has none.
    ratio = (high[half - 1] - low[-half]) / max(widths) if min(widths) else 0.0
    return bool(scipy.special.fdtrc(2 * steps, 2 * steps, ratio) < FEW)
