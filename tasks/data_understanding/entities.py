"""Skill that lies in recognising a store, a patient or the like, and that new ones will not get."""

import json
import re
from dataclasses import dataclass
from itertools import product
from typing import Any

import numpy as np
from threadpoolctl import threadpool_limits

from ...schemas.building import Distance
from ...schemas.findings import Code
from ...selection.dataset import Dataset, sample_places
from .development import Development
from .facts import Facts
from .grouping import key_groups, repeating_keys
from .keys import LARGEST_GROUP_SHARE, MANY_VALUES, has_digits, named_as_entity, named_as_key, named_as_kind
from .ranks import rank_correlation
from .skill import Sample, draw_sample
from .study import Study

FEWEST_ROWS = 100
FEWEST_VALUES, FEWEST_UNNAMED = 6, 10
ROWS_A_VALUE = 1.5
SEEN_SHARE = 0.5  # of the holdout's rows
ROWS_A_RECURRING_KEY = 5  # models pool the levels that have fewer
STANDARD_ERRORS = 3
LEAST_GAIN = 0.04  # in the share of variance explained
CLEAR_LOSS = 0.06  # of that share, enough to ask about a column that is plainly a key
PILE = 3  # times an even share of the rows
BAND = re.compile(r"\W*\d[\d.,]*\W*(-|–|to|,)\W*\d[\d.,]*\D{0,8}")
SCREENED_GAIN = 0.03  # of the column alone, before any model is fitted
SHRINKAGES = (0.25, 1, 4, 16)
RANGES = 10
MOST_TRIED, MOST_INPUTS, MOST_ROWS, MOST_OUTPUTS = 3, 30, 6000, 3
FOLDS = 5
MOST_LEVELS = 250
BOOSTING = {"max_iter": 30, "learning_rate": 0.15, "max_leaf_nodes": 8, "min_samples_leaf": 8}


@dataclass(frozen=True)
class Recognition:
    """The share of the target's variance that is explained, for values seen in training and for new ones."""

    seen: float
    new: float


def admit_recurring_keys(study: Study, development: Dataset, held: np.ndarray) -> None:
    """Under a time split, a key that later rows share and that tells of the target is an input after all."""
    keys = dict.fromkeys([*repeating_keys(study), *filter(None, [study.named.group])])
    # A key with events speaks through their summaries.
    links = [table.link for table in study.table.contract.related.values() if table.link and table.link.history]
    barred = {*study.named.ids, *(name for link in links for name in link.key)}
    keys = [name for name in keys if study.columns[name].role in ("id", "group") and name not in barred]
    if not keys or (sample := draw_sample(development, study.brief.modelling.seed)) is None:
        return
    outcomes = _outcomes(sample)
    for name in keys:
        codes = key_groups(study, name)
        recurs = np.bincount(codes[development.rows], minlength=codes.max() + 1) >= ROWS_A_RECURRING_KEY
        if recurs[codes[held]].mean() >= SEEN_SHARE and _gain(codes[sample.rows], outcomes, sample.fold) > 0:
            study.give_type(name, "category")
            study.columns[name] = study.columns[name].updated(role="input", key=True)
            study.excluded.pop(name, None)
            # Rows that were alike without the key no longer are.
            outdated = ((Code.IDENTIFIER, name), (Code.DUPLICATE_ROWS, None))
            study.findings[:] = [each for each in study.findings if (each.code, each.column) not in outdated]
            message = (
                f"{name} is a key, and an input too, since later rows share its values. To leave it out, use data.id."
            )
            study.note(Code.IDENTIFIER, "info", name, message)


