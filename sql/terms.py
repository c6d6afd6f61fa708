"""Trees and curves as SQL over the features. Nothing is nested by depth, which SQLite's parser cannot take."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..learners.formula import Curve, Formula, Node, Test
from .dialects import Dialect, case, literal, total

LARGEST_CUT = 1e299  # LightGBM writes 1e300 for "any number"


class Terms:
    def __init__(self, features: Sequence[str], dialect: Dialect) -> None:
        self._features, self._dialect = features, dialect

    def sums(self, formula: Formula) -> list[str]:
        """One expression for each output."""
        sums = (total([literal(offset), *self._terms(formula, output)]) for output, offset in enumerate(formula.offset))
        return [self._dialect.long_sum(sql, self._features[0]) for sql in sums]

    def _terms(self, formula: Formula, output: int) -> Iterator[str]:
        for curve in formula.curves:
            yield self._curve(curve, output)
        for tree in formula.trees:
            leaves = [(path, leaf.value[output]) for path, leaf in tree.leaves()]
            if any(0 < test.blank < 1 for path, _ in leaves for test in path):
                yield from (" * ".join([literal(value), *map(self._share, path)]) for path, value in leaves if value)
            elif any(value for _, value in leaves):
                *whens, (_, last) = self._whens(tree, (), output)
                yield case(whens, last)

    def _whens(self, node: Node, tests: tuple[str, ...], output: int) -> Iterator[tuple[str, str]]:
        """A row that reaches a node's last branch has failed the others, so that branch needs no test."""
        if not node.branches:
            yield " AND ".join(tests), literal(node.value[output])
        for place, (test, child) in enumerate(node.branches, start=1):
            yield from self._whens(
                child, tests if place == len(node.branches) else (*tests, self._passes(test)), output
            )

    def _passes(self, test: Test) -> str:
        return f"({self._matches(test)} OR {self._is_blank(test)})" if test.blank else self._matches(test)

    def _share(self, test: Test) -> str:
        return case([(self._is_blank(test), literal(test.blank)), (self._matches(test), literal(1))], literal(0))

    def _is_blank(self, test: Test) -> str:
        name = self._features[test.feature]
        return " OR ".join([f"{name} IS NULL", *(f"{name} = {code}" for code in sorted(test.blank_codes))])

    def _matches(self, test: Test) -> str:
        name = self._features[test.feature]
        if test.codes is not None:
            return self._dialect.among(name, map(str, sorted(test.codes))) if test.codes else "1 = 0"
        above, below = (">", "<=") if test.includes_high else (">=", "<")
        bounds = [f"{name} {above} {literal(test.low)}"] * bool(np.isfinite(test.low))
        bounds += [f"{name} {below} {literal(test.high)}"] * (test.high < LARGEST_CUT)
        return " AND ".join(bounds) or f"{name} IS NOT NULL"

    def _curve(self, curve: Curve, output: int) -> str:
        name, (*effects, blank) = self._features[curve.feature], curve.effects[:, output]
        if not curve.knots:
            return case(((f"{name} = {code}", literal(effect)) for code, effect in enumerate(effects)), literal(blank))
        pieces = [
            (
                f"{name} <= {literal(right)}",
                f"{literal(start)} + {literal((end - start) / (right - left))} * ({name} - ({literal(left)}))",
            )
            for (left, start), (right, end) in pairwise(zip(curve.knots, effects, strict=True))
        ]
        ends = [(f"{name} IS NULL", literal(blank)), (f"{name} <= {literal(curve.knots[0])}", literal(effects[0]))]
        return case([*ends, *pieces], literal(effects[-1]))
