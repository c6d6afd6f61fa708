"""What preparation did to each column, and why."""

from collections.abc import Iterator, Sequence

from ...learners.features import Feature, columns_of, input_name, is_learned
from ...schemas.contract import Column, Contract, Target
from ...schemas.findings import Code, Finding
from ...schemas.results import PreparationSummary, Treatment
from ...selection.folds import Training
from .missing import contrast
from .plan import Plan

NOT_AN_INPUT = {
    "id": "Carried into scores, never an input.",
    "group": "Keeps its rows on one side of each split; never an input.",
    "time": "Says when each row arose; never an input.",
    "protected": "Protected: audited, never an input.",
    "weight": "Says how many cases a row stands for; never an input.",
    "stake": "Prices a mistake on each case; never an input.",
    "exposure": "Scales each prediction; never an input.",
    "dropped": "Left out by the brief, as a dropped column or the incumbent.",
    "input": "Left out: its dates cover no cycle twice.",
}
DROPPING = {Code.LEAK, Code.CONSTANT, Code.DUPLICATE_COLUMN, Code.MOSTLY_MISSING}


def summarise_preparation(
    plan: Plan, training: Training, contract: Contract, findings: Sequence[Finding]
) -> PreparationSummary:
    treatments = sorted(
        _treatments(plan, training, contract, findings), key=lambda done: (not done.used, -(done.importance or 0))
    )
    return PreparationSummary(
        missing=plan.missing,
        balance=plan.balance,
        reduce=plan.recipe.reduce,
        missing_reason=plan.missing_reason,
        balance_reason=plan.balance_reason,
        reduce_reason=plan.reduce_reason,
        deletion=plan.deletion,
        treatments=tuple(treatments),
        components=tuple(training.notes.components),
    )


def deletion_findings(plan: Plan, target: Target) -> Iterator[Finding]:
    if plan.missing == "listwise" and plan.deletion is not None and plan.deletion.biased:
        yield Finding(
            code=Code.DELETION_BIAS,
            severity="warning",
            message=f"Listwise deletion left {plan.deletion.rows:,} rows out of training, which biases the model: "
            f"{contrast(plan.deletion, target)}.",
        )


def _treatments(plan: Plan, training: Training, contract: Contract, findings: Sequence[Finding]) -> Iterator[Treatment]:
    preparation, notes = training.preparation, training.notes
    used: dict[str, list[Feature]] = {}
    for feature in preparation.features:
        for name in columns_of(feature):
            used.setdefault(name, []).append(feature)
    in_components = {feature["column"] for feature in preparation.features[preparation.feeding]}
    planned: dict[str, list[str]] = {}
    for column, part in plan.recipe.inputs:
        planned.setdefault(column, []).append(input_name(column, part))
    guarded = {finding.column: finding for finding in findings if finding.code in DROPPING}
    for column in contract.columns:
        name = column.name
        if column.role == "target":
            continue
        if name in in_components:
            action = "Gaps filled with the median, scaled, and combined into components."
        elif name in used:
            action = _use(column, used[name])
        elif name in planned:
            action = f"Left out: {notes.dropped.get(planned[name][0], 'no kept component needs it')}."
        elif column.is_summary and column.role == "dropped":
            action = "Left out: this summary repeats another."
        elif column.role == "dropped" and contract.building and name not in guarded:
            action = "Left out by the brief: dropped, the incumbent, or bound up with the target or a protected column."
        else:
            action = guarded[name].message if name in guarded else NOT_AN_INPUT[column.role]
        is_renamed = column.source_name != name and not column.unnamed and not column.built
        renamed = f"Renamed from {column.source_name}. " if is_renamed else ""
        weights = [notes.importance[part] for part in planned.get(name, ()) if part in notes.importance]
        yield Treatment(
            column=name,
            used=name in used,
            action=renamed + action,
            importance=sum(weights) if weights else None,
            guard=guarded[name].code if name in guarded and name not in planned else None,
        )


def _use(column: Column, features: list[Feature]) -> str:
    if learned := [feature for feature in features if is_learned(feature)]:
        return _learned_use(column, learned)
    first = features[0]
    if first["column"] != column.name:
        return "Used to look up each row's own past."
    if first["part"]:
        return f"Used by its {' and '.join(str(feature['part']) for feature in features)}."
    if first["levels"] is None:
        gaps = " Trees see its gaps; other models get the median and an indicator." if first["fill"] is None else ""
        return f"Used as a number.{gaps}"
    pooled = len(column.levels) - len(first["levels"])
    return (
        f"Used as a category with {len(first['levels'])} levels"
        + (f"; {pooled:,} rarer ones are pooled." if pooled > 0 else ".")
        + (" Blank is a level of its own." if first["fill"] is None else "")
    )


def _learned_use(column: Column, features: list[Feature]) -> str:
    partners = dict.fromkeys(name for feature in features for name in columns_of(feature) if name != column.name)
    ways = {
        "as a number": column.type == "number",
        "by its words": any("words" in feature for feature in features),
        "by how often each value occurs and how its rows turned out": any("lookup" in each for each in features),
        f"in pairs with {', '.join(partners)}": partners,
    }
    *others, last = [words for words, used in ways.items() if used] or ["by its length"]
    return f"Used {', and '.join(filter(None, [', '.join(others), last]))}."
