"""What a version must remember of its training rows, to judge later batches by."""

import numpy as np
import pandas as pd

from ...learners.features import PART_LEVELS, DatePart, Feature, encode
from ...learners.predictor import Predictor
from ...measures.drift import compare, decile_edges, score_of
from ...schemas.monitoring import Bins, Reference, Typical
from ...selection.splits import Split
from ..evaluation.holdout import Holdout

SAMPLE_ROWS = 100_000
MEMORISED_PSI = 0.02
MOST_LEVELS = 20
LEAST_LEVEL_SHARE = 0.01


def build_reference(
    split: Split, predictor: Predictor, holdout: Holdout, typical: tuple[Typical, ...], seed: int
) -> Reference:
    frame, features = split.all_rows.table, predictor.preparation.features
    sample = np.sort(np.random.default_rng(seed).permutation(len(frame))[:SAMPLE_ROWS])
    rows = frame[predictor.preparation.columns].iloc[sample]
    return Reference(
        inputs=tuple(fit_bins(rows[feature["column"]], feature["part"]) for feature in features),
        score=_score_bins(predictor, rows, holdout, frame, split),
        odd_shares={name: _odd_share(frame.loc[:, name], split) for name in predictor.preparation.columns},
        typical=typical,
    )


def fit_bins(values: pd.Series, part: DatePart | None = None) -> Bins:
    name = str(values.name)
    if part is not None:
        bins = Bins(column=name, part=part, levels=tuple(PART_LEVELS[part]), rows=())
    elif values.dtype == float:
        bins = Bins(column=name, edges=decile_edges(values.dropna().to_numpy()), rows=())
    else:
        shares = values.value_counts(normalize=True).head(MOST_LEVELS)
        bins = Bins(
            column=name,
            levels=tuple(str(level) for level, share in shares.items() if share >= LEAST_LEVEL_SHARE),
            rows=(),
        )
    rows = count_rows(bins, values, None)
    if bins.levels is not None and part is None:
        # A level seen once stands for those that new rows will bring (Good and Turing).
        seen = values.value_counts()
        once = int(((seen == 1) & ~seen.index.isin(bins.levels)).sum())
        rows[-3:-1] += (-once, once)
    return bins.model_copy(update={"rows": tuple(rows.tolist())})


def count_rows(bins: Bins, values: pd.Series, unseen: np.ndarray | None) -> np.ndarray:
    if bins.edges is not None:
        numbers, size = values.to_numpy(float), len(bins.edges) + 2
        return np.bincount(np.where(np.isnan(numbers), size - 1, np.searchsorted(bins.edges, numbers)), minlength=size)
    levels = list(bins.levels or ())
    feature = Feature(column=bins.column, part=bins.part, levels=levels, pooled=True, fill=len(levels) + 2)
    codes = encode(values.to_frame(bins.column), [feature])[:, 0].astype(np.intp)
    return np.bincount(codes if unseen is None else np.where(unseen, len(levels) + 1, codes), minlength=len(levels) + 3)


def _score_bins(predictor: Predictor, rows: pd.DataFrame, holdout: Holdout, frame: pd.DataFrame, split: Split) -> Bins:
    """A model that memorises scores its own rows unlike new ones; then the holdout's scores are the fair reference."""
    if not predictor.learner.is_tree:
        unseen = fit_bins(score_of(holdout.outcome.outputs))
        fitted_on = frame[holdout.predictor.preparation.columns].iloc[
            split.development.rows[:: 1 + len(frame) // SAMPLE_ROWS]
        ]
        drift = compare(unseen, count_rows(unseen, score_of(holdout.predictor.outputs(fitted_on)), None), columns=1)
        by_chance = 2 * len(unseen.rows) * (1 / len(fitted_on) + 1 / len(split.holdout))
        if drift.psi > MEMORISED_PSI + by_chance:
            return unseen
    return fit_bins(score_of(predictor.outputs(rows)))


def _odd_share(values: pd.Series, split: Split) -> float:
    known, held = values.iloc[split.development.rows], values.iloc[split.holdout.rows]
    if values.dtype == float:
        return float((~held.between(known.min(), known.max())).mean())
    return float((held.isna() if values.dtype.kind == "M" else ~held.isin(known.dropna().unique())).mean())
