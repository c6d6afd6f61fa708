"""The release check: a model, loaded as it would be stored, against the tested one on rows of the holdout."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache, cached_property

import numpy as np
import pandas as pd
from scipy.special import ndtri

from ...learners.features import columns_of, encode
from ...learners.predictor import Predictor
from ...measures.intervals import leads
from ...measures.metrics import METRICS, measure
from ...measures.outcome import Outcome
from ...schemas.contract import Contract
from ...schemas.errors import BadInput
from ...schemas.monitoring import FALSE_ALARMS
from ...schemas.results import ReleaseFault
from ...selection.dataset import Dataset, sample_places
from ...selection.late_columns import is_late
from ...store.bundle import as_loaded
from .raw_rows import as_score_reads
from .run import Run

CHECKED_ROWS = 20_000
DISPUTED_ROWS = 200  # on which two models differ most. An input that only one of them heeds shows there
# Falls in a figure, on the scale where 1 is perfect. Between the two, a fall must be more than chance.
SLIGHT_FALL, GRAVE_FALL = 0.02, 0.05
LEAST_MOVE = 0.1  # of the spread of the outputs, for a model to lean on an input


@dataclass(frozen=True, repr=False, eq=False)
class CheckedFit:
    faults: tuple[ReleaseFault, ...]
    tested: float | None  # the metric, on the rows that were checked
    stored: float | None
    unread: str | None  # why the raw rows could not be read again


class ReleaseCheck:
    def __init__(self, run: Run) -> None:
        self.run, self.holdout, self.seed = run, run.evaluation.holdout, run.brief.modelling.seed
        places = np.arange(len(self.holdout.rows))[sample_places(len(self.holdout.rows), CHECKED_ROWS, self.seed)]
        self.rows: Dataset = self.holdout.rows.take(places)
        self.tested: Outcome = self.holdout.outcome.on(places)

    def __call__(self, predictor: Predictor, contract: Contract) -> CheckedFit:
        predictor, contract = as_loaded(predictor, contract)
        needed, unread = predictor.preparation.columns, None
        try:
            frame = as_score_reads(self.run.brief, self.run.understanding, contract, self.rows, needed)
        except BadInput as error:  # such as a database that has gone away, which must not cost the run its model
            frame, unread = self.rows.columns(needed), str(error)
        outputs = predictor.outputs(frame)
        stored, metric = self.tested.of_rival(outputs, predictor.decide(frame, outputs)), self.run.objective.metric
        if not np.isfinite(outputs).all():
            return CheckedFit((ReleaseFault(kind="worse"),), measure(metric, self.tested), None, unread)
        faults = (*self._input_faults(predictor, frame, stored), *[ReleaseFault(kind="worse")] * self._is_worse(stored))
        return CheckedFit(faults, measure(metric, self.tested), measure(metric, stored), unread)

    def _is_worse(self, stored: Outcome) -> bool:
        """By the brief's metric, by skill, or by a figure that also sees the level and the threshold."""
        objective = self.run.objective
        others = objective.kind.choose(("log_loss", "balanced_accuracy"), ())
        for name in dict.fromkeys([objective.metric, objective.skill_metric, *others]):
            before, after = measure(name, self.tested), measure(name, stored)
            if before is None or after is None:
                continue
            fall = (
                (after - before) / (self.holdout.baseline[name] or np.inf) if METRICS[name].is_loss else before - after
            )
            if name == objective.skill_metric and fall > GRAVE_FALL:
                return True
            # A figure that hangs on a threshold moves with any refit, as rows near it change sides.
            allowed = GRAVE_FALL if name == "balanced_accuracy" else SLIGHT_FALL
            if fall > allowed and (leads(name, self.tested, [stored], self.rows.groups, self.seed)[0].low or 0) > 0:
                return True
        return False

    def _input_faults(self, predictor: Predictor, frame: pd.DataFrame, stored: Outcome) -> Iterator[ReleaseFault]:
        """Inputs that move one model at least twice as much as the other, where that does harm."""
        disputed = np.argsort(-np.linalg.norm(stored.outputs - self.tested.outputs, axis=1))[:DISPUTED_ROWS]
        rows, development = self.rows.take(disputed), self.run.understanding.split.development
        donors = development.take(np.random.default_rng(self.seed).integers(len(development), size=len(rows)))
        tested = self.holdout.last_fit
        before = _Sensitivity(tested, rows.columns(tested.preparation.columns), donors)
        after = _Sensitivity(predictor, frame.iloc[disputed], donors)
        errors = [self._squared_errors(outcome.on(disputed)) for outcome in (self.tested, stored)]
        least = LEAST_MOVE * np.linalg.norm(self.tested.outputs.std(axis=0))
        for name in dict.fromkeys([*before.inputs, *after.inputs]):
            if name in after.inputs and is_late(development, self.rows, name, self.seed):
                if after.size(name) > max(least, 2 * before.size(name)):
                    yield ReleaseFault(kind="untested", column=name)
            elif _is_harmed(before.moves(name), *errors) and before.size(name) > max(least, 2 * after.size(name)):
                yield ReleaseFault(kind="lost", column=name)

    def _squared_errors(self, outcome: Outcome) -> np.ndarray:
        return ((outcome.kind.as_outputs(outcome.actual) - outcome.outputs) ** 2).sum(axis=1)


class _Sensitivity:
    """How far a model's outputs move when one input takes the values of development rows."""

    def __init__(self, predictor: Predictor, frame: pd.DataFrame, donors: Dataset) -> None:
        self.predictor, self.frame, self.donors = predictor, frame, donors
        self.inputs = predictor.preparation.inputs
        self.moves = cache(self._moves)

    @cached_property
    def _matrix(self) -> np.ndarray:
        return encode(self.frame, self.predictor.preparation.features)

    @cached_property
    def _donated(self) -> np.ndarray:
        return encode(self.donors.columns(self.inputs), self.predictor.preparation.features)

    @cached_property
    def _outputs(self) -> np.ndarray:
        return self.predictor.outputs_of_encoded(self._matrix)

    def _moves(self, name: str) -> np.ndarray:
        """By row."""
        if name not in self.inputs:
            return np.zeros(len(self.frame))
        preparation = self.predictor.preparation
        swapped = np.where(
            [name in columns_of(feature) for feature in preparation.features], self._donated, self._matrix
        )
        moved = self.predictor.outputs_of_encoded(swapped)
        return np.linalg.norm((moved - self._outputs) * preparation.exposure_of(self.frame), axis=1)

    def size(self, name: str) -> float:
        return float(np.sqrt(np.mean(self.moves(name) ** 2)))


def _is_harmed(moves: np.ndarray, before: np.ndarray, after: np.ndarray) -> bool:
    """Whether the errors are clearly larger, and by half or more, on the rows that an input moved."""
    share = moves / (moves.sum() or 1)
    rise = share @ (after - before)
    by_chance = -ndtri(FALSE_ALARMS) * np.linalg.norm(share * (after - before - rise))
    return bool(rise > share @ before / 2 and rise > by_chance)
