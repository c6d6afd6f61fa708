"""The evidence that suits each kind of target."""

from collections.abc import Iterator
from functools import partial
from itertools import islice
from typing import Any

import pandas as pd

from ....learners.features import encode, feature_name, value_name
from ....measures.objective import Objective
from ....schemas.evidence import Evidence
from ....schemas.explanation import Explanation
from ...data_understanding.profile import PRIVATE
from ...data_understanding.records import Understanding
from ...evaluation.holdout import Holdout
from .cases import map_cases
from .errors import agreement, class_figures, residuals
from .ranking import cost_curve, cut_offs, deciles, roc
from .slices import break_down, loss_of

SEGMENTED_INPUTS = 6


def gather_evidence(
    understanding: Understanding, holdout: Holdout, objective: Objective, explanation: Explanation
) -> Evidence:
    outcome, time = holdout.outcome, understanding.split.time_column
    columns = list(islice(_strongest_inputs(understanding, holdout, explanation), SEGMENTED_INPUTS))
    dates = [] if time is None else [holdout.rows.column(time)]
    periods = break_down(dates, outcome, holdout.rows.groups, objective.metric)
    return Evidence(
        loss=loss_of(outcome)[0],
        segments=break_down(columns, outcome, holdout.rows.groups, objective.metric),
        periods=periods[0] if periods else None,
        cases=map_cases(columns[:2], outcome),
        calibration=agreement(outcome),
        **_by_task(holdout, objective),
    )


def _strongest_inputs(understanding: Understanding, holdout: Holdout, explanation: Explanation) -> Iterator[pd.Series]:
    """Their holdout values: the model's drivers, which may be parts of dates, then the inputs with the most skill."""
    rows, time = holdout.rows, understanding.split.time_column
    parts = {feature_name(own): own for own in holdout.predictor.preparation.features if own["part"]}
    private = {finding.column for finding in understanding.findings if finding.code in PRIVATE}
    ranked = [driver.column for driver in explanation.drivers] + [name for name, _ in understanding.profile.skills]
    for name in dict.fromkeys(ranked):
        if part := parts.get(name):
            values = pd.Series(encode(rows.columns([part["column"]]), [part])[:, 0], name=name)
            yield (
                values.astype("category").cat.rename_categories(partial(value_name, part)) if part["levels"] else values
            )
        elif name in rows.table and name != time and name not in private:
            yield rows.column(name)


def _by_task(holdout: Holdout, objective: Objective) -> dict[str, Any]:
    outcome, target = holdout.outcome, objective.target
    if target.task == "regression":
        return {"residuals": residuals(outcome)}
    if target.task == "multiclass":
        return {"classes": class_figures(outcome, target.labels)}
    threshold = holdout.predictor.rule.threshold
    threshold = 0.5 if threshold is None else threshold
    return {
        "roc": roc(outcome),
        "deciles": deciles(outcome),
        "cut_offs": cut_offs(outcome, threshold),
        "cost_curve": cost_curve(outcome, threshold),
    }
