"""What the business asks for, checked as far as it can be without the data."""

from collections.abc import Iterable

from ...measures.metrics import METRICS
from ...measures.objective import aim_at
from ...schemas.brief import Brief, EvaluationSettings
from ...schemas.contract import Contract
from ...schemas.criteria import GAP, Criterion
from ...schemas.errors import BadInput, did_you_mean
from ...schemas.fairness import IMPACT_RATIO
from .audit import plan_audit


def fix_goals(brief: Brief) -> EvaluationSettings:
    if brief.data.target is None:
        raise BadInput("No target is set. Name the column to predict with --target, or as data.target in the brief.")
    check_settings(brief)
    return brief.evaluation


def check_settings(brief: Brief) -> None:
    """Refuse the models and metrics that no table could make right."""
    _check_models(brief)
    goals = brief.evaluation
    if goals.metric != "auto":
        _check_metric(goals.metric, "evaluation.metric", goals)
    for criterion in map(Criterion.parse, goals.criteria):
        if criterion.metric == GAP:
            continue
        if criterion.metric != IMPACT_RATIO:
            _check_metric(criterion.metric, "evaluation.criteria", goals)
        if criterion.bound > 1 and (criterion.metric == IMPACT_RATIO or METRICS[criterion.metric].at_most_one):
            raise BadInput(
                f"evaluation.criteria: {criterion.metric} is at most 1, so '{criterion}' says nothing. "
                "Write a share, such as 0.75 or 75%."
            )


def check_against_table(brief: Brief, contract: Contract) -> None:
    """Refuse the settings that do not suit this table's columns or target."""
    if contract.target is not None:
        aim_at(brief.evaluation, contract.target, 0)
        plan_audit(brief, contract, contract.target)
    if brief.modelling.params:
        from ...learners.families import families

        for name, fixed in brief.modelling.params.items():
            families()[name].check(fixed, contract)


def _check_metric(name: str, setting: str, goals: EvaluationSettings) -> None:
    if name not in METRICS:
        others = (GAP, IMPACT_RATIO) if setting == "evaluation.criteria" else ()
        hint = did_you_mean(name, [*METRICS, *others]) or f" The metrics are {', '.join(METRICS)}."
        raise BadInput(f"{setting}: '{name}' is not a metric.{hint}")
    if METRICS[name].needs_costs and goals.costs is None:
        raise BadInput(
            f"The metric '{name}' needs evaluation.costs. Add them, as in {{ false_positive = 1, false_negative = 5 }}."
        )


def _check_models(brief: Brief) -> None:
    models, params = brief.modelling.models, brief.modelling.params
    if models == "auto" and not params:
        return  # without the seconds that importing the families takes
    from ...learners.families import families

    offered = sorted(families().keys() - {"baseline"})
    if models != "auto":
        if not models:
            raise BadInput('modelling.models is empty. List at least one model, or set it to "auto".')
        _check_names(models, offered, "modelling.models")
    _check_names(params, offered, "modelling.params")
    for name, settings in params.items():
        known = sorted(families()[name].known_settings())
        for setting in settings.keys() - known:
            hint = did_you_mean(setting, known) or f" Its settings are {', '.join(known)}."
            raise BadInput(f"modelling.params.{name} has no setting '{setting}'.{hint}")
    members = params.get("vote", {}).get("members")
    if members is not None:
        if not isinstance(members, list) or len(set(map(str, members)) - {"vote"}) < max(2, len(members)):
            raise BadInput('modelling.params.vote.members must list two or more other models: ["linear", "forest"].')
        _check_names(map(str, members), offered, "modelling.params.vote.members")


def _check_names(names: Iterable[str], known: list[str], setting: str) -> None:
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" The models are {', '.join(known)}."
            raise BadInput(f"{setting}: there is no model '{name}'.{hint}")
