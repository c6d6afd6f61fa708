"""What the model costs on the holdout, beside the other ways to decide."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from ...measures.intervals import leads
from ...measures.metrics import measure
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...measures.stakes import evened_out
from ...schemas.brief import Brief
from ...schemas.results import Estimate, Money, Policy
from ...selection.folds import PreparedFold
from ...selection.splits import Split
from ...selection.trial import Trial
from .holdout import Holdout
from .incumbent import TestedIncumbent
from .out_of_fold import answer_all_rows

CASES = 1000
BLANKET_POLICIES = 5


def price_policies(objective: Objective, holdout: Holdout, incumbent: TestedIncumbent | None, seed: int) -> Money:
    outcome = holdout.outcome
    assert outcome.costs is not None
    cheapest = np.argsort(outcome.confusion.sum(axis=1) @ outcome.costs, kind="stable")[:BLANKET_POLICIES]
    rivals: list[tuple[dict[str, Any], Outcome]] = []
    for code in cheapest:
        name = _blanket_name(objective.target.labels[code])
        policy = {"name": name, "kind": "blanket", "over_capacity": bool(code == 1 and (objective.capacity or 1) < 1)}
        rivals.append((policy, _treated_alike(outcome, code)))
    if incumbent is not None:
        rivals.append(({"name": f"Keep using {incumbent.comparison.column}", "kind": "incumbent"}, incumbent.outcome))
    if objective.kind.has_positive:
        at_half = replace(outcome, predicted=(outcome.outputs[:, 1] >= 0.5).astype(np.intp))
        rivals.append(({"name": "The same model with a threshold of 0.5", "kind": "half"}, at_half))
    savings = leads("cost", outcome, [rival for _, rival in rivals], holdout.rows.groups, seed)
    policies = tuple(
        Policy(**policy, cost=CASES * (measure("cost", rival) or 0), saving=_scaled(saving))
        for (policy, rival), saving in zip(rivals, savings, strict=True)
    )
    costs = tuple(map(tuple, outcome.costs.tolist()))
    return Money(costs=costs, cost=_scaled(holdout.estimates["cost"]), policies=policies)


def settle_savings(
    brief: Brief,
    objective: Objective,
    split: Split,
    chosen: Trial,
    folds: Sequence[PreparedFold],
    holdout: Holdout,
    money: Money,
) -> Money:
    """Where the holdout cannot tell whether the model beats treating everyone alike, price that on all rows."""
    # Later rows may truly differ from earlier ones, so a loss on them is never explained away.
    is_random = split.kind != "time" and not brief.data.validation
    unclear = [
        policy
        for policy in money.policies
        if policy.kind == "blanket" and not policy.over_capacity
        if (policy.saving.low or 0) <= 0 < ((policy.saving.high if is_random else policy.saving.value) or 0)
    ]
    if not unclear:
        return money
    outcome, unseen = answer_all_rows(chosen, folds, split.all_rows, objective, holdout)
    outcome, names = outcome.on(unseen), list(map(_blanket_name, objective.target.labels))
    if outcome.stakes is not None:
        outcome = replace(outcome, stakes=evened_out(outcome.stakes, outcome.weight))
    rivals = [_treated_alike(outcome, names.index(policy.name)) for policy in unclear]
    savings = leads("cost", outcome, rivals, split.all_rows.take(unseen).groups, brief.modelling.seed)
    settled = {policy.name: _scaled(saving) for policy, saving in zip(unclear, savings, strict=True)}
    policies = (policy.model_copy(update={"saving_on_all_rows": settled.get(policy.name)}) for policy in money.policies)
    return money.model_copy(update={"policies": tuple(policies)})


def _blanket_name(label: str) -> str:
    return f"Treat every case as '{label}'"


def _treated_alike(outcome: Outcome, code: int) -> Outcome:
    return replace(outcome, predicted=np.full_like(outcome.actual, code), capacity=None)


def _scaled(estimate: Estimate) -> Estimate:
    return Estimate(**{name: None if value is None else value * CASES for name, value in estimate})
