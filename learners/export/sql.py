"""A model as one query: preparation, the model, calibration and the decision, a step each."""

from collections.abc import Callable, Collection
from dataclasses import dataclass
from typing import Any

import numpy as np

from ...schemas.contract import Column, Contract, Target
from ..calibration import FLOOR
from ..features import Feature
from ..formula import LARGEST_EXPONENT, Link
from ..predictor import Predictor, Rule
from ..preparation import Preparation
from .dialect import Dialect, case, literal, total
from .sql_terms import sums

Step = dict[str, str]  # name: expression


@dataclass(frozen=True)
class Spellings:
    """What the reader of files takes for yes, for no, and for missing."""

    yes: Collection[str]
    no: Collection[str]
    missing: Collection[str]
    matcher: Callable[[Column], Any] | None = None  # what finds a column's level for a spelling


def to_sql(
    predictor: Predictor, contract: Contract, target: Target, spellings: Spellings, table: str, dialect_name: str
) -> str:
    dialect, columns = Dialect(dialect_name), contract.by_name()
    preparation, formula = predictor.preparation, predictor.learner.formula()
    sources = {name: f"source.{dialect.identifier(column.source_name)}" for name, column in columns.items()}
    carried = {name: title for name, title in contract.carried().items() if not columns[name].unnamed}
    keys = {f"k{place}": sources[name] for place, name in enumerate(carried)}
    prediction = _decision(predictor.rule, target, dialect)
    if exposure := preparation.exposure:
        cell = _cell(exposure, columns[exposure["column"]], sources[exposure["column"]], dialect)
        keys["exposure"] = _feature(exposure, columns[exposure["column"]], cell, spellings, dialect)
        prediction += f" * {case([('exposure > 0', 'exposure')], '0')}"
    cells, features = {}, {}
    for at, feature in enumerate(preparation.features):
        cells[f"c{at}"] = _cell(feature, columns[feature["column"]], sources[feature["column"]], dialect)
        features[f"f{at}"] = _feature(feature, columns[feature["column"]], f"c{at}", spellings, dialect)
    steps: dict[str, Step] = {
        "cells": cells,
        "features": features,
        "components": _components(preparation),
        "sums": {f"s{at}": dialect.as_number(sql) for at, sql in enumerate(sums(formula))},
        **_link(formula.link, len(formula.offset)),
        **_calibration(predictor.calibration, dialect),
    }
    lines, previous = [], f"{dialect.table(table)} source"
    for name, step in ((name, step) for name, step in steps.items() if step):
        selected = ",\n    ".join(f"{sql} AS {alias}" for alias, sql in {**keys, **step}.items())
        lines.append(f"crispflow_{name} AS {dialect.materialized}(\n  SELECT\n    {selected}\n  FROM {previous}\n)")
        keys, previous = {key: key for key in keys}, f"crispflow_{name}"
    result = {
        **dict(zip(carried.values(), keys, strict=False)),
        "prediction": prediction,
        **{f"probability_{label}": f"s{code}" for code, label in enumerate(target.labels)},
    }
    selected = ",\n  ".join(f"{sql} AS {dialect.identifier(name)}" for name, sql in result.items())
    return "WITH " + ",\n".join(lines) + f"\nSELECT\n  {selected}\nFROM {previous}\n"


def _cell(feature: Feature, column: Column, source: str, dialect: Dialect) -> str:
    if feature["part"] is not None:
        return dialect.date_part(feature["part"], source)
    if feature["levels"] is not None:
        return f"LOWER(TRIM({dialect.as_text(source)}))"
    value = dialect.cell_as_number(source)
    for code in column.missing_codes:
        value = f"NULLIF({value}, {literal(code)})"
    return value


