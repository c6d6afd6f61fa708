"""A model as text that a reviewer can read and work through by hand."""

from collections.abc import Iterator, Sequence
from itertools import chain, groupby

import numpy as np

from ...schemas.card import PointsCard
from ...schemas.contract import Contract, Target
from ..calibration import FLOOR
from ..card import card_of
from ..features import OTHER, Feature, Lookup, feature_name, is_of_time, level_names, value_name
from ..formula import Curve, Formula, Test
from ..levels import level_values
from ..predictor import Predictor, Rule
from ..time.years import YEAR_SECONDS, date_of
from . import refuse_words
from .wording import condition, merged, number, outcome

LINKS = {
    "identity": "The prediction is the sum.",
    "log": "The prediction is exp(sum).",
    "logistic": "The raw probability of the positive class is 1 / (1 + exp(-sum)), and the other class has the rest.",
    "softmax": "A class's raw probability is exp(its sum), divided by the total of that over all classes.",
}


def to_rules(predictor: Predictor, contract: Contract, target: Target) -> str:
    refuse_words(predictor.preparation.features)
    learner, members = predictor.learner, predictor.learner.members()
    sections = {"Preparation": _preparation(predictor, contract)}
    if len(members) == 1:
        sections["Rules"] = _rules(predictor, contract, target)
    else:
        for place, member in enumerate(members, start=1):
            alone = Predictor(predictor.preparation, member.learner, member.calibration, Rule())
            title = f"Member {place}, {member.learner.describe()}"
            sections[title] = chain(_rules(alone, contract, target), _calibration(alone, target))
        blend = " + ".join(f"{member.weight:.6g} * member {place}" for place, member in enumerate(members, start=1))
        sections["Blend"] = iter([f"{'Each raw probability' if target.labels else 'The prediction'} is {blend}."])
    sections |= {"Calibration": _calibration(predictor, target), "Decision": _decision(predictor, target)}
    blocks = ["\n  ".join([title, *lines]) for title, section in sections.items() if (lines := list(section))]
    return "\n\n".join([f"Predicts {target.name} with {learner.describe()}.", *blocks]) + "\n"


def _rules(predictor: Predictor, contract: Contract, target: Target) -> Iterator[str]:
    if card := card_of(predictor, contract):
        return _card_rules(card, target)
    if predictor.learner.is_tree:
        return _leaf_rules(predictor.learner.formula(), predictor, target)
    return _sum_rules(predictor.learner.formula(), predictor.preparation.outputs, target)


def _preparation(predictor: Predictor, contract: Contract) -> Iterator[str]:
    preparation, columns = predictor.preparation, contract.by_name()
    for feature in preparation.features:
        name, notes = feature_name(feature), []
        if "codes" in feature:
            yield f"{name}: {' or '.join(feature['levels'] or ())} where the cell holds that code, else none."
            continue
        if "lookup" in feature:
            yield _looked_up(name, feature["lookup"])
            continue
        if is_of_time(feature):
            yield from _of_time(feature)
            continue
        if codes := columns[feature["column"]].missing_codes:
            notes.append(f"{' or '.join(map(number, codes))} means blank")
        if feature["levels"] is not None and not feature["part"]:
            notes.append(f"'{OTHER}' is any level but {', '.join(feature['levels']) or 'none'}")
        if feature["fill"] is not None:
            notes.append(f"a blank counts as {value_name(feature, feature['fill'])}")
        if notes:
            yield f"{name}: {'; '.join(notes)}."
    feeding = [feature_name(feature) for feature in preparation.features[preparation.feeding]]
    for index, component in enumerate(preparation.outputs[preparation.direct :]):
        terms = (
            f"{number(weight)} * {name}" for weight, name in zip(preparation.weights[:, index], feeding, strict=True)
        )
        yield f"{feature_name(component)} = {' + '.join([number(preparation.offsets[index]), *terms])}"


def _looked_up(name: str, lookup: Lookup) -> str:
    keys = [" with ".join(map(_value, key)) for key in level_values(lookup["levels"])]
    figures = (f"{key}: {number(figure)}" for key, figure in zip([*keys, OTHER], lookup["figures"], strict=True))
    return "\n    ".join([f"{name}:", *figures])


def _value(value: str | float | None) -> str:
    return "blank" if value is None else value if isinstance(value, str) else number(value)


def _of_time(feature: Feature) -> Iterator[str]:
    name, column, blank = feature_name(feature), feature["column"], number(feature["fill"] or 0)
    if "past" in feature:
        past, dates = feature["past"], [date_of(edge + 1 / YEAR_SECONDS) for edge in feature["past"]["edges"]]
        yield f"{name}: the figure from the latest date that {column} has reached, or {blank} where there is none."
        yield (
            f"  A date from {date_of(past['end'] + 1 / YEAR_SECONDS)} on is first taken back by "
            f"{past['year'] * YEAR_SECONDS / 86_400:.6g} days, as often as needed. A blank date has the last figure."
        )
        keys = [" and ".join(map(_value, key)) for key in past["members"]]
        for key, figures in (
            zip([*keys, OTHER], past["usual"], strict=True) if past["keys"] else [("all", past["usual"][0])]
        ):
            known = zip(["the start", *dates], figures, strict=True)
            yield f"  {key}: {', '.join(f'{figure:.6g} from {date}' for date, figure in known if not np.isnan(figure))}"
    elif "curve" in feature and feature["part"] == "trend":
        points = ", ".join(f"{height:.6g} on {date_of(knot)}" for knot, height in zip(*feature["curve"], strict=True))
        yield f"{name}: {points}, with straight lines between them and no change beyond; a blank counts as {blank}."
    elif "curve" in feature:
        first, last = map(date_of, feature["curve"][0])
        yield (
            f"{name}: in years, so that 2024.5 is the middle of 2024. A date before {first} counts as that day, and "
            f"one after {last}, or a blank, as that one."
        )


