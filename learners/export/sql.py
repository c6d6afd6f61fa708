"""A model as one query: preparation, the model, calibration and the decision, a step each."""

from collections.abc import Sequence

import numpy as np

from ...schemas.contract import Column, Contract, Target
from ..calibration import FLOOR
from ..formula import LARGEST_EXPONENT, Formula
from ..learner import Member
from ..predictor import Predictor, Rule
from ..preparation import Preparation
from .dialect import Dialect, case, literal, shown, total
from .sql_inputs import Spellings, read_feature
from .sql_terms import sums

Step = dict[str, str]  # name: expression
LONGEST_COMPILED = 20_000  # characters of a model that PostgreSQL may be left to compile
# PostgreSQL expects each of these tests, all true, to keep one row in 200.
SEEMINGLY_FEW = " WHERE one = 1 AND one + 1 = 2 AND one + 2 = 3 AND one + 3 = 4"
WHY_SEEMINGLY_FEW = "The test of `one` keeps every row. It stops PostgreSQL from spending minutes compiling the model."


def to_sql(
    predictor: Predictor, contract: Contract, target: Target, spellings: Spellings, table: str, dialect_name: str
) -> str:
    dialect, columns, preparation = Dialect(dialect_name), contract.by_name(), predictor.preparation
    carried = {name: title for name, title in contract.carried().items() if not columns[name].unnamed}
    sources = {
        name: f"source.{dialect.identifier(columns[name].source_name)}" for name in (*carried, *preparation.columns)
    }
    model = {
        "components": _components(preparation),
        **_side_by_side(predictor.learner.members(), dialect),
        **_calibration(predictor.calibration, "s", dialect),
    }
    notes = [
        f"{column.source_name} must be a number, in {'hours' if column.unit == 'h:mm' else column.unit}."
        for name in preparation.columns
        if (column := columns[name]).unit
    ]
    steps: dict[str, Step] = {}
    if dialect.name == "postgres" and len("".join(model["sums"].values())) > LONGEST_COMPILED:
        steps["rows"] = {"one": "1", **{f"r{at}": sql for at, sql in enumerate(sources.values())}}
        sources = {name: f"r{at}" for at, name in enumerate(sources)}
        notes.append(WHY_SEEMINGLY_FEW)
    cells, features = _reading(preparation, columns, sources, spellings, dialect)
    steps |= {"cells": {f"k{at}": sources[name] for at, name in enumerate(carried)} | cells, "features": features}
    steps |= model
    result = {title: f"k{at}" for at, title in enumerate(carried.values())}
    kept = [*result.values(), "exposure", "false_alarm", "miss", "points"]
    result["prediction"] = _decision(predictor.rule, target, dialect)
    if preparation.exposure:
        result["prediction"] += f" * {case([('exposure > 0', 'exposure')], '0')}"
    result |= {f"probability_{label}": f"s{code}" for code, label in enumerate(target.labels)}
    if "points" in steps.get("odds", ()):
        result["points"] = "points"
    return "".join(f"-- {shown(note)}\n" for note in notes) + _query(steps, kept, result, table, dialect)


def _reading(
    preparation: Preparation,
    columns: dict[str, Column],
    sources: dict[str, str],
    spellings: Spellings,
    dialect: Dialect,
) -> tuple[Step, Step]:
    """The step that selects the cells, and the one that makes of them the features, the costs and the exposure."""
    named = {f"f{at}": feature for at, feature in enumerate(preparation.features)}
    named |= dict(zip(("false_alarm", "miss"), preparation.stakes, strict=False))
    named |= {"exposure": preparation.exposure} if preparation.exposure else {}
    cells, features = {}, {}
    for name, feature in named.items():
        column = columns[feature["column"]]
        read, features[name] = read_feature(feature, column, sources[column.name], f"c_{name}", spellings, dialect)
        cells |= read
    return cells, features


