"""What drives a model, for any family: how its output moves when one input is given its usual values instead."""

from collections.abc import Iterator, Sequence
from itertools import islice

import numpy as np
import pandas as pd

from ..schemas.contract import Target
from ..schemas.explanation import Driver
from ..schemas.monitoring import Typical
from .features import Feature, encode, feature_name, value_name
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
    actual = _outputs(predictor, sample)
    found = []
    for index, feature in enumerate(features):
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
    outputs = _outputs(predictor, encoded)
    rows = np.arange(len(frame))
    about = predictor.rule.decide(outputs) if target.task == "multiclass" else np.full(len(frame), outputs.shape[1] - 1)
    effects = np.zeros((len(frame), max(len(typical), count)))
    block_rows = max(1, BLOCK_CELLS // (MOST_TYPICAL_LEVELS * max(len(features), outputs.shape[1])))
    for place, usual in enumerate(typical):
        blocks = (_swapped(predictor, encoded[at : at + block_rows], usual) for at in range(0, len(frame), block_rows))
        expected = np.vstack([np.tensordot(usual.shares, block, 1) for block in blocks])
        effects[:, place] = (outputs - expected)[rows, about]
    # Rounded, so that a row alone and the same row in a batch break ties alike.
    sizes = (np.abs(effects) / (1 if target.labels else np.abs(outputs) + 1e-9)).round(9)
    effects *= predictor.preparation.exposure_of(frame)
    strongest = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
    sentences = np.full(strongest.shape, "", dtype=object)
    for place, usual in enumerate(typical):
        where, ranks = np.nonzero((strongest == place) & (sizes[:, [place]] > 0))
        facts = _facts(features[usual.feature], frame.iloc[where], encoded[where, usual.feature])
        sentences[where, ranks] = [
            f"{fact} {_effect(effect, target, code)}"
            for fact, effect, code in zip(facts, effects[where, place], about[where], strict=True)
        ]
    return sentences


def _outputs(predictor: Predictor, encoded: np.ndarray) -> np.ndarray:
    return predictor.outputs_of_matrix(predictor.preparation.project(encoded))


def _swapped(predictor: Predictor, encoded: np.ndarray, typical: Typical) -> np.ndarray:
    """Usual values by rows by outputs."""
    copies = np.tile(encoded, (len(typical.values), 1))
    copies[:, typical.feature] = np.repeat(np.array(typical.values, dtype=float), len(encoded))
    return _outputs(predictor, copies).reshape(len(typical.values), len(encoded), -1)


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
    label = target.labels[output] if target.labels else None
    return Driver(
        column=name,
        share=share,
        direction=direction,
        sentence=sentence,
        points=tuple(points),
        positions=tuple(_rounded(value) for value in typical.values if value is not None and feature["levels"] is None),
        outputs=tuple(curve),
        label=label,
    )


def _point(feature: Feature, value: float | None) -> str:
    if value is not None and feature["levels"] is None:
        value = _rounded(value)
    return value_name(feature, np.nan if value is None else value)


def _rounded(value: float) -> float:
    """As usual values are published, they must not repeat a cell."""
    return float(f"{value:.4g}")


def _amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _facts(feature: Feature, frame: pd.DataFrame, encoded: np.ndarray) -> Iterator[str]:
    name, cells = feature_name(feature), frame[feature["column"]]
    is_level = feature["levels"] is not None and not feature["part"]  # named as written, even where it is pooled
    for cell, blank, code in zip(cells, cells.isna(), encoded, strict=True):
        if blank:
            yield f"{name} being blank"
        else:
            yield f"{name} = {cell if is_level else value_name(feature, code)}"


def _effect(effect: float, target: Target, code: int) -> str:
    verb = "raises" if effect > 0 else "lowers"
    if not target.labels:
        return f"{verb} the predicted {target.name} by {_amount(abs(effect))}"
    points = "under 0.1" if abs(effect) < 0.0005 else f"{100 * abs(effect):.1f}"
    return f"{verb} the chance of '{target.labels[code]}' by {points} points"
