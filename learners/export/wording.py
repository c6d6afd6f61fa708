"""A tree's tests in the user's own columns, levels and units."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...schemas.contract import Target
from ...schemas.explanation import TreeNode
from ..calibration import calibrated
from ..features import Feature, feature_name, level_names
from ..formula import Node, Test
from ..predictor import Predictor
from ..time.years import date_of


def number(value: float) -> str:
    return f"{value:.12g}"


def condition(test: Test, feature: Feature, most_levels: int | None = None) -> str:
    """With `most_levels` it is for a drawing, and leaves out the levels that no training row had."""
    name, levels = feature_name(feature), feature["levels"]
    blank = test.blank == 1 and feature["fill"] is None
    if test.codes is not None:
        known = level_names(feature)[: None if most_levels is None or feature["pooled"] else -1]
        names = [known[code] for code in sorted(test.codes) if code < len(known)]
        if not names:
            return f"{name} is blank" + (" or another level" if levels is not None else "")
        if most_levels is not None and len(names) > most_levels + 1:
            names = [*names[:most_levels], f"{len(names) - most_levels} more"]
        names += ["blank"] * blank
        return f"{name} is {', '.join(names[:-1])}{' or ' * (len(names) > 1)}{names[-1]}"
    above, below = (">", "<=") if test.includes_high else (">=", "<")
    written = date_of if feature["part"] == "year" and most_levels is not None else number
    bounds = [f"{sign} {written(cut)}" for sign, cut in ((above, test.low), (below, test.high)) if np.isfinite(cut)]
    return f"{name} {' and '.join(bounds) or 'is known'}" + " or is blank" * blank


def merged(path: Sequence[Test]) -> list[Test]:
    """One test a feature, in the order of first mention."""
    by_feature: dict[int, Test] = {}
    for test in path:
        if (earlier := by_feature.get(test.feature)) is not None:
            codes = [step.codes for step in (earlier, test) if step.codes is not None]
            test = replace(
                test,
                codes=frozenset.intersection(*codes) if codes else None,
                low=max(test.low, earlier.low),
                high=min(test.high, earlier.high),
                blank=test.blank * earlier.blank,
            )
        by_feature[test.feature] = test
    return list(by_feature.values())


def outcome(node: Node, predictor: Predictor, target: Target) -> tuple[str, float | None]:
    """What the model says at a node of its one tree, and with what probability."""
    outputs = calibrated(np.array([node.value]), predictor.calibration)
    decided = predictor.rule.decide(outputs)[0]
    if not target.labels:
        return f"{decided:,.0f}" if abs(decided) >= 1000 else f"{decided:.4g}", None
    return target.labels[decided], float(outputs[0, target.kind.explained(np.array([decided]))[0]])


def drawn(predictor: Predictor, target: Target, most_levels: int = 6) -> TreeNode:
    features = predictor.preparation.outputs

    def draw(node: Node, text: str) -> TreeNode:
        label, probability = outcome(node, predictor, target)
        children = [
            draw(child, condition(test, features[test.feature], most_levels))
            for test, child in node.branches
            if child.rows or test.codes  # OneR has a branch for blank even where no row was
        ]
        return TreeNode(
            condition=text, rows=node.rows, outcome=label, probability=probability, children=tuple(children)
        )

    return draw(predictor.learner.formula().trees[0], "")
