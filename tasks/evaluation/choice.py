"""The choice, in words: why it won, what it gave up, and which weights would change it."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from ...measures.objective import Objective
from ...report.figures import model_title
from ...schemas.brief import Weights
from ...schemas.errors import BadInput
from ...schemas.results import Alternative, Choice
from ...selection.frontier import bounded, yardstick
from ...selection.trial import Trial
from ..modelling.leaderboard import Leaderboard

VALIDATION_ONLY = Weights(stability=0, training=0, validation=1)


def explain_choice(board: Leaderboard, objective: Objective) -> tuple[Trial, Choice]:
    if (chosen := board.leader) is None:
        causes = " ".join(f"{row.model}: {row.objections[0].rstrip('.')}." for row in board.candidates[:-1])
        raise BadInput(f"No candidate could be measured. {causes} Check modelling.params and evaluation.metric.")
    rivals = [trial for trial in board.trials.values() if trial.score is not None]
    accurate = board.most_accurate or chosen
    given_up = (accurate.validation or 0.0) - (chosen.validation or 0.0)
    return chosen, Choice(
        weights=objective.weights,
        summary=_summary(chosen, accurate, board.trials.get(accurate.model), given_up, objective.weights),
        most_accurate=accurate.model,
        given_up=given_up,
        alternatives=tuple(_alternatives(rivals, yardstick([*board.settings, accurate]), objective)),
        left_out=board.left_out,
    )


def _summary(chosen: Trial, accurate: Trial, listed: Trial | None, given_up: float, weights: Weights) -> str:
    """`listed` is the setting that the scorecard shows for the family of the most accurate one."""
    ours, theirs = model_title(chosen.model), model_title(accurate.model)
    if accurate.model == chosen.model:
        theirs = "Another of its settings"
    elif listed is None or listed.validation != accurate.validation:
        theirs = f"Another setting of {theirs}"
    if chosen.objections:
        opening = f"No candidate is eligible, so the one with the highest business score, {ours}, was tested."
    else:
        opening = f"{ours} has the highest business score of the eligible candidates, {chosen.score:.3f}."
    if round(given_up, 3) <= 0:  # as it would be shown
        return f"{opening} No candidate is more accurate in validation, so the weights gave nothing up."
    if accurate.objections and not chosen.objections:
        because = f"it is not eligible. {' '.join(map(str, accurate.objections))}"
    elif accurate.gap > max(0.0, chosen.gap) and weights.stability:
        because = (
            f"it loses {accurate.gap:.3f} from training to validation, against {max(0.0, chosen.gap):.3f}, "
            f"and stability has {weights.stability / weights.total:.0%} of the weight."
        )
    elif weights.explainability and accurate.explainability < chosen.explainability:
        because = "it is harder to explain."
    else:
        because = "its training figure is lower."
    return f"{opening} {theirs} is more accurate in validation, by {given_up:.3f}, but {because}"


def _alternatives(rivals: Sequence[Trial], accurate: Trial, objective: Objective) -> Iterator[Alternative]:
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
        for weights in (weights for weights in path if weights.total > 0):
            weighed = (
                bounded(trial.weighed(weights), accurate, replace(objective, weights=weights)) for trial in rivals
            )
            winner = max(weighed, key=lambda trial: trial.standing).model
            if winner != rivals[0].model:
                if winner not in seen or number <= 1:
                    yield Alternative(weights=weights, model=winner)
                seen.add(winner)
                break
