"""Binary trees as flat arrays, and the leaves that rows reach in them."""

from collections.abc import Iterator, Sequence
from typing import Any, TypedDict

import numpy as np

VISITS_AT_ONCE = 2**15  # trees times rows: they stay in the processor's cache
STEPS_AT_ONCE = 4  # setting aside the rows that have arrived costs more than a step


class BinaryTrees(TypedDict):
    """The nodes of every tree, laid end to end. A leaf's two children are itself."""

    roots: np.ndarray
    feature: np.ndarray
    cut: np.ndarray  # larger values go right
    blank_goes_right: np.ndarray
    children: np.ndarray  # nodes x 2
    value: np.ndarray  # nodes x outputs


def as_arrays(grown: Sequence[Any]) -> BinaryTrees:
    """From the `tree_` of each of scikit-learn's trees."""
    sizes = np.array([len(tree.feature) for tree in grown])
    roots = sizes.cumsum() - sizes
    children = np.vstack([np.column_stack([tree.children_left, tree.children_right]) for tree in grown])
    trees = BinaryTrees(
        roots=roots,
        feature=np.concatenate([tree.feature for tree in grown]),
        cut=np.concatenate([tree.threshold for tree in grown]),
        blank_goes_right=np.concatenate([tree.missing_go_to_left for tree in grown]) == 0,
        children=children + roots.repeat(sizes)[:, None],
        value=np.vstack([tree.value[:, 0] for tree in grown]),
    )
    return cut_back(trees, children[:, 0] >= 0)


def cut_back(trees: BinaryTrees, splits: np.ndarray) -> BinaryTrees:
    """With every node a leaf, but those that `splits` marks."""
    children = np.where(splits[:, None], trees["children"], np.arange(len(splits))[:, None])
    return {**trees, "feature": trees["feature"] * splits, "children": children}


def leaf_values(trees: BinaryTrees, X: np.ndarray) -> Iterator[np.ndarray]:
    """Trees x rows x outputs, for one block of rows after another."""
    count, children = len(trees["roots"]), trees["children"].ravel()
    for block in np.array_split(X, 1 + len(X) * count // VISITS_AT_ONCE):
        cells, gaps = block.astype(float, order="C").ravel(), np.isnan(block).any()
        leaves = nodes = trees["roots"].repeat(len(block))
        moving, starts = np.arange(len(nodes)), np.tile(np.arange(len(block)) * X.shape[1], count)
        while len(moving):
            for _ in range(STEPS_AT_ONCE):
                values = cells.take(starts + trees["feature"].take(nodes))
                right = values > trees["cut"].take(nodes)
                if gaps:
                    right |= np.isnan(values) & trees["blank_goes_right"].take(nodes)
                nodes = children.take(2 * nodes + right)
            leaves[moving] = nodes
            inner = np.flatnonzero(children.take(2 * nodes) != nodes)
            moving, nodes, starts = moving.take(inner), nodes.take(inner), starts.take(inner)
        yield trees["value"].take(leaves.reshape(count, -1), axis=0)
