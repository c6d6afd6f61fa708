"""The statistics of the report, all from the holdout. They describe the choice and never steer it."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd

from ....learners.features import Feature, encode, feature_name
from ....measures.objective import Objective
from ....measures.outcome import Outcome
from ....measures.slices import break_down, loss_of, weights_of
from ....schemas.building import Measured
from ....schemas.contract import Contract
from ....schemas.evidence import Breakdown, Evidence, TopOfList
from ....schemas.explanation import Explanation
from ....selection.splits import Split
from ...data_understanding import PRIVATE
from ...data_understanding.records import Understanding
from ...evaluation.holdout import Holdout
from .cases import MOST_LEVELS, bands_of, map_cases
from .errors import agreement, class_figures, expected, level_of_chances, level_of_numbers, residuals
from .lists import top_of_list
from .novelty import seen_and_new
from .ranking import cost_curve, cut_offs, deciles, roc
from .strongest import strongest_values

SEGMENTED_INPUTS = 6
ROWS_A_SLICE = 40  # a small holdout gets fewer slices


def gather_evidence(
    understanding: Understanding,
    holdout: Holdout,
    objective: Objective,
    explanation: Explanation,
    top: int | None = None,
) -> Evidence:
    """`top` is how many of a batch's rows are acted on, where the brief says so."""
    outcome, split = holdout.outcome, understanding.split
    columns = list(islice(_strongest_inputs(understanding, holdout, explanation), SEGMENTED_INPUTS))
    most = min(max(len(holdout.rows) // ROWS_A_SLICE, 3), MOST_LEVELS)

    def sliced(by: list[pd.Series]) -> tuple[Breakdown, ...]:
        banded = [(str(values.name), *bands_of(values, most)) for values in by]
        return break_down(banded, outcome, holdout.rows.groups, objective.metric)

    periods = sliced(_times(split))
    return Evidence(
        loss=loss_of(outcome)[0],
        weighted=outcome.weight is not None,
        segments=sliced(columns),
        periods=periods[0] if periods else None,
        by_key=_by_key(split, outcome, objective.metric),
        novelty=seen_and_new(split, holdout, objective, _with_levels(understanding.contract, holdout, explanation)),
        strongest=tuple(strongest_values(holdout.last_fit.preparation.features, split.all_rows, objective.target)),
        top=_top(understanding.contract, holdout, top),
        cases=map_cases(columns[:2], outcome),
        **BY_KIND[outcome.kind.task](holdout, objective),
    )


def _top(contract: Contract, holdout: Holdout, size: int | None) -> TopOfList | None:
    """With [outcome], the keys of each as-of date are a list."""
    by_date, times = any(isinstance(column.built, Measured) for column in contract.columns), holdout.rows.time
    if not holdout.outcome.kind.is_ranked or not (by_date or size):
        return None
    return top_of_list(holdout.outcome, times if by_date and times is not None else np.zeros(len(holdout.rows)), size)


def _with_levels(contract: Contract, holdout: Holdout, explanation: Explanation) -> list[str]:
    """The model's inputs that have levels, the strongest first."""
    places = {driver.column: place for place, driver in enumerate(explanation.drivers)}
    names = (
        feature["column"]
        for feature in holdout.predictor.preparation.features
        if "lookup" in feature or (feature["levels"] and not feature["part"] and "codes" not in feature)
    )
    return sorted(set(names) - _texts(contract), key=lambda name: (places.get(name, len(places)), name))


def _texts(contract: Contract) -> set[str]:
    """Nearly every text is new, and none may be published."""
    return {column.name for column in contract.columns if column.type == "text"}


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
    private |= _texts(understanding.contract)
    ranked = [driver.column for driver in explanation.drivers] + [name for name, _ in understanding.profile.skills]
    for name in dict.fromkeys(ranked):
        if part := parts.get(name):
            yield _in_calendar_order(encode(rows.columns([part["column"]]), [part])[:, 0], part).rename(name)
        elif name in rows.table and name not in (time, understanding.split.group_column) and name not in private:
            yield rows.column(name)


def _in_calendar_order(codes: np.ndarray, part: Feature) -> pd.Series:
    """Weekdays, and runs of hours or months: the few commonest hours and a pool of the others would say nothing."""
    levels = part["levels"] or []
    length = math.ceil(len(levels) / (MOST_LEVELS + 1))
    runs = [levels[start : start + length] for start in range(0, len(levels), length)]
    names = [run[0] if len(run) == 1 else f"{run[0]} to {run[-1]}" for run in runs]
    places = np.where(codes < len(levels), codes // length, -1).astype(int)
    return pd.Series(pd.Categorical.from_codes(places, pd.Index(names), ordered=True))


def _of_two_classes(holdout: Holdout, objective: Objective) -> dict[str, Any]:
    outcome, rule = holdout.outcome, holdout.predictor.rule
    threshold = rule.threshold if rule.least_saving is None else None
    return {
        "calibration": agreement(outcome.outputs[:, 1], outcome.actual, weights_of(outcome)),
        "level": level_of_chances(outcome, holdout.rows.groups),
        "roc": roc(outcome),
        "deciles": deciles(outcome),
        "cut_offs": cut_offs(outcome, threshold),
        "cost_curve": cost_curve(outcome, threshold),
    }


def _of_many_classes(holdout: Holdout, objective: Objective) -> dict[str, Any]:
    outcome = holdout.outcome
    is_right = outcome.outputs.argmax(axis=1) == outcome.actual
    return {
        "calibration": agreement(outcome.outputs.max(axis=1), is_right, weights_of(outcome)),
        "classes": class_figures(outcome, objective.target.labels),
    }


def _of_a_number(holdout: Holdout, objective: Objective) -> dict[str, Any]:
    outcome = holdout.outcome
    return {
        "calibration": agreement(outcome.predicted, outcome.actual, weights_of(outcome)),
        "level": level_of_numbers(outcome, holdout.rows.groups),
        "residuals": residuals(outcome),
        "expected": expected(outcome),
    }


BY_KIND = {"binary": _of_two_classes, "multiclass": _of_many_classes, "regression": _of_a_number}
