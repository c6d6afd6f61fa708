"""Collapsing, and pruning by estimated errors with subtree raising."""

from statistics import NormalDist

import numpy as np

from ..table_classifier import TOLERANCE, TrainingRows
from .tree import LEAF, MultiwayTree, Visits, starts_of, tally

MIN_SAVING = 1e-3  # training errors that a subtree must save
SLACK = 0.1  # estimated errors that the simpler tree may add


def collapse(tree: MultiwayTree, counts: np.ndarray) -> None:
    """Turn the subtrees that save no training errors into leaves."""
    as_leaf = counts.sum(axis=1) - counts.max(axis=1)
    as_grown = as_leaf.copy()
    for nodes in reversed(list(tree.generations())):
        parents = tree.inner(nodes)
        as_grown[parents] = tree.sum_of_children(parents, as_grown)
    tree.make_leaves(np.flatnonzero(as_grown >= as_leaf - MIN_SAVING))


def estimated_errors(counts: np.ndarray, confidence: float) -> np.ndarray:
    """The pessimistic number of errors of leaves with these class weights, one leaf a row."""
    total = counts.sum(axis=1)
    errors = total - counts.max(axis=1)
    n = np.maximum(total, TOLERANCE)
    z = NormalDist().inv_cdf(1 - confidence)
    whole = np.maximum(errors, 1)
    rate = np.minimum((whole + 0.5) / n, 1)
    wilson = (rate + z * z / (2 * n) + z * np.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))) / (1 + z * z / n)
    at_whole = np.where(whole + 0.5 >= n, np.maximum(n, whole), n * wilson)
    at_zero = n * (1 - confidence ** (1 / n))
    return np.where(total < TOLERANCE, 0, at_zero + np.minimum(errors, 1) * (at_whole - at_zero))


class Pruner:
    """Prunes all the nodes of one depth together, as their subtrees are apart."""

    def __init__(self, tree: MultiwayTree, training: TrainingRows, n_classes: int, confidence: float) -> None:
        self.tree, self.training, self.n_classes, self.confidence = tree, training, n_classes, confidence
        self.weight = np.zeros(len(tree))
        self.errors = np.zeros(len(tree))  # estimated: as a leaf until the node is pruned, then of its subtree

    def prune(self) -> None:
        pending = self._pour(Visits.at_root(self.training.weights))
        while pending:
            pending += self._pour(self._prune_depth(pending.pop()))

    def _pour(self, visits: Visits) -> list[Visits]:
        """Send rows down subtrees afresh. Returns their visits to inner nodes at each depth."""
        depths = []
        for visits in self.tree.walk(visits, self.training.values):  # noqa: B020
            nodes, counts = tally(visits, self.training.classes, self.n_classes)
            self.weight[nodes] = counts.sum(axis=1)
            self.errors[nodes] = estimated_errors(counts, self.confidence)
            if len(parents := self.tree.inner(nodes)):
                children = self.tree.children(parents)
                self.weight[children] = self.errors[children] = 0
                depths.append(visits.only(self.tree.feature[visits.node] != LEAF))
        return depths

    def _prune_depth(self, visits: Visits) -> Visits:
        """Settle nodes whose children are pruned. Returns the visits of those that must be pruned again."""
        tree = self.tree
        visited = np.bincount(visits.node) > 0
        nodes, position = np.flatnonzero(visited), (np.cumsum(visited) - 1)[visits.node]
        heaviest = self._heaviest_child(nodes)
        as_leaf, as_it_stands = self.errors[nodes], tree.sum_of_children(nodes, self.errors)
        as_branch = as_leaf.copy()
        if (is_subtree := tree.feature[heaviest] != LEAF).any():
            moved = Visits(visits.row, heaviest[position], visits.weight).only(is_subtree[position])
            as_branch[is_subtree] = self._errors_of_subtrees(heaviest[is_subtree], moved)

        to_leaf = as_leaf <= np.minimum(as_it_stands, as_branch) + SLACK + TOLERANCE
        raised = ~to_leaf & (as_branch <= as_it_stands + SLACK + TOLERANCE)
        self.errors[nodes] = np.where(to_leaf, as_leaf, as_it_stands)
        tree.make_leaves(nodes[to_leaf])
        tree.copy_splits(nodes[raised], tree, heaviest[raised])
        return visits.only(raised[position])

    def _heaviest_child(self, nodes: np.ndarray) -> np.ndarray:
        """The last one on a tie."""
        children, widths = self.tree.children(nodes), self.tree.n_children[nodes]
        weight, starts = self.weight[children], starts_of(widths)
        is_heaviest = weight > np.maximum.reduceat(weight, starts).repeat(widths) - TOLERANCE
        return np.maximum.reduceat(children * is_heaviest, starts)

    def _errors_of_subtrees(self, roots: np.ndarray, visits: Visits) -> np.ndarray:
        """What the subtrees' estimates would be with these rows. Nothing is changed."""
        tree = self.tree
        arrivals = [step.only(tree.feature[step.node] == LEAF) for step in tree.walk(visits, self.training.values)]
        leaves, counts = tally(
            Visits(*map(np.concatenate, zip(*arrivals, strict=True))), self.training.classes, self.n_classes
        )
        owner, nodes = np.zeros(len(tree), np.intp), roots
        owner[roots] = np.arange(len(roots))
        while len(nodes):
            children = tree.children(nodes)
            owner[children] = owner[nodes].repeat(tree.n_children[nodes])
            nodes = children
        return np.bincount(owner[leaves], estimated_errors(counts, self.confidence), len(roots))
