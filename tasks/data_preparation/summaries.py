"""Leaving out the summaries of events that add nothing. Only development rows have a say."""

from dataclasses import replace

import numpy as np
import pandas as pd

from ...learners.families.boosting import load_lightgbm
from ...learners.features import encode, learn_feature
from ...schemas.brief import Brief
from ...schemas.building import Summary
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding
from ...selection.dataset import Dataset
from ...tables import find_column
from ..data_understanding import Understanding

SAMPLE_ROWS, SAMPLE_CELLS = 50_000, 4_000_000
ALIKE = 0.98  # the rank correlation from which the plainer of two summaries speaks for both
BY_CHANCE = 0.95  # the quantile of the shuffled copies' gains that a summary must beat
FEWEST, MOST = 3, 30
MOST_CLASSES = 6  # rarer ones are pooled
CLEARLY = 2  # times the best shuffled copy's gain
# Each split sees few inputs, at random cuts, so that a useful summary is not hidden by a similar one.
BOOSTING = {"learning_rate": 0.06, "num_leaves": 6, "feature_fraction_bynode": 0.08, "extra_trees": True, "max_bin": 15}
ROUNDS = 100


def choose_summaries(brief: Brief, understanding: Understanding) -> Understanding:
    """The same, with the role `dropped` for each summary that repeats another or does no better than chance."""
    contract, seed = understanding.contract, brief.modelling.seed
    inputs = [column for column in contract.columns if column.role == "input" and column.type != "date"]
    made = {column.name: column.built for column in inputs if isinstance(column.built, Summary)}
    named = {
        find_column(name, contract, "the table", "the brief") for name in (*brief.data.keep, *brief.modelling.monotone)
    }
    rows = understanding.split.development.sample(min(SAMPLE_ROWS, SAMPLE_CELLS // len(inputs)), seed)
    kept = _unlike(rows.columns(made), 1 - 1e-9 if brief.preparation.reduce == "none" else ALIKE)
    if brief.preparation.reduce != "none" and len(kept) > FEWEST:
        kept = _useful(
            rows,
            {name: made[name] for name in kept},
            [column.name for column in inputs if column.name not in made],
            seed,
        )
    left_out = set(made) - set(kept) - named
    if len(left_out) == len(inputs):
        left_out.remove(next(iter(made)))
    columns = tuple(
        column.updated(role="dropped") if column.name in left_out else column for column in contract.columns
    )
    message = (
        f"Of {len(made):,} summaries of events, {len(made) - len(left_out):,} were kept. The rest "
        "repeat those, or added nothing on the development rows. Name one in data.keep to use it."
    )
    return replace(
        understanding,
        contract=contract.model_copy(update={"columns": columns}),
        findings=(*understanding.findings, Finding(code=Code.BUILT, severity="info", message=message)),
    )


def _unlike(summaries: pd.DataFrame, alike: float) -> list[str]:
    """Those that vary, and put the rows in another order than any before them."""
    ranks = summaries.rank(pct=True).fillna(-0.5)
    ranks = ranks.loc[:, ranks.max() > ranks.min()]
    scaled = ((ranks - ranks.mean()) / ranks.std(ddof=0)).to_numpy()
    strength, kept = np.abs(scaled.T @ scaled) / len(scaled), list[int]()
    for place in range(ranks.shape[1]):
        if not (strength[place, kept] >= alike).any():
            kept.append(place)
    return [str(ranks.columns[place]) for place in kept]


def _useful(rows: Dataset, summaries: dict[str, Summary], others: list[str], seed: int) -> list[str]:
    """Those that help small boosted trees, beside the other inputs, more than shuffled copies do."""
    try:
        lightgbm = load_lightgbm()
    except BadInput:  # the other families can still run, on a larger table
        return list(summaries)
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
    gain, by_chance = dict(zip(summaries, gains, strict=False)), gains[-len(copies) :]
    count = np.clip(np.count_nonzero(gains[: len(summaries)] > np.quantile(by_chance, BY_CHANCE)), FEWEST, MOST)
    strongest = sorted(summaries, key=lambda name: -gain[name])[:count]
    # How often and how lately carry best to a later period, so a table that tells anything keeps those.
    telling = {summaries[name].table for name in strongest if gain[name] > CLEARLY * by_chance.max()}
    return [
        name
        for name, summary in summaries.items()
        if name in strongest or (summary.table in telling and summary.column is None and summary.window is None)
    ]


def _aims(rows: Dataset) -> list[np.ndarray]:
    """The target as numbers: its ranks, which a few huge values cannot sway, or one for each common class."""
    if rows.classes <= 2:
        y = rows.y if rows.exposure is None else rows.y / rows.exposure
        return [pd.Series(y).rank(pct=True).to_numpy()]
    return [(rows.y == code).astype(float) for code in np.argsort(-np.bincount(rows.y))[:MOST_CLASSES]]
