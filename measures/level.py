"""Whether outcomes have left the level that the model predicted for them."""

import numpy as np
from scipy.special import stdtrit

from ..schemas.kinds import kind_of
from ..schemas.monitoring import Level
from .uncertainty import MATERIAL, binomial_interval, effective_rows, weights_or_ones

BY_CHANCE = 0.005  # the error rate of a test of the level
ODDS_RATIO = 1.4  # a large batch shows any small miss beyond doubt, so a share must also be this far off


def class_level(actual: np.ndarray, chances: np.ndarray, labels: tuple[str, ...], weight: np.ndarray | None) -> Level:
    """Of the positive class, or of the one among many that is furthest off."""
    codes, weight = kind_of(len(labels)).watched, weights_or_ones(weight, len(actual))
    levels = [_share(labels[code], actual == code, chances[:, code], weight, BY_CHANCE / len(codes)) for code in codes]
    return max(levels, key=lambda level: (level.departed, abs(level.actual - level.predicted)))


def _share(label: str, happened: np.ndarray, chances: np.ndarray, weight: np.ndarray, error_rate: float) -> Level:
    actual, predicted = np.average(happened, weights=weight), np.average(chances, weights=weight)
    # A model that tells cases apart leaves less variance than the binomial's, which is like having more rows.
    left = max(np.average(chances * (1 - chances), weights=weight), np.var(happened - chances), 1e-12)
    rows = effective_rows(weight) * np.clip(predicted * (1 - predicted) / left, 1, 4)
    low, high = binomial_interval(actual, rows, error_rate)
    smaller, larger = sorted((actual * (1 - predicted), predicted * (1 - actual)))
    departed = larger >= ODDS_RATIO * smaller and not low <= predicted <= high
    return Level(label=label, predicted=predicted, actual=actual, low=low, high=high, departed=bool(departed))


def number_level(actual: np.ndarray, predicted: np.ndarray, usual_error: float, weight: np.ndarray | None) -> Level:
    """A miss is large as a share of an amount, or against `usual_error`, the holdout's error on one row."""
    mean, expected = np.average(actual, weights=weight), np.average(predicted, weights=weight)
    rows = max(2.0, effective_rows(weights_or_ones(weight, len(actual))))
    is_amount = actual.min() >= 0 and expected > 0
    # Chance is measured on the errors that remain once the bias is taken out, as a factor for amounts.
    left = actual - (predicted * mean / expected if is_amount else predicted + mean - expected)
    deviation = np.sqrt(np.average(left**2, weights=weight))
    # Rows that all have one outcome, such as no claim, show no deviation, so the holdout's is used.
    margin = stdtrit(rows - 1, 1 - BY_CHANCE / 2) * (deviation if np.ptp(actual) else usual_error) / np.sqrt(rows - 1)
    smaller, larger = sorted((mean, expected))
    large = (is_amount and larger >= (1 + MATERIAL) * smaller) or larger - smaller >= usual_error
    departed = bool(large and larger - smaller > margin)
    return Level(label=None, predicted=expected, actual=mean, low=mean - margin, high=mean + margin, departed=departed)
