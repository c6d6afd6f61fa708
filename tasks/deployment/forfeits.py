"""The rules of a new brief that an earlier version breaks. However well it scores, it may then not stay.

Settings of the search, such as modelling.models or preparation.max_inputs, are no rules: the better model stays.
"""

from collections.abc import Iterator
from functools import reduce
from typing import Any

from ...learners.formula import PointScale
from ...measures.metrics import measure
from ...measures.outcome import Outcome
from ...schemas.brief import Brief, rough_days
from ...schemas.building import Derived, Joined, Measured, Summary
from ...schemas.contract import Column, Contract
from ...schemas.criteria import GAP, Criterion
from ...schemas.fairness import IMPACT_RATIO
from ...schemas.findings import Code
from ...store.model import StoredModel
from ...tables import name_key
from ...tables.building import made_from
from ...tables.building.lineage import related_columns
from ..data_preparation.monotone import made_of
from ..evaluation.fairness import audit_groups, impact_checks
from .run import Run

REFUSED = ("dropped", "id", "group", "protected")
# Where a brief states one of these, a model's scores, flags or figures mean something else without it.
BINDING = (
    "data.weight",
    "data.exposure",
    "data.population_rate",
    "data.timezone",
    "evaluation.costs",
    "evaluation.threshold",
    "evaluation.capacity",
    "evaluation.interval",
    "evaluation.grades",
)
CARD_SETTINGS = ("base", "odds", "double", "bins")


def refused_columns(model: StoredModel, run: Run) -> list[str]:
    """The columns that it reads, and that the table has lost or that the brief or a guard now refuses."""
    old, new = model.contract, run.understanding.contract
    read = [old.by_name()[name] for name in made_from(old, model.inputs)]
    leaks = [finding.column for finding in run.understanding.findings if finding.code == Code.LEAK and finding.column]
    dropped = set(map(name_key, [*run.brief.data.drop, *leaks]))
    # Which summaries are worth keeping is settled afresh in each run, so only their names can refuse them.
    refused = [column.name for column in read if column.is_summary and name_key(column.name) in dropped]
    refused += _refused([column for column in read if not column.is_summary], new)
    for name, table in old.related.items():
        if name in new.related:
            theirs = [table.by_name()[each] for each in made_from(table, related_columns(read, name))]
            refused += _refused(theirs, new.related[name])
    return list(dict.fromkeys(refused))


def broken_settings(model: StoredModel, outcome: Outcome | None, run: Run) -> list[str]:
    """The settings that it does not keep to. `outcome` is its own on the new holdout, if it can score that."""
    stated = (name for name in BINDING if _setting(run.brief, name) not in (None, _setting(model.brief, name)))
    found = [*stated, *_of_building(model, run), *_of_the_test(model, run), *_of_the_fit(model, run)]
    return list(dict.fromkeys([*found, *["evaluation.criteria"] * _misses_a_criterion(model, outcome, run)]))


def _setting(brief: Brief, name: str) -> Any:
    return reduce(getattr, name.split("."), brief)


def _spellings(contract: Contract) -> dict[str, Column]:
    return {name_key(name): column for column in contract.columns for name in (column.name, column.source_name)}


def _counterpart(was: Column, now: dict[str, Column]) -> Column | None:
    return now.get(name_key(was.source_name)) or now.get(name_key(was.name))


def _refused(read: list[Column], contract: Contract) -> Iterator[str]:
    now = _spellings(contract)
    for was in read:
        if (column := _counterpart(was, now)) is None:
            is_refused = was.built is None
        else:
            is_refused = column.role in REFUSED and (was.role not in REFUSED or column.role == "protected")
        if is_refused:
            yield was.name


def _of_building(model: StoredModel, run: Run) -> Iterator[str]:
    """An input or the target that is now worked out in another way, or from fewer events."""
    old, new = model.contract, run.understanding.contract
    read = [old.by_name()[name] for name in made_from(old, [*model.inputs, model.target.name])]
    yield from (f"derive.{name}" for name in _redefined([each for each in read if each.role != "stake"], new))
    if any(isinstance(column.built, Measured) for column in read) and (outcome := run.brief.outcome):
        for name in ("table", "measure", "within", "where", "key", "start", "end", "ends"):
            if getattr(outcome, name) != getattr(model.brief.outcome, name):
                yield f"outcome.{name}"
    for name in dict.fromkeys(each.built.table for each in read if isinstance(each.built, Joined | Summary)):
        if name not in model.brief.tables:  # it is data.source, whose columns are judged as the table's own
            continue
        if name not in run.brief.tables:
            yield f"tables.{name}"
            continue
        before, after, table = model.brief.tables[name], run.brief.tables[name], old.related[name]
        theirs = [table.by_name()[each] for each in made_from(table, related_columns(read, name))]
        yield from (f"tables.{name}.derive.{each}" for each in _redefined(theirs, new.related[name]))
        for setting in ("key", "time", "where", "of"):
            if getattr(after, setting) not in (None, getattr(before, setting)):
                yield f"tables.{name}.{setting}"
        if _delay_days(new.related[name]) > _delay_days(table):
            yield f"tables.{name}.delay"


