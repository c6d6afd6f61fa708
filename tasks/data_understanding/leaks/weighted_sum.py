"""The search for columns whose weighted sum is the target."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import numpy as np

from ..statistics import FEW, FEWEST_ROWS, SLIP_SHARE

MOST_PARTS = 3  # longer sums are found by one fit on the whole shortlist
SHORTLIST = 40
BLOCK = 500  # columns paired at once, which bounds memory
VERIFIED = 5  # of the best-fitting subsets of each size
WORTH_VERIFYING = 0.5  # of the variance
CLOSE = 0.01  # the typical error, against the target's spread
SOUND_SHARE = 1 - FEW  # the other rows of an exact sum may be mistyped
REFITS = 5
FEWEST_TOTALS = 20  # with fewer different ones, half of the rows can agree by chance
TINY = 1e-10


@dataclass(frozen=True)
class WeightedSum:
    parts: tuple[int, ...]
    exact: bool  # but for rounding; otherwise it is very close, or holds in only half of the rows or more
    is_total: bool  # every part adds to the target, where a difference takes one away


def find_weighted_sum(inputs: np.ndarray, y: np.ndarray) -> WeightedSum | None:
    """The shortest exact sum, or else the shortest close one. `inputs` has NaN for blanks."""
    totals, rows = np.unique(y, return_counts=True)
    # Anything adds up to a pile of zeros.
    telling = y != totals[rows.argmax()] if 2 * rows.max() > len(y) else np.ones(len(y), dtype=bool)
    all_inputs, all_totals = np.nan_to_num(inputs), y
    inputs, y = inputs[telling], y[telling]
    if len(y) < FEWEST_ROWS or not np.ptp(y) or not inputs.shape[1]:
        return None
    blank = np.isnan(inputs)
    # A blank part is either nothing, or an amount that was not written down.
    zeroed = np.where(blank, 0.0, inputs)
    readings = [(zeroed, zeroed)]
    if blank.any():
        readings.append((np.where(blank, zeroed.sum(axis=0) / np.maximum(1, (~blank).sum(axis=0)), inputs), inputs))
    close, step = None, _rounding_step(y)
    for searched, verified in readings:
        for subset in _likely_subsets(searched, y):
            if (exact := _adds_up(verified[:, subset], y, step)) is not None:
                # A refund is the order's total or else 0, and the total is no leak.
                exact = exact and (bool(telling.all()) or bool(_adds_up(all_inputs[:, subset], all_totals, step)))
                complete = ~np.isnan(verified[:, subset]).any(axis=1)
                weights = _robust_fit(verified[complete][:, subset], y[complete], SOUND_SHARE)[0]
                found = WeightedSum(tuple(subset.tolist()), exact, bool((weights > 0).all()))
                if exact:
                    return found
                close = close or found
    return close


def _likely_subsets(inputs: np.ndarray, y: np.ndarray) -> Iterator[np.ndarray]:
    columns, goal = _unit(_tamed(inputs)), _unit(_tamed(y[:, None]))[:, 0]
    shortlist = _shortlist(columns, goal)
    for size in range(1, min(MOST_PARTS, len(shortlist)) + 1):
        yield from shortlist[_best_subsets(columns[:, shortlist], goal, size)]
    if MOST_PARTS < len(shortlist) < len(y) / 4:
        weights, errors = _robust_fit(inputs[:, shortlist], y, SOUND_SHARE)
        effects = np.abs(weights * (inputs[:, shortlist] - inputs[:, shortlist].mean(axis=0))).mean(axis=0)
        if np.count_nonzero(needed := effects > max(np.median(errors), CLOSE**3 * effects.max())) > MOST_PARTS:
            yield shortlist[needed]


def _tamed(columns: np.ndarray) -> np.ndarray:
    low, high = np.quantile(columns, [SLIP_SHARE / 2, 1 - SLIP_SHARE / 2], axis=0, method="inverted_cdf")
    return np.clip(columns, low, high)


def _unit(columns: np.ndarray) -> np.ndarray:
    centred = columns - columns.mean(axis=0)
    centred /= np.maximum(np.abs(centred).max(axis=0), np.finfo(float).tiny)  # or else squares might overflow
    lengths = np.linalg.norm(centred, axis=0)
    return centred / np.where(lengths > 0, lengths, 1)


def _shortlist(columns: np.ndarray, goal: np.ndarray) -> np.ndarray:
    """Forward selection, started from the best pairs: revenue and cost may each say little about profit."""
    if columns.shape[1] <= SHORTLIST:
        return np.arange(columns.shape[1])
    chosen = _best_pairs(columns, goal)
    basis = np.zeros((len(goal), 0))
    left, residual = np.ones(columns.shape[1]), goal
    for step in range(SHORTLIST):
        if step == len(chosen):
            gains = (residual @ columns) ** 2 / np.maximum(left, TINY)
            gains[chosen] = -1
            chosen.append(int(gains.argmax()))
        direction = columns[:, chosen[step]] - basis @ (columns[:, chosen[step]] @ basis)
        direction /= max(float(np.linalg.norm(direction)), TINY**0.5)
        basis = np.column_stack([basis, direction])
        left, residual = left - (direction @ columns) ** 2, residual - (direction @ residual) * direction
    return np.sort(chosen)


def _best_pairs(columns: np.ndarray, goal: np.ndarray) -> list[int]:
    alone = goal @ columns
    pairs: list[tuple[float, int, int]] = []
    for start in range(0, columns.shape[1], BLOCK):
        between, first = columns[:, start : start + BLOCK].T @ columns[:, start:], alone[start : start + BLOCK, None]
        explained = first**2 + (alone[start:] - between * first) ** 2 / np.maximum(1 - between**2, TINY)
        partners = explained.argmax(axis=1)
        pairs += [(explained[row, partner], start + row, start + int(partner)) for row, partner in enumerate(partners)]
    return list(dict.fromkeys(place for _, *pair in sorted(pairs, reverse=True)[:VERIFIED] for place in pair))


def _best_subsets(columns: np.ndarray, goal: np.ndarray, size: int) -> np.ndarray:
    subsets = np.array(list(combinations(range(columns.shape[1]), size)))
    between = (columns.T @ columns)[subsets[:, :, None], subsets[:, None, :]] + TINY * np.eye(size)
    alone = (goal @ columns)[subsets]
    explained = (np.linalg.solve(between, alone[:, :, None])[:, :, 0] * alone).sum(axis=1)
    best = np.argsort(-explained, kind="stable")[:VERIFIED]
    return subsets[best[explained[best] >= WORTH_VERIFYING]]


def _adds_up(parts: np.ndarray, y: np.ndarray, step: float) -> bool | None:
    """True if exactly, False if closely, and None if not at all."""
    complete = ~np.isnan(parts).any(axis=1)
    if np.count_nonzero(complete) < max(FEWEST_ROWS + parts.shape[1], len(y) / 4):
        return None
    parts, y = parts[complete], y[complete]
    distances = np.abs(y - np.median(y))
    if np.count_nonzero(distances) < FEWEST_ROWS:
        return None
    spread = float(np.median(distances[distances > 0]))
    rounding = step * (1 + parts.shape[1]) / 2 + CLOSE**3 * float(np.median(np.abs(y)))
    errors = _robust_fit(parts, y, SOUND_SHARE)[1]
    if np.quantile(errors, SOUND_SHARE, method="higher") <= min(rounding, 3 * CLOSE * spread):
        return True
    errors = _robust_fit(parts, y, 0.5)[1]
    fitting = errors <= CLOSE * spread
    totals = len(np.unique(y[fitting]))
    return False if fitting.mean() >= 0.5 and totals >= FEWEST_TOTALS * parts.shape[1] else None


def _robust_fit(parts: np.ndarray, y: np.ndarray, share: float) -> tuple[np.ndarray, np.ndarray]:
    """The weights that best fit this share of the rows, and every row's error."""
    both = np.column_stack([parts, y])
    both = both - np.median(both, axis=0)
    scales = np.maximum(np.abs(_tamed(both)).mean(axis=0), TINY)
    both = both / scales
    columns, goal = np.column_stack([both[:, :-1], np.ones(len(y))]), both[:, -1]
    # The first fit passes over the most extreme rows, any of which could pull it all the way.
    errors, kept = np.abs(both).max(axis=1), int(SOUND_SHARE * len(y))
    weights = np.zeros(columns.shape[1])
    for _ in range(REFITS):
        best = np.argpartition(errors, kept - 1)[:kept]
        weights = np.linalg.lstsq(columns[best], goal[best])[0]
        errors, kept = np.abs(goal - columns @ weights), int(share * len(y))
    return weights[:-1] * scales[-1] / scales[:-1], errors * scales[-1]


def _rounding_step(y: np.ndarray) -> float:
    """1 for whole numbers, 0.01 for cents, and so on."""
    for decimals in range(7):
        if np.mean(np.abs(y - y.round(decimals)) <= 1e-12 * np.abs(y)) >= SOUND_SHARE:
            return 10.0**-decimals
    return 0.0
