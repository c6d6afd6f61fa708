"""Which columns get a fairness audit, and which answer is the favourable one."""

from ...schemas.brief import Brief
from ...schemas.contract import Column, Contract, Target
from ...schemas.criteria import Criterion
from ...schemas.errors import BadInput, did_you_mean
from ...schemas.fairness import IMPACT_RATIO, Audit
from ...schemas.names import PROTECTED_NAME, is_named


def plan_audit(brief: Brief, contract: Contract, target: Target) -> Audit | None:
    """None when no column calls for one. Refuses, before any training, what could not be judged."""
    protected = tuple(contract.named("protected"))
    unasked = tuple(column.name for column in contract.columns if _calls_for_audit(column))
    favourable = _favourable(brief.data.favourable, target)
    by_ratio = any(Criterion.parse(text).metric == IMPACT_RATIO for text in brief.evaluation.criteria)
    if not protected and not unasked:
        if by_ratio or brief.data.favourable is not None:
            setting = f"The criterion on {IMPACT_RATIO}" if by_ratio else "data.favourable"
            raise BadInput(f"{setting} needs groups to compare. Name their columns in data.protected.")
        return None
    if by_ratio and favourable is None:
        remedy = target.kind.choose("Name that class in data.favourable", f"{target.name} is a number, so remove it")
        raise BadInput(f"The criterion on {IMPACT_RATIO} compares how often groups get a favourable class. {remedy}.")
    return Audit(protected=protected, unasked=unasked, favourable=favourable)


def _calls_for_audit(column: Column) -> bool:
    """A measure such as race_time or share_female describes no person."""
    is_code = column.type == "number" and all(float(end or 0).is_integer() for end in (column.low, column.high))
    is_group = column.type in ("category", "boolean") or (is_code and abs((column.high or 0) - (column.low or 0)) < 100)
    return column.role == "input" and is_group and is_named(column.name, PROTECTED_NAME)


def _favourable(asked: str | None, target: Target) -> str | None:
    if asked is None:
        return target.labels[0] if target.kind.has_positive else None
    if not target.kind.has_classes:
        raise BadInput(f"{target.name} is a number, and data.favourable names a class. Remove it.")
    for label in sorted(target.labels, key=lambda label: label != asked):
        if label.casefold() == asked.strip().casefold():
            return label
    hint = did_you_mean(asked, target.labels) or f" Its classes include {', '.join(target.labels[:10])}."
    raise BadInput(f"data.favourable is '{asked}', which is not a class of {target.name}.{hint}")
