"""The loss by which periods and segments are compared, in words."""

from ..schemas.evidence import Breakdown, Evidence, Slice
from .figures import count, number, percent, short

CASES = 1000
TITLES = {"misclassification": "Wrong", "cost": "Cost per 1,000", "mae": "Mean error"}


def loss_text(evidence: Evidence, loss: float | None) -> str:
    if evidence.loss == "misclassification":
        return percent(loss)
    return number(CASES * loss if evidence.loss == "cost" and loss is not None else loss)


def weak_slices(evidence: Evidence) -> list[tuple[Breakdown, Slice]]:
    """The one with the most excess loss first."""
    breakdowns = [*filter(None, [evidence.periods]), *evidence.segments]
    weak = [(breakdown, own) for breakdown in breakdowns for own in breakdown.slices if own.weak]
    return sorted(weak, key=lambda pair: -pair[1].rows * (pair[1].loss - (pair[1].loss_in_rest or 0)))


def weakness(evidence: Evidence, breakdown: Breakdown, weak: Slice) -> str:
    own, rest = loss_text(evidence, weak.loss), loss_text(evidence, weak.loss_in_rest)
    effect = {
        "misclassification": f"it is wrong {own} of the time",
        "cost": f"its decisions cost {own} per 1,000",
        "mae": f"it is off by {own} on average",
    }[evidence.loss]
    where = f"{short(breakdown.column)} is {short(weak.label)} ({count(weak.rows, 'case')})"
    return f"Where {where}, {effect}, against {rest} elsewhere."
