"""The stored model: the chosen setting refitted on all rows, if that passes the release check."""

from dataclasses import dataclass, replace

from ...learners.predictor import Predictor
from ...learners.reasons import find_drivers
from ...schemas.contract import Contract
from ...schemas.explanation import Driver
from ...schemas.results import Release
from ...selection.folds import Training, TrainingPlan, prepare_training
from ...selection.threads import workers_for
from ...store.bundle import Bundle
from ...tables.building import made_from
from .pairing import record_rows
from .reference import build_reference
from .release_check import ReleaseCheck
from .run import Run


@dataclass(frozen=True, repr=False, eq=False)
class Refit:
    bundle: Bundle
    training: Training
    drivers: tuple[Driver, ...]
    release: Release


def refit_and_check(run: Run) -> Refit:
    understanding, holdout, seed = run.understanding, run.evaluation.holdout, run.brief.modelling.seed
    split = understanding.split
    predictor, training, release = _fit_to_store(run)
    typical, drivers = find_drivers(
        predictor, split.all_rows.table, understanding.target, seed, split.all_rows.weight, split.time_column
    )
    bundle = Bundle(
        brief=run.brief,
        contract=_stored_contract(understanding.contract, predictor),
        predictor=predictor,
        reference=build_reference(split, predictor, holdout, typical, seed),
        row_files=record_rows(run.brief, understanding, predictor.preparation.columns, holdout),
    )
    return Refit(bundle, training, drivers, release)


def _fit_to_store(run: Run) -> tuple[Predictor, Training, Release]:
    """The first that passes: a refit, a refit without the columns that were never tested, or the last tested fit."""
    check, plan, contract = ReleaseCheck(run), run.prepared.plan, run.understanding.contract
    predictor, training = _refit(run, plan)
    verdict = check(predictor, _stored_contract(contract, predictor))
    faults, fit = verdict.faults, "refit"
    untested = {str(fault.column) for fault in faults if fault.kind == "untested"}
    if untested and (recipe := plan.recipe.without(untested)).inputs:
        predictor, training = _refit(run, replace(plan, recipe=recipe))
        training.notes.dropped |= dict.fromkeys(untested, "it was blank or constant when the model was tested")
        verdict = check(predictor, _stored_contract(contract, predictor))
        faults += tuple(fault for fault in verdict.faults if fault not in faults)
    if verdict.faults:
        predictor, training, fit = run.evaluation.holdout.last_fit, run.evaluation.holdout.last_training, "tested"
        verdict = check(predictor, _stored_contract(contract, predictor))
    figures = {"tested": verdict.tested, "stored": verdict.stored, "unread": verdict.unread}
    return (
        predictor,
        training,
        Release(fit=fit, passed=not verdict.faults, faults=faults, rows=len(check.rows), **figures),
    )


def _refit(run: Run, plan: TrainingPlan) -> tuple[Predictor, Training]:
    workers = workers_for(run.brief)
    training = prepare_training(plan, run.understanding.split.all_rows, run.brief.modelling.seed, workers)
    return run.evaluation.chosen.fit(training, workers), training


def _stored_contract(contract: Contract, predictor: Predictor) -> Contract:
    """Names, keys and free text that the model does not read have no place in a stored file."""
    filtered_on = contract.building.where.reads if contract.building and contract.building.where else ()
    needed = [*predictor.preparation.columns, *contract.named("target", "protected"), *filtered_on]
    kept = set(made_from(contract, needed))
    columns = (
        column if column.name in kept else column.model_copy(update={"levels": ()}) for column in contract.columns
    )
    return contract.model_copy(update={"columns": tuple(columns)})
