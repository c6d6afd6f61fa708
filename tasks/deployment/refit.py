"""The stored model: the chosen setting, refitted on all rows."""

from dataclasses import dataclass

from ...learners.predictor import Predictor
from ...learners.reasons import find_drivers
from ...schemas.brief import Brief
from ...schemas.contract import Contract
from ...schemas.explanation import Driver
from ...selection.folds import Training, TrainingPlan, prepare_training
from ...selection.threads import workers_for
from ...selection.trial import Trial
from ...store.bundle import Bundle
from ...tables.building import made_from
from ..data_understanding.records import Understanding
from ..evaluation.holdout import Holdout
from .pairing import record_rows
from .reference import build_reference


@dataclass(frozen=True, repr=False, eq=False)
class Refit:
    bundle: Bundle
    training: Training
    drivers: tuple[Driver, ...]


def refit_on_all_rows(
    brief: Brief, chosen: Trial, plan: TrainingPlan, understanding: Understanding, holdout: Holdout
) -> Refit:
    split, target, seed, workers = understanding.split, understanding.target, brief.modelling.seed, workers_for(brief)
    training, frame = prepare_training(plan, split.all_rows, seed, workers), split.all_rows.table
    predictor = chosen.fit(training, workers)
    typical, drivers = find_drivers(predictor, frame, target, seed, split.all_rows.weight)
    bundle = Bundle(
        brief=brief,
        contract=_stored_contract(understanding.contract, predictor),
        predictor=predictor,
        reference=build_reference(split, predictor, holdout, typical, seed),
        row_files=record_rows(understanding, predictor.preparation.columns, holdout),
    )
    return Refit(bundle, training, drivers)


def _stored_contract(contract: Contract, predictor: Predictor) -> Contract:
    """Names, keys and free text that the model does not read have no place in a stored file."""
    filtered_on = contract.building.where.reads if contract.building and contract.building.where else ()
    needed = [*predictor.preparation.columns, *contract.named("target", "protected"), *filtered_on]
    kept = set(made_from(contract, needed))
    columns = (
        column if column.name in kept else column.model_copy(update={"levels": ()}) for column in contract.columns
    )
    return contract.model_copy(update={"columns": tuple(columns)})
