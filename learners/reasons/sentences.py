"""A row's strongest effects, in the user's words."""

from collections.abc import Callable, Sequence
from functools import partial

import numpy as np
import pandas as pd

from ...schemas.contract import Target
from ...schemas.monitoring import Typical
from ..card import points_by_input
from ..families.points import Points
from ..features import Feature
from ..predictor import Predictor
from .effects import reason_effects
from .facts import Facts
from .rows import Explained
from .usual import by_input, stored_inputs


def row_reasons(
    predictor: Predictor,
    frame: pd.DataFrame,
    typical: Sequence[Typical],
    target: Target,
    count: int,
    outputs: np.ndarray | None = None,
) -> np.ndarray:
    """Rows by `count` sentences, strongest first. Empty where the model has no further reason.

    `outputs` are the rows' own, where they are known already.
    """
    features, kind = predictor.preparation.features, target.kind
    rows, inputs = Explained.of(predictor, frame, kind, outputs), stored_inputs(predictor, typical)
    if isinstance(predictor.learner, Points) and not len(predictor.preparation.offsets):
        named, effects = _points_lost(predictor.learner, features, rows.encoded, rows.decided)
        sizes, words = np.abs(effects), _effect_in_points
    else:
        named, words = [[features[place] for place in usual.places] for usual in inputs], effect_words
        effects = reason_effects(predictor, rows, inputs, count)
        # Rounded, so that a row alone and the same row in a batch break ties alike.
        sizes = (np.abs(effects) / kind.choose(1, np.abs(rows.output[:, None]) + 1e-9)).round(9)
        effects *= predictor.preparation.exposure_of(frame)
    strongest = np.argsort(-sizes, axis=1, kind="stable")[:, :count]
    strongest[np.take_along_axis(sizes, strongest, axis=1) <= 0] = -1
    sentences, facts = np.full((len(frame), count), "", dtype=object), Facts(predictor, inputs, kind, frame, rows.about)
    for place in np.unique(strongest[strongest >= 0]):
        where, ranks = np.nonzero(strongest == place)
        sentences[where, ranks] = facts.of(named[place], where, np.sign(effects[where, place]))
    where, ranks = np.nonzero(strongest >= 0)
    shown = effects[where, strongest[where, ranks]]
    shown = _as_shown(shown, target) if words is effect_words else shown
    sentences[where, ranks] += _endings(shown, rows.about[where], partial(words, target=target))
    return sentences


def _points_lost(
    card: Points, features: Sequence[Feature], encoded: np.ndarray, decided: np.ndarray
) -> tuple[list[list[Feature]], np.ndarray]:
    """Each input's features, and rows by inputs: the points below its best bin if flagged, or else above its worst."""
    used, points, bins = zip(*points_by_input(card, features, encoded), strict=True)
    lost = np.where(decided[:, None], list(map(max, bins)), list(map(min, bins))) - np.transpose(points)
    inputs = by_input(used)
    return [[used[at] for at in places] for places in inputs], np.transpose([lost[:, at].sum(axis=1) for at in inputs])


def effect_words(effect: float, target: Target, code: int) -> str:
    verb = "raises" if effect > 0 else "lowers"
    if not target.kind.has_classes:
        return f"{verb} the predicted {target.name} by {amount(abs(effect))}"
    points = "under 0.1" if abs(effect) < 0.0005 else f"{100 * abs(effect):.1f}"
    return f"{verb} the chance of '{target.labels[code]}' by {points} points"


def amount(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 100 else f"{value:.3g}"


def _effect_in_points(effect: float, target: Target, code: int) -> str:
    points = f"{abs(effect):.0f} point{'' if abs(effect) == 1 else 's'}"
    verb, gap = ("raises", "below its best") if effect > 0 else ("lowers", "above its worst")
    return f"{verb} the chance of '{target.labels[code]}': it scores {points} {gap} bin"


def _as_shown(effects: np.ndarray, target: Target) -> np.ndarray:
    """Rounded as `effect_words` will, but never to 0, which has no direction."""
    sizes = np.abs(effects).clip(1e-300)
    unit = target.kind.choose(0.001, 10 ** np.minimum(np.floor(np.log10(sizes)) - 2, 0))
    return np.sign(effects) * np.maximum(np.round(sizes / unit), 0.1) * unit


def _endings(effects: np.ndarray, about: np.ndarray, words: Callable[..., str]) -> np.ndarray:
    """Each different one is written once."""
    places, distinct = pd.factorize(effects + 1j * about)
    return np.array([f" {words(pair.real, code=int(pair.imag))}" for pair in distinct.tolist()], object)[places]
