"""A model as one query: its inputs, their preparation, the model, calibration and the decision."""

from collections.abc import Sequence

import numpy as np

from ..learners.calibration import FLOOR
from ..learners.export import refuse_words
from ..learners.features import Feature
from ..learners.formula import LARGEST_EXPONENT, Formula
from ..learners.predictor import Predictor, Rule
from ..learners.preparation import Preparation
from ..schemas.contract import Contract, Target
from .building import Table
from .dialects import Postgres, case, dialect_named, literal, shown, total
from .features import feature_sql, features_sql
from .query import Query, Rows
from .terms import Terms

LONGEST_COMPILED = 20_000  # characters of a model that PostgreSQL may be left to compile
WHY_SEEMINGLY_FEW = "The test of `one` keeps every row. It stops PostgreSQL from spending minutes compiling the model."


def model_query(predictor: Predictor, contract: Contract, target: Target, table_name: str, dialect_name: str) -> str:
    refuse_words(predictor.preparation.features)
    query, columns, preparation = Query(dialect_named(dialect_name)), contract.by_name(), predictor.preparation
    carried = {name: title for name, title in contract.carried().items() if not columns[name].unnamed}
    table = Table(query, contract, table_name, [*carried, *preparation.columns])
    rows, dialect = table.rows, query.dialect
    terms, members = Terms(_features(table, preparation), rows), predictor.learner.members()
    formulas = [member.learner.formula() for member in members]
    sums = [terms.sums(formula) for formula in formulas]
    outputs = [_linked(rows, formula, its_sums) for formula, its_sums in zip(formulas, sums, strict=True)]
    if len(members) > 1:
        shares = [
            [f"{literal(member.weight)} * {output}" for output in _calibrated(rows, its_outputs, member.calibration)]
            for member, its_outputs in zip(members, outputs, strict=True)
        ]
        outputs = [[rows.let(total(parts), "blend") for parts in zip(*shares, strict=True)]]
    scores = _calibrated(rows, outputs[0], predictor.calibration)
    if preparation.shifts:
        shift = feature_sql(table, preparation.features[-1])
        scores = [f"({score} {'*' if preparation.multiplies else '+'} {shift})" for score in scores]

    result = {title: table.cell(name).raw for name, title in carried.items()}
    result["prediction"] = _decision(table, preparation, predictor.rule, target, scores)
    result |= {f"probability_{label}": score for label, score in zip(target.labels, scores, strict=False)}
    if len(members) == 1 and formulas[0].scale:
        result["points"] = dialect.cast(rows.let(sums[0][0]), "bigint")
    is_long = isinstance(dialect, Postgres) and sum(len(sql) for its in sums for sql in its) > LONGEST_COMPILED
    notes = [
        f"{column.source_name} must be a number, in {'hours' if column.unit == 'h:mm' else column.unit}."
        for name in preparation.columns
        if (column := columns[name]).unit
    ] + [WHY_SEEMINGLY_FEW] * is_long
    select = rows.select(
        {dialect.identifier(shown(title)): sql for title, sql in result.items()}, seemingly_few=is_long
    )
    return "".join(f"-- {shown(note)}\n" for note in notes) + query.written(select)


def _features(table: Table, preparation: Preparation) -> list[str]:
    """The columns of the matrix that the model reads."""
    features, direct = features_sql(table, preparation.features), preparation.direct
    if not len(preparation.offsets):
        return features[:direct]
    components = (
        total([literal(offset), *(f"{literal(weight)} * {features[direct + at]}" for at, weight in enumerate(weights))])
        for offset, weights in zip(preparation.offsets, preparation.weights.T, strict=True)
    )
    return [*features[:direct], *(table.rows.let(component, "component") for component in components)]


def _linked(rows: Rows, formula: Formula, sums: Sequence[str]) -> list[str]:
    """The prediction, or each class's raw probability."""
    values = [rows.let(sql, "sum") for sql in sums]
    if scale := formula.scale:
        odds = f"{literal(scale.slope)} * ({values[0]} - ({literal(scale.base)})) - ({literal(np.log(scale.odds))})"
        values = [rows.let(odds, "log_odds")]
    if formula.link == "logistic":
        return [rows.let(f"1 / (1 + {_exp(value)})", "probability") for value in (values[0], f"(-{values[0]})")]
    if formula.link == "identity":
        return values
    powers = [rows.let(_exp(value), "power") for value in values]
    return _shares(rows, powers) if formula.link == "softmax" else powers


def _exp(sql: str) -> str:
    """PostgreSQL raises an error where EXP would overflow or underflow."""
    limit = literal(LARGEST_EXPONENT)
    return f"EXP({case([(f'{sql} > {limit}', limit), (f'{sql} < -{limit}', f'-{limit}')], sql)})"


def _shares(rows: Rows, weights: Sequence[str]) -> list[str]:
    whole = total(weights).replace("\n      ", " ")
    return [rows.let(f"{weight} / ({whole})", "probability") for weight in weights]


def _calibrated(rows: Rows, outputs: list[str], calibration: list[float]) -> list[str]:
    if not calibration:
        return outputs
    slope, *shifts = calibration
    weights = (
        f"EXP({literal(slope)} * {rows.dialect.ln(f'{output} + {literal(FLOOR)}')} + {literal(shift)})"
        for output, shift in zip(outputs, shifts, strict=True)
    )
    return _shares(rows, [rows.let(weight, "weight") for weight in weights])


def _decision(table: Table, preparation: Preparation, rule: Rule, target: Target, scores: list[str]) -> str:
    def at_least_zero(feature: Feature) -> str:
        value = feature_sql(table, feature)
        return case([(f"{value} > 0", value)], "0")

    if not target.labels:
        return f"{scores[0]} * {at_least_zero(preparation.exposure)}" if preparation.exposure else scores[0]
    labels = [table.rows.dialect.constant(label) for label in target.typed_labels()]
    if rule.least_saving is not None:
        alarm, miss = map(at_least_zero, preparation.stakes)
        saving = f"{scores[1]} * {miss} - (1 - {scores[1]}) * {alarm}"
        return case([(f"{saving} >= {literal(rule.least_saving)}", labels[1])], labels[0])
    if rule.threshold is not None:
        return case([(f"{scores[1]} >= {literal(rule.threshold)}", labels[1])], labels[0])
    losses = [f"(-{score})" for score in scores]
    if rule.costs is not None:
        losses = [
            f"({' + '.join(f'{literal(cost)} * {score}' for cost, score in zip(costs, scores, strict=True))})"
            for costs in np.transpose(rule.costs)
        ]
    wins = [" AND ".join(f"{loss} <= {later}" for later in losses[code + 1 :]) for code, loss in enumerate(losses[:-1])]
    return case(zip(wins, labels, strict=False), labels[-1])
