"""What drives a model, for any family: how its output moves when one input is given its usual values instead."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from ..schemas.contract import Target, holds_code
from ..schemas.explanation import Driver
from ..schemas.monitoring import Typical
from .families.points import Points
from .features import Feature, code_count, encode, feature_name, input_name, is_of_time, value_name
from .points.card import points_by_input
from .predictor import Predictor

# The middles of five slices of a number, and each slice's share. The outer ones are thin, to show the tails.
QUANTILES, SLICES = (0.025, 0.175, 0.5, 0.825, 0.975), np.array([0.05, 0.25, 0.4, 0.25, 0.05])
MOST_TYPICAL_LEVELS = 8
MOST_FEATURES = 40  # that reasons are sought among
MOST_DRIVERS = 12
TYPICAL_ROWS = 20_000
SAMPLE_ROWS = (20, 600)
SAMPLE_CELLS = 50_000_000
BLOCK_CELLS = 4_000_000
STEADY = 0.85  # the share of a curve's movement that must go one way for it to have a direction


def find_drivers(
    predictor: Predictor, frame: pd.DataFrame, target: Target, seed: int, weight: np.ndarray | None = None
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
    sample = encoded[: np.clip(SAMPLE_CELLS // len(features) ** 2, *SAMPLE_ROWS)]
    actual = predictor.outputs_of_encoded(sample)
    found = []
    for index, feature in enumerate(features):
        if "codes" in feature and _place_of(features, feature["column"], of_codes=False) is not None:
            continue  # it moves with its number
        typical = _typical(index, encoded[:, index], feature)
        swapped = _swapped(predictor, sample, typical)
        strength = np.abs(actual - np.tensordot(typical.shares, swapped, 1)).mean()
        if strength > 1e-12 * (1 + np.abs(actual).mean()):
            found.append((strength, typical, swapped.mean(axis=1)))
    found.sort(key=lambda entry: -entry[0])
    total = sum(strength for strength, _, _ in found)
    drivers = (_driver(features[usual.feature], usual, curve, size / total, target) for size, usual, curve in found)
    return tuple(typical for _, typical, _ in found[:MOST_FEATURES]), tuple(islice(drivers, MOST_DRIVERS))


def row_reasons(
    predictor: Predictor, frame: pd.DataFrame, typical: Sequence[Typical], target: Target, count: int
) -> np.ndarray:
    """Rows by `count` sentences, strongest first. Empty where the model has no further reason."""
    features = predictor.preparation.features
    encoded = encode(frame, features)
    outputs = predictor.outputs_of_encoded(encoded)
    decided = predictor.decide(frame, outputs)
    about = _about(predictor, outputs, target)
    side = 2 * decided[:, None] - 1 if target.task == "binary" and predictor.one_sided_reasons else None
    if isinstance(predictor.learner, Points) and not len(predictor.preparation.offsets):
        inputs, points, bins = zip(*points_by_input(predictor.learner, features, encoded), strict=True)
        effects = np.where(decided[:, None], list(map(max, bins)), list(map(min, bins))) - np.transpose(points)
        sizes, words = np.abs(effects), _effect_in_points
    else:
        inputs, words = [features[usual.feature] for usual in typical], effect_words
        effects = _effects(predictor, encoded, outputs, typical, about, side)
        # Rounded, so that a row alone and the same row in a batch break ties alike.
        sizes = (np.abs(effects) / (1 if target.labels else np.abs(outputs) + 1e-9)).round(9)
        effects *= predictor.preparation.exposure_of(frame)
    strongest = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
    sentences = np.full((len(frame), count), "", dtype=object)
    for place, feature in enumerate(inputs):
        where, ranks = np.nonzero((strongest == place) & (sizes[:, [place]] > 0))
        facts = _facts(feature, features, frame.iloc[where])
        sentences[where, ranks] = [
            f"{fact} {words(effect, target, code)}"
            for fact, effect, code in zip(facts, effects[where, place], about[where], strict=True)
        ]
    return sentences


def row_effects(
    predictor: Predictor, frame: pd.DataFrame, typical: Sequence[Typical], target: Target
) -> tuple[np.ndarray, np.ndarray]:
    """Rows by inputs, the effects in both directions; and for each row the output that they are effects on."""
    encoded = encode(frame, predictor.preparation.features)
    outputs = predictor.outputs_of_encoded(encoded)
    about = _about(predictor, outputs, target)
    return _effects(predictor, encoded, outputs, typical, about, None) * predictor.preparation.exposure_of(frame), about


def _about(predictor: Predictor, outputs: np.ndarray, target: Target) -> np.ndarray:
    """The predicted class of many, the positive one of two, or the number."""
    return (
        predictor.rule.decide(outputs) if target.task == "multiclass" else np.full(len(outputs), outputs.shape[1] - 1)
    )


def _effects(
    predictor: Predictor,
    encoded: np.ndarray,
    outputs: np.ndarray,
    typical: Sequence[Typical],
    about: np.ndarray,
    side: np.ndarray | None,
) -> np.ndarray:
    """Rows by inputs: how far the output `about` is from what it is with the input's usual values.

    With a `side`, 1 or -1 for each row, only effects in that direction are kept. A row can be flagged with every input
    better than its average: each is then set against the best of its usual values.
    """
    effects, furthest = np.zeros((2, len(encoded), len(typical)))
    block_rows = max(1, BLOCK_CELLS // (MOST_TYPICAL_LEVELS * max(encoded.shape[1], outputs.shape[1])))
    for rows in np.array_split(np.arange(len(encoded)), 1 + len(encoded) // block_rows):
        for place, usual in enumerate(typical):
            moves = (outputs[rows] - _swapped(predictor, encoded[rows], usual))[:, np.arange(len(rows)), about[rows]]
            effects[rows, place] = np.dot(usual.shares, moves)
            if side is not None:
                furthest[rows, place] = (side[rows, 0] * moves).max(axis=0)
    if side is None:
        return effects
    supporting = (side * effects).round(9).clip(0)
    return side * np.where(supporting.any(axis=1, keepdims=True), supporting, furthest.clip(0))


def _swapped(predictor: Predictor, encoded: np.ndarray, typical: Typical) -> np.ndarray:
    """Usual values by rows by outputs."""
    copies = np.tile(encoded, (len(typical.values), 1))
    copies[:, typical.feature] = np.repeat(np.array(typical.values, dtype=float), len(encoded))
    features = predictor.preparation.features
    codes = _place_of(features, features[typical.feature]["column"], of_codes=True)
    if codes is not None and codes != typical.feature:  # a usual blank has the commonest code, and a number none
        copies[:, codes] = np.where(np.isnan(copies[:, typical.feature]), 0, code_count(features[codes]) - 1)
    return predictor.outputs_of_encoded(copies).reshape(len(typical.values), len(encoded), -1)


def _place_of(features: Sequence[Feature], column: str, of_codes: bool) -> int | None:
    places = (
        at for at, feature in enumerate(features) if (feature["column"], "codes" in feature) == (column, of_codes)
    )
    return next(places, None)


def _typical(index: int, column: np.ndarray, feature: Feature) -> Typical:
    known = column[~np.isnan(column)]
    values, rows = np.unique(known, return_counts=True)
    if feature["levels"] is not None or len(values) <= len(QUANTILES):
        commonest = np.sort(np.argsort(-rows, kind="stable")[:MOST_TYPICAL_LEVELS])
        values, rows = values[commonest], rows[commonest]
    else:
        values, places = np.unique(np.quantile(known, QUANTILES, method="nearest"), return_inverse=True)
        rows = np.bincount(places, SLICES) * len(known)
    usual: list[float | None] = values.tolist()
    if len(known) < len(column):
        usual, rows = [*usual, None], np.append(rows, len(column) - len(known))
    return Typical(feature=index, values=tuple(usual), shares=tuple((rows / rows.sum()).tolist()))


def _driver(feature: Feature, typical: Typical, curves: np.ndarray, share: float, target: Target) -> Driver:
    output = int(np.ptp(curves, axis=0).argmax()) if target.task == "multiclass" else curves.shape[1] - 1
    curve, name = curves[:, output], feature_name(feature)
    points = [_point(feature, value) for value in typical.values]
    subject = f"the chance of '{target.labels[output]}'" if target.labels else f"the predicted {target.name}"
    levels = [f"{value:.0%}" if target.labels else _amount(value) for value in curve]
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
    label = target.labels[output] if target.labels else None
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
        of_time=is_of_time(feature),
    )


def _point(feature: Feature, value: float | None) -> str:
    if value is not None and feature["levels"] is None:
        value = _rounded(value, feature)
    return value_name(feature, np.nan if value is None else value)


def _rounded(value: float, feature: Feature) -> float:
    """As usual values are published, they must not repeat a cell."""
    return round(value, 2) if feature["part"] == "year" else float(f"{value:.4g}")


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _facts(feature: Feature, features: Sequence[Feature], frame: pd.DataFrame) -> Iterator[str]:
    if is_of_time(feature):
        yield from _facts_of_time(feature, frame)
        return
    name, cells = input_name(feature["column"], feature["part"]), frame[feature["column"]]
    values = pd.Series(encode(frame, [feature])[:, 0] if feature["part"] else cells.to_numpy(), dtype=object)
    blank = cells.isna().to_numpy(copy=True)
    if (place := _place_of(features, feature["column"], of_codes=True)) is not None:
        for code in features[place].get("codes", ()):
            held = holds_code(cells.to_numpy(), code)
            values[held], blank[held] = code, False
    for value, is_blank in zip(values, blank, strict=True):
        if is_blank:
            yield f"{name} being blank"
        elif feature["part"]:
            yield f"{name} = {value_name(feature, value)}"
        else:
            yield _named(name, value)


def _facts_of_time(feature: Feature, frame: pd.DataFrame) -> Iterator[str]:
    keys = feature["past"]["keys"] if "past" in feature else []
    for day, *values in zip(frame[feature["column"]].dt.date, *(frame[key] for key in keys), strict=True):
        whose = " and ".join(_named(key, value) for key, value in zip(keys, values, strict=True)) or "the series"
        when = f"{feature['column']} being blank" if pd.isna(day) else f"{feature['column']} = {day}"
        yield {"past": f"the past of {whose}, for {when},", "trend": f"the trend up to {when}"}.get(
            str(feature["part"]), when
        )


def _named(name: str, value: object) -> str:
    """A level is named as written, even where it is pooled."""
    return f"{name} = {value:.10g}" if isinstance(value, float) else f"{name} = {value}"


def _effect_in_points(lost: float, target: Target, code: int) -> str:
    points = f"{abs(lost)} point{'' if abs(lost) == 1 else 's'}"
    verb, gap = ("raises", "below its best") if lost > 0 else ("lowers", "above its worst")
    return f"{verb} the chance of '{target.labels[code]}': it scores {points} {gap} bin"


def effect_words(effect: float, target: Target, code: int) -> str:
    verb = "raises" if effect > 0 else "lowers"
    if not target.labels:
        return f"{verb} the predicted {target.name} by {_amount(abs(effect))}"
    points = "under 0.1" if abs(effect) < 0.0005 else f"{100 * abs(effect):.1f}"
    return f"{verb} the chance of '{target.labels[code]}' by {points} points"