def _feature(feature: Feature, column: Column, cell: str, spellings: Spellings, dialect: Dialect) -> str:
    """A number, or a level's code."""
    levels, fill = feature["levels"], feature["fill"]
    if levels is None or feature["part"] is not None:
        return cell if fill is None else f"COALESCE({cell}, {literal(fill)})"

    def among(words: Collection[str]) -> str:
        # SQLite lowers ASCII only, so a word with other letters is also given as the database would lower it.
        accented = [typed for word in words if not word.isascii() for typed in (word, word.upper())]
        variants = {dialect.constant(word.lower()) for word in words}
        variants |= {f"LOWER({dialect.constant(word)})" for word in accented}
        return f"{cell} IN ({', '.join(sorted(variants))})"

    branches = [(among(_spellings(level, column, spellings)), str(code)) for code, level in enumerate(levels)]
    missing = {"", *column.missing_words, *spellings.missing} - {level.lower() for level in column.levels}
    blank = f"{cell} IS NULL OR {among(missing)}"
    return case([*branches, (blank, "NULL" if fill is None else str(int(fill)))], str(len(levels)))


def _spellings(level: str, column: Column, spellings: Spellings) -> set[str]:
    if column.type == "boolean":
        return {level, *((*spellings.yes, "1", "1.0") if level == column.levels[-1] else (*spellings.no, "0", "0.0"))}
    return {level, f"{level}.0"} if level.lstrip("-").isdecimal() else {level}


def _components(preparation: Preparation) -> Step:
    if not len(preparation.offsets):
        return {}
    direct = preparation.direct
    step = {f"f{at}": f"f{at}" for at in range(direct)}
    for index, (offset, weights) in enumerate(zip(preparation.offsets, preparation.weights.T, strict=True)):
        step[f"f{direct + index}"] = total(
            [literal(offset), *(f"{literal(weight)} * f{direct + at}" for at, weight in enumerate(weights))]
        )
    return step


def _exp(sql: str) -> str:
    """PostgreSQL raises an error where EXP would overflow or underflow."""
    limit = literal(LARGEST_EXPONENT)
    return f"EXP({case([(f'{sql} > {limit}', limit), (f'{sql} < -{limit}', f'-{limit}')], sql)})"


def _shares(count: int) -> Step:
    whole = total([f"s{at}" for at in range(count)]).replace("\n      ", " ")
    return {f"s{at}": f"s{at} / ({whole})" for at in range(count)}


def _link(link: Link, outputs: int) -> dict[str, Step]:
    if link == "identity":
        return {}
    if link == "logistic":
        return {"raw": {"s0": f"1.0 / (1.0 + {_exp('s0')})", "s1": f"1.0 / (1.0 + {_exp('(-s0)')})"}}
    powers = {f"s{at}": _exp(f"s{at}") for at in range(outputs)}
    return {"powers": powers, "raw": _shares(outputs) if link == "softmax" else {}}


def _calibration(calibration: list[float], dialect: Dialect) -> dict[str, Step]:
    if not calibration:
        return {}
    slope, *shifts = calibration
    weights = {
        f"s{at}": f"EXP({literal(slope)} * {dialect.ln(f's{at} + {literal(FLOOR)}')} + {literal(shift)})"
        for at, shift in enumerate(shifts)
    }
    return {"weights": weights, "calibrated": _shares(len(shifts))}


def _decision(rule: Rule, target: Target, dialect: Dialect) -> str:
    if not target.labels:
        return "s0"
    labels = [dialect.constant(label) for label in target.typed_labels()]
    if rule.threshold is not None:
        return case([(f"s1 >= {literal(rule.threshold)}", labels[1])], labels[0])
    losses = [f"(-s{code})" for code in range(len(labels))]
    if rule.costs is not None:
        losses = [
            f"({' + '.join(f'{literal(cost)} * s{code}' for code, cost in enumerate(costs))})"
            for costs in np.transpose(rule.costs)
        ]
    wins = [" AND ".join(f"{loss} <= {later}" for later in losses[code + 1 :]) for code, loss in enumerate(losses[:-1])]
    return case(zip(wins, labels, strict=False), labels[-1])