def _if(path: Sequence[Test], features: list[Feature]) -> str:
    tests = [condition(test, features[test.feature]) for test in merged(path)]
    return f"IF {' AND '.join(tests)} THEN" if tests else "ALWAYS"


def _leaf_rules(formula: Formula, predictor: Predictor, target: Target) -> Iterator[str]:
    mixes = False
    for path, leaf in formula.trees[0].leaves():
        label, probability = outcome(leaf, predictor, target)
        chance = "" if probability is None else f"probability of {target.positive or label} {probability:.4f}; "
        yield f"{_if(path, predictor.preparation.outputs)} {target.name} = {label}  ({chance}{leaf.rows:,.0f} rows)"
        mixes = mixes or any(0 < test.blank < 1 for test in path)
    if mixes:
        yield "A blank, or a level with no rule, mixes the rules it could match in proportion to their rows."


def _sum_rules(formula: Formula, features: list[Feature], target: Target) -> Iterator[str]:
    def amounts(values: Sequence[float] | np.ndarray) -> str:
        if len(values) == 1:
            return f"{values[0]:+.6g}"
        return (
            ", ".join(f"{value:+.6g} for {label}" for value, label in zip(values, target.labels, strict=True) if value)
            or "+0"
        )

    yield f"START with {amounts(formula.offset)}"
    for curve in formula.curves:
        feature = features[curve.feature]
        yield f"{feature_name(feature)}{', joining the points with straight lines' if curve.knots else ''}:"
        yield from (
            f"  {cell}: ADD {amounts(effects)}"
            for cell, effects in zip(_cells(curve, feature), curve.effects, strict=False)
        )
    for count, tree in enumerate(formula.trees, start=1):
        yield f"Tree {count}:"
        yield from (f"  {_if(path, features)} ADD {amounts(leaf.value)}" for path, leaf in tree.leaves())
    yield LINKS[formula.link]


def _card_rules(card: PointsCard, target: Target) -> Iterator[str]:
    for name, bins in groupby(card.bins, lambda line: line.input):
        yield f"{name}:"
        yield from (f"  {line.bin}: ADD {line.points} points  ({line.rows:,} rows)" for line in bins)
    odds = f"{number(card.odds)} * 2 ^ ((sum - {number(card.base)}) / {number(card.double)})"
    yield f"The probability of {target.positive} is 1 / (1 + {odds})."


def _cells(curve: Curve, feature: Feature) -> list[str]:
    cells = [number(knot) for knot in curve.knots] or level_names(feature)
    if curve.knots:
        cells[0], cells[-1] = f"{cells[0]} or less", f"{cells[-1]} or more"
    return [*cells, "blank"] if feature["fill"] is None else cells


def _calibration(predictor: Predictor, target: Target) -> Iterator[str]:
    if predictor.calibration:
        slope, *shifts = predictor.calibration
        if predictor.learner.is_tree:
            yield "The probabilities above are already calibrated, from each leaf's raw class shares:"
        for label, shift in zip(target.labels, shifts, strict=True):
            yield f"weight of {label} = {np.exp(shift):.6g} * (raw probability + {FLOOR:g}) ^ {slope:.6g}"
        yield "A class's probability is its share of the weights."


def _decision(predictor: Predictor, target: Target) -> Iterator[str]:
    rule, preparation = predictor.rule, predictor.preparation
    if preparation.shifts:
        name = feature_name(preparation.features[-1])
        yield f"Multiply that by {name}." if preparation.multiplies else f"Add {name} to that."
    if exposure := predictor.preparation.exposure:
        name, blank = exposure["column"], value_name(exposure, exposure["fill"] or 0)
        yield f"That is for one unit of {name}: multiply it by {name}, in which a blank counts as {blank}."
    elif rule.least_saving is not None:
        (other, positive), (alarm, miss) = target.labels, predictor.preparation.stakes
        yield f"With P the probability of {positive}, predict {positive} when"
        yield f"  P * {miss['column']} - (1 - P) * {alarm['column']} >= {rule.least_saving:.6g},"
        yield f"else {other}."
        yield f"A blank cost counts as {miss['fill']:.6g} and {alarm['fill']:.6g} in turn, a negative one as 0."
        yield "The classes in the rules above are those of a case with typical costs."
    elif rule.threshold is not None:
        other, positive = target.labels
        yield f"Predict {positive} when its probability is at least the threshold {rule.threshold:.6g}, else {other}."
    elif rule.costs is not None:
        yield "Predict the class with the least expected cost:"
        for label, costs in zip(target.labels, np.transpose(rule.costs), strict=True):
            terms = (f"{cost:.6g} * P({actual})" for cost, actual in zip(costs, target.labels, strict=True) if cost)
            yield f"  {label}: {' + '.join(terms) or 0}"
    elif target.labels:
        yield "Predict the most probable class."
