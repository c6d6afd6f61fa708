"""The one look at the holdout: the chosen setting is fitted on the development rows, and measured."""

from dataclasses import dataclass

from ...learners.predictor import Predictor
from ...measures.intervals import estimates
from ...measures.metrics import measure, metrics_for
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...schemas.results import Estimate
from ...selection.dataset import Dataset
from ...selection.folds import Training
from ...selection.trial import Trial


@dataclass(frozen=True, repr=False, eq=False)
class Holdout:
    rows: Dataset
    predictor: Predictor
    outcome: Outcome
    estimates: dict[str, Estimate]
    baseline: dict[str, float | None]
    figure: float | None  # the metric on the business score's scale


def measure_on_holdout(
    chosen: Trial, baseline: Trial, development: Training, rows: Dataset, objective: Objective, workers: int
) -> Holdout:
    predictor, blanket = (trial.fit(development, workers) for trial in (chosen, baseline))
    matrix = predictor.preparation.transform(rows.columns(predictor.preparation.columns))
    outcome, without_model = (
        objective.outcome(rows.y, fitted.outputs_of_matrix(matrix), fitted.rule.decide)
        for fitted in (predictor, blanket)
    )
    names = metrics_for(objective.target.task, objective.costs is not None)
    found = estimates(names, outcome, rows.groups, development.seed)
    floor = {name: measure(name, without_model) for name in names}
    figure = objective.figure(found[objective.metric].value, floor[objective.metric])
    return Holdout(rows, predictor, outcome, found, floor, figure)
