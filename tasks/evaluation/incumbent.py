"""Today's score or decision, read as a model. Its direction and cut-off come from development rows."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...measures.intervals import estimates, leads
from ...measures.metrics import METRICS, measure
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...measures.threshold import Cuts, costs_at
from ...schemas.brief import Brief
from ...schemas.contract import Contract
from ...schemas.errors import BadInput
from ...schemas.results import Incumbent
from ...selection.dataset import Dataset
from ...tables import find_column
from .holdout import Holdout


@dataclass(frozen=True, repr=False, eq=False)
class TestedIncumbent:
    outcome: Outcome
    comparison: Incumbent


def compare_with_incumbent(
    brief: Brief, contract: Contract, development: Dataset, objective: Objective, holdout: Holdout
) -> TestedIncumbent:
    column = find_column(brief.evaluation.incumbent or "", contract, "the table", "evaluation.incumbent")
    values = pd.concat([development.column(column), holdout.rows.column(column)], ignore_index=True)
    preparation = holdout.predictor.preparation
    stakes = preparation.stakes_of(development.columns(feature["column"] for feature in preparation.stakes))
    outputs, predicted, reading, ranks = _read(values, replace(development, stakes=stakes), objective)
    held, groups, seed = slice(len(development), None), holdout.rows.groups, brief.modelling.seed
    outcome = holdout.outcome.of_rival(outputs[held], predicted[held])
    metric = objective.metric
    if METRICS[metric].needs_probabilities or (METRICS[metric].by_rank and not ranks):
        metric = "roc_auc" if ranks else "balanced_accuracy"
    figure = estimates([metric], outcome, groups, seed)[metric]
    lead = leads(metric, holdout.outcome, [outcome], groups, seed)[0]
    return TestedIncumbent(outcome, Incumbent(column=column, reading=reading, metric=metric, figure=figure, lead=lead))


def _read(values: pd.Series, known: Dataset, objective: Objective) -> tuple[np.ndarray, np.ndarray, str, bool]:
    """Outputs, predictions, how they were made, and whether the outputs rank the cases. `known` are the first rows."""
    y, development = known.y, slice(len(known))
    numeric = pd.api.types.is_numeric_dtype(values)
    if values.iloc[development].isna().all() or (not objective.kind.has_classes and not numeric):
        raise BadInput(
            f"evaluation.incumbent: {values.name} holds no predictions of {objective.target.name}. Name another column."
        )
    if not objective.kind.has_classes:
        numbers = values.fillna(y.mean()).to_numpy(float)
        return numbers[:, None], numbers, "It is read as today's prediction.", False
    if objective.kind.has_positive and values.iloc[development].nunique() > 2:
        return (*_as_score(values, numeric, known, objective), True)
    levels = pd.factorize(values, use_na_sentinel=False)
    labels = [label.casefold() for label in objective.target.labels]
    names = [f"{level:g}" if numeric else str(level).casefold() for level in levels[1]]
    rows = pd.crosstab(levels[0][development], y).reindex(index=range(len(names)), columns=range(len(labels)))
    # A level that names a class means it; any other, such as "decline", means the class it over-represents.
    lift = (rows.fillna(0) / rows.sum().clip(lower=1)).to_numpy()
    meaning = np.array(
        [labels.index(name) if name in labels else lifts.argmax() for name, lifts in zip(names, lift, strict=True)]
    )
    predicted = meaning[levels[0]]
    return np.eye(len(labels))[predicted], predicted, "It is read as today's decision.", False


def _as_score(
    values: pd.Series, numeric: bool, known: Dataset, objective: Objective
) -> tuple[np.ndarray, np.ndarray, str]:
    y, development = known.y, slice(len(known))
    if not numeric:
        codes = pd.factorize(values, use_na_sentinel=False)[0]
        positives, rows = (np.bincount(codes[development], counted, codes.max() + 1) for counted in (y, None))
        values = pd.Series(((positives + y.mean()) / (rows + 1))[codes])
    filled = values.fillna(values.iloc[development].median()).to_numpy(float)
    score = np.searchsorted(np.sort(filled[development]), filled) / (len(y) + 1)
    ranking = Outcome(
        y, np.column_stack([1 - score, score])[development], y, objective.costs, known.weight, stakes=known.stakes
    )
    rising = (measure("roc_auc", ranking) or 0.5) >= 0.5
    score = score if rising else 1 - score
    cuts = Cuts.across(score[development], y, known.weight)
    cost = costs_at(cuts.thresholds, score[development], ranking)
    threshold = cuts.thresholds[np.where(cuts.flagged <= (objective.capacity or 1), cost, np.inf).argmin()]
    direction = (
        f"whose {'high' if rising else 'low'} values point to"
        if numeric
        else "whose levels are ranked by their share of"
    )
    reading = (
        f"It is read as a score {direction} '{objective.target.positive}', "
        "cut where it did best on the development rows."
    )
    return np.column_stack([1 - score, score]), (score >= threshold).astype(np.intp), reading
