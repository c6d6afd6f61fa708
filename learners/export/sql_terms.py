"""Trees and curves as SQL over the features f0, f1... Nothing is nested by depth, which SQLite's parser cannot take."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from ..formula import Curve, Formula, Node, Test
from .dialect import Dialect, case, literal, total

LARGEST_CUT = 1e299  # LightGBM writes 1e300 for "any number"


def sums(formula: Formula, dialect: Dialect) -> list[str]:
    """One expression an output."""
    return [total([literal(offset), *_terms(formula, output, dialect)]) for output, offset in enumerate(formula.offset)]


def _terms(formula: Formula, output: int, dialect: Dialect) -> Iterator[str]:
    for curve in formula.curves:
        yield _curve(curve, output)
    for tree in formula.trees:
        leaves = list(tree.leaves())
        if any(0 < test.blank < 1 for path, _ in leaves for test in path):
            yield from (
                " * ".join([literal(leaf.value[output]), *(_share(test, dialect) for test in path)])
                for path, leaf in leaves
                if leaf.value[output]
            )
        elif any(leaf.value[output] for _, leaf in leaves):
            *whens, (_, last) = _whens(tree, (), output, dialect)
            yield case(whens, last)


def _whens(node: Node, tests: tuple[str, ...], output: int, dialect: Dialect) -> Iterator[tuple[str, str]]:
    """A row that reaches a node's last branch has failed the others, so that branch needs no test."""
    if not node.branches:
        yield " AND ".join(tests), literal(node.value[output])
    for place, (test, child) in enumerate(node.branches, start=1):
        yield from _whens(
            child, tests if place == len(node.branches) else (*tests, _passes(test, dialect)), output, dialect
        )


def _passes(test: Test, dialect: Dialect) -> str:
    return f"({_matches(test, dialect)} OR {_is_blank(test)})" if test.blank else _matches(test, dialect)


def _share(test: Test, dialect: Dialect) -> str:
    return case([(_is_blank(test), literal(test.blank)), (_matches(test, dialect), literal(1))], literal(0))


def _is_blank(test: Test) -> str:
    return " OR ".join(
        [f"f{test.feature} IS NULL", *(f"f{test.feature} = {code}" for code in sorted(test.blank_codes))]
    )


def _matches(test: Test, dialect: Dialect) -> str:
    name = f"f{test.feature}"
    if test.codes is not None:
        return dialect.among(name, map(str, sorted(test.codes))) if test.codes else "1 = 0"
    above, below = (">", "<=") if test.includes_high else (">=", "<")
    bounds = [f"{name} {above} {literal(test.low)}"] * bool(np.isfinite(test.low))
    bounds += [f"{name} {below} {literal(test.high)}"] * (test.high < LARGEST_CUT)
    return " AND ".join(bounds) or f"{name} IS NOT NULL"


def _curve(curve: Curve, output: int) -> str:
    name, (*effects, blank) = f"f{curve.feature}", curve.effects[:, output]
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
