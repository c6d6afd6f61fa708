"""What a change in a batch does to its predictions: they are made again with the input put back as it was."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from ..learners.predictor import Predictor
from ..schemas.contract import Target
from ..schemas.monitoring import Bins, Effect
from .restoring import restore
from .tally import Tally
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
    """The first rows of a batch's sample, with the `changed` inputs put back."""

    def __init__(self, expected: Expectations, tally: Tally, changed: Sequence[str]) -> None:
        self._expected, self._tally, self._changed = expected, tally, changed
        usual, frame = expected.inputs, tally.sample
        rows = int(min(len(frame), np.clip(CELLS // (len(usual) * (min(len(changed), MOST_MEASURED) + 1)), *ROWS)))
        self._batch = frame.filter(expected.predictor.preparation.columns).head(rows)
        self._frame = self._batch.copy()
        for name in (name for name in changed if not usual[name].is_text):
            self._frame[name] = restore(usual[name], frame.loc[:, name]).head(rows)
        self._predicted: dict[frozenset[str], tuple[np.ndarray, np.ndarray]] = {}
        self.outputs = self.outputs_with([])

    def _predict(self, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
        if (key := frozenset(names)) not in self._predicted:
            frame, predictor = self._frame.copy(deep=False), self._expected.predictor
            frame[list(names)] = self._batch[list(names)]
            self._predicted[key] = (outputs := predictor.outputs(frame)), predictor.decide(frame, outputs)
        return self._predicted[key]

    def outputs_with(self, names: Sequence[str]) -> np.ndarray:
        """With these inputs alone as the batch has them, so that no change hides behind another."""
        return self._predict(names)[0]

    def effect(self, names: Sequence[str]) -> Effect:
        """Its size is that of these inputs alone. Its means are the batch's real ones, and those with them put back."""
        target, tally = self._expected.target, self._tally
        whole, put_back = self._predict(self._changed), self._predict([n for n in self._changed if n not in names])
        moved = (whole[0] - put_back[0]).mean(axis=0)
        place, flagged = target.kind.largest(moved), None
        after, label = tally.mean_outputs[place], target.kind.label(target.labels, place)
        before = after - moved[place]
        if target.kind.has_positive:
            flagged = (float(np.clip(tally.share_flagged - np.mean(whole[1] - put_back[1]), 0, 1)), tally.share_flagged)
        if texts := [usual for usual in map(self._expected.inputs.__getitem__, names) if usual.is_text]:
            lost = sum(
                usual.profile.importance * usual.lost_share(self._batch.loc[:, usual.column.name]) for usual in texts
            )
            return Effect(size=self._size(names) + lost, before=None, after=after, label=label)
        return Effect(
            size=self._size(names),
            before=np.clip(before, 0, 1) if target.kind.has_classes else before,
            after=after,
            label=label,
            flagged=flagged,
        )

    def _size(self, names: Sequence[str]) -> float:
        kind, edges = self._expected.target.kind, self._expected.score.edges
        (usual, was), (changed, now) = self._predict([]), self._predict(names)
        spread = max(np.abs(usual - usual.mean(axis=0)).mean(), 1e-9 * np.abs(usual.mean(axis=0)).max(), 1e-300)
        if kind.is_ranked and edges:  # a batch of like rows has little spread of its own
            spread = max(spread, np.abs(np.array(edges) - np.mean(edges)).mean())
        size = np.abs(changed - usual).mean() / spread
        # A column of the costs moves decisions, and no probability.
        return max(size, np.mean(was != now)) if kind.has_positive else size


def describe_effect(effect: Effect, target: Target) -> str:
    show, subject = target.kind.choose(percent, amount), target.kind.subject(target.name, effect.label)
    if effect.before is None:
        return f"The model leans on it. The mean {subject} is {show(effect.after)}."
    before, after = show(effect.before), show(effect.after)
    was, now = map(percent, effect.flagged or (0, 0))
    if before == after and was != now:
        return f"The share flagged is {now}, and without that would be {was}."
    if before == after:
        return f"That changes single predictions, though the mean {subject} stays at {after}."
    flagged = f" The share flagged is {now}, against {was}." * (was != now)
    return f"The mean {subject} is {after}, and without that would be {before}.{flagged}"


def percent(share: float) -> str:
    return f"{share:.1%}" if 0 < share < 0.1 else f"{share:.0%}"


def amount(value: float) -> str:
    """Rounded, as it is published and must not repeat a cell. A year has no separator."""
    if 1000 <= abs(value) < 10_000:
        return f"{value:.0f}"
    return f"{float(f'{value:.3g}'):z,.12g}"
