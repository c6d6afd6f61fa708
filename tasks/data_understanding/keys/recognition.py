"""Skill that lies in recognising a ward, a patient or the like, and that new ones will not get."""

import json
import re

import numpy as np

from ....schemas.building import Distance
from ....schemas.findings import Code, answer
from ....schemas.names import ENTITY_NAME, KEY_NAME, KIND_NAME, POSTCODE_NAME, is_named
from ....selection.dataset import sample_places
from ..development import Development
from ..facts import FEW_VALUES, Facts
from ..quick_model import MOST_FITTED_ROWS, out_of_fold
from ..skill import FOLDS, Sample
from ..statistics import MOST, QUESTION_ERROR, critical_z, rank_correlation
from ..table import TypedTable
from ..verdicts import Verdicts, ask, note
from .detection import LARGEST_GROUP_SHARE, MANY_VALUES, count_traits, has_digits, is_fixed_by, is_open_list
from .level_means import outcome_columns, variance_explained

LEAST_GAIN = 0.05  # in the share of the target's variance that is explained
MOST_TRIED = 3
BAND = re.compile(r"\W*\d[\d.,]*\W*(-|–|to|,)\W*\d[\d.,]*\D{0,8}")


def repeated_entities(development: Development) -> Verdicts:
    """Ask about a column that is not kept together, if the model would live on knowing its values."""
    table, sample = development.table, development.sample
    if table.brief.data.group is not None or sample is None:
        return
    outcomes, tried = outcome_columns(sample), []
    for name in _candidates(table, sample, outcomes):
        if len(tried) == MOST_TRIED:
            break
        if any(is_fixed_by(table, name, earlier, sample.rows) for earlier in tried):
            continue
        traits, are_copies = count_traits(table, name, sample.rows)
        if not _may_name_subjects(table, name, sample.rows, traits, are_copies):
            continue
        tried.append(name)
        if name in table.named.known or is_named(name, KIND_NAME, POSTCODE_NAME):
            continue
        seen, new = _explained(development, sample, outcomes, name)
        if seen - new < LEAST_GAIN:
            continue
        facts, is_most = table.facts[name], 2 * new <= seen
        evidence = (
            f"{'Most' if is_most else 'Part'} of the skill is in recognising the {facts.distinct:,} values of {name}: "
            f"a quick model explains {seen:.0%} of {development.target.name} for values that it has seen, and "
            f"{new:.0%} for new ones."
        )
        group = f"data.group = {json.dumps(name, ensure_ascii=False)}"
        is_code = is_named(name, ENTITY_NAME, KEY_NAME) or facts.ordered or has_digits(facts)
        # A short list of words is an ordinary category. A code with traits of its own is plainly a key.
        if (is_most and (is_code or facts.distinct >= MANY_VALUES)) or (is_code and traits):
            yield ask(
                Code.REPEATED_ENTITY,
                name,
                f"{evidence} Is the model for new ones, or for these?",
                answer("For new ones: test on values that the model has not seen", group),
                answer("For these: it may recognise them", table.setting("known", name)),
            )
            return
        yield note(Code.REPEATED_ENTITY, "info", name, f"{evidence} If the model is for new ones, set {group}.")


def _candidates(table: TypedTable, sample: Sample, outcomes: np.ndarray) -> list[str]:
    """Categories and whole numbers whose single values tell more than their neighbours do, most telling first."""
    gains = {}
    for name in table.having("input", "dropped"):
        column, facts = table.columns[name], table.facts[name]
        is_list = column.type == "category" or (column.type == "number" and facts.whole)
        if not is_list or column.is_summary or isinstance(column.built, Distance) or facts.distinct <= 2:
            continue
        values, left = facts.values[sample.rows], outcomes
        _, codes, rows = np.unique(values, return_inverse=True, return_counts=True)
        if facts.ordered:
            ranges = ((np.cumsum(rows) - rows) * min(FEW_VALUES, len(rows) // 3) // len(values))[codes]
            means = np.column_stack([np.bincount(ranges, each) for each in outcomes.T])[ranges]
            left = outcomes - means / np.bincount(ranges)[ranges, None]
        if 2 * variance_explained(codes, left, sample.fold) >= LEAST_GAIN:
            # Of columns that tell the same rows apart, the finest is the key.
            gains[name] = (round(variance_explained(codes, outcomes, sample.fold), 2), len(rows))
    return sorted(gains, key=lambda name: (name in table.named.known, gains[name]), reverse=True)


def _may_name_subjects(table: TypedTable, name: str, rows: np.ndarray, traits: int, are_copies: bool) -> bool:
    facts = table.facts[name]
    distinct, sizes = np.unique(facts.values[rows][~facts.blank[rows]], return_counts=True)
    is_piled = sizes.max(initial=0) > max(LARGEST_GROUP_SHARE * len(rows), 3 * sizes.sum() / max(1, len(sizes)))
    if not len(sizes) or is_piled or (table.columns[name].role != "input" and not traits):
        return False
    # A random holdout holds an open list's new values at their natural rate, unless their rows are near copies.
    if is_open_list(sizes) and not are_copies:
        return False
    if is_named(name, ENTITY_NAME):
        return True
    if facts.distinct < FEW_VALUES:
        return False
    if facts.ordered:
        return _are_codes(facts, distinct, sizes, bool(traits))
    levels = facts.some_levels()
    return sum(bool(BAND.fullmatch(level)) for level in levels) < MOST * len(levels)


def _are_codes(facts: Facts, distinct: np.ndarray, sizes: np.ndarray, has_traits: bool) -> bool:
    """Codes count up, or are long and end in any digit. A measurement's neighbouring values are about as common."""
    counts_up = facts.distinct >= MOST * (facts.high - facts.low + 1)
    if has_traits:
        has_one_length = len(str(int(facts.low))) == len(str(int(facts.high))) > 3
        return counts_up or (has_one_length and len(np.unique(distinct % 10)) == 10)
    smoothness = rank_correlation(sizes[1:].astype(float), sizes[:-1].astype(float))
    return counts_up and smoothness * np.sqrt(len(sizes)) < critical_z(QUESTION_ERROR)


def _explained(development: Development, sample: Sample, outcomes: np.ndarray, key: str) -> tuple[float, float]:
    """The share of the target's variance that is explained, for values seen in training and for new ones."""
    table, places = development.table, sample_places(len(sample.rows), MOST_FITTED_ROWS, 0)
    rows, outcomes = sample.rows[places], outcomes[places]
    codes = np.unique(table.facts[key].values[rows], return_inverse=True)[1]
    inputs = [table.facts[name] for name in development.skills() if name != key or table.facts[key].ordered]
    left = outcomes - out_of_fold(inputs, rows, outcomes, codes % FOLDS)
    new = 1 - float((left**2).sum(axis=1).mean())
    return new + variance_explained(codes, left, sample.fold[places]), max(0.0, new)
