"""Which families run. It depends on the table's shape and the brief, never on another candidate's result."""

from dataclasses import dataclass
from typing import get_args

import numpy as np

from ...learners.families import families
from ...learners.learner import Learner, Shape
from ...measures.objective import Objective
from ...schemas.brief import Brief, Effort
from ...schemas.errors import BadInput
from ...selection.threads import workers_for
from ...selection.tuning import Search
from ..data_preparation.prepare import Prepared

VOTERS = ("linear", "boosting")
FURTHER_VOTERS = ("forest", "svm", "neural")  # where `auto` would run them
LONG_TAIL = 0.75  # skewness
NOT_SQL = "It cannot be exported as SQL, which deployment.export asks for."
EFFORTS = get_args(Effort)


@dataclass(frozen=True)
class Lineup:
    shown: tuple[str, ...]
    voters: tuple[str, ...]  # empty when the vote does not run
    left_out: dict[str, str]
    searches: tuple[Search, ...]  # for the shown families and the voters, slowest first
    at_once: int


def line_up(brief: Brief, objective: Objective, shape: Shape) -> Lineup:
    settings = brief.modelling
    candidates = {name: family for name, family in families().items() if name != "baseline"}
    if settings.models == "auto":
        reasons = {
            name: _why_not(family, shape, settings.effort, name in settings.params)
            for name, family in candidates.items()
        }
    else:
        reasons = {name: _unsuited(candidates[name], shape) for name in settings.models}
    if brief.deployment.export:
        reasons |= {name: NOT_SQL for name in reasons if name != "vote" and not candidates[name].exportable}
    shown = tuple(name for name, reason in reasons.items() if reason is None)
    if not shown:
        causes = " ".join(f"{name}: {reason}" for name, reason in reasons.items())
        raise BadInput(
            f"None of modelling.models can predict {objective.target.name}. {causes} Add cart or linear to them."
        )
    voters = _voters(brief, shape) if "vote" in shown else ()
    voters = tuple(name for name in voters if candidates[name].exportable or not brief.deployment.export)
    names = sorted({*shown, *voters} - {"vote"}, key=lambda name: (-candidates[name].work, name))
    # Threads within a fit pay only on a large table, and only for cores that no other candidate needs.
    at_once = workers_for(brief)
    threads = max(1, at_once // len(names)) if shape.large else 1
    searches = [
        Search(name, objective, shape, settings.effort, settings.params.get(name, {}), threads) for name in names
    ]
    return Lineup(shown, voters, {name: why for name, why in reasons.items() if why}, tuple(searches), at_once)


def shape_of(prepared: Prepared, objective: Objective, asked: str = "auto") -> Shape:
    training = max((fold.training for fold in prepared.folds), key=lambda rows: len(rows.real))
    X, y, classes = prepared.development.X, prepared.development.real.y, objective.classes
    skewed = prepared.development.is_never_negative and np.mean((y - y.mean()) ** 3) > LONG_TAIL * y.std() ** 3
    rows, monotone = len(training.real.y[training.drawn]), bool(prepared.plan.recipe.monotone)
    features = X.shape[1] if np.any(X[0] != X) else 0
    return Shape(rows, features, classes, bool(skewed) and asked == "auto", objective.loss, monotone)


def _unsuited(family: type[Learner], shape: Shape) -> str | None:
    if not isinstance(shape.kind, family.predicts):
        return "It predicts two classes only." if shape.kind.has_classes else "It predicts classes, not numbers."
    if shape.loss not in family.losses:
        return f"It cannot be fitted by the {shape.loss} loss."
    return "It cannot keep to modelling.monotone." if shape.monotone and not family.honours_monotone else None


def _why_not(family: type[Learner], shape: Shape, effort: Effort, asked_for: bool = False) -> str | None:
    if (unsuited := _unsuited(family, shape)) or asked_for:
        return unsuited
    if not shape.features and family.name != "linear":
        return "No input is left for it to learn from."
    if shape.rows * shape.features > family.most_cells or shape.classes > family.most_classes:
        return "On a table of this size it is slow, or unlikely to win."
    if EFFORTS.index(effort) < EFFORTS.index(family.least_effort):
        return f"It seldom changes the choice, so it runs from effort '{family.least_effort}'."
    return None


def _voters(brief: Brief, shape: Shape) -> tuple[str, ...]:
    if named := brief.modelling.params.get("vote", {}).get("members"):
        return tuple(name for name in named if not _unsuited(families()[name], shape))
    effort = brief.modelling.effort
    further = () if effort == "quick" else FURTHER_VOTERS
    return tuple(
        name for name in (*VOTERS, *further) if not _why_not(families()[name], shape, effort, name == "linear")
    )
