"""Dealing whole groups at random into a holdout and folds, each with the same mix of the target."""

import math
from dataclasses import dataclass

import numpy as np

FEWEST_TO_TEST = 3  # a class with fewer rows, or in fewer groups, stays in training
FEWEST_FOLDS = 2
MOST_STRATA = 10  # of a number target
GROUPS_A_STRATUM = 20
ALWAYS_TRAINING = -1


@dataclass(frozen=True, repr=False, eq=False)
class Deck:
    """Groups of rows. Where rows stand alone, each is a group."""

    of_row: np.ndarray
    sizes: np.ndarray
    strata: np.ndarray  # ALWAYS_TRAINING for a group that holds a class too rare to test
    scarcest: int  # the groups that hold the rarest class that can be tested


def build_deck(y: np.ndarray, groups: np.ndarray | None, fewest: int = FEWEST_TO_TEST) -> Deck:
    """`y` is class codes if its dtype is an integer, and else numbers."""
    of_row = np.arange(len(y)) if groups is None else _renumbered(groups)
    sizes = np.bincount(of_row)
    if y.dtype.kind == "f":
        means = np.bincount(of_row, y) / sizes
        count = min(MOST_STRATA, max(1, len(sizes) // GROUPS_A_STRATUM))
        strata = np.searchsorted(np.quantile(means, np.arange(1, count) / count), means)
        return Deck(of_row, sizes, strata.astype(np.int16), len(sizes))
    classes = int(y.max()) + 1
    holders = np.bincount(y if groups is None else np.unique(of_row * classes + y) % classes)
    rarity = np.argsort(np.argsort(holders, kind="stable")).astype(np.int16)
    rarity[holders < fewest] = ALWAYS_TRAINING
    # A group goes by the rarest class in it, since that is the one a careless deal would lose.
    strata = np.full(len(sizes), classes, dtype=np.int16)
    np.minimum.at(strata, of_row, rarity[y])
    return Deck(of_row, sizes, strata, int(holders[holders >= fewest].min(initial=len(sizes))))


def holdout_size(share: float, rows: int) -> int:
    return math.ceil(round(share * rows, 6))  # 0.07 * 100 is a hair over 7


def deal_holdout(deck: Deck, share: float, rng: np.random.Generator) -> np.ndarray:
    """Whether each row is held out: `share` of them, or as near as whole groups allow."""
    order = _shuffled_by_stratum(deck, rng)
    piles = np.split(order, np.flatnonzero(np.diff(deck.strata[order])) + 1)
    # Each stratum leaves enough behind for cross-validation.
    spare = [pile[:-FEWEST_FOLDS] for pile in piles]
    rows, room = (np.array([deck.sizes[pile].sum() for pile in part]) for part in (piles, spare))
    held = np.zeros(len(deck.sizes), dtype=bool)
    for pile, quota in zip(spare, _quotas(holdout_size(share, len(deck.of_row)), rows, room), strict=True):
        held[_fill(pile, deck.sizes, quota)] = True
    if not held.any() and len(order) > FEWEST_FOLDS:
        held[order[np.argmin(deck.sizes[order])]] = True
    return held[deck.of_row]


def deal_folds(deck: Deck, folds: int, rng: np.random.Generator) -> np.ndarray:
    """The fold that validates each row, or ALWAYS_TRAINING."""
    order = _shuffled_by_stratum(deck, rng)
    if len(deck.sizes) < len(deck.of_row):
        order = order[np.lexsort((-deck.sizes[order], deck.strata[order]))]
    fold = np.full(len(deck.sizes), ALWAYS_TRAINING, dtype=np.int8)
    fold[order] = np.arange(len(order)) % folds
    return fold[deck.of_row]


def _renumbered(groups: np.ndarray) -> np.ndarray:
    return (np.cumsum(np.bincount(groups) > 0) - 1)[groups]


def _shuffled_by_stratum(deck: Deck, rng: np.random.Generator) -> np.ndarray:
    order = rng.permutation(np.flatnonzero(deck.strata != ALWAYS_TRAINING))
    return order[np.argsort(deck.strata[order], kind="stable")]


def _quotas(total: int, rows: np.ndarray, room: np.ndarray) -> np.ndarray:
    """Share `total` in proportion to `rows`, by largest remainder, giving none more than its room."""
    fair = total * rows / max(1, rows.sum())
    quotas = np.minimum(fair.astype(int), room)
    while (short := min(total, room.sum()) - quotas.sum()) > 0:
        open_places = np.flatnonzero(quotas < room)
        quotas[open_places[np.argsort((quotas - fair)[open_places], kind="stable")[:short]]] += 1
    return quotas


def _fill(pile: np.ndarray, sizes: np.ndarray, quota: int) -> np.ndarray:
    """Groups from the top of the pile, passing over those that no longer fit."""
    taken, rest = [pile[:0]], pile
    while len(rest := rest[sizes[rest] <= quota]):
        count = np.searchsorted(np.cumsum(sizes[rest]), quota, side="right")
        taken.append(rest[:count])
        quota -= int(sizes[rest[:count]].sum())
        rest = rest[count:]
    if quota and len(left := np.setdiff1d(pile, np.concatenate(taken), assume_unique=True)):
        smallest = left[[np.argmin(sizes[left])]]
        if sizes[smallest[0]] < 2 * quota:  # overshooting is the nearer miss
            taken.append(smallest)
    return np.concatenate(taken)
