"""What the model costs on the holdout, beside the other ways to decide."""

from dataclasses import replace
from typing import Any

import numpy as np

from ...measures.intervals import leads
from ...measures.metrics import measure
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...schemas.results import Estimate, Money, Policy
from .holdout import Holdout
from .incumbent import Rival

CASES = 1000
BLANKET_POLICIES = 5


def price_policies(objective: Objective, holdout: Holdout, incumbent: Rival | None, seed: int) -> Money:
    outcome = holdout.outcome
    assert outcome.costs is not None
    cheapest = np.argsort(outcome.confusion.sum(axis=1) @ outcome.costs, kind="stable")[:BLANKET_POLICIES]
    rivals: list[tuple[dict[str, Any], Outcome]] = []
    for code in cheapest:
        name = f"Treat every case as '{objective.target.labels[code]}'"
        policy = {"name": name, "kind": "blanket", "over_capacity": bool(code == 1 and (objective.capacity or 1) < 1)}
        rivals.append((policy, replace(outcome, predicted=np.full_like(outcome.actual, code))))
    if incumbent is not None:
        rivals.append(({"name": f"Keep using {incumbent.comparison.column}", "kind": "incumbent"}, incumbent.outcome))
    if objective.classes == 2:
        at_half = replace(outcome, predicted=(outcome.outputs[:, 1] >= 0.5).astype(np.intp))
        rivals.append(({"name": "The same model with a threshold of 0.5", "kind": "half"}, at_half))
    savings = leads("cost", outcome, [rival for _, rival in rivals], holdout.rows.groups, seed)
    policies = tuple(
        Policy(**policy, cost=CASES * (measure("cost", rival) or 0), saving=_scaled(saving))
        for (policy, rival), saving in zip(rivals, savings, strict=True)
    )
    costs = tuple(map(tuple, outcome.costs.tolist()))
    return Money(costs=costs, cost=_scaled(holdout.estimates["cost"]), policies=policies)


def _scaled(estimate: Estimate) -> Estimate:
    return Estimate(**{name: None if value is None else value * CASES for name, value in estimate})