def ask_about_entities(development: Development) -> None:
    """Ask about a column that is not kept together, if the model would live on knowing its values."""
    study, sample = development.study, development.sample
    is_settled = development.split.kind == "time" or study.brief.data.group is not None
    if is_settled or sample is None or len(sample.rows) < FEWEST_ROWS:
        return
    outcomes, tried = _outcomes(sample), []
    for name in _candidates(study, sample, outcomes):
        if len(tried) == MOST_TRIED:
            break
        if any(_is_fixed_by(study, sample, name, earlier) for earlier in tried):
            continue
        varied = (other for other in study.having("input") if other != name and study.facts[other].distinct > 2)
        has_traits = any(_is_fixed_by(study, sample, other, name) for other in varied)
        if not _may_be_key(study, sample, name, has_traits):
            continue
        tried.append(name)
        if name in study.named.known or named_as_kind(name):
            continue
        if (found := _recognition(development, sample, outcomes, name)) is None:
            continue
        evidence = (
            f"{'Most' if 2 * found.new <= found.seen else 'Part'} of the skill is in recognising the "
            f"{study.facts[name].distinct:,} values of {name}: a quick model explains {found.seen:.0%} of "
            f"{development.target.name} for values that it has seen, and {found.new:.0%} for new ones."
        )
        group = f"data.group = {json.dumps(name, ensure_ascii=False)}"
        if _is_in_doubt(study, name, has_traits, found):
            message = f"{evidence} Is the model for new ones, or for these?"
            study.ask(Code.REPEATED_ENTITY, name, message, [group, study.naming("known", name)])
            return
        study.note(Code.REPEATED_ENTITY, "info", name, f"{evidence} If the model is for new ones, set {group}.")


def _is_in_doubt(study: Study, name: str, has_traits: bool, found: Recognition) -> bool:
    """The more a column looks like a key, the less of the skill it may hold unasked."""
    facts, loss = study.facts[name], found.seen - found.new
    signs = has_traits + _is_code(facts) + 2 * (named_as_entity(name) or named_as_key(name))
    likeness = signs + np.log2(facts.distinct / MANY_VALUES)
    share = np.interp(likeness, [-1.0, -0.5, 2.0], [1.05, 0.55, 0.2])
    return bool(
        loss >= share * found.seen
        or (has_traits and (_is_code(facts) or not facts.ordered) and likeness >= 0.5 and loss >= CLEAR_LOSS)
    )


def _outcomes(sample: Sample) -> np.ndarray:
    """The target as centred columns whose variances add up to 1."""
    columns = sample.y[:, None]
    if sample.classes:
        columns = columns == np.argsort(-np.bincount(sample.y))[: 1 if sample.classes == 2 else MOST_OUTPUTS]
    centred = columns - columns.mean(axis=0)
    return centred / np.sqrt(centred.var(axis=0).sum())


