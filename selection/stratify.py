"""Assigning whole groups to a holdout and to folds, each with the same mix of the target."""

import math
from dataclasses import dataclass

import numpy as np

FEWEST_TO_TEST = 3  # a class with fewer rows, or in fewer groups, stays in training
FEWEST_FOLDS = 2
MOST_STRATA = 10  # of a number target
GROUPS_A_STRATUM = 20
ALWAYS_TRAINING = -1


@dataclass(frozen=True, repr=False, eq=False)
class Strata:
    """Groups of rows. Where rows stand alone, each is a group."""

    of_row: np.ndarray
    sizes: np.ndarray
    of_group: np.ndarray  # ALWAYS_TRAINING for a group that holds a class too rare to test
    scarcest: int  # the groups that hold the rarest class that can be tested


def stratify(y: np.ndarray, groups: np.ndarray | None, fewest: int = FEWEST_TO_TEST) -> Strata:
    """`y` is class codes if its dtype is an integer, and else numbers."""
    of_row = np.arange(len(y)) if groups is None else _renumbered(groups)
    sizes = np.bincount(of_row)
    if y.dtype.kind == "f":
        means = np.bincount(of_row, y) / sizes
        count = min(MOST_STRATA, max(1, len(sizes) // GROUPS_A_STRATUM))
        strata = np.searchsorted(np.quantile(means, np.arange(1, count) / count), means)
        return Strata(of_row, sizes, strata.astype(np.int16), len(sizes))
    classes = int(y.max()) + 1
    holders = np.bincount(y if groups is None else np.unique(of_row * classes + y) % classes)
    rarity = np.argsort(np.argsort(holders, kind="stable")).astype(np.int16)
    rarity[holders < fewest] = ALWAYS_TRAINING
    # A group goes by the rarest class in it, since that is the one a careless split would lose.
    strata = np.full(len(sizes), classes, dtype=np.int16)
    np.minimum.at(strata, of_row, rarity[y])
    return Strata(of_row, sizes, strata, int(holders[holders >= fewest].min(initial=len(sizes))))


def holdout_size(share: float, rows: int) -> int:
    return math.ceil(round(share * rows, 6))  # 0.07 * 100 is a hair over 7


def assign_holdout(strata: Strata, share: float, ranks: np.ndarray) -> np.ndarray:
    """Whether each row is held out: `share` of them, or as near as whole groups allow. Low `ranks` go first."""
    order = _by_stratum(strata, np.argsort(ranks))
    by_stratum = np.split(order, np.flatnonzero(np.diff(strata.of_group[order])) + 1)
    # Each stratum leaves enough behind for cross-validation.
    spare = [stratum[:-FEWEST_FOLDS] for stratum in by_stratum]
    rows, room = (np.array([strata.sizes[stratum].sum() for stratum in part]) for part in (by_stratum, spare))
    held = np.zeros(len(strata.sizes), dtype=bool)
    for stratum, quota in zip(spare, _quotas(holdout_size(share, len(strata.of_row)), rows, room), strict=True):
        held[_fill(stratum, strata.sizes, quota)] = True
    if not held.any() and len(order) > FEWEST_FOLDS:
        held[order[np.argmin(strata.sizes[order])]] = True
    return held[strata.of_row]


def assign_folds(strata: Strata, folds: int, rng: np.random.Generator) -> np.ndarray:
    """The fold that validates each row, or ALWAYS_TRAINING."""
    order = _by_stratum(strata, rng.permutation(len(strata.sizes)))
    if len(strata.sizes) < len(strata.of_row):
        order = order[np.lexsort((-strata.sizes[order], strata.of_group[order]))]
    fold = np.full(len(strata.sizes), ALWAYS_TRAINING, dtype=np.int8)
    fold[order] = np.arange(len(order)) % folds
    return fold[strata.of_row]


def _renumbered(groups: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]


def _by_stratum(strata: Strata, order: np.ndarray) -> np.ndarray:
    order = order[strata.of_group[order] != ALWAYS_TRAINING]
    return order[np.argsort(strata.of_group[order], kind="stable")]


def _quotas(total: int, rows: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Share `total` in proportion to `rows`, by largest remainder, giving none more than its room."""
    fair = total * rows / max(1, rows.sum())
    quotas = np.minimum(fair.astype(int), room)
    while (short := min(total, room.sum()) - quotas.sum()) > 0:
        open_places = np.flatnonzero(quotas < room)
        quotas[open_places[np.argsort((quotas - fair)[open_places], kind="stable")[:short]]] += 1
    return quotas


def _fill(stratum: np.ndarray, sizes: np.ndarray, quota: int) -> np.ndarray:
    """Groups from the front of the stratum, passing over those that no longer fit."""
    taken, rest = [stratum[:0]], stratum
    while len(rest := rest[sizes[rest] <= quota]):
        count = np.searchsorted(np.cumsum(sizes[rest]), quota, side="right")
        taken.append(rest[:count])
        quota -= int(sizes[rest[:count]].sum())
        rest = rest[count:]
    if quota and len(left := np.setdiff1d(stratum, np.concatenate(taken), assume_unique=True)):
        smallest = left[[np.argmin(sizes[left])]]
        if sizes[smallest[0]] < 2 * quota:  # overshooting is the nearer miss
            taken.append(smallest)
    return np.concatenate(taken)
