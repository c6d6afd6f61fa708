"""Drift by the population stability index, on bins fixed at training."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ...learners.features import PART_LEVELS, DatePart, Feature, encode, input_name
from ...schemas.monitoring import Bins, BinShare, Drift

BINS = 10
MOST_LEVELS = 20
LEAST_LEVEL_SHARE = 0.01
LEAST_PSI = 0.10
FALSE_ALARMS = 0.01  # shared among the columns
SMOOTHING = 0.5
LEAST_EXPECTED = 5  # below this in any bin, Pearson's statistic no longer follows the chi-squared curve
TAIL_DRAWS = 30
MOST_DRAWS = 300_000


def fit_bins(values: pd.Series, part: DatePart | None = None) -> Bins:
    name = str(values.name)
    if part is not None:
        bins = Bins(column=name, part=part, levels=tuple(PART_LEVELS[part]), rows=())
    elif values.dtype == float:
        bins = Bins(column=name, edges=_edges(values.dropna().to_numpy()), rows=())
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


def _edges(known: np.ndarray) -> tuple[float, ...]:
    """Midway between values, so that rounding in another file moves no row, and a common value has a bin to itself."""
    distinct = np.unique(known)
    if len(distinct) > BINS:
        deciles = np.searchsorted(distinct, np.quantile(known, np.arange(1, BINS) / BINS, method="lower"))
        repeated, times = np.unique(deciles, return_counts=True)
        below = np.unique([*deciles, *(repeated[times > 1] - 1)])
        below = below[(below >= 0) & (below < len(distinct) - 1)]
    else:
        below = np.arange(len(distinct) - 1)
    return tuple(((distinct[below] + distinct[below + 1]) / 2).tolist())


def count_rows(bins: Bins, values: pd.Series, unseen: np.ndarray | None) -> np.ndarray:
    if bins.edges is not None:
        numbers, size = values.to_numpy(float), len(bins.edges) + 2
        return np.bincount(np.where(np.isnan(numbers), size - 1, np.searchsorted(bins.edges, numbers)), minlength=size)
    levels = list(bins.levels or ())
    feature = Feature(column=bins.column, part=bins.part, levels=levels, pooled=True, fill=len(levels) + 2)
    codes = encode(values.to_frame(bins.column), [feature])[:, 0].astype(np.intp)
    return np.bincount(codes if unseen is None else np.where(unseen, len(levels) + 1, codes), minlength=len(levels) + 3)


def compare(bins: Bins, batch: np.ndarray, columns: int) -> Drift:
    training = np.array(bins.rows)
    used = training + batch > 0
    training, batch, labels = training[used], batch[used], np.array(_labels(bins), dtype=object)[used]
    before, after = ((own + SMOOTHING) / (own + SMOOTHING).sum() for own in (training, batch))
    psi = float((after - before) @ np.log(after / before))
    chance = FALSE_ALARMS / columns
    statistic, critical = float(_pearson(batch, training + batch)), float(chdtri(max(1, len(batch) - 1), chance))
    if psi > LEAST_PSI and statistic > critical:
        critical = max(critical, _critical_by_shuffling(training + batch, int(batch.sum()), chance))
    drifted = psi > LEAST_PSI and statistic > critical * (1 + 1e-9)
    limit = max(LEAST_PSI, critical * (1 / training.sum() + 1 / batch.sum()))
    if drifted != (psi > limit):  # the two statistics weigh small bins differently: scale this very pattern instead
        limit = max(LEAST_PSI, psi * critical * (1 + 1e-9) / max(statistic, critical / 10))
    shares = zip(labels, training / training.sum(), batch / batch.sum(), strict=True)
    return Drift(
        column=input_name(bins.column, bins.part),
        psi=psi,
        limit=limit,
        drifted=drifted and bins.part is None,
        alerts=bins.part is None,
        bins=tuple(BinShare(label=label, training=own, batch=new) for label, own, new in shares),
    )


def _pearson(batch: np.ndarray, pooled: np.ndarray) -> np.ndarray:
    share = batch.sum(axis=-1, keepdims=True) / pooled.sum()
    return ((batch - share * pooled) ** 2 / (pooled * share * (1 - share))).sum(axis=-1)


def _critical_by_shuffling(pooled: np.ndarray, batch_rows: int, chance: float) -> float:
    """With thin bins, one rare cell would otherwise look like a one-in-a-million event."""
    if pooled.min() * min(batch_rows, pooled.sum() - batch_rows) / pooled.sum() >= LEAST_EXPECTED:
        return 0.0
    draws = np.random.default_rng(0).multivariate_hypergeometric(
        pooled, batch_rows, min(MOST_DRAWS, int(TAIL_DRAWS / chance))
    )
    return float(np.quantile(_pearson(draws, pooled), 1 - chance, method="higher"))


def _labels(bins: Bins) -> list[str]:
    if bins.edges is None:
        return [*(bins.levels or ()), "other levels", "unseen levels", "blank"]
    cuts = [f"{float(f'{edge:.4g}'):,.10g}" for edge in bins.edges]
    if not cuts:
        return ["known", "blank"]
    return [f"up to {cuts[0]}", *(f"{low} to {high}" for low, high in pairwise(cuts)), f"over {cuts[-1]}", "blank"]


def score_of(outputs: np.ndarray) -> pd.Series:
    """The one number a row whose drift is watched: the positive probability, the top one, or the prediction."""
    return pd.Series(outputs.max(axis=1) if outputs.shape[1] > 2 else outputs[:, -1], name="score")
