"""The chosen setting's answer for every row, for what a holdout alone has too few rows to tell."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...learners.calibration import calibrated
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...selection.dataset import Dataset
from ...selection.folds import PreparedFold
from ...selection.trial import Trial
from .holdout import Holdout


class OutOfFold(NamedTuple):
    outcome: Outcome
    unseen: np.ndarray  # whether a row was answered by a fit that never saw it


def answer_all_rows(
    chosen: Trial, folds: Sequence[PreparedFold], rows: Dataset, objective: Objective, holdout: Holdout
) -> OutOfFold:
    """The tested model also answers the rows that no fold tests, such as the earliest under a time split."""
    places, predictor = pd.Index(rows.rows), holdout.predictor
    outputs = np.full((len(rows), holdout.outcome.outputs.shape[1]), np.nan)
    for fold, run in zip(folds, chosen.runs, strict=True):
        tested = fold.validation
        outputs[places.get_indexer(tested.rows)] = tested.totals(calibrated(run.validation, chosen.calibration))
    outputs[places.get_indexer(holdout.rows.rows)] = holdout.outcome.outputs
    unseen, frame = ~np.isnan(outputs[:, 0]), rows.columns(predictor.preparation.columns)
    if not unseen.all():
        outputs[~unseen] = predictor.outputs(frame.loc[~unseen])
    stakes = predictor.preparation.stakes_of(frame)
    return OutOfFold(
        objective.outcome(rows.y, outputs, predictor.rule.decide, rows.weight, rows.exposure, stakes), unseen
    )
