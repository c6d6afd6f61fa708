"""A fitted model written out as trees and curves, which is what rules, SQL and drawings are made from."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

import numpy as np
from scipy.special import expit, softmax

Link = Literal["identity", "log", "logistic", "softmax"]
LARGEST_EXPONENT = 300.0


@dataclass(frozen=True)
class Test:
    """The way into a node: a set of category codes, or a range of a number."""

    feature: int
    codes: frozenset[int] | None = None
    low: float = -np.inf
    high: float = np.inf
    includes_high: bool = True  # a value on a cut goes left; OneR's go right
    blank: float = 0.0  # the share of a blank that comes this way; only C4.5 has fractions
    blank_codes: frozenset[int] = frozenset()  # codes that count as blank


@dataclass(frozen=True)
class Node:
    value: tuple[float, ...]
    rows: float = 0.0
    branches: tuple[tuple[Test, "Node"], ...] = ()

    def leaves(self) -> Iterator[tuple[tuple[Test, ...], "Node"]]:
        """Each leaf with the tests on its way, from left to right."""
        pending: list[tuple[tuple[Test, ...], Node]] = [((), self)]
        while pending:
            path, node = pending.pop()
            if not node.branches:
                yield path, node
            pending.extend(((*path, test), child) for test, child in reversed(node.branches))


@dataclass(frozen=True)
class Curve:
    """One input's term. `effects` has a row for each knot or category code, then one for blank."""

    feature: int
    knots: tuple[float, ...]
    effects: np.ndarray


@dataclass(frozen=True)
class PointScale:
    """`base` points stand for `odds` to 1 against the positive class, and `double` more points double those odds."""

    base: float = 600
    odds: float = 50
    double: float = 20

    @property
    def slope(self) -> float:
        """What a point adds to the positive class's log-odds."""
        return -np.log(2) / self.double

    def log_odds(self, points: np.ndarray) -> np.ndarray:
        return self.slope * (points - self.base) - np.log(self.odds)


@dataclass(frozen=True)
class Formula:
    """The output is link(offset + the trees' leaves + the curves' effects)."""

    link: Link
    offset: tuple[float, ...]
    trees: tuple[Node, ...] = ()
    curves: tuple[Curve, ...] = ()
    scale: PointScale | None = None  # where the sum is in points, which this turns into log-odds


def apply_link(link: Link, sums: np.ndarray) -> np.ndarray:
    if link == "logistic":
        return np.column_stack([expit(-sums[:, 0]), expit(sums[:, 0])])
    if link == "softmax":
        return softmax(sums, axis=1)
    return np.exp(np.minimum(sums, LARGEST_EXPONENT)) if link == "log" else sums


def link_for(classes: int, log: bool = False) -> Link:
    if classes:
        return "logistic" if classes == 2 else "softmax"
    return "log" if log else "identity"
