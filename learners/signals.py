"""The target as a few numbers of mean 0 and unit size, from which rates and the weights of words are learned."""

from dataclasses import dataclass

import numpy as np
from scipy import sparse

from .cross_fitting import Outcomes
from .learner import MANY_CLASSES


@dataclass(frozen=True, repr=False, eq=False)
class Signals:
    values: np.ndarray  # rows by signals
    centre: np.ndarray
    scale: np.ndarray
    in_logs: bool = False

    def in_units(self, values: np.ndarray, signal: int) -> np.ndarray:
        """As a share of the rows, or in the target's own units."""
        values = self.centre[signal] + self.scale[signal] * values.astype(float)
        return np.exp(values) if self.in_logs else values


def signals_of(outcomes: Outcomes, X: sparse.csr_array | None = None) -> Signals:
    """One for a number, or for each watched class. Many classes are mixed in the ways that `X` tells apart best."""
    y, kind = outcomes.y, outcomes.kind
    if not kind.has_classes:
        # A long tail would give a few rows all of the say.
        from scipy.stats import skew  # which scoring does not load

        in_logs = bool(y.min() > 0 and y.std() > 1e-9 * y.max() and abs(skew(np.log(y))) < abs(skew(y)))
        return _standardised((np.log(y) if in_logs else y)[:, None], outcomes.weight, in_logs)
    if kind.classes <= MANY_CLASSES or X is None:
        watched = sorted(kind.commonest(y, MANY_CLASSES)) if kind.classes > MANY_CLASSES else kind.watched
        return _standardised(y[:, None] == np.array(watched), outcomes.weight)
    sizes = np.sqrt(np.bincount(y, minlength=kind.classes).clip(1))
    profiles = sparse.csr_array((1 / sizes[y], (y, np.arange(len(y)))), shape=(kind.classes, len(y))) @ X
    # The strongest direction is what all rows share.
    directions = np.linalg.eigh(sparse.csr_array(profiles @ profiles.T).toarray())[1][:, -1 - MANY_CLASSES : -1]
    return _standardised((directions[:, ::-1] / sizes[:, None])[y], outcomes.weight)


def _standardised(values: np.ndarray, weight: np.ndarray, in_logs: bool = False) -> Signals:
    centre = np.average(values, axis=0, weights=weight)
    scale = np.sqrt(np.average((values - centre) ** 2, axis=0, weights=weight))
    return Signals(((values - centre) / np.where(scale > 0, scale, 1)).astype(np.float32), centre, scale, in_logs)
