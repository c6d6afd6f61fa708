"""The positive class: the one of two that the business is looking out for."""

import numpy as np

from ....schemas.brief import Brief
from ....schemas.contract import Column
from ....schemas.criteria import Criterion
from ....schemas.errors import BadInput, did_you_mean
from ....schemas.names import CALM, EVENT, NEGATING_PREFIXES, NEGATION, NO, YES, words_of
from ....tables import number_text
from ..statistics import CHOICE_ERROR, chance_of_hits

ONE_CLASS_METRICS = frozenset({"precision", "recall", "specificity", "npv", "f1", "average_precision"})
CLEARLY_RARER = 0.4


def positive_place(column: Column, labels: tuple[str, ...], y: np.ndarray, brief: Brief) -> tuple[int, bool]:
    """Which of the two labels is positive, and whether that is a guess."""
    plain = [_plain(label) for label in labels]
    yes = next((place for place in (0, 1) if plain[place] in YES and plain[1 - place] in NO), None)
    if yes is None and column.type == "boolean":
        yes = 1
    if brief.data.positive is not None:
        return _asked_place(column.name, labels, brief.data.positive, yes), False
    if (known := _of_interest(labels) if yes is None else yes) is not None:
        return known, False
    if setting := _depending_on(brief):
        raise BadInput(
            f"{setting} depends on which class is positive, and nothing tells whether that is '{labels[0]}' or "
            f"'{labels[1]}' in '{column.name}'. Name the class that you are looking for in data.positive."
        )
    # Between classes of much the same size, a row more or less must not turn the choice round.
    first_is_rarer = 1 - y.mean() < CLEARLY_RARER or chance_of_hits(y.sum(), len(y), 0.5) < CHOICE_ERROR
    return int(not first_is_rarer), True


def _depending_on(brief: Brief) -> str | None:
    """A setting of the brief that would mean the opposite if the other class were positive."""
    goals = brief.evaluation
    criteria = {Criterion.parse(text).metric for text in goals.criteria}
    uses = {
        "evaluation.costs": "false_positive" in (goals.costs or ()),
        "evaluation.capacity": goals.capacity is not None,
        "evaluation.threshold": goals.threshold is not None,
        "evaluation.grades": goals.grades is not None,
        "data.population_rate": brief.data.population_rate is not None,
        "modelling.monotone": bool(brief.modelling.monotone),
        "evaluation.metric": goals.metric in ONE_CLASS_METRICS,
        "evaluation.criteria": bool(criteria & ONE_CLASS_METRICS),
        "data.protected": bool(brief.data.protected) and brief.data.favourable is None,
    }
    return next((setting for setting, used in uses.items() if used), None)


def _asked_place(name: str, labels: tuple[str, ...], asked: str, yes: int | None) -> int:
    if asked in labels:
        return labels.index(asked)
    if _plain(asked) in (plain := [_plain(label) for label in labels]):
        return plain.index(_plain(asked))
    if yes is not None and _plain(asked) in YES | NO:
        return yes if _plain(asked) in YES else 1 - yes
    raise BadInput(
        f"data.positive is '{asked}', but the classes of '{name}' are '{labels[0]}' and '{labels[1]}'."
        f"{did_you_mean(asked, labels) or ' Name one of them.'}"
    )


def _of_interest(labels: tuple[str, ...]) -> int | None:
    first, second = (words_of(label) for label in labels)
    leanings = [_leaning(first, second), _leaning(second, first)]
    return None if leanings[0] == leanings[1] else int(leanings[1] > leanings[0])


def _leaning(words: tuple[str, ...], other: tuple[str, ...]) -> int:
    """Above 0 where a label says that the event happened, and below 0 where it says that it did not.

    A negation alone says neither: one looks out for "illegal", but not for "non-smoker".
    """
    negated = any(map(NEGATION.fullmatch, words))
    if any("".join(words) == prefix + "".join(other) for prefix in NEGATING_PREFIXES) and len("".join(other)) > 2:
        negated, words = True, other
    sense = any(map(EVENT.fullmatch, words)) - any(map(CALM.fullmatch, words))
    return -sense if negated else sense


def _plain(label: str) -> str:
    try:
        return number_text(float(label))
    except ValueError:
        return " ".join(label.split()).casefold()
