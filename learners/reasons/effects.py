"""Each input's effect on a row: how far its output is from the mean output with that input's usual values."""

from collections.abc import Iterator, Sequence
from itertools import pairwise, starmap

import numpy as np
import pandas as pd

from ...schemas.contract import Target
from ...schemas.monitoring import Typical
from ..predictor import Predictor
from .estimates import SketchedInput
from .paths import features_on_path
from .rows import Explained
from .sketch import sketch_of, to_link
from .usual import MOST_TYPICAL_LEVELS, UsualValues, codes_of, put, stored_inputs, swapped_outputs

BLOCK_CELLS = 2_000_000
MEASURED_INPUTS = 6  # of a row at most, or two for each reason if that is more. Each costs one more prediction
CLOSE = 0.15  # of the largest estimate. Where the next is so near, the estimates cannot tell which is first

# An input's place, some rows, and their output less that with each usual value: values by rows.
Moves = tuple[int, np.ndarray, np.ndarray]


def row_effects(
    predictor: Predictor, frame: pd.DataFrame, typical: Sequence[Typical], target: Target
) -> tuple[np.ndarray, np.ndarray]:
    """Rows by `typical`, the effects in both directions; and for each row the output that they are effects on.

    An input of several features has its whole effect at the first of them.
    """
    rows, inputs = Explained.of(predictor, frame, target.kind), stored_inputs(predictor, typical)
    effects, firsts = np.zeros((len(frame), len(typical))), [typical.index(usual.typical[0]) for usual in inputs]
    effects[:, firsts] = _effects(predictor, rows, inputs, len(inputs))[0]
    return effects * predictor.preparation.exposure_of(frame), rows.about


def reason_effects(predictor: Predictor, rows: Explained, inputs: list[UsualValues], count: int) -> np.ndarray:
    """Rows by inputs. Those that speak against the answer, or cannot be among the `count` strongest, are 0.

    A row can be flagged with every input better than its average. Each is then set against its best usual value.
    """
    effects, furthest = _effects(predictor, rows, inputs, count)
    if rows.side is None:
        return effects
    supporting = (rows.side[:, None] * effects).round(9).clip(0)
    return rows.side[:, None] * np.where(supporting.any(axis=1, keepdims=True), supporting, furthest.clip(0))


def _effects(predictor: Predictor, rows: Explained, inputs: list[UsualValues], count: int) -> np.ndarray:
    """Twice rows by inputs: the mean move from the usual values, and the largest one towards the answer."""
    found = np.zeros((2, len(rows), len(inputs)))
    copies = max(min(2 * count, len(inputs)), MOST_TYPICAL_LEVELS)
    size = max(1, BLOCK_CELLS // (copies * max(rows.encoded.shape[1], rows.kind.outputs)))
    for block in (slice(start, start + size) for start in range(0, len(rows) if inputs else 0, size)):
        part = rows.part(block)
        if predictor.learner.is_tree:
            moved = _tried(predictor, part, inputs, _on_path(predictor, part, inputs))
        elif inputs[0].typical[0].grid:
            moved = _estimated(predictor, part, inputs, count)
        else:  # a version that stored no grids gives the reasons that it always gave
            moved = _tried(predictor, part, inputs, np.ones((len(inputs), len(part)), bool))
        for place, chosen, moves in moved:
            found[0, block][chosen, place] = inputs[place].shares @ moves
            found[1, block][chosen, place] = part.towards_answer(moves, chosen).max(axis=0)
    return found


def _on_path(predictor: Predictor, rows: Explained, inputs: list[UsualValues]) -> np.ndarray:
    features, marked = predictor.preparation.features, features_on_path(predictor, rows.encoded)
    codes = [codes_of(features, features[usual.places[0]]["column"]) for usual in inputs]
    moved = (usual.places + ([] if at is None else [at]) for usual, at in zip(inputs, codes, strict=True))
    return np.array([marked[places].any(axis=0) for places in moved])


def _tried(predictor: Predictor, rows: Explained, inputs: list[UsualValues], marked: np.ndarray) -> Iterator[Moves]:
    """By a prediction for every usual value, where `marked` says: inputs by rows."""
    for place in np.flatnonzero(marked.any(axis=1)).tolist():
        chosen, usual = np.flatnonzero(marked[place]), inputs[place]
        outputs = swapped_outputs(predictor, rows.encoded[chosen], usual.places, usual.values)
        yield place, chosen, rows.output[chosen] - outputs[:, np.arange(len(chosen)), rows.about[chosen]]


def _estimated(predictor: Predictor, rows: Explained, inputs: list[UsualValues], count: int) -> Iterator[Moves]:
    """By one prediction for each input that the sketch expects much of. Two that come out close are then tried."""
    signal, curves = to_link(rows.kind, rows.output), sketch_of(predictor, inputs, rows.kind)
    sketched = [SketchedInput(usual, curve, rows, signal) for usual, curve in zip(inputs, curves, strict=True)]
    least, most = np.stack([each.expected_effect() for each in sketched], axis=1)
    measured = np.ones(most.shape, bool)
    if count < len(inputs):
        limit = min(max(MEASURED_INPUTS, 2 * count), len(inputs))
        # An input that cannot beat the least that `count` others will do is not worth a prediction.
        measured = (most >= np.maximum(np.sort(least.T)[:, -count], np.sort(most.T)[:, -limit])) & (most > 0)
    sizes = np.zeros(most.shape)
    for place, chosen, moves in _probed(predictor, rows, sketched, measured):
        sizes[place, chosen] = rows.towards_answer(inputs[place].shares @ moves, chosen)
        yield place, chosen, moves
    yield from _tried(predictor, rows, inputs, _close_leaders(sizes, most - least))


def _probed(predictor: Predictor, rows: Explained, inputs: list[SketchedInput], marked: np.ndarray) -> Iterator[Moves]:
    """All in one call of the model."""
    chosen = list(map(np.flatnonzero, marked))
    if not len(every := np.concatenate(chosen)):
        return
    spans = starmap(slice, pairwise(np.cumsum([0, *map(len, chosen)])))
    plan = [(place, span, inputs[place].probe(chosen[place])) for place, span in enumerate(spans) if len(chosen[place])]
    probed = rows.encoded.T.take(every, axis=1).T
    for place, span, probe in plan:
        usual = inputs[place].usual
        put(probed, predictor.preparation.features, usual.places, span, usual.values[probe])
    outputs = predictor.outputs_of_encoded(probed)[np.arange(len(every)), rows.about[every]]
    for place, span, probe in plan:
        yield place, chosen[place], inputs[place].moves(chosen[place], probe, outputs[span])


def _close_leaders(sizes: np.ndarray, uncertainty: np.ndarray) -> np.ndarray:
    """Inputs by rows: each row's two largest, where their order is in doubt. In an additive model it never is."""
    marked, every = np.zeros(sizes.shape, bool), np.arange(sizes.shape[1])
    first, others = sizes.argmax(axis=0), sizes.copy()
    others[first, every] = -np.inf
    second = others.argmax(axis=0)
    allowed = np.minimum(CLOSE * sizes[first, every], uncertainty[first, every] + uncertainty[second, every])
    marked[first, every] = marked[second, every] = sizes[first, every] - others[second, every] < allowed
    # Where all came out small beside the doubt about one input, that input may be the real cause.
    vaguest = uncertainty.argmax(axis=0)
    marked[vaguest, every] |= uncertainty[vaguest, every] > 2 * sizes[first, every]
    return marked
