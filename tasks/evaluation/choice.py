"""The choice, in words: why it won, what it gave up, and which weights would change it."""

from collections.abc import Iterator, Sequence

from ...schemas.brief import Weights
from ...schemas.errors import BadInput
from ...schemas.results import Alternative, Candidate, Choice
from ..modelling.leaderboard import Leaderboard
from ..modelling.trial import gap_objection
from .business_score import business_score, standing
from .objective import Objective

NOTICEABLE = 0.0005
VALIDATION_ONLY = Weights(stability=0, training=0, validation=1)


def explain_choice(leaderboard: Leaderboard) -> Choice:
    objective, chosen = leaderboard.prepared.objective, leaderboard.leader
    if chosen.score is None:
        causes = " ".join(f"{own.model}: {own.objections[0].rstrip('.')}." for own in leaderboard.candidates[:-1])
        raise BadInput(f"No candidate could be measured. {causes} Check modelling.params and evaluation.metric.")
    rivals = [own for own in leaderboard.candidates[:-1] if own.score is not None]
    accurate = max(rivals, key=lambda own: own.validation or 0.0)
    given_up = (accurate.validation or 0.0) - (chosen.validation or 0.0)
    return Choice(
        weights=objective.weights,
        summary=_summary(chosen, accurate, given_up, objective),
        most_accurate=accurate.model,
        given_up=given_up,
        alternatives=tuple(_alternatives(rivals, objective)),
        left_out=leaderboard.left_out,
    )


def _summary(chosen: Candidate, accurate: Candidate, given_up: float, objective: Objective) -> str:
    if chosen.eligible:
        opening = f"{chosen.model} has the highest business score of the eligible candidates, {chosen.score:.3f}."
    else:
        opening = f"No candidate is eligible, so the one with the highest business score, {chosen.model}, was tested."
    if given_up < NOTICEABLE:
        return f"{opening} No candidate is more accurate in validation, so the weights gave nothing up."
    if not accurate.eligible and chosen.eligible:
        because = f"it is not eligible. {' '.join(accurate.objections)}"
    elif (accurate.stability or 0) < (chosen.stability or 0) and objective.weights.stability:
        theirs, ours = (1 - (own.stability or 0) for own in (accurate, chosen))
        because = (
            f"it loses {theirs:.3f} from training to validation, against {ours:.3f}, "
            f"and stability has {objective.weights.stability / objective.weights.total:.0%} of the weight."
        )
    elif objective.weights.explainability and (accurate.explainability or 0) < (chosen.explainability or 0):
        because = "it is harder to explain."
    else:
        because = "its training figure is lower."
    return f"{opening} {accurate.model} is more accurate in validation, by {given_up:.3f}, but {because}"


def _alternatives(rivals: Sequence[Candidate], objective: Objective) -> Iterator[Alternative]:
    """For each weight, the smallest change in either direction that changes the winner."""
    current, seen = objective.weights, {rivals[0].model}
    unit = current.total / 10
    paths = [[VALIDATION_ONLY]]
    for name in ("stability", "explainability", "validation", "training"):
        now = getattr(current, name)
        lower = [now - step * unit for step in range(1, int(now / unit + 1e-9) + 1)]
        higher = [now + step * unit for step in (0.5, 1, 2, 3, 5, 10, 20)]
        paths += [[current.model_copy(update={name: round(value, 2)}) for value in path] for path in (lower, higher)]
    for number, path in enumerate(paths):
        for weights in (own for own in path if own.total > 0):
            winner = max((_rescored(own, weights, objective) for own in rivals), key=standing).model
            if winner != rivals[0].model:
                if winner not in seen or number <= 1:
                    yield Alternative(weights=weights, model=winner)
                seen.add(winner)
                break


def _rescored(candidate: Candidate, weights: Weights, objective: Objective) -> Candidate:
    training, validation = candidate.training or 0.0, candidate.validation or 0.0
    others = set(candidate.objections) - {gap_objection(training - validation, objective)}
    too_wide = weights.stability > 0 and training - validation > objective.max_gap
    score = business_score(training, validation, weights, candidate.explainability or 0.0)
    return candidate.model_copy(update={"score": score, "eligible": not others and not too_wide})
