"""Columns that predict the target very well on their own."""

from collections.abc import Iterator

import numpy as np

from ....schemas.findings import Code
from ..development import STRONG_SKILL, Development
from ..skill import Sample
from .guard import Exclusion, Remark, development_guard, leak, needed_sample

FEWEST_ROWS = 200
LEAD = 0.30
MOST_COLUMNS = 200
MOST_ROUNDS, FEWEST_ROUNDS, TREES = 60, 5, 600  # a round grows a tree for each class
BOOSTING = {
    "learning_rate": 0.2,
    "num_leaves": 15,
    "min_data_in_leaf": 5,
    "min_data_per_group": 5,
    "max_bin": 63,
    "lambda_l2": 1.0,
    "num_threads": 1,
    "deterministic": True,
    "force_col_wise": True,
    "verbose": -1,
}


@development_guard(Code.LEAK, order=30)
def far_better_than_the_rest(development: Development) -> Iterator[Exclusion]:
    if not development.target.labels or len(development.y) < FEWEST_ROWS:
        return
    sample, skills = needed_sample(development), development.skills()
    strong = [name for name, skill in skills.items() if skill >= STRONG_SKILL]
    if not strong:
        return
    rest = _boosted_skill(development, sample, list(skills)[len(strong) :][:MOST_COLUMNS])
    for name in strong:
        if skills[name] - rest >= LEAD:
            yield leak(
                name, f"alone it has a skill of {skills[name]:.2f}, and all ordinary columns together {rest:.2f}"
            )


def _boosted_skill(development: Development, sample: Sample, names: list[str]) -> float:
    if not names:
        return 0.0
    import lightgbm

    columns = [development.study.facts[name] for name in names]
    inputs = np.column_stack([facts.values[sample.rows] for facts in columns]).astype(np.float64)
    categories = [place for place, facts in enumerate(columns) if not facts.ordered]
    inputs[:, categories] += 1  # a blank is a level
    is_binary = sample.classes == 2
    task = {"objective": "binary"} if is_binary else {"objective": "multiclass", "num_class": sample.classes}
    rounds = min(MOST_ROUNDS, max(FEWEST_ROUNDS, TREES // sample.classes))
    right = 0.0
    for fold in np.unique(sample.fold):
        test = sample.fold == fold
        rows = lightgbm.Dataset(
            inputs[~test], sample.y[~test], weight=sample.weights[~test], categorical_feature=categories
        )
        chances = np.asarray(lightgbm.train(BOOSTING | task, rows, rounds).predict(inputs[test], num_threads=1))
        predicted = chances > 0.5 if is_binary else chances.argmax(axis=1)
        right += sample.weights[test][predicted == sample.y[test]].sum()
    return sample.skill(right / len(sample.y))


@development_guard(Code.SUSPICIOUS, order=60)
def very_strong_columns(development: Development) -> Iterator[Remark]:
    kept_leaks = {finding.column for finding in development.study.findings if finding.code == Code.LEAK}
    for name, skill in development.skills().items():
        if skill >= STRONG_SKILL and name not in kept_leaks:
            yield Remark(
                name,
                f"{name} alone predicts {development.target.name} with a skill of {skill:.2f}, where 1 is perfect. "
                "It stays an input. If it is recorded after the outcome, name it in data.drop.",
            )