def _query(steps: dict[str, Step], kept: Sequence[str], result: Step, table: str, dialect: Dialect) -> str:
    """Each step reads the one before it, and hands on the `kept` columns that have been made so far."""
    lines, previous, handed_on = [], f"{dialect.table(table)} source", {}
    for name, step in ((name, step) for name, step in steps.items() if step):
        selected = ",\n    ".join(f"{sql} AS {alias}" for alias, sql in (handed_on | step).items())
        lines.append(dialect.step(f"crispflow_{name}", f"SELECT\n    {selected}\n  FROM {previous}"))
        handed_on |= {alias: alias for alias in step if alias in kept}
        previous = f"crispflow_{name}" + SEEMINGLY_FEW * (name == "rows")
    selected = ",\n  ".join(f"{sql} AS {dialect.title(name)}" for name, sql in result.items())
    return "WITH " + ",\n".join(lines) + f"\nSELECT\n  {selected}\nFROM {previous}\n"


def _side_by_side(members: Sequence[Member], dialect: Dialect) -> dict[str, Step]:
    """The steps of a vote's members taken together, and then their blend. They end in s0, s1 and so on."""
    if len(members) == 1:
        return _outputs(members[0].learner.formula(), "s", dialect)
    chains = [
        _outputs(learner.formula(), f"m{at}_", dialect) | _calibration(calibration, f"m{at}_", dialect, "member_")
        for at, (learner, _, calibration) in enumerate(members)
    ]
    steps: dict[str, Step] = {}
    for name in ("sums", "odds", "powers", "raw", "member_weights", "member_calibrated"):
        if made := {alias: sql for chain in chains for alias, sql in chain.get(name, {}).items() if alias != "points"}:
            steps[name] = {alias: alias for step in steps.values() for alias in step} | made
    outputs = range(max(1, members[0].learner.classes))
    shares = [literal(member.weight) for member in members]
    return steps | {
        "blend": {f"s{at}": total([f"{share} * m{m}_{at}" for m, share in enumerate(shares)]) for at in outputs}
    }


def _outputs(formula: Formula, prefix: str, dialect: Dialect) -> dict[str, Step]:
    names = [f"{prefix}{at}" for at in range(len(formula.offset))]
    steps = {"sums": dict(zip(names, map(dialect.long_sum, sums(formula, dialect)), strict=True))}
    first = names[0]
    if scale := formula.scale:
        odds = f"{literal(scale.slope)} * ({first} - ({literal(scale.base)})) - ({literal(np.log(scale.odds))})"
        steps["odds"] = {"points": dialect.as_whole(first), first: odds}
    if formula.link == "logistic":
        steps["raw"] = {first: f"1 / (1 + {_exp(first)})", f"{prefix}1": f"1 / (1 + {_exp(f'(-{first})')})"}
    elif formula.link != "identity":
        steps["powers"] = {name: _exp(name) for name in names}
        steps["raw"] = _shares(names) if formula.link == "softmax" else {}
    return steps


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


def _shares(names: Sequence[str]) -> Step:
    whole = total(names).replace("\n      ", " ")
    return {name: f"{name} / ({whole})" for name in names}


def _calibration(calibration: list[float], prefix: str, dialect: Dialect, title: str = "") -> dict[str, Step]:
    if not calibration:
        return {}
    slope, *shifts = calibration
    weights = {
        f"{prefix}{at}": f"EXP({literal(slope)} * {dialect.ln(f'{prefix}{at} + {literal(FLOOR)}')} + {literal(shift)})"
        for at, shift in enumerate(shifts)
    }
    return {f"{title}weights": weights, f"{title}calibrated": _shares(list(weights))}


def _decision(rule: Rule, target: Target, dialect: Dialect) -> str:
    if not target.labels:
        return "s0"
    labels = [dialect.constant(label) for label in target.typed_labels()]
    if rule.least_saving is not None:
        alarm, miss = (case([(f"{cost} > 0", cost)], "0") for cost in ("false_alarm", "miss"))
        return case([(f"s1 * {miss} - (1 - s1) * {alarm} >= {literal(rule.least_saving)}", labels[1])], labels[0])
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