def _delay_days(table: Contract) -> float:
    return rough_days(table.link.history.delay) if table.link and table.link.history else 0


def _redefined(read: list[Column], contract: Contract) -> Iterator[str]:
    now = _spellings(contract)
    for was in read:
        column = _counterpart(was, now)
        if column and isinstance(column.built, Derived) and _formula(was) != _formula(column):
            yield was.name


def _formula(column: Column) -> tuple[str, list[str]] | None:
    """The same however it is spaced."""
    if not isinstance(column.built, Derived):
        return None
    return column.built.expression.sql, list(map(name_key, column.built.expression.reads))


def _of_the_test(model: StoredModel, run: Run) -> Iterator[str]:
    """Its own figures came from an easier test than the brief now asks for."""
    data, before, now = run.brief.data, model.result.split, run.understanding.split
    if data.time and data.time != model.brief.data.time and now.time_column != before.time_column:
        yield "data.time"
    if data.group and data.group != model.brief.data.group and now.group_column != before.group_column:
        yield "data.group"
    if rough_days(data.horizon) > rough_days(model.brief.data.horizon) and not run.brief.outcome:
        yield "data.horizon"


def _of_the_fit(model: StoredModel, run: Run) -> Iterator[str]:
    settings, features = run.brief.modelling, model.predictor.preparation.features
    new, old = run.understanding.contract.by_name(), _spellings(model.contract)
    for name, direction in run.prepared.plan.recipe.monotone:
        if (column := _counterpart(new[name], old)) is None:
            continue
        own = [feature for feature in features if feature["column"] == column.name and "codes" not in feature]
        is_free = any(feature.get("monotone") != (1 if direction == "up" else -1) for feature in own)
        if is_free or not set(made_of(model.contract, column.name)).isdisjoint(each["column"] for each in features):
            yield "modelling.monotone"
    if run.brief.deployment.export and not _can_be_exported(model):
        yield "deployment.export"
    if settings.loss not in ("auto", model.result.loss):
        yield "modelling.loss"
    if model.result.chosen == "points":
        asked, had = (brief.modelling.params.get("points", {}) for brief in (run.brief, model.brief))
        had = vars(PointScale()) | had
        yield from (
            f"modelling.params.points.{name}" for name in CARD_SETTINGS if asked.get(name) not in (None, had.get(name))
        )


def _can_be_exported(model: StoredModel) -> bool:
    reads_words = any(feature["part"] in ("words", "length") for feature in model.predictor.preparation.features)
    return model.predictor.learner.exportable and not reads_words


def _misses_a_criterion(model: StoredModel, outcome: Outcome | None, run: Run) -> bool:
    """One that it was not held to. Its own holdout judges it where that can, as it has seen some of the new one."""
    result, held_to = model.result, model.brief.evaluation.criteria
    for criterion in (*run.objective.criteria, *run.objective.other_criteria):
        if criterion.metric == IMPACT_RATIO:
            is_met = _is_fair(model, outcome, run, criterion)
        elif str(criterion) in held_to:
            is_met = True
        elif criterion.metric == GAP:
            chosen = next(candidate for candidate in result.candidates if candidate.model == result.chosen)
            is_met = criterion.holds(max(0.0, (chosen.training or 0) - (chosen.validation or 0)))
        else:
            stored = result.holdout.get(criterion.metric)
            is_met = criterion.holds(stored.value if stored else outcome and measure(criterion.metric, outcome))
        if not is_met:
            return True
    return False


def _is_fair(model: StoredModel, outcome: Outcome | None, run: Run, criterion: Criterion) -> bool:
    """By its own audit or, where that was of other groups, on the new holdout."""
    audit, own, rows = run.evaluation.fairness.audit, model.result.audit, run.evaluation.holdout.rows
    assert audit
    is_audited = (
        own and own.favourable == audit.favourable and set(audit.protected or audit.unasked) <= set(own.columns)
    )
    if is_audited and own and own.accepted == audit.accepted and str(criterion) in model.brief.evaluation.criteria:
        return True
    if is_audited and any(group.pooled_ratio.value is not None for group in model.result.fairness):
        groups = model.result.fairness
    elif outcome:
        groups = audit_groups(audit, rows.columns(audit.columns), outcome, run.objective.target, rows.groups)
    else:
        return False
    return all(check.passed and not check.in_doubt for check in impact_checks(audit, groups, [criterion]))
