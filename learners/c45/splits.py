"""Each column's candidate split at each of several nodes.

The rows of all those nodes are sorted by node and value, for several columns in one call. That leaves one *run* of
rows for each column and node, and every figure is a sum over runs, so no Python loop visits a node or a cut.
"""

from typing import NamedTuple

import numpy as np

from ..table_classifier import TOLERANCE, Levels, TrainingRows, best_in_runs
from .tree import Visits, ranges, starts_of

MIN_GAP = 1e-5  # between the values on either side of a cut
SIDE_SHARE = 0.1  # of the known weight a class, needed on each side of a cut
MAX_SIDE = 25
BLOCK = 2**15  # cells worked on at once: they stay in the processor's cache
TINY = 1e-300


class SplitCandidates(NamedTuple):
    """One figure for each column and node."""

    gain: np.ndarray  # in bits; NaN where the column cannot split
    information: np.ndarray  # of the split itself, in bits
    midpoint: np.ndarray  # of a number's cut


class Runs(NamedTuple):
    """Cells sorted by column, node and value. Unknown values end their run, and have no weight."""

    value: np.ndarray
    label: np.ndarray
    weight: np.ndarray  # integers when every row is whole
    starts: np.ndarray
    total: np.ndarray  # the weight of each run's node


class Splitter:
    def __init__(self, training: TrainingRows, levels: Levels, n_classes: int, min_rows: float) -> None:
        self.classes, self.n_classes, self.min_rows = training.classes, n_classes, min_rows
        self.is_number = np.array([known is None for known in levels])
        self.ranks = np.empty(training.values.shape, np.int32)
        self.distinct: list[np.ndarray] = []
        for ranks, values in zip(self.ranks, training.values, strict=True):
            distinct, ranks[:] = np.unique(values, return_inverse=True)
            self.distinct.append(distinct)
        self.values = training.values
        self.xlogx_of_count = _xlogx(np.arange(len(self.classes) + 1))

    def candidates(self, visits: Visits, sizes: np.ndarray) -> SplitCandidates:
        """For visits in order of node, `sizes` to each. Several nodes must not have over 2 x BLOCK between them."""
        candidates = np.full((len(SplitCandidates._fields), len(self.ranks), len(sizes)), np.nan)
        step = max(1, BLOCK // len(visits.row))
        for of_kind, find in ((self.is_number, self._cuts), (~self.is_number, self._branches)):
            of_kind = np.flatnonzero(of_kind)
            for start in range(0, len(of_kind), step):
                columns = of_kind[start : start + step]
                candidates[:, columns] = np.reshape(
                    find(self._sort(visits, sizes, columns)), (-1, len(columns), len(sizes))
                )
        return SplitCandidates(*candidates)

    def threshold(self, column: int, midpoint: float) -> float:
        """The column's largest training value that is not above the midpoint."""
        distinct = self.distinct[column]
        return distinct[distinct.searchsorted(midpoint, side="right") - 1]

    def _sort(self, visits: Visits, sizes: np.ndarray, columns: np.ndarray) -> Runs:
        # Node, rank and position are packed in one integer, as sorting is several times quicker than argsort.
        n_visits, n_rows = len(visits.row), len(self.classes)
        position_bits, rank_bits = n_visits.bit_length(), n_rows.bit_length()
        cells = columns[:, None] * n_rows + visits.row
        keys = self.ranks.take(cells).astype(np.int64)
        keys <<= position_bits
        keys |= np.arange(len(sizes)).repeat(sizes) << (rank_bits + position_bits) | np.arange(n_visits)
        keys.sort()
        keys &= (1 << position_bits) - 1
        label = self.classes.take(visits.row).take(keys).ravel()
        value = self.values.take(cells).take(keys + np.arange(len(columns))[:, None] * n_visits).ravel()
        known = ~np.isnan(value)
        weight = known.astype(np.intp) if (visits.weight == 1).all() else visits.weight.take(keys).ravel() * known
        lengths = np.tile(sizes, len(columns))
        total = np.tile(np.add.reduceat(visits.weight, starts_of(sizes)), len(columns))
        return Runs(value, label, weight, starts_of(lengths), total)

    def _cuts(self, runs: Runs) -> SplitCandidates:
        gain, information, midpoint = np.full((3, len(runs.starts)), np.nan)
        ends = np.append(runs.starts[1:], len(runs.value))
        known = np.add.reduceat(runs.weight, runs.starts)
        side = np.maximum(np.minimum(SIDE_SHARE * known / self.n_classes, MAX_SIDE), self.min_rows) - TOLERANCE
        side[np.add.reduceat(~np.isnan(runs.value), runs.starts, dtype=np.intp) < 2 * side] = np.inf

        # The allowed cuts of a run lie in one stretch of it, as the weight on the left only grows.
        running = runs.weight.cumsum()
        ahead = running[runs.starts] - runs.weight[runs.starts]
        first = np.maximum(running.searchsorted(ahead + side), runs.starts)
        last = np.minimum(running.searchsorted(ahead + known - side, side="right"), ends - 1)
        stretches = np.maximum(last - first, 0)
        apart = runs.value[:-1] + MIN_GAP < runs.value[1:]
        cut = ranges(first, stretches)
        cut = cut[apart[cut]]
        if not len(cut):
            return SplitCandidates(gain, information, midpoint)
        n_cuts = cut.searchsorted(ends) - cut.searchsorted(runs.starts)
        left = running[cut] - ahead.repeat(n_cuts)

        def saving(whole: np.ndarray, part: np.ndarray) -> np.ndarray:
            return self._xlogx(whole).repeat(n_cuts) - self._xlogx(part) - self._xlogx(whole.repeat(n_cuts) - part)

        gains = saving(known, left)
        rest, rest_left = known.copy(), left.copy()
        for label in np.flatnonzero(np.bincount(runs.label))[1:]:
            weight = runs.weight * (runs.label == label)
            running = weight.cumsum()
            ahead = running[runs.starts] - weight[runs.starts]
            whole, part = running[ends - 1] - ahead, running[cut] - ahead.repeat(n_cuts)
            gains -= saving(whole, part)
            rest -= whole
            rest_left -= part
        gains -= saving(rest, rest_left)
        gains /= runs.total.repeat(n_cuts)

        cuttable = np.flatnonzero(n_cuts)
        best = best_in_runs(gains, starts_of(n_cuts[cuttable]))
        total, known, left = runs.total[cuttable], known[cuttable], left[best]
        reduced = gains[best] - np.log2(n_cuts[cuttable]) / total
        gain[cuttable] = np.where(reduced > TOLERANCE, reduced, np.nan)
        information[cuttable] = _split_information(_xlogx(left) + _xlogx(known - left), known, total)
        below, above = runs.value[cut[best]], runs.value[cut[best] + 1]
        # Between adjacent floats the midpoint may round up onto the value that must go right.
        midpoint[cuttable] = np.minimum(below / 2 + above / 2, np.nextafter(above, -np.inf))
        return SplitCandidates(gain, information, midpoint)

    def _branches(self, runs: Runs) -> SplitCandidates:
        opens = np.empty(len(runs.value), bool)
        opens[1:] = runs.value[1:] > runs.value[:-1]  # unknown values, being weightless, may join the last branch
        opens[runs.starts] = True
        branches = np.flatnonzero(opens)
        first_branches = branches.searchsorted(runs.starts)

        def by_run(figures: np.ndarray) -> np.ndarray:
            return np.add.reduceat(figures, first_branches, dtype=np.float64)

        sizes = np.add.reduceat(runs.weight, branches)
        known, branch_terms = by_run(sizes), by_run(self._xlogx(sizes))
        saved = _xlogx(known) - branch_terms
        for label in np.flatnonzero(np.bincount(runs.label)):
            parts = np.add.reduceat(runs.weight * (runs.label == label), branches)
            saved += by_run(self._xlogx(parts)) - _xlogx(by_run(parts))
        gain = np.where(by_run(sizes >= self.min_rows - TOLERANCE) >= 2, saved / runs.total, np.nan)
        return SplitCandidates(gain, _split_information(branch_terms, known, runs.total), np.full(len(gain), np.nan))

    def _xlogx(self, weight: np.ndarray) -> np.ndarray:
        """Looked up for counts of whole rows: logarithms would take a quarter of the time of a fit."""
        return self.xlogx_of_count.take(weight) if weight.dtype.kind == "i" else _xlogx(weight)


def _split_information(branch_terms: np.ndarray, known: np.ndarray, total: np.ndarray) -> np.ndarray:
    """The entropy of the branches' weights, with unknown values as one more branch."""
    return (_xlogx(total) - branch_terms - _xlogx(total - known)) / total


def _xlogx(weight: np.ndarray) -> np.ndarray:
    terms = np.maximum(weight, TINY)
    np.log2(terms, out=terms)
    terms *= weight
    return terms
