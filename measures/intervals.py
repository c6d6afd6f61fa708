"""Intervals by resampling rows, or whole groups of rows, or blocks of time."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np
from scipy.special import stdtrit

from ..schemas.results import Estimate
from .metrics import METRICS, measure
from .outcome import Outcome
from .uncertainty import ERROR_RATE, binomial_interval, clusters_of

RESAMPLES = (100, 600)  # the fewest and the most
CELLS_TO_RESAMPLE = 20_000_000
ROWS_AT_ONCE = 100_000  # of all the resamples that are measured together


def estimates(
    names: Sequence[str], outcome: Outcome, groups: np.ndarray | None, seed: int, level: float = 1 - ERROR_RATE
) -> dict[str, Estimate]:
    found = _bootstrap(
        lambda drawn: [METRICS[name].compute(drawn[0]) for name in names], [outcome], groups, seed, level
    )
    return {name: _widened(name, each, outcome, groups, level) for name, each in zip(names, found, strict=True)}


def leads(name: str, model: Outcome, rivals: Sequence[Outcome], groups: np.ndarray | None, seed: int) -> list[Estimate]:
    """How much better `model` is than each rival on the same rows."""
    sign = -1 if METRICS[name].is_loss else 1

    def differences(drawn: list[Outcome]) -> list[Any]:
        ours, *others = map(METRICS[name].compute, drawn)
        return [sign * (ours - other) for other in others]

    return _bootstrap(differences, [model, *rivals], groups, seed)


def over_blocks(found: Mapping[str, Estimate], outcome: Outcome, blocks: np.ndarray) -> dict[str, Estimate]:
    """Widened to a jackknife's over blocks of time, since the rows of one period rise and fall together."""
    without = [outcome.on(blocks != block) for block in np.unique(blocks)]
    widened = dict(found)
    for name, estimate in found.items():
        figures = np.array([measure(name, rest) for rest in without], dtype=float)
        if estimate.value is None or estimate.low is None or estimate.high is None or np.isnan(figures).any():
            continue
        margin = stdtrit(len(figures) - 1, 1 - ERROR_RATE / 2) * figures.std() * np.sqrt(len(figures) - 1)
        below, above = max(margin, estimate.value - estimate.low), max(margin, estimate.high - estimate.value)
        widened[name] = _around(name, estimate, below, above)
    return widened


def for_one_period(found: Mapping[str, Estimate], periods: int) -> dict[str, Estimate]:
    """From intervals for the mean of so many periods, those for one more: it has its own luck on top of theirs."""
    times = np.sqrt(1 + periods)
    return {
        name: each
        if each.value is None or each.low is None or each.high is None
        else _around(name, each, times * (each.value - each.low), times * (each.high - each.value))
        for name, each in found.items()
    }


def _around(name: str, estimate: Estimate, below: float, above: float) -> Estimate:
    """Within what the metric can be, and never narrower than it was."""
    metric = METRICS[name]
    floor = 0 if metric.is_loss or metric.unit == "share" else -np.inf
    low, high = np.clip((estimate.value or 0) + np.array([-below, above]), floor, 1 if metric.at_most_one else np.inf)
    return Estimate(value=estimate.value, low=min(low, estimate.low or 0), high=max(high, estimate.high or 0))


def gains_without_any_block(ours: Outcome, theirs: Outcome, blocks: np.ndarray) -> bool:
    """Whether our squared error is the smaller, whichever block is left out. One period's luck would not pass."""
    actual = ours.kind.as_outputs(ours.actual)
    gain = ((theirs.outputs - actual) ** 2 - (ours.outputs - actual) ** 2).sum(axis=1)
    by_block = np.bincount(blocks, gain * (1 if ours.weight is None else ours.weight))
    return bool(by_block.sum() > by_block.max())


def with_unseen_losses(cost: Estimate, outcome: Outcome, groups: np.ndarray | None, seed: int) -> Estimate:
    """The interval of a cost by the row, raised to cover what the model itself expects these cases to cost.

    Where a few cases carry much of the money, a sample usually lacks the rare large miss, and so does every resample.
    """
    expected = outcome.expected_costs
    [found] = _bootstrap(lambda drawn: [drawn[0].means(expected)], [outcome], groups, seed)
    return cost.model_copy(update={"high": max(cost.high or 0, found.high or 0)})


def _bootstrap(
    figures: Callable[[list[Outcome]], list[Any]],
    outcomes: list[Outcome],
    groups: np.ndarray | None,
    seed: int,
    level: float = 1 - ERROR_RATE,
) -> list[Estimate]:
    values = figures(outcomes)
    draws = [
        [np.broadcast_to(figure, len(weights)) for figure in figures([each.weighted(weights) for each in outcomes])]
        for weights in _resamples(outcomes[0], groups, seed)
    ]
    found = []
    for value, drawn in zip(map(float, values), np.concatenate(draws, axis=1), strict=True):
        defined = drawn[np.isfinite(drawn)]
        if not np.isfinite(value) or not len(defined):
            found.append(Estimate(value=value if np.isfinite(value) else None))
        else:
            low, high = np.quantile(defined, [(1 - level) / 2, (1 + level) / 2], method="weibull")
            found.append(Estimate(value=value, low=min(value, low), high=max(value, high)))
    return found


def _resamples(outcome: Outcome, groups: np.ndarray | None, seed: int) -> Iterator[np.ndarray]:
    """Several at a time: resamples by rows, how often each row was drawn."""
    random, clusters = np.random.default_rng(seed), clusters_of(groups, len(outcome.actual))
    count, at_once = clusters.max() + 1, max(1, ROWS_AT_ONCE // len(clusters))
    total = np.clip(CELLS_TO_RESAMPLE // outcome.outputs.size, *RESAMPLES)
    for start in range(0, total, at_once):
        drawn = random.integers(count, size=(min(at_once, total - start), count))
        times = np.bincount((drawn + count * np.arange(len(drawn))[:, None]).ravel(), minlength=drawn.size)
        times = times.reshape(drawn.shape).astype(float)
        yield times if groups is None else times.take(clusters, axis=1)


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
