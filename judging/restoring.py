"""An input of a batch, put back as it was in training."""

import numpy as np
import pandas as pd

from .bins import OTHER, UNSEEN, bin_of
from .usual import UsualInput


def restore(usual: UsualInput, values: pd.Series) -> pd.Series:
    """These rows' values spread as they were in training, each changed no more than that needs."""
    random = np.random.default_rng(0)
    if dates := usual.profile.dates:
        return pd.Series(random.choice(np.array(dates, "M8[us]"), len(values)), values.index)
    if usual.column.type == "date":  # the version stored none of them
        days = pd.to_timedelta(random.integers(365, size=len(values)), "D")
        return values.fillna(pd.Timestamp("2020-01-01")) + days
    restored = _restore_levels if usual.bins.edges is None else _restore_numbers
    return pd.Series(restored(usual, values, random), values.index)


def _restore_numbers(usual: UsualInput, values: pd.Series, random: np.random.Generator) -> np.ndarray:
    numbers, rows = values.to_numpy(float), len(values)
    if not usual.profile.values:
        return np.full(rows, np.nan)
    blank = np.isnan(numbers)
    order = np.lexsort((random.random(rows), numbers))  # ties in any order, and blanks last
    ranks = (np.argsort(order) + 0.5) / max(1, np.count_nonzero(~blank))
    restored = usual.quantiles(np.where(blank, random.random(rows), ranks))
    between = np.convolve(usual.profile.values, [0.5, 0.5], "valid") if len(usual.profile.values) > 1 else []
    in_place = np.searchsorted(between, numbers) == np.searchsorted(between, restored)
    restored = np.where(in_place & (numbers >= usual.ends[0]) & (numbers <= usual.ends[1]), numbers, restored)
    restored[np.lexsort((random.random(rows), ~blank))[: round(usual.blank_share * rows)]] = np.nan
    return restored


def _restore_levels(usual: UsualInput, values: pd.Series, random: np.random.Generator) -> np.ndarray:
    found, cells = bin_of(usual.bins, values, usual.column.levels), values.to_numpy(object, copy=True)
    wanted = np.array(usual.bins.rows) / sum(usual.bins.rows)
    shares = np.bincount(found, minlength=len(wanted)) / len(found)
    leaving = np.flatnonzero(random.random(len(found)) * shares[found] > wanted[found])
    if len(leaving):
        short = (wanted - shares).clip(0)
        arrivals = random.choice(len(wanted), len(leaving), p=short / short.sum())
        rare = sorted(set(usual.column.levels) - set(usual.bins.levels or ())) or [None]
        cells[leaving] = np.array([*(usual.bins.levels or ()), None, None, None], dtype=object)[arrivals]
        elsewhere = leaving[np.isin(arrivals - len(wanted), (OTHER, UNSEEN))]
        cells[elsewhere] = random.choice(np.array(rare, dtype=object), len(elsewhere))
    return cells
