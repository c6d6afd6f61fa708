"""Whether outcomes have left the level that the model predicted for them."""

import numpy as np
from scipy.special import betaincinv, stdtrit

from ..schemas.monitoring import Level

BY_CHANCE = 0.005
# A large batch shows any small miss beyond doubt, so a miss must also be this large.
ODDS_RATIO = 1.4
MEAN_RATIO = 1.25


def class_level(actual: np.ndarray, chances: np.ndarray, labels: tuple[str, ...], weight: np.ndarray | None) -> Level:
    """Of the positive class, or of the one among many that is furthest off."""
    codes = [1] if len(labels) == 2 else range(len(labels))
    levels = [_share(labels[code], actual == code, chances[:, code], weight, BY_CHANCE / len(codes)) for code in codes]
    return max(levels, key=lambda level: (level.departed, abs(level.actual - level.predicted)))


def _share(label: str, happened: np.ndarray, chances: np.ndarray, weight: np.ndarray | None, doubt: float) -> Level:
    actual, predicted = np.average(happened, weights=weight), np.average(chances, weights=weight)
    # Where the model tells cases apart, less is left to chance: that is worth more rows.
    left = max(np.average(chances * (1 - chances), weights=weight), np.var(happened - chances), 1e-12)
    low, high = _binomial_range(
        actual, _rows_worth(len(happened), weight) * np.clip(predicted * (1 - predicted) / left, 1, 4), doubt
    )
    smaller, larger = sorted((actual * (1 - predicted), predicted * (1 - actual)))
    departed = larger >= ODDS_RATIO * smaller and not low <= predicted <= high
    return Level(label=label, predicted=predicted, actual=actual, low=low, high=high, departed=bool(departed))


def number_level(actual: np.ndarray, predicted: np.ndarray, usual_error: float, weight: np.ndarray | None) -> Level:
    """A miss is large as a share of an amount, or against `usual_error`, the holdout's error on one row."""
    mean, expected = np.average(actual, weights=weight), np.average(predicted, weights=weight)
    rows = max(2.0, _rows_worth(len(actual), weight))
    is_amount = actual.min() >= 0 and expected > 0
    # Amounts miss in proportion, and it is only what the common miss leaves over that is chance.
    left = actual - (predicted * mean / expected if is_amount else predicted + mean - expected)
    deviation = np.sqrt(np.average(left**2, weights=weight))
    # A few rows without a single claim have no deviation of their own.
    margin = stdtrit(rows - 1, 1 - BY_CHANCE / 2) * (deviation if np.ptp(actual) else usual_error) / np.sqrt(rows - 1)
    smaller, larger = sorted((mean, expected))
    large = (is_amount and larger >= MEAN_RATIO * smaller) or larger - smaller >= usual_error
    departed = bool(large and larger - smaller > margin)
    return Level(label=None, predicted=expected, actual=mean, low=mean - margin, high=mean + margin, departed=departed)


def share_range(happened: np.ndarray, weight: np.ndarray | None, doubt: float) -> tuple[float, float, float]:
    """A share of cases, then the least and the most that chance allows."""
    share = float(np.average(happened, weights=weight))
    return share, *_binomial_range(share, _rows_worth(len(happened), weight), doubt)


def _binomial_range(share: float, rows: float, doubt: float) -> tuple[float, float]:
    """Clopper and Pearson's."""
    low = betaincinv(share * rows, (1 - share) * rows + 1, doubt / 2) if share > 0 else 0.0
    high = betaincinv(share * rows + 1, (1 - share) * rows, 1 - doubt / 2) if share < 1 else 1.0
    return float(low), float(high)


def _rows_worth(rows: int, weight: np.ndarray | None) -> float:
    """Kish's effective number of rows."""
    return rows if weight is None else float(weight.sum() ** 2 / (weight**2).sum())
