"""Growing a tree, one depth at a time."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..table_classifier import TOLERANCE, Levels, TrainingRows, best_in_rows
from .splits import BLOCK, SplitCandidates, Splitter
from .tree import LEAF, MultiwayTree, Visits, starts_of, tally

MANY_LEVELS = 0.3  # of the training rows: such a category's gain is left out of the average
BELOW_AVERAGE = 1e-3  # how far a gain may fall short of the average


def grow(training: TrainingRows, levels: Levels, n_classes: int, min_rows: float) -> MultiwayTree:
    splitter = Splitter(training, levels, n_classes, min_rows)
    widths = np.array([2 if known is None else len(known) for known in levels])
    averaged = splitter.is_number | (widths < MANY_LEVELS * len(training.weights) - TOLERANCE)
    if not averaged.any():
        averaged[:] = True
    tree, visits = MultiwayTree.of_leaves(1), Visits.at_root(training.weights)
    while len(visits.row):
        nodes, counts = tally(visits, training.classes, n_classes)
        weight = counts.sum(axis=1)
        is_open = np.zeros(len(tree), bool)
        is_open[nodes] = (weight >= 2 * min_rows - TOLERANCE) & (weight - counts.max(axis=1) >= TOLERANCE)
        for batch, batch_nodes, sizes in _batches(visits.only(is_open[visits.node])):
            candidates = splitter.candidates(batch, sizes)
            tree.feature[batch_nodes] = winners = _choose(candidates, averaged)
            for position in np.flatnonzero((winners != LEAF) & splitter.is_number[winners]):
                column, node = winners[position], batch_nodes[position]
                tree.threshold[node] = splitter.threshold(column, candidates.midpoint[column, position])
        parents = tree.inner(nodes)
        tree.n_children[parents] = n_children = widths[tree.feature[parents]]
        tree.first_child[parents] = len(tree) + starts_of(n_children)
        tree.add_leaves(n_children.sum())
        visits = tree.descend(visits.only(tree.feature[visits.node] != LEAF), training.values)
    return tree


def _batches(visits: Visits) -> Iterator[tuple[Visits, np.ndarray, np.ndarray]]:
    """Visits in order of node, with those nodes and their sizes: a large node alone, small ones together."""
    visits = visits.only(np.argsort(visits.node, kind="stable"))
    starts = np.flatnonzero(np.diff(visits.node, prepend=-1))
    edges = np.append(starts, len(visits.row))
    sizes = np.diff(edges)
    opens = np.flatnonzero((np.diff(starts // BLOCK, prepend=-1) > 0) | (sizes > BLOCK))
    for first, last in pairwise([*opens, len(starts)]):
        yield visits.only(slice(edges[first], edges[last])), visits.node[starts[first:last]], sizes[first:last]


def _choose(candidates: SplitCandidates, averaged: np.ndarray) -> np.ndarray:
    """For each node, the column with the best gain ratio among those of at least average gain; or LEAF."""
    counted = candidates.gain[averaged]
    with np.errstate(invalid="ignore", divide="ignore"):
        average = np.nansum(counted, axis=0) / (~np.isnan(counted)).sum(axis=0)
        ratio = np.where(candidates.gain >= average - BELOW_AVERAGE, candidates.gain / candidates.information, 0)
    # Staying a leaf comes first, with a ratio of 0 to beat.
    return best_in_rows(np.vstack([np.zeros(len(average)), ratio]).T) + LEAF
