"""Intervals by resampling rows, or whole groups of rows, or blocks of time."""

from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np
from scipy.special import stdtrit

from ..schemas.results import Estimate
from .metrics import METRICS, measure
from .outcome import Outcome
from .uncertainty import ERROR_RATE, binomial_interval, clusters_of

RESAMPLES = (100, 600)  # the fewest and the most
CELLS_TO_RESAMPLE = 20_000_000


def estimates(
    names: Sequence[str], outcome: Outcome, groups: np.ndarray | None, seed: int, level: float = 1 - ERROR_RATE
) -> dict[str, Estimate]:
    found = _bootstrap(lambda drawn: [measure(name, drawn[0]) for name in names], [outcome], groups, seed, level)
    return {name: _widened(name, each, outcome, groups, level) for name, each in zip(names, found, strict=True)}


def leads(name: str, model: Outcome, rivals: Sequence[Outcome], groups: np.ndarray | None, seed: int) -> list[Estimate]:
    """How much better `model` is than each rival on the same rows."""
    sign = -1 if METRICS[name].is_loss else 1

    def differences(drawn: list[Outcome]) -> list[float | None]:
        ours, *others = (measure(name, outcome) for outcome in drawn)
        return [None if ours is None or other is None else sign * (ours - other) for other in others]

    return _bootstrap(differences, [model, *rivals], groups, seed)


def over_blocks(found: Mapping[str, Estimate], outcome: Outcome, blocks: np.ndarray) -> dict[str, Estimate]:
    """Widened to a jackknife's over blocks of time, since the rows of one period rise and fall together."""
    without = [outcome.on(blocks != block) for block in np.unique(blocks)]
    widened = dict(found)
    for name, estimate in found.items():
        figures = np.array([measure(name, rest) for rest in without], dtype=float)
        if estimate.value is None or estimate.low is None or estimate.high is None or np.isnan(figures).any():
            continue
        metric, margin = (
            METRICS[name],
            stdtrit(len(figures) - 1, 1 - ERROR_RATE / 2) * figures.std() * np.sqrt(len(figures) - 1),
        )
        floor = 0 if metric.is_loss or metric.unit == "share" else -np.inf
        low, high = np.clip(estimate.value + np.array([-margin, margin]), floor, 1 if metric.at_most_one else np.inf)
        widened[name] = Estimate(value=estimate.value, low=min(low, estimate.low), high=max(high, estimate.high))
    return widened


def with_unseen_losses(cost: Estimate, outcome: Outcome, groups: np.ndarray | None, seed: int) -> Estimate:
    """The interval of a cost by the row, raised to cover what the model itself expects these cases to cost.

    Where a few cases carry much of the money, a sample usually lacks the rare large miss, and so does every resample.
    """
    expected = outcome.expected_costs
    [found] = _bootstrap(lambda drawn: [drawn[0].mean(expected)], [outcome], groups, seed)
    return cost.model_copy(update={"high": max(cost.high or 0, found.high or 0)})


def _bootstrap(
    figures: Callable[[list[Outcome]], list[float | None]],
    outcomes: list[Outcome],
    groups: np.ndarray | None,
    seed: int,
    level: float = 1 - ERROR_RATE,
) -> list[Estimate]:
    weights = _weights(outcomes[0], groups, seed)
    draws = np.array([figures([outcome.weighted(weight) for outcome in outcomes]) for weight in weights], dtype=float)
    found = []
    for value, column in zip(figures(outcomes), draws.T, strict=True):
        defined = column[~np.isnan(column)]
        if value is None or not len(defined):
            found.append(Estimate(value=value))
        else:
            low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2], method="weibull")
            found.append(Estimate(value=value, low=min(value, low), high=max(value, high)))
    return found


def _weights(outcome: Outcome, groups: np.ndarray | None, seed: int) -> Iterator[np.ndarray]:
    random = np.random.default_rng(seed)
    members = clusters_of(groups, len(outcome.actual))
    count = members.max() + 1
    for _ in range(np.clip(CELLS_TO_RESAMPLE // outcome.outputs.size, *RESAMPLES)):
        yield np.bincount(random.integers(count, size=count), minlength=count)[members].astype(float)


def _widened(name: str, estimate: Estimate, outcome: Outcome, groups: np.ndarray | None, level: float) -> Estimate:
    """Every resample of rows with no error has none either, so such a share gets the exact binomial bound instead."""
    metric = METRICS[name]
    if estimate.value not in (0, 1) or estimate.low != estimate.high or not (metric.counted or metric.over_classes):
        return estimate
    by_class = np.bincount(outcome.actual)
    rows = by_class[by_class > 0].min() if metric.over_classes or metric.of_one_class else by_class.sum()
    independent = rows if groups is None else max(1, rows * len(np.unique(groups)) / len(groups))
    margin = binomial_interval(0, independent, 1 - level)[1]
    if metric.over_classes:
        margin /= np.count_nonzero(by_class)
    return Estimate(value=estimate.value, low=max(0, estimate.value - margin), high=min(1, estimate.value + margin))