def _candidates(study: Study, sample: Sample, outcomes: np.ndarray) -> list[str]:
    """Columns whose single values tell more than their neighbours do, most telling first."""
    gains = {}
    for name in study.having("input", "dropped"):
        column, facts = study.columns[name], study.facts[name]
        if (
            column.is_summary
            or isinstance(column.built, Distance)
            or column.type == "date"
            or not FEWEST_VALUES <= facts.distinct <= facts.filled / ROWS_A_VALUE
        ):
            continue
        values, left = facts.values[sample.rows], outcomes
        _, codes, rows = np.unique(values, return_inverse=True, return_counts=True)
        if facts.ordered:
            ranges = (np.cumsum(rows) - rows) * min(RANGES, len(rows) // 3) // len(values)
            left = outcomes - _means(ranges[codes], outcomes, 0)[ranges[codes]]
        if _gain(codes, left, sample.fold) >= SCREENED_GAIN:
            # Of columns that tell the same rows apart, the one that looks like a code is the key.
            gains[name] = (round(_gain(codes, outcomes, sample.fold), 2), len(rows), facts.whole or not facts.ordered)
    return sorted(gains, key=lambda name: (name in study.named.known, gains[name]), reverse=True)


def _may_be_key(study: Study, sample: Sample, name: str, has_traits: bool) -> bool:
    """Not if its values pile up at one, are bands such as 660-664, or are numbers that thin out towards an end."""
    facts = study.facts[name]
    distinct, rows = np.unique(facts.values[sample.rows], return_counts=True)
    is_piled = rows.max() > max(LARGEST_GROUP_SHARE * rows.sum(), PILE * rows.mean())
    if is_piled or (study.columns[name].role != "input" and not has_traits):
        return False
    if named_as_entity(name):
        return True
    if facts.distinct < FEWEST_UNNAMED:
        return False
    if not facts.ordered:
        levels = facts.some_levels()
        return sum(bool(BAND.fullmatch(level)) for level in levels) < 0.8 * len(levels)
    # Which number an entity got says little of how many rows it has. A measurement's neighbours are about as common.
    sizes = np.log(rows[~np.isnan(distinct)])
    smoothness = rank_correlation(sizes[1:], sizes[:-1]) or 0
    return (has_traits and _is_code(facts)) or smoothness <= max(0.3, 2.5 / np.sqrt(len(distinct)))


def _is_code(facts: Facts) -> bool:
    return facts.whole if facts.ordered else has_digits(facts)


def _is_fixed_by(study: Study, sample: Sample, name: str, key: str) -> bool:
    """Whether rows with one value of the key nearly always share a value of the column, as a patient's age."""
    keys = study.facts[key].values[sample.rows]
    order = np.argsort(keys, kind="stable")
    values, same_key = study.facts[name].values[sample.rows][order], np.diff(keys[order]) == 0
    changes = (values[1:] != values[:-1]) & ~np.isnan(values[1:] + values[:-1])
    if same_key.all() or not same_key.any():
        return False
    return bool(changes[same_key].mean() < 0.02 and changes[~same_key].mean() > 0.3)


def _means(codes: np.ndarray, values: np.ndarray, shrinkage: float) -> np.ndarray:
    sums = np.column_stack([np.bincount(codes, column) for column in values.T])
    return sums / np.maximum(np.bincount(codes) + shrinkage, 1e-9)[:, None]


def _gain(codes: np.ndarray, left: np.ndarray, fold: np.ndarray) -> float:
    """The variance that each value's mean in the other folds explains; 0 unless that is clearly more than none."""
    cells = np.unique(codes * (fold.max() + 2) + fold + 1, return_inverse=True)[1]

    def elsewhere(values: np.ndarray) -> np.ndarray:
        return np.bincount(codes, values)[codes] - np.bincount(cells, values)[cells]

    sums, rows = np.column_stack([elsewhere(column) for column in left.T]), elsewhere(np.ones(len(codes)))[:, None]
    # With no effect, a row's residual and the mean of its fellows are unrelated. Each pair comes up twice.
    agreement = (left * sums / np.sqrt(np.maximum(rows, 1))).sum(axis=1)
    if agreement.sum() <= STANDARD_ERRORS * np.sqrt(2 * agreement @ agreement):
        return 0.0
    return max(float((left**2 - (left - sums / (rows + each)) ** 2).sum()) for each in SHRINKAGES) / len(codes)


def _recognition(development: Development, sample: Sample, outcomes: np.ndarray, key: str) -> Recognition | None:
    """None where knowing the value adds next to nothing to what the inputs tell of new values."""
    study, places = development.study, sample_places(len(sample.rows), MOST_ROWS, 0)
    rows, outcomes = sample.rows[places], outcomes[places]
    codes = np.unique(study.facts[key].values[rows], return_inverse=True)[1]
    names = [name for name in development.skills() if name != key or study.facts[key].ordered][:MOST_INPUTS]
    left = outcomes - quick_predictions([study.facts[name] for name in names], rows, outcomes, codes % FOLDS)
    new = 1 - float((left**2).sum(axis=1).mean())
    seen, new = new + _gain(codes, left, sample.fold[places]), max(0.0, new)
    return Recognition(seen, new) if seen - new >= LEAST_GAIN else None


def quick_predictions(columns: list[Facts], rows: np.ndarray, outcomes: np.ndarray, fold: np.ndarray) -> np.ndarray:
    """Each row's outcomes, by a small boosted model of the other folds."""
    from sklearn.ensemble import HistGradientBoostingRegressor

    predicted = np.zeros_like(outcomes)
    if not columns or not np.ptp(fold):
        return predicted
    inputs = np.column_stack([_as_input(facts, rows) for facts in columns])
    settings: dict[str, Any] = BOOSTING | {"categorical_features": [not facts.ordered for facts in columns]}
    with threadpool_limits(1):
        for each, column in product(np.unique(fold), range(outcomes.shape[1])):
            test = fold == each
            model = HistGradientBoostingRegressor(**settings).fit(inputs[~test], outcomes[~test, column])
            predicted[test, column] = model.predict(inputs[test])
    return predicted


def _as_input(facts: Facts, rows: np.ndarray) -> np.ndarray:
    """A number's rank, with blanks last; or a level's code, with the rarest pooled."""
    _, codes, counts = np.unique(facts.values[rows], return_inverse=True, return_counts=True)
    return codes if facts.ordered else np.minimum(np.argsort(np.argsort(-counts)), MOST_LEVELS)[codes]
