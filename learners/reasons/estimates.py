"""An input's effect on some rows, from its curve in the sketch and one prediction for each row."""

import numpy as np

from .rows import Explained
from .sketch import EDGE, InputCurve, from_link, to_link
from .usual import UsualValues


class SketchedInput:
    def __init__(self, usual: UsualValues, curve: InputCurve, rows: Explained, signal: np.ndarray) -> None:
        """`signal` is the rows' output on the scale of the sketch."""
        self.usual, self._curve, self._rows, self._signal = usual, curve, rows, signal
        self._values, self._outputs = rows.encoded[:, usual.places], rows.about - rows.kind.watched.start
        self._own = curve.at(self._values, self._outputs)

    def expected_effect(self) -> np.ndarray:
        """For each row, a standard deviation below and above how far the input speaks for its answer."""
        curve, rows, outputs, signal = self._curve, self._rows, self._outputs, self._signal
        steps = curve.slope[outputs] * (curve.usual.take(outputs, axis=1) - self._own)
        moves = rows.output - from_link(rows.kind, signal + steps)
        deviation = np.sqrt(curve.slope_variance[outputs] * self._own**2 + curve.noise_variance[outputs])
        deviation = from_link(rows.kind, signal + deviation / 2) - from_link(rows.kind, signal - deviation / 2)
        bounds = rows.towards_answer(self.usual.shares @ moves) + np.outer([-1, 1], deviation)
        # Inputs that speak against the answer come last, in the order in which they would stand in for a reason.
        return np.maximum(bounds, EDGE * rows.towards_answer(moves).max(axis=0))

    def probe(self, places: np.ndarray) -> np.ndarray:
        """For each of these rows, the usual value that is expected to add most to the effect."""
        outputs = self._outputs[places]
        distance = np.abs(self._curve.usual.take(outputs, axis=1) - self._own[places])
        distance += np.sqrt(self._curve.noise_variance[outputs]) + EDGE
        return np.where(self._is_own(places), 0, self.usual.shares[:, None] * distance).argmax(axis=0)

    def moves(self, places: np.ndarray, probe: np.ndarray, probed: np.ndarray) -> np.ndarray:
        """The curve is laid through the output at the probe, with the slope that is likeliest given that output."""
        curve, kind, outputs, output = self._curve, self._rows.kind, self._outputs[places], self._rows.output[places]
        at_probe, there = curve.usual[probe, outputs], to_link(kind, probed)
        run, rise = at_probe - self._own[places], there - self._signal[places]
        slope, variance = curve.slope[outputs], curve.slope_variance[outputs]
        total = variance * run**2 + curve.noise_variance[outputs]
        slope = slope + variance * run * (rise - slope * run) / np.where(total > 0, total, 1)
        moves = output - from_link(kind, there + slope * (curve.usual.take(outputs, axis=1) - at_probe))
        # No effect is claimed that the model itself did not show.
        return np.where(self._is_own(places) | (np.abs(probed - output) <= EDGE * np.abs(output)), 0, moves)

    def _is_own(self, places: np.ndarray) -> np.ndarray:
        usual, values = self.usual.values[:, None], self._values[places]
        return ((usual == values) | (np.isnan(usual) & np.isnan(values))).all(axis=2)
