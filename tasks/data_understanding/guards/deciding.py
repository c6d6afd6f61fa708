"""Flags, levels, blanks and ranges that decide the outcome in many rows. Were they known before it?"""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ....schemas.findings import Code
from ..development import Development
from ..facts import Facts
from ..marks import (
    BINS,
    FEW_VALUES,
    LEAST_PURITY,
    LEAST_REACH,
    ROWS_FOR_ONE_MISTYPED,
    Lean,
    States,
    lean_of,
    sharp_ends,
    tally,
)
from ..ranks import order_of
from ..skill import Sample, range_leaves
from .guard import Doubt, development_guard, needed_sample
from .leaks import only_class

CHANCE = 0.01  # of a question that sampling error alone raises, in the whole table
MEMBER_CHANCE = 0.2  # of one mark too many among several that are judged together
MEMBER_ODDS = 100
MOST_JOINED_SHARE = 0.6  # honest marks of the usual class would add up to most of it
# A mark must be shown to beat an honest input that multiplies the odds by this much. At an end of a range, many do.
ORDINARY_ODDS, ORDINARY_END_ODDS = 3, 8
LEAST_END_REACH = 0.25
LEAST_REACH_AMONG_MANY = 0.4  # among many classes, honest traits often rule out all but one
LEAST_RANGE_REACH, LEAST_RANGE_PURITY = 0.5, 0.95
COMMON_STATE = 0.2
MOST_COMPARED = 50
ALONE = 0.9
GLANCE = 300  # rows, evenly of each class, on which most pairs are ruled out
LEAST_SIDE = 0.1  # of the rows
CROSSING_SHARE = 0.02  # of the smaller side, where a mark parts the classes into two sets


@dataclass(frozen=True, repr=False, eq=False)
class Mark:
    column: str
    words: str
    rows: np.ndarray
    lean: Lean
    ordinary_odds: float = ORDINARY_ODDS


@development_guard(Code.SUSPICIOUS, order=51)
def marks_of_one_class(development: Development) -> Iterator[Doubt]:
    if not development.target.labels:
        return
    sample, marks, tests = needed_sample(development), [], 1
    for column, facts in development.suspects():
        tried, leaning = _leaning_marks(column.name, facts, development.states(column.name, sample), sample)
        marks, tests = marks + leaning, tests + tried * (sample.classes - 1)
    for label in sorted({mark.lean.label for mark in marks}):
        theirs = sorted((mark for mark in marks if mark.lean.label == label), key=lambda mark: -mark.lean.reach)
        doubted = [mark for mark in theirs if _decides(mark.lean, mark.rows, sample, tests, mark.ordinary_odds)]
        doubted += [mark for mark in theirs if _is_exact(mark, sample)]
        members = [mark for mark in theirs if _is_member(mark, sample, tests)]
        together: tuple[str, ...] = ()
        if members and members[0].lean.share <= MOST_JOINED_SHARE:
            joined = np.any([mark.rows for mark in members], axis=0)
            if _decides(_lean(joined, sample), joined, sample, tests, ORDINARY_ODDS):
                doubted, together = doubted + members, tuple(dict.fromkeys(mark.column for mark in members))
        name = development.target.labels[sample.labels[label]]
        for mark in doubted:
            evidence = (
                f"all but decides {development.target.name}: where it is {mark.words}, {_percent(mark.lean.purity)} "
                f"of the rows are '{name}', against {_percent(mark.lean.share)} of all rows"
            )
            yield Doubt(mark.column, evidence, together if mark.column in together else ())


def _leaning_marks(name: str, facts: Facts, states: States, sample: Sample) -> tuple[int, list[Mark]]:
    """How many marks of the column were tried, and those that might decide a class."""
    class_rows = np.bincount(sample.y)
    counts = states.marks @ tally(states.of_row, states.marks.shape[1], sample.y, sample.classes)
    held = counts / class_rows * sample.shares
    marks = []
    for at in np.flatnonzero((held.max(axis=1) >= LEAST_PURITY * held.sum(axis=1)) & (counts.sum(axis=1) > 1)):
        lean = lean_of(counts[at], class_rows, sample.shares)
        if lean.is_decisive() or _is_pure(lean):
            marks.append(Mark(name, states.words[at], states.marks[at][states.of_row], lean))
    if facts.ordered and facts.distinct > 2:
        bins = range_leaves(facts.values[sample.rows], BINS)
        for end in sharp_ends(tally(bins, BINS + 1, sample.y, sample.classes)[:-1]):
            rows = np.append(end, False)[bins]
            if (lean := _lean(rows, sample)).reach >= LEAST_END_REACH:
                marks.append(Mark(name, "at its lowest" if end[0] else "at its highest", rows, lean, ORDINARY_END_ODDS))
    return len(counts) + 2 * facts.ordered, marks


def _lean(rows: np.ndarray, sample: Sample) -> Lean:
    return lean_of(np.bincount(sample.y[rows], minlength=sample.classes), np.bincount(sample.y), sample.shares)


def _decides(lean: Lean, rows: np.ndarray, sample: Sample, tests: int, ordinary_odds: float) -> bool:
    if not lean.is_decisive() or (sample.classes > 2 and lean.reach < LEAST_REACH_AMONG_MANY):
        return False
    return lean.surprise(sample.independent(rows), ordinary_odds) > math.log(tests / CHANCE)


def _is_pure(lean: Lean) -> bool:
    return lean.reach >= MEMBER_ODDS * lean.strays and lean.surprise(lean.hits + lean.misses) > -math.log(CHANCE)


