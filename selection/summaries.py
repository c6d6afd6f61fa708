"""Which summaries of events tell something of the target. It sees training rows only."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from ..learners.families.boosting import load_lightgbm
from ..learners.features import encode, learn_feature
from ..schemas.building import Summary
from ..schemas.errors import BadInput
from .dataset import Dataset

SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 4_000_000
FEWEST_SUMMARIES, MOST_SUMMARIES = 3, 30
MOST_CLASSES = 6  # rarer ones are pooled
CLEARLY = 2  # times the best shuffled copy's gain
# Each split sees a third of the inputs, at random cuts. With all, one summary would hide a similar one that also helps;
# with fewer, any that merely echoes a better one would earn a gain.
BOOSTING = {"learning_rate": 0.06, "num_leaves": 6, "feature_fraction_bynode": 0.3, "extra_trees": True, "max_bin": 15}
ROUNDS = 100


def affordable_sample(rows: Dataset, width: int, seed: int) -> Dataset:
    return rows.sample(min(SAMPLE_ROWS, SAMPLE_CELLS // width), seed)


def useful_summaries(rows: Dataset, summaries: Mapping[str, Summary], others: Sequence[str], seed: int) -> list[str]:
    """Those that help small boosted trees, beside the other inputs, more than any shuffled copy does."""
    if len(summaries) <= FEWEST_SUMMARIES:
        return list(summaries)
    try:
        lightgbm = load_lightgbm()
    except BadInput:  # the other families can still run, on a larger table
        return list(summaries)
    rows = affordable_sample(rows, len(summaries) + len(others), seed)
    frame = rows.columns([*summaries, *others])
    X = encode(frame, [learn_feature(frame, name, None) for name in frame])
    copies = np.resize(np.arange(len(summaries)), max(len(summaries), 20))
    X = np.hstack([X, np.random.default_rng(seed).permuted(X[:, copies], axis=0)])
    options = BOOSTING | {
        "seed": seed,
        "verbose": -1,
        "num_threads": 1,
        "min_data_in_leaf": int(np.clip(len(X) // 100, 5, 100)),
    }
    gains = np.zeros(X.shape[1])
    for aim in _aims(rows):
        booster = lightgbm.train(options, lightgbm.Dataset(X, aim, weight=rows.weight), ROUNDS)
        gains += booster.feature_importance("gain")
    gain, by_chance = dict(zip(summaries, gains, strict=False)), gains[-len(copies) :].max()
    beat_chance = np.count_nonzero(gains[: len(summaries)] > by_chance)
    count = np.clip(beat_chance, FEWEST_SUMMARIES, MOST_SUMMARIES)
    strongest = sorted(summaries, key=lambda name: -gain[name])[:count]
    # How often and how lately carry best to a later period, so a table that tells anything keeps those.
    telling = {summaries[name].table for name in strongest if gain[name] > CLEARLY * by_chance}
    return [
        name
        for name, summary in summaries.items()
        if name in strongest or (summary.table in telling and summary.column is None and summary.window is None)
    ]


def _aims(rows: Dataset) -> list[np.ndarray]:
    """The target as numbers: its ranks, which a few huge values cannot sway, or one for each common class."""
    if rows.kind.is_ranked:
        return [pd.Series(rows.rates).rank(pct=True).to_numpy()]
    return [(rows.y == code).astype(float) for code in rows.kind.commonest(rows.y, MOST_CLASSES)]
