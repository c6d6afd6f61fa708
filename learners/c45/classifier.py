"""C4.5 as a scikit-learn estimator."""

from numbers import Real
from typing import Any, Self

import numpy as np
from sklearn.utils.validation import check_is_fitted, check_scalar

from ..encoding import number_text
from ..table_classifier import TOLERANCE, TableClassifier, best_in_rows
from .growing import grow
from .pruning import Pruner, collapse
from .tree import LEAF, MultiwayTree


class C45Classifier(TableClassifier):
    """A multiway tree chosen by gain ratio: Weka's `J48 -C confidence -M min_rows`, or `-U` when not `pruned`.

    A lower `confidence` prunes more. A split needs two branches with a weight of `min_rows` each.

    The tree is flat arrays over nodes, with the root at 0 and each node's children consecutive:

    - `feature_`: the column tested; -1 at a leaf.
    - `threshold_`: values up to it go to the first child. NaN for a category, which has a child for each level.
    - `first_child_`, `n_children_`: -1 and 0 at a leaf.
    - `weight_`: the training weight. `share_`: the part of an unknown value that the node gets from its parent.
    - `probabilities_`: nodes x classes. An empty node holds its parent's.
    """

    def __init__(self, pruned: bool = True, confidence: float = 0.25, min_rows: float = 2) -> None:
        self.pruned = pruned
        self.confidence = confidence
        self.min_rows = min_rows

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> Self:
        """Weights count as rows, so scaling them changes what `min_rows` and pruning allow."""
        check_scalar(self.pruned, "pruned", (bool, np.bool_))
        check_scalar(self.confidence, "confidence", Real, min_val=0, max_val=0.5, include_boundaries="right")
        check_scalar(self.min_rows, "min_rows", Real, min_val=0, include_boundaries="neither")
        training = self._learn_columns(X, y, sample_weight)
        n_classes = len(self.classes_)
        tree = grow(training, self.levels_, n_classes, self.min_rows)
        collapse(tree, tree.class_weights(training, n_classes))
        if self.pruned:
            tree = tree.compact()
            Pruner(tree, training, n_classes, self.confidence).prune()
        tree = tree.compact()
        self._store(tree, tree.class_weights(training, n_classes))
        return self

    def _shares(self, X: Any) -> np.ndarray:
        tree = self._tree()
        used = np.unique(tree.feature[tree.feature != LEAF])
        values = self._read_columns(X, used)
        tree.feature = np.where(tree.feature == LEAF, LEAF, used.searchsorted(tree.feature))
        return tree.class_shares(values, self.share_, self.probabilities_)

    def get_n_leaves(self) -> int:
        """Empty leaves count."""
        return int((self._tree().feature == LEAF).sum())

    def get_depth(self) -> int:
        """The most tests on a path; 0 for a single leaf."""
        return sum(1 for _ in self._tree().generations()) - 1

    def to_text(self) -> str:
        """The tree in Weka's layout. A leaf shows its class, then its weight and that of its errors."""
        check_is_fitted(self)
        names, labels = self._column_names(), self.labels_[best_in_rows(self.probabilities_)]
        lines = []
        pending = [(0, -1, "")]
        while pending:
            node, depth, test = pending.pop()
            if self.feature_[node] == LEAF:
                lines.append(f"{'|   ' * depth}{test}: {labels[node]} ({self._weight_text(node)})")
                continue
            if node:
                lines.append(f"{'|   ' * depth}{test}")
            name, levels = names[self.feature_[node]], self.levels_[self.feature_[node]]
            cut = number_text(self.threshold_[node])
            tests = [f"<= {cut}", f"> {cut}"] if levels is None else [f"= {level}" for level in levels]
            branches = enumerate(tests, start=self.first_child_[node])
            pending += reversed([(child, depth + 1, f"{name} {test}") for child, test in branches])
        return (
            f"C4.5 {'pruned' if self.pruned else 'unpruned'} tree\n------------------\n\n"
            + "\n".join(lines)
            + f"\n\nNumber of Leaves  : \t{self.get_n_leaves()}\n\nSize of the tree : \t{len(self.feature_)}\n"
        )

    def _weight_text(self, node: int) -> str:
        weight = float(self.weight_[node])
        errors = weight * (1 - float(self.probabilities_[node].max()))
        # The tolerance rounds halves up, whichever way the sum of fractions fell.
        return "/".join(str(round(part + TOLERANCE, 2)) for part in (weight, errors)[: 1 + (errors > TOLERANCE)])

    def _tree(self) -> MultiwayTree:
        check_is_fitted(self)
        return MultiwayTree(self.feature_, self.threshold_, self.first_child_, self.n_children_)

    def _store(self, tree: MultiwayTree, counts: np.ndarray) -> None:
        self.feature_, self.threshold_ = tree.feature, tree.threshold
        self.first_child_, self.n_children_ = tree.first_child, tree.n_children
        self.weight_ = counts.sum(axis=1)
        self.share_ = np.ones(len(tree))
        for nodes in tree.generations():
            children, parents = tree.children(nodes), nodes.repeat(tree.n_children[nodes])
            empty = self.weight_[children] == 0
            counts[children[empty]] = counts[parents[empty]]
            self.share_[children] = self.weight_[children] / counts[parents].sum(axis=1)
        self.probabilities_ = counts / counts.sum(axis=1, keepdims=True)
