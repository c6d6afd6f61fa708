"""A tree as flat arrays, and the way rows travel down it, many nodes at a time."""

from collections.abc import Iterator
from dataclasses import dataclass, fields
from typing import NamedTuple, Self

import numpy as np

from ..table_classifier import TOLERANCE, TrainingRows

LEAF = -1
VISITS_AT_ONCE = 2**15  # bounds the memory of prediction, where each unknown value multiplies a row's visits


class Visits(NamedTuple):
    """Rows at nodes. A row with an unknown value visits several nodes, each with a part of its weight."""

    row: np.ndarray
    node: np.ndarray
    weight: np.ndarray

    @classmethod
    def at_root(cls, weights: np.ndarray) -> Self:
        return cls(np.arange(len(weights)), np.zeros(len(weights), np.intp), weights)

    def only(self, chosen: np.ndarray | slice) -> "Visits":
        if isinstance(chosen, np.ndarray) and chosen.dtype == bool:
            chosen = np.flatnonzero(chosen)
        return Visits(self.row[chosen], self.node[chosen], self.weight[chosen])


@dataclass
class MultiwayTree:
    """The root is node 0, and a node's children are consecutive."""

    feature: np.ndarray
    threshold: np.ndarray  # NaN for a category
    first_child: np.ndarray
    n_children: np.ndarray

    @classmethod
    def of_leaves(cls, count: int) -> Self:
        return cls(np.full(count, LEAF), np.full(count, np.nan), np.full(count, LEAF), np.zeros(count, np.intp))

    def __len__(self) -> int:
        return len(self.feature)

    def add_leaves(self, count: int) -> None:
        leaves = MultiwayTree.of_leaves(count)
        for field in fields(self):
            setattr(self, field.name, np.concatenate([getattr(self, field.name), getattr(leaves, field.name)]))

    def copy_splits(self, nodes: np.ndarray, source: "MultiwayTree", originals: np.ndarray | int) -> None:
        for field in fields(self):
            getattr(self, field.name)[nodes] = getattr(source, field.name)[originals]

    def make_leaves(self, nodes: np.ndarray) -> None:
        self.copy_splits(nodes, MultiwayTree.of_leaves(1), 0)

    def inner(self, nodes: np.ndarray) -> np.ndarray:
        return nodes[self.feature[nodes] != LEAF]

    def children(self, nodes: np.ndarray) -> np.ndarray:
        return ranges(self.first_child[nodes], self.n_children[nodes])

    def sum_of_children(self, nodes: np.ndarray, figures: np.ndarray) -> np.ndarray:
        return np.add.reduceat(figures[self.children(nodes)], starts_of(self.n_children[nodes]))

    def generations(self) -> Iterator[np.ndarray]:
        """The nodes at each depth."""
        nodes = np.zeros(1, np.intp)
        while len(nodes):
            yield nodes
            nodes = self.children(nodes)

    def compact(self) -> "MultiwayTree":
        """Without the nodes that pruning cut off."""
        kept = np.concatenate(list(self.generations()))
        tree = MultiwayTree.of_leaves(len(kept))
        tree.copy_splits(np.arange(len(kept)), self, kept)
        tree.first_child = np.where(tree.feature == LEAF, LEAF, 1 + starts_of(tree.n_children))
        return tree

    def descend(self, visits: Visits, values: np.ndarray, shares: np.ndarray | None = None) -> Visits:
        """One step down from inner nodes. Unknown values are spread by `shares`, or else as the known ones are."""
        value = values.take(self.feature[visits.node] * values.shape[1] + visits.row)
        threshold = self.threshold[visits.node]
        branch = np.where(np.isnan(threshold), value, value > threshold)
        unknown = np.isnan(value)
        if not unknown.any():
            return Visits(visits.row, self.first_child[visits.node] + branch.astype(np.intp), visits.weight)
        branch[unknown] = 0
        child = self.first_child[visits.node] + branch.astype(np.intp)
        known, lost = Visits(visits.row, child, visits.weight).only(~unknown), visits.only(unknown)
        return Visits(*map(np.concatenate, zip(known, self._spread(lost, known, shares), strict=True)))

    def _spread(self, lost: Visits, known: Visits, shares: np.ndarray | None) -> Visits:
        parents, parent = np.unique(lost.node, return_inverse=True)
        widths, children = self.n_children[parents], self.children(parents)
        starts = starts_of(widths)
        if shares is None:
            share = np.bincount(known.node, known.weight, len(self))[children].astype(np.float64)
            share[np.repeat(np.add.reduceat(share, starts) < TOLERANCE, widths)] = 1
            share /= np.repeat(np.add.reduceat(share, starts), widths)
        else:
            share = shares[children]
        taken = share > TOLERANCE
        n_taken = np.add.reduceat(taken, starts, dtype=np.intp)
        copies = n_taken[parent]
        branch = np.flatnonzero(taken)[ranges(starts_of(n_taken)[parent], copies)]
        return Visits(np.repeat(lost.row, copies), children[branch], np.repeat(lost.weight, copies) * share[branch])

    def walk(self, visits: Visits, values: np.ndarray) -> Iterator[Visits]:
        """Training rows at each depth, from where they are down to the leaves."""
        while len(visits.row):
            yield visits
            visits = self.descend(visits.only(self.feature[visits.node] != LEAF), values)

    def class_shares(self, values: np.ndarray, shares: np.ndarray, of_nodes: np.ndarray) -> np.ndarray:
        """Rows x classes, from those of the nodes. An unknown value mixes the branches by their `shares`."""
        probabilities = np.zeros((of_nodes.shape[1], values.shape[1]))
        pending = [Visits.at_root(np.ones(values.shape[1]))]
        while pending:
            visits = pending.pop()
            if len(visits.row) > VISITS_AT_ONCE:
                half = len(visits.row) // 2
                pending += [visits.only(slice(half)), visits.only(slice(half, None))]
                continue
            at_leaf = self.feature[visits.node] == LEAF
            if at_leaf.any():
                arrived, visits = visits.only(at_leaf), visits.only(~at_leaf)
                for by_row, by_node in zip(probabilities, of_nodes.T, strict=True):
                    np.add.at(by_row, arrived.row, arrived.weight * by_node[arrived.node])
            if len(visits.row):
                pending.append(self.descend(visits, values, shares))
        return np.ascontiguousarray((probabilities / probabilities.sum(axis=0)).T)

    def class_weights(self, training: TrainingRows, n_classes: int) -> np.ndarray:
        """Nodes x classes."""
        counts = np.zeros(len(self) * n_classes)
        for visits in self.walk(Visits.at_root(training.weights), training.values):
            np.add.at(counts, visits.node * n_classes + training.classes[visits.row], visits.weight)
        return counts.reshape(-1, n_classes)


def tally(visits: Visits, classes: np.ndarray, n_classes: int) -> tuple[np.ndarray, np.ndarray]:
    """The visited nodes in order, and the weight of each class at them."""
    visited = np.bincount(visits.node) > 0
    nodes, position = np.flatnonzero(visited), np.cumsum(visited) - 1
    counts = np.bincount(position[visits.node] * n_classes + classes[visits.row], visits.weight, len(nodes) * n_classes)
    return nodes, counts.reshape(-1, n_classes)


def starts_of(lengths: np.ndarray) -> np.ndarray:
    """Where runs of these lengths start when laid end to end."""
    return lengths.cumsum() - lengths


def ranges(starts: np.ndarray, lengths: np.ndarray) -> np.ndarray:
    """Each range(start, start + length), laid end to end."""
    shifts = (starts - starts_of(lengths)).repeat(lengths)
    return shifts + np.arange(len(shifts))
