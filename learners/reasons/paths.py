"""In a single tree, only the inputs that are tested on a row's way to its leaf can move its output."""

from weakref import WeakKeyDictionary

import numpy as np

from ..formula import Node, Test
from ..predictor import Predictor

_ROOTS: WeakKeyDictionary[Predictor, Node] = WeakKeyDictionary()


def features_on_path(predictor: Predictor, encoded: np.ndarray) -> np.ndarray:
    """Features by rows. Those that reach the output by another way, such as a trend, are marked for every row."""
    if predictor not in _ROOTS:
        [_ROOTS[predictor]] = predictor.learner.formula().trees
    matrix, direct = predictor.preparation.project(encoded), predictor.preparation.direct
    marked = np.zeros(encoded.shape[::-1], bool)
    marked[direct:] = True
    pending = [(_ROOTS[predictor], np.arange(len(encoded)))]
    while pending:
        node, rows = pending.pop()
        if not node.branches or not len(rows):
            continue
        if (feature := node.branches[0][0].feature) < direct:
            marked[feature, rows] = True
        values = matrix[rows, feature]
        ways = np.array([_may_pass(test, values) for test, _ in node.branches])
        ways |= ~ways.any(axis=0)  # a blank, or a level that the node has not seen, may go any way
        pending += [(child, rows[way]) for (_, child), way in zip(node.branches, ways, strict=True)]
    return marked


def _may_pass(test: Test, values: np.ndarray) -> np.ndarray:
    if test.codes is not None:
        return np.isin(values, list(test.codes))
    # A tree may compare in single precision, so a value that is on a cut in that precision goes both ways.
    with np.errstate(over="ignore"):
        single = values.astype(np.float32)
        return (single >= np.float32(test.low)) & (single <= np.float32(test.high))
