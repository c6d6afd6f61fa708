"""The search for up to three columns whose weighted sum is the target."""

from itertools import combinations

import numpy as np

MOST_PARTS = 3
SHORTLIST = 40  # every subset of this many columns is tried
BEST_PAIRS = 5
BLOCK = 500  # columns paired at once, which bounds memory
VERIFIED = 10  # of the best-fitting subsets of each size
UNEXPLAINED = 1e-4  # of the variance: room for rounding, and none for noise
BROKEN_SHARE = 0.02  # of the rows may be mistyped
FEWEST_ROWS = 8
TINY = 1e-10


def find_weighted_sum(inputs: np.ndarray, y: np.ndarray) -> tuple[int, ...]:
    """The places of the fewest such columns, or nothing. `inputs` has NaN for blanks."""
    if not np.ptp(y):
        return ()
    blank = np.isnan(inputs)
    # A blank part is either nothing, or an amount that was not written down.
    zeroed = np.where(blank, 0.0, inputs)
    readings = [(zeroed, zeroed)]
    if blank.any():
        readings.append((np.where(blank, zeroed.sum(axis=0) / np.maximum(1, (~blank).sum(axis=0)), inputs), inputs))
    goal = _unit(y[:, None])[:, 0]
    for searched, verified in readings:
        columns = _unit(searched)
        shortlist = _shortlist(columns, goal)
        for size in range(1, min(MOST_PARTS, len(shortlist)) + 1):
            for subset in shortlist[_best_subsets(columns[:, shortlist], goal, size)]:
                if _adds_up(verified[:, subset], y):
                    return tuple(subset.tolist())
    return ()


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
    return list(dict.fromkeys(place for _, *pair in sorted(pairs, reverse=True)[:BEST_PAIRS] for place in pair))


def _best_subsets(columns: np.ndarray, goal: np.ndarray, size: int) -> np.ndarray:
    subsets = np.array(list(combinations(range(columns.shape[1]), size)))
    between = (columns.T @ columns)[subsets[:, :, None], subsets[:, None, :]] + TINY * np.eye(size)
    alone = (goal @ columns)[subsets]
    explained = (np.linalg.solve(between, alone[:, :, None])[:, :, 0] * alone).sum(axis=1)
    return subsets[np.argsort(-explained, kind="stable")[:VERIFIED]]


def _adds_up(parts: np.ndarray, y: np.ndarray) -> bool:
    complete = ~np.isnan(parts).any(axis=1)
    if np.count_nonzero(complete) < max(FEWEST_ROWS, len(y) / 4):
        return False
    parts, y = parts[complete], y[complete]
    sound = np.argsort(_errors(parts, y), kind="stable")[: len(y) - int(BROKEN_SHARE * len(y))]
    errors, y = _errors(parts[sound], y[sound]), y[sound]
    distances = np.abs(y - np.median(y))
    if np.count_nonzero(distances) < FEWEST_ROWS:
        return False
    # One huge row can hold nearly all of the variance, so the typical row must fit as well.
    typical_row_fits = np.median(errors) ** 2 <= UNEXPLAINED * np.median(distances[distances > 0]) ** 2
    return bool(typical_row_fits and np.mean(errors**2) <= UNEXPLAINED * y.var())


def _errors(parts: np.ndarray, y: np.ndarray) -> np.ndarray:
    columns, centred = _unit(parts), y - y.mean()
    return np.abs(centred - columns @ np.linalg.lstsq(columns, centred)[0])
