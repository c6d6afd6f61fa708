"""The inputs that move a model most over all rows, and which way each moves it."""

from collections.abc import Sequence
from itertools import islice

import numpy as np
import pandas as pd

from ...schemas.contract import Target
from ...schemas.explanation import Driver
from ...schemas.monitoring import Typical
from ..features import Feature, encode, feature_name, input_of, is_learned, is_of_time, value_name
from ..predictor import Predictor
from .sentences import amount
from .usual import UsualValues, by_input, find_usual_values, swapped_outputs

MOST_FEATURES = 40  # inputs that reasons are sought among
MOST_DRIVERS = 12
TYPICAL_ROWS = 20_000
SAMPLE_ROWS = (20, 600)
SAMPLE_CELLS = 50_000_000
STEADY = 0.85  # the share of a curve's movement that must go one way for it to have a direction


def find_drivers(
    predictor: Predictor,
    frame: pd.DataFrame,
    target: Target,
    seed: int,
    weight: np.ndarray | None = None,
    time_column: str | None = None,
) -> tuple[tuple[Typical, ...], tuple[Driver, ...]]:
    """The features that matter, strongest first, and the strongest of them in words."""
    features = predictor.preparation.features
    random = np.random.default_rng(seed)
    if weight is None:
        rows = random.permutation(len(frame))[:TYPICAL_ROWS]
    else:
        rows = random.choice(len(frame), TYPICAL_ROWS, p=weight / weight.sum())
    if exposure := predictor.preparation.exposure:
        target = target.model_copy(update={"name": f"{target.name} per unit of {exposure['column']}"})
    encoded = encode(frame[predictor.preparation.columns].iloc[rows], features)
    sample = encoded[: np.clip(SAMPLE_CELLS // (len(features) ** 2 * len(target.kind.watched) ** 2), *SAMPLE_ROWS)]
    actual = predictor.outputs_of_encoded(sample)
    found, numbers = [], {feature["column"] for feature in features if "codes" not in feature and not feature["part"]}
    for places in by_input(features):
        if "codes" in features[places[0]] and features[places[0]]["column"] in numbers:
            continue  # it moves with its number
        usual = find_usual_values(predictor, encoded, places, target.kind)
        swapped = swapped_outputs(predictor, sample, places, usual.values)
        strength = np.abs(actual - np.tensordot(usual.shares, swapped, 1)).mean()
        if strength > 1e-12 * (1 + np.abs(actual).mean()):
            found.append((strength, usual, swapped.mean(axis=1)))
    found.sort(key=lambda entry: -entry[0])
    total = sum(strength for strength, _, _ in found)
    drivers = (_driver(features, usual, curve, size / total, target, time_column) for size, usual, curve in found)
    typical = (each for _, usual, _ in found[:MOST_FEATURES] for each in usual.typical)
    return tuple(typical), tuple(islice(drivers, MOST_DRIVERS))


def _driver(
    features: Sequence[Feature],
    usual: UsualValues,
    curves: np.ndarray,
    share: float,
    target: Target,
    time_column: str | None,
) -> Driver:
    own, typical = [features[place] for place in usual.places], usual.typical[0]
    feature = own[0]
    output = target.kind.largest(np.ptp(curves, axis=0))
    curve, name = curves[:, output], feature_name(feature)
    label = target.kind.label(target.labels, output)
    subject = target.kind.choose(f"the chance of '{label}'", f"the predicted {target.name}")
    levels = list(map(target.kind.choose("{:.0%}".format, amount), curve))
    if any(map(is_learned, own)):  # a driver is published, so it quotes no word and none of many levels
        name, by = input_of(feature), "words" if any("words" in each for each in own) else "value"
        sentence = f"{name} moves {subject} between {levels[curve.argmin()]} and {levels[curve.argmax()]}, by its {by}."
        return Driver(
            column=name, share=share, direction="levels", sentence=sentence, points=(), outputs=(), label=label
        )
    points = [_point(feature, value) for value in typical.values]
    steps = np.diff(curve[: len(curve) - (typical.values[-1] is None)])
    if feature["levels"] is None and abs(steps.sum()) > STEADY * np.abs(steps).sum():
        direction, last = "up" if steps.sum() > 0 else "down", len(steps)
        sentence = (
            f"Higher {name} {'raises' if direction == 'up' else 'lowers'} {subject}: "
            f"from {levels[0]} at {points[0]} to {levels[last]} at {points[last]}."
        )
    else:
        direction, high, low = "mixed" if feature["levels"] is None else "levels", curve.argmax(), curve.argmin()
        sentence = f"{name} moves {subject} between {levels[low]} ({points[low]}) and {levels[high]} ({points[high]})."
        if np.ptp(curve) == 0:
            sentence = f"{name} matters only at its rarer values."
    if is_of_time(feature):
        direction, low, high = "mixed", curve.argmin(), curve.argmax()
        when = [f" ({points[at]})" * (feature["part"] == "year") for at in (low, high)]
        sentence = f"{name} moves {subject} between {levels[low]}{when[0]} and {levels[high]}{when[1]}."
    return Driver(
        column=name,
        share=share,
        direction=direction,
        sentence=sentence,
        points=tuple(points),
        positions=tuple(
            _rounded(value, feature) for value in typical.values if value is not None and feature["levels"] is None
        ),
        outputs=tuple(curve),
        label=label,
        of_time=is_of_time(feature) or feature["column"] == time_column,
    )


def _point(feature: Feature, value: float | None) -> str:
    if value is not None and feature["levels"] is None:
        value = _rounded(value, feature)
    return value_name(feature, np.nan if value is None else value)


def _rounded(value: float, feature: Feature) -> float:
    """As usual values are published, they must not repeat a cell."""
    return round(value, 2) if feature["part"] == "year" else float(f"{value:.4g}")
