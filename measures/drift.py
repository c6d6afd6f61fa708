"""Drift by the population stability index, on bins fixed at training."""

from itertools import pairwise

import numpy as np
import pandas as pd
from scipy.special import chdtri

from ..schemas.monitoring import FALSE_ALARMS, Bins, BinShare, Drift

BINS = 10
LEAST_PSI = 0.10
SMOOTHING = 0.5


def decile_edges(known: np.ndarray) -> tuple[float, ...]:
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


def compare(bins: Bins, batch: np.ndarray, columns: int, shares: bool = False) -> Drift:
    """`columns` is how many are compared in all. The bins of `shares` are labelled as percentages."""
    training = np.array(bins.rows)
    used = training + batch > 0
    training, batch, labels = training[used], batch[used], np.array(_labels(bins, shares), dtype=object)[used]
    before, after = ((rows + SMOOTHING) / (rows + SMOOTHING).sum() for rows in (training, batch))
    psi = float((after - before) @ np.log(after / before))
    statistic, critical = (
        _pearson(batch, training + batch),
        float(chdtri(max(1, len(batch) - 1), FALSE_ALARMS / columns)),
    )
    drifted = psi > LEAST_PSI and statistic > critical * (1 + 1e-9)
    limit = max(LEAST_PSI, critical * (1 / training.sum() + 1 / batch.sum()))
    if drifted != (psi > limit):  # the two statistics weigh small bins differently: scale this very pattern instead
        limit = max(LEAST_PSI, psi * critical * (1 + 1e-9) / max(statistic, critical / 10))
    by_bin = zip(labels, training / training.sum(), batch / batch.sum(), strict=True)
    return Drift(
        column=bins.name,
        psi=psi,
        limit=limit,
        drifted=drifted,
        bins=tuple(BinShare(label=label, training=old, batch=new) for label, old, new in by_bin),
    )


def _pearson(batch: np.ndarray, pooled: np.ndarray) -> float:
    """No bin's variance counts as under one row, or a single rare cell would look like a one-in-a-million event."""
    share = batch.sum() / pooled.sum()
    return float(((batch - share * pooled) ** 2 / np.maximum(pooled * share * (1 - share), 1)).sum())


def _labels(bins: Bins, shares: bool) -> list[str]:
    if bins.edges is None:
        return [*(bins.levels or ()), "other levels", "unseen levels", "blank"]
    cuts = [f"{100 * edge:.3g}%" if shares else _rounded(edge) for edge in bins.edges]
    if not cuts:
        return ["known", "blank"]
    return [f"up to {cuts[0]}", *(f"{low} to {high}" for low, high in pairwise(cuts)), f"over {cuts[-1]}", "blank"]


def _rounded(edge: float) -> str:
    """A year, or an edge between two, has no separator."""
    return f"{edge:.5g}" if 1000 <= abs(edge) < 10_000 else f"{float(f'{edge:.4g}'):,.10g}"


def drawn_by_weight(weight: np.ndarray) -> np.ndarray:
    """Places of rows that, counted once each, look like the cases they stand for; as many as the rows are worth."""
    count = max(1, round(weight.sum() ** 2 / (weight**2).sum()))
    return np.searchsorted(np.cumsum(weight) / weight.sum(), (np.arange(count) + 0.5) / count)


def score_of(outputs: np.ndarray) -> pd.Series:
    """The one number a row whose drift is watched: the positive probability, the top one, or the prediction."""
    return pd.Series(outputs.max(axis=1) if outputs.shape[1] > 2 else outputs[:, -1], name="score")
