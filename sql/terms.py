"""Trees and curves as SQL over the features."""

from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from ..learners.formula import Curve, Formula, Node, Test
from .dialects import TERMS_IN_A_GROUP, DuckDb, case, literal, total
from .query import Rows

LARGEST_CUT = 1e299  # LightGBM writes 1e300 for "any number"


class Terms:
    def __init__(self, features: Sequence[str], rows: Rows) -> None:
        self._features, self._dialect, self._let = features, rows.dialect, rows.let

    def sums(self, formula: Formula) -> list[str]:
        """One expression for each output."""
        return [self._sum([literal(offset), *self._terms(formula, at)]) for at, offset in enumerate(formula.offset)]

    def _sum(self, terms: list[str]) -> str:
        if not isinstance(self._dialect, DuckDb):
            return self._dialect.cast(total(terms), "double")
        # DuckDB plans many short sums more quickly than one long one. Its search for repeated parts takes quadratic
        # time, and a CASE hides them from it.
        always = f"{self._features[0]} IS NULL OR {self._features[0]} IS NOT NULL"
        groups = (total(terms[at : at + TERMS_IN_A_GROUP]) for at in range(0, len(terms), TERMS_IN_A_GROUP))
        return total([self._let(self._dialect.cast(case([(always, group)]), "double"), "terms") for group in groups])

    def _terms(self, formula: Formula, output: int) -> Iterator[str]:
        for curve in formula.curves:
            yield self._curve(curve, output)
        for tree in formula.trees:
            leaves = [(path, leaf.value[output]) for path, leaf in tree.leaves()]
            if any(0 < test.blank < 1 for path, _ in leaves for test in path):
                yield from (" * ".join([literal(value), *map(self._share, path)]) for path, value in leaves if value)
            elif any(value for _, value in leaves):
                yield self._tree(tree, output, self._dialect.deepest_case)

    def _tree(self, node: Node, output: int, depth: int) -> str:
        """Nested as deep as the database allows, to write each test once. Below that, each leaf has a path."""
        if not (depth and node.branches):
            *whens, (_, last) = self._whens(node, (), output)
            return case(whens, last)
        # The branch that takes a blank comes last, where it needs no test for one.
        is_cut = len(node.branches) == 2 and all(test.codes is None for test, _ in node.branches)
        *tested, (_, other) = sorted(node.branches, key=lambda branch: is_cut and branch[0].blank)
        branches = [(self._passes(test), self._tree(child, output, depth - 1)) for test, child in tested]
        return case(branches, self._tree(other, output, depth - 1))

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
