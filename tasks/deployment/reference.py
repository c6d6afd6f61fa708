"""What a version must remember of its training rows, to judge later batches by."""

import numpy as np
import pandas as pd

from ...learners.predictor import Predictor
from ...schemas.monitoring import Bins, Reference, Typical
from ..data_understanding.records import Split, Understanding
from ..evaluation.holdout import Holdout
from ..monitoring.drift import compare, count_rows, fit_bins, score_of

SAMPLE_ROWS = 100_000
MEMORISED_PSI = 0.02


def build_reference(
    understanding: Understanding, predictor: Predictor, holdout: Holdout, typical: tuple[Typical, ...], seed: int
) -> Reference:
    frame, split, features = understanding.frame, understanding.split, predictor.preparation.features
    sample = np.sort(np.random.default_rng(seed).permutation(len(frame))[:SAMPLE_ROWS])
    rows = frame[predictor.preparation.columns].iloc[sample]
    return Reference(
        inputs=tuple(fit_bins(rows[feature["column"]], feature["part"]) for feature in features),
        score=_score_bins(predictor, rows, holdout, frame, split),
        odd_shares={name: _odd_share(frame.loc[:, name], split) for name in predictor.preparation.columns},
        typical=typical,
    )


def _score_bins(predictor: Predictor, rows: pd.DataFrame, holdout: Holdout, frame: pd.DataFrame, split: Split) -> Bins:
    """A model that memorises scores its own rows unlike new ones; then the holdout's scores are the fair reference."""
    if not predictor.learner.is_tree:
        unseen = fit_bins(score_of(holdout.outcome.outputs))
        own_rows = frame[holdout.predictor.preparation.columns].iloc[
            split.development[:: 1 + len(frame) // SAMPLE_ROWS]
        ]
        drift = compare(unseen, count_rows(unseen, score_of(holdout.predictor.outputs(own_rows)), None), columns=1)
        by_chance = 2 * len(unseen.rows) * (1 / len(own_rows) + 1 / len(split.holdout))
        if drift.psi > MEMORISED_PSI + by_chance:
            return unseen
    return fit_bins(score_of(predictor.outputs(rows)))


def _odd_share(values: pd.Series, split: Split) -> float:
    known, held = values.iloc[split.development], values.iloc[split.holdout]
    if values.dtype == float:
        return float((~held.between(known.min(), known.max())).mean())
    return float((held.isna() if values.dtype.kind == "M" else ~held.isin(known.dropna().unique())).mean())
