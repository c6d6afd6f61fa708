"""Histograms with round edges, which still show a shape when the values are skewed."""

import math

import numpy as np

from ..schemas.profile import Histogram

BARS = 24


def histogram(values: np.ndarray) -> Histogram | None:
    """Its bars are equally wide, unless one of them would then hide the spread of most of the values."""
    values = values[~np.isnan(values)]
    if not len(values) or not 0 < (span := float(np.ptp(values))) < math.inf:
        return None
    finest = 1.0 if (values == np.floor(values)).all() else 0.0
    step = max(finest, _round_step(span / BARS))
    bars = np.floor(np.round(values / step, 9))  # 0.3 / 0.1 is a hair under 3
    middle = float(np.quantile(values, 0.5, method="lower"))
    # Values on the median, such as the zeros of an amount, say nothing of the spread of the others.
    spread = float(np.median(np.abs(values[values != middle] - middle)))
    if 2 * spread < step and step > finest:
        edges = _widening_edges(values, middle, max(spread / 2, finest), finest)
        counts = np.histogram(values, edges)[0]
    else:
        counts = np.bincount((bars - bars.min()).astype(int))
        edges = (bars.min() + np.arange(len(counts) + 1)) * step
    return Histogram(edges=tuple(float(f"{edge:.15g}") for edge in edges), counts=tuple(counts.tolist()))


def _round_step(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(digit * power for digit in (1, 2, 5, 10) if digit * power >= least)


def _widening_edges(values: np.ndarray, middle: float, scale: float, finest: float) -> np.ndarray:
    """Even within `scale` of the middle, and further out each bar is wider than the last by one factor."""
    low, high = np.arcsinh((np.array([values.min(), values.max()]) - middle) / scale)
    edges = middle + scale * np.sinh(np.linspace(low, high, BARS + 1))
    edges[[0, -1]] = values.min(), values.max()
    units = np.maximum(finest, 10.0 ** np.floor(np.log10(np.gradient(edges))))
    rounded = np.round(edges / units) * units
    rounded[[0, -1]] = np.floor(edges[0] / units[0]) * units[0], (np.floor(edges[-1] / units[-1]) + 1) * units[-1]
    rounded[0] = min(rounded[0], edges[0])
    return np.unique(rounded.clip(rounded[0], rounded[-1]))