def _is_exact(mark: Mark, sample: Sample) -> bool:
    """Whether it is set only for one class, on the evidence that makes an amount a leak. It need not reach far."""
    return sample.classes == 2 and mark.ordinary_odds == ORDINARY_ODDS and only_class(sample, mark.rows) is not None


def _is_member(mark: Mark, sample: Sample, tests: int) -> bool:
    """Whether it may be one of several flags, each too rare to decide much alone."""
    if mark.ordinary_odds != ORDINARY_ODDS:
        return False
    return _is_pure(mark.lean) and mark.lean.surprise(sample.independent(mark.rows)) > math.log(tests / MEMBER_CHANCE)


def _percent(share: float) -> str:
    return f"{share:.0%}" if 0.02 <= share <= 0.98 or share == 1 else f"{share:.1%}"


@development_guard(Code.SUSPICIOUS, order=52)
def marks_of_several_classes(development: Development) -> Iterator[Doubt]:
    """Such as a balance that is 0 for every loan that is repaid or written off, and for no open one."""
    sample, suspects = needed_sample(development), development.suspects()
    for column, _ in suspects if sample.classes > 2 else ():
        states = development.states(column.name, sample)
        for words, mark in _common_marks(states):
            if theirs := _classes_marked(mark[states.of_row], sample, LEAST_SIDE):
                classes = f"{theirs} of the {sample.classes} classes of {development.target.name}"
                yield Doubt(column.name, f"is {words} for {classes}, and hardly ever for the others")


@development_guard(Code.SUSPICIOUS, order=52)
def comparisons_that_decide(development: Development) -> Iterator[Doubt]:
    """Such as the amount paid against the amount due. Neither need say much alone."""
    if not development.target.labels:
        return
    sample = needed_sample(development)
    amounts = {
        column.name: facts.values[sample.rows]
        for column, facts in development.suspects()
        if column.type == "number" and facts.distinct > FEW_VALUES
    }
    glance = np.flatnonzero(np.random.default_rng(0).random(len(sample.y)) < sample.weights * GLANCE / len(sample.y))
    for pair in combinations(sorted(amounts, key=development.skill)[-MOST_COMPARED:], 2):
        for one, other in (pair, pair[::-1]):
            glanced = np.bincount(sample.y[glance], amounts[one][glance] < amounts[other][glance])
            crossing = np.minimum(glanced, np.bincount(sample.y[glance]) - glanced).sum()
            looks_clean = 0 < glanced.sum() < len(glance) and crossing <= LEAST_SIDE * len(glance)
            if not looks_clean or not _classes_marked(less := amounts[one] < amounts[other], sample, 0):
                continue
            # Anything is less than a column that decides alone, or is blank for a class.
            if all(order_of(np.nan_to_num(amounts[name], nan=-np.inf), less.astype(int)) < ALONE for name in pair):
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


@development_guard(Code.SUSPICIOUS, order=52)
def marks_of_a_range(development: Development) -> Iterator[Doubt]:
    """A flag that is set only above some amount of a number target, or only where that is not 0."""
    if development.target.labels:
        return
    sample, suspects = needed_sample(development), development.suspects()
    bins = range_leaves(development.study.y[sample.rows], BINS)
    for column, facts in suspects:
        if column.key:
            continue
        states = development.states(column.name, sample)
        is_graded = facts.ordered and 2 < facts.distinct <= FEW_VALUES and facts.low != 0  # 0 may mean "none yet"
        table = tally(bins, BINS, states.of_row, states.marks.shape[1])
        for words, mark in _common_marks(states):
            sides = np.column_stack([table[:, mark].sum(axis=1), table[:, ~mark].sum(axis=1)])
            one_grade = is_graded and mark.sum() == 1
            if (edge := _bounded_end(sides, bins, sample, len(suspects) * len(states.words), one_grade)) is not None:
                evidence = f"is {edge[0]} {words} where {development.target.name} is at its {edge[1]}"
                yield Doubt(column.name, f"{evidence}, up to a sharp line")
                break


def _common_marks(states: States) -> Iterator[tuple[str, np.ndarray]]:
    """Being filled, and each value that many rows have. A rare flag is judged by the rows that lack it."""
    shares = np.bincount(states.of_row, minlength=states.marks.shape[1]) / len(states.of_row)
    for words, mark in zip(states.words, states.marks, strict=True):
        if mark[:-1].all() or (mark.sum() == 1 and shares[mark].sum() >= COMMON_STATE):
            yield words, mark


def _bounded_end(
    sides: np.ndarray, bins: np.ndarray, sample: Sample, tests: int, one_grade: bool
) -> tuple[str, str] | None:
    """Of any honest grade, the lowest fills the target's low end. So one grade must also be rare beyond that end."""
    rows = sides.sum(axis=0)
    for end in sharp_ends(sides):
        lean, rest = lean_of(sides[end].sum(axis=0), rows, rows / rows.sum()), sides[~end].sum(axis=0)
        if one_grade and (lean.label or rest[0] > (1 - LEAST_RANGE_PURITY) * rows[0]):
            continue
        is_common = rest[1 - lean.label] >= LEAST_REACH * rest.sum()
        is_clean = lean.reach >= LEAST_RANGE_REACH and lean.purity >= LEAST_RANGE_PURITY
        if is_common and is_clean and _decides(lean, end[bins], sample, tests, ORDINARY_END_ODDS):
            return "never" if lean.label else "always", "lowest" if end[0] else "highest"
    return None
