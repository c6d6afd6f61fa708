"""The evidence that suits each kind of target."""

from typing import Any

from ....schemas.evidence import Evidence
from ....schemas.explanation import Explanation
from ...data_understanding.records import Understanding
from ...evaluation.holdout import Holdout
from ...evaluation.objective import Objective
from .cases import map_cases
from .errors import agreement, class_figures, residuals
from .ranking import cost_curve, cut_offs, deciles, roc
from .slices import break_down, loss_of

SEGMENTED_INPUTS = 6


def gather_evidence(
    understanding: Understanding, holdout: Holdout, objective: Objective, explanation: Explanation
) -> Evidence:
    outcome, time = holdout.outcome, understanding.split.time_column
    ranked = [driver.column for driver in explanation.drivers] + [name for name, _ in understanding.profile.skills]
    strongest = [name for name in dict.fromkeys(ranked) if name != time][:SEGMENTED_INPUTS]
    columns = [understanding.frame[name].iloc[understanding.split.holdout] for name in strongest]
    dates = [] if time is None else [understanding.frame[time].iloc[understanding.split.holdout]]
    periods = break_down(dates, outcome, holdout.groups, objective.metric)
    return Evidence(
        loss=loss_of(outcome)[0],
        segments=break_down(columns, outcome, holdout.groups, objective.metric),
        periods=periods[0] if periods else None,
        cases=map_cases(columns[:2], outcome),
        calibration=agreement(outcome),
        **_by_task(holdout, objective),
    )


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
