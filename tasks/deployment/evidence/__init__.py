"""The statistics of the report, all from the holdout. They describe the choice and never steer it."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from ....learners.features import encode, feature_name, value_name
from ....measures.objective import Objective
from ....measures.outcome import Outcome
from ....measures.slices import break_down, loss_of
from ....schemas.evidence import Breakdown, Evidence
from ....schemas.explanation import Explanation
from ....selection.splits import Split
from ...data_understanding import PRIVATE
from ...data_understanding.bands import describe_bands
from ...data_understanding.records import Understanding
from ...evaluation.holdout import Holdout
from .cases import map_cases
from .errors import agreement, class_figures, expected, level, residuals
from .ranking import cost_curve, cut_offs, deciles, roc

SEGMENTED_INPUTS = 6
MOST_SLICES = 6
ROWS_A_SLICE = 40  # a small holdout gets fewer slices


def gather_evidence(
    understanding: Understanding, holdout: Holdout, objective: Objective, explanation: Explanation
) -> Evidence:
    outcome, split = holdout.outcome, understanding.split
    columns = list(islice(_strongest_inputs(understanding, holdout, explanation), SEGMENTED_INPUTS))
    most = min(max(len(holdout.rows) // ROWS_A_SLICE, 3), MOST_SLICES)

    def sliced(by: list[pd.Series]) -> tuple[Breakdown, ...]:
        banded = [(str(values.name), *describe_bands(values, most)) for values in by]
        return break_down(banded, outcome, holdout.rows.groups, objective.metric)

    periods = sliced(_times(split))
    return Evidence(
        loss=loss_of(outcome)[0],
        weighted=outcome.weight is not None,
        segments=sliced(columns),
        periods=periods[0] if periods else None,
        by_key=_by_key(split, outcome, objective.metric),
        level=level(outcome, holdout.rows.groups),
        cases=map_cases(columns[:2], outcome),
        calibration=agreement(outcome),
        **_by_task(holdout, objective),
    )


def _times(split: Split) -> list[pd.Series]:
    """As dates where they are some, since the column may hold 202401, or only the year."""
    if split.time_column is None:
        return []
    if not split.dated or split.holdout.time is None:
        return [split.holdout.column(split.time_column)]
    return [pd.Series(split.holdout.time.astype("datetime64[s]"), name=split.time_column)]


def _by_key(split: Split, outcome: Outcome, metric: str) -> Breakdown | None:
    if split.seen is None or split.group_column is None:
        return None
    banded = [(split.group_column, split.seen.astype(int), ("new", "seen before"))]
    return next(iter(break_down(banded, outcome, split.holdout.groups, metric)), None)


def _strongest_inputs(understanding: Understanding, holdout: Holdout, explanation: Explanation) -> Iterator[pd.Series]:
    """Their holdout values: the model's drivers, which may be parts of dates, then the inputs with the most skill."""
    rows, time = holdout.rows, understanding.split.time_column
    parts = {
        feature_name(feature): feature
        for feature in holdout.predictor.preparation.features
        if feature["part"] and feature["levels"]
    }
    private = {finding.column for finding in understanding.findings if finding.code in PRIVATE}
    ranked = [driver.column for driver in explanation.drivers] + [name for name, _ in understanding.profile.skills]
    for name in dict.fromkeys(ranked):
        if part := parts.get(name):
            values = pd.Series(encode(rows.columns([part["column"]]), [part])[:, 0], name=name)
            yield (
                values.astype("category").cat.rename_categories(partial(value_name, part)) if part["levels"] else values
            )
        elif name in rows.table and name not in (time, understanding.split.group_column) and name not in private:
            yield rows.column(name)


def _by_task(holdout: Holdout, objective: Objective) -> dict[str, Any]:
    outcome, target = holdout.outcome, objective.target
    if target.task == "regression":
        return {"residuals": residuals(outcome), "expected": expected(outcome)}
    if target.task == "multiclass":
        return {"classes": class_figures(outcome, target.labels)}
    threshold = holdout.predictor.rule.threshold if holdout.predictor.rule.least_saving is None else None
    return {
        "roc": roc(outcome),
        "deciles": deciles(outcome),
        "cut_offs": cut_offs(outcome, threshold),
        "cost_curve": cost_curve(outcome, threshold),
    }
