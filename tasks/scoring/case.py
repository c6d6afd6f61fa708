"""One case: its answer, every input's effect, and what a change would do."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from ...learners.features import Feature, columns_of, encode, input_of, is_learned, is_of_time, value_name
from ...learners.reasons import MOST_FEATURES, effect_words, row_effects
from ...learners.reasons.usual import stored_inputs
from ...schemas.brief import Reading
from ...schemas.building import Joined
from ...schemas.errors import BadInput
from ...schemas.record import Record
from ...store.model import StoredModel
from ...tables import Batch, Problem, conform, find_column, quoted
from ...tables.building import made_from

ROWS_NAMED = 5


class InputEffect(Record):
    """How far the answer is from what it would be with the input at its usual values."""

    input: str
    value: str
    effect: float | None  # None for an input too weak to have been measured
    words: str


class CaseScores(Record):
    prediction: str | bool | int | float
    probabilities: dict[str, float]  # by class
    points: int | None = None
    grade: str | None = None
    low: float | None = None
    high: float | None = None
    warnings: str
    about: str | None  # the class whose probability the effects move
    effects: tuple[InputEffect, ...]  # the largest first


class Case(CaseScores):
    version: int
    row: int
    changes: dict[str, str]
    changed: CaseScores | None


def explain_case(model: StoredModel, reading: Reading | None, wanted: int | str, changes: Mapping[str, str]) -> Case:
    """`wanted` is a row's number, from 1, or its key."""
    row, case = _find(model, reading, wanted)
    changed = _answer(model, _changed(model, case.frame, changes)) if changes else None
    return Case(**dict(_answer(model, case)), version=model.version, row=row, changes=dict(changes), changed=changed)


def _find(model: StoredModel, reading: Reading | None, wanted: int | str) -> tuple[int, Batch]:
    keys = list(model.contract.carried())
    if isinstance(wanted, str) and not keys:
        raise BadInput("The model has no id column. Give --row, or train with data.id.")
    found: list[tuple[int, Batch]] = []
    rows = 0
    for batch in model.read(reading, [*model.inputs], keys):
        if isinstance(wanted, int):
            matches = np.arange(len(batch.frame)) + rows + 1 == wanted
        elif (present := batch.frame.filter(keys)).shape[1]:
            matches = present.astype(str).eq(wanted.strip()).any(axis=1).to_numpy()
        else:
            raise BadInput(f"The rows have no {quoted(keys, 'or')} to find the case by. Give --row.")
        found += [(rows + int(at) + 1, _row_of(batch, at)) for at in np.flatnonzero(matches)[:ROWS_NAMED]]
        rows += len(batch.frame)
        if (found and isinstance(wanted, int)) or len(found) > 1:
            break
    if len(found) > 1:
        numbers = ", ".join(str(row) for row, _ in found[:ROWS_NAMED])
        raise BadInput(f"Several rows have that key, such as {numbers}. Choose one with --row.")
    if not found:
        absent = f"row {wanted}" if isinstance(wanted, int) else f"row with that {quoted(keys, 'or')}"
        raise BadInput(f"There is no {absent} among the {rows:,} rows, which count from 1.")
    return found[0]


def _row_of(batch: Batch, at: int) -> Batch:
    problems, cautions = (
        {name: rows[[at]] for name, rows in each.items()} for each in (batch.problems, batch.cautions)
    )
    return Batch(batch.frame.iloc[[at]].reset_index(drop=True), problems, cautions=cautions)


def _changed(model: StoredModel, case: pd.DataFrame, changes: Mapping[str, str]) -> Batch:
    """The case from its raw columns again, so that whatever is built from a changed one follows it."""
    columns = model.contract.by_name()
    raw = case.drop(columns=[name for name in case if columns[str(name)].built])
    joined = {}
    for written, value in changes.items():
        name = find_column(written, model.contract, "the model's table", "--change")
        is_read_on = any(name in made_from(model.contract, [other]) for other in model.inputs if other != name)
        if columns[name].built and (is_read_on or not isinstance(columns[name].built, Joined)):
            raise BadInput(f"{name} is built from other columns or tables. Change what it is built from.")
        typed = conform(pd.DataFrame({name: [value]}), model.contract, [name])
        if name in typed.problems and typed.problems[name][0] == Problem.UNREADABLE:
            raise BadInput(f"--change gives {name} a value that cannot be read as a {columns[name].type}.")
        (joined if columns[name].built else raw)[name] = typed.frame[name]
    batch = model.builder.conform(raw, model.inputs, model.watched)
    return replace(batch, frame=batch.frame.assign(**joined))


def _answer(model: StoredModel, case: Batch) -> CaseScores:
    [scores] = model.score_batches([case], 0, True)
    cells: Any = scores.to_dict("records")[0]
    target, features, typical = model.target, model.predictor.preparation.features, model.reference.typical
    [sizes], [about] = row_effects(model.predictor, case.frame, typical, target)
    measured = {usual.feature: float(size) for usual, size in zip(typical, sizes, strict=True)}
    # Only the strongest inputs have their usual values stored. If there was room for more, the rest do nothing.
    rest = 0.0 if len(stored_inputs(model.predictor, typical)) < MOST_FEATURES else None
    inputs: dict[str, list[int]] = {}
    for place, feature in enumerate(features):
        inputs.setdefault(input_of(feature), []).append(place)
    effects, codes = [], encode(case.frame, features)[0]
    for name, places in inputs.items():
        found = [measured[place] for place in places if place in measured]
        size = sum(found) if found else rest
        words = effect_words(size, target, about) if size else "too weak to measure" if size is None else "no effect"
        value = _as_given(features[places[0]], case.frame, codes[places[0]])
        effects.append(InputEffect(input=name, value=value, effect=size, words=words))
    return CaseScores(
        **{
            title: cells[title]
            for title in CaseScores.model_fields
            if title in cells and title not in model.contract.carried()
        },
        probabilities={label: cells[f"probability_{label}"] for label in target.labels},
        about=target.kind.label(target.labels, about),
        effects=tuple(sorted(effects, key=lambda effect: -abs(effect.effect or 0))),
    )


def _as_given(feature: Feature, case: pd.DataFrame, code: float) -> str:
    """The case's own value, even where the model fills it in, pools it with others or reads its rate."""
    if is_learned(feature):
        cells: list[Any] = [case.loc[0, name] for name in columns_of(feature)]
        return " with ".join(
            "blank" if pd.isna(cell) else f"{cell:.15g}" if isinstance(cell, float) else str(cell) for cell in cells
        )
    cell: Any = case.loc[0, feature["column"]]
    if pd.isna(cell):
        return "blank"
    if is_of_time(feature):
        return str(cell.date())
    return str(cell) if feature["levels"] is not None and not feature["part"] else value_name(feature, code)
