"""What a change in a batch does to its predictions: they are made again with the input put back as it was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..learners.predictor import Predictor
from ..schemas.contract import Target
from ..schemas.monitoring import Bins, Effect
from .restoring import restore
from .usual import UsualInput

ROWS = (50, 2000)
CELLS = 20_000_000  # that are predicted in all
MOST_MEASURED = 60  # inputs, one at a time


@dataclass(frozen=True, repr=False, eq=False)
class Expectations:
    """All that a batch is judged by."""

    predictor: Predictor
    target: Target
    inputs: Mapping[str, UsualInput]
    score: Bins  # the predictions of training
    time_column: str | None


class Restored:
    """The first rows of a shuffled batch, with the `changed` inputs put back."""

    def __init__(self, expected: Expectations, frame: pd.DataFrame, changed: Sequence[str]) -> None:
        self._expected, usual = expected, expected.inputs
        rows = int(min(len(frame), np.clip(CELLS // (len(usual) * (min(len(changed), MOST_MEASURED) + 1)), *ROWS)))
        self._batch = frame.filter(list(usual)).head(rows)
        self._frame = self._batch.copy()
        for name in changed:
            self._frame[name] = restore(usual[name], frame.loc[:, name]).head(rows)
        self._outputs: dict[tuple[str, ...], np.ndarray] = {}
        self.outputs = expected.predictor.outputs(self._frame)

    def _with(self, names: Sequence[str]) -> pd.DataFrame:
        frame = self._frame.copy(deep=False)
        frame[list(names)] = self._batch[list(names)]
        return frame

    def outputs_with(self, names: Sequence[str]) -> np.ndarray:
        """With these inputs alone as the batch has them, so that no change hides behind another."""
        if tuple(names) not in self._outputs:
            self._outputs[tuple(names)] = self._expected.predictor.outputs(self._with(names))
        return self._outputs[tuple(names)]

    def effect(self, names: Sequence[str]) -> Effect:
        """Of these inputs being as the batch has them."""
        changed = self.outputs_with(names)
        target, score = self._expected.target, self._expected.score
        usual, watched = self.outputs, target.kind.watched
        spread = np.abs(usual - usual.mean(axis=0)).mean()
        if len(watched) == 1 and score.edges:  # a batch of like rows has little spread of its own
            spread = max(spread, np.abs(np.array(score.edges) - np.mean(score.edges)).mean())
        before, after = usual.mean(axis=0), changed.mean(axis=0)
        place = max(watched, key=lambda output: abs(after[output] - before[output]))
        size, flagged = np.abs(changed - usual).mean() / max(spread, 1e-9 * np.abs(before).max(), 1e-300), None
        if target.positive is not None:  # a column of the costs moves decisions, and no probability
            decide = self._expected.predictor.decide
            was, now = decide(self._frame, usual), decide(self._with(names), changed)
            size, flagged = max(size, np.mean(was != now)), (was.mean(), now.mean())
        return Effect(
            size=size,
            before=before[place],
            after=after[place],
            label=target.labels[place] if target.labels else None,
            flagged=flagged,
        )


def describe_effect(effect: Effect, target: Target) -> str:
    show = amount if effect.label is None else percent
    subject = (
        f"the mean predicted {target.name}"
        if effect.label is None
        else f"the mean chance of '{target.name} = {effect.label}'"
    )
    before, after = show(effect.before), show(effect.after)
    if before == after and effect.flagged and len(set(map(percent, effect.flagged))) > 1:
        return f"That moves the share flagged from {' to '.join(map(percent, effect.flagged))}."
    if before == after:
        return f"That changes single predictions, though {subject} stays at {after}."
    flagged = f", and the share flagged from {' to '.join(map(percent, effect.flagged))}" if effect.flagged else ""
    return f"That moves {subject} from {before} to {after}{flagged}."


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def amount(value: float) -> str:
    """Rounded, as it is published and must not repeat a cell. A year has no separator."""
    if 1000 <= abs(value) < 10_000:
        return f"{value:.0f}"
    return f"{float(f'{value:.3g}'):z,.12g}"
