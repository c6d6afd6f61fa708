"""What the business asks for, checked as far as it can be without the data."""

from collections.abc import Iterable
from dataclasses import dataclass

from ...learners.families import families
from ...schemas.brief import Brief, EvaluationSettings
from ...schemas.criteria import Criterion
from ...schemas.errors import BadInput, did_you_mean

BASELINE = "baseline"


@dataclass(frozen=True)
class Goals:
    evaluation: EvaluationSettings
    criteria: tuple[Criterion, ...]


def fix_goals(brief: Brief) -> Goals:
    if brief.data.target is None:
        raise BadInput("No target is set. Name the column to predict with --target, or as data.target in the brief.")
    _check_models(brief)
    criteria = tuple(map(Criterion.parse, brief.evaluation.criteria))
    if brief.evaluation.costs is None and "cost" in (brief.evaluation.metric, *(own.metric for own in criteria)):
        raise BadInput(
            "The metric 'cost' needs evaluation.costs. Add them, as in { false_positive = 1, false_negative = 5 }."
        )
    return Goals(brief.evaluation, criteria)


def _check_models(brief: Brief) -> None:
    models, params = brief.modelling.models, brief.modelling.params
    if models != "auto":
        if not models:
            raise BadInput('modelling.models is empty. List at least one model, or set it to "auto".')
        _check_names(models, "modelling.models")
    _check_names(params, "modelling.params")
    for name, settings in params.items():
        known = sorted(families()[name].known_settings())
        for setting in settings.keys() - known:
            hint = did_you_mean(setting, known) or f" Its settings are {', '.join(known)}."
            raise BadInput(f"modelling.params.{name} has no setting '{setting}'.{hint}")
    members = params.get("vote", {}).get("members")
    if members is not None:
        if not isinstance(members, list) or len(set(map(str, members)) - {"vote"}) < max(2, len(members)):
            raise BadInput('modelling.params.vote.members must list two or more other models: ["linear", "forest"].')
        _check_names(map(str, members), "modelling.params.vote.members")


def _check_names(names: Iterable[str], setting: str) -> None:
    known = sorted(families().keys() - {BASELINE})
    for name in names:
        if name not in known:
            hint = did_you_mean(name, known) or f" The models are {', '.join(known)}."
            raise BadInput(f"{setting}: there is no model '{name}'.{hint}")
