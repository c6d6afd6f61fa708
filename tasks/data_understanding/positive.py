"""The positive class: the one of two that the business is looking out for."""

import math
import re

import numpy as np

from ...schemas.brief import Brief
from ...schemas.contract import Column
from ...schemas.criteria import Criterion
from ...schemas.errors import BadInput, did_you_mean
from ...tables import number_text
from .keys import name_words

YES = frozenset({"1", "true", "t", "yes", "y"})
NO = frozenset({"0", "-1", "false", "f", "no", "n"})
NEGATION = re.compile(r"no[nt]?|never|without|none|(did|does|is|was)nt?|nicht|keine?|pas")
NEGATING_PREFIXES = ("non", "not", "no", "un", "in", "im", "il", "ir", "dis", "ab")
# What happens to a case, and what it is called when nothing does. Each is matched against a whole word.
EVENT = re.compile(
    r"yes|pos(itive)?|present|bad|default\w*|delinquent|late|overdue|arrears|charged?|chargeoff|written|bankrupt\w*|"
    r"fraud\w*|scam|spam|phishing|malicious|attack|fake|suspicious|anomal\w+|outlier|risky|churn\w*|attrit\w+|"
    r"leaver?s?|quit|resigned|exit(ed)?|terminated|cancel\w*|lapsed?|dropout|dropped|fail\w*|fault\w*|defect\w*|broken|"
    r"error|scrap|fire|dead|died|dies?|death|deceased|sick|ill|disease\w*|infected|malignant|cancer|relapsed?|"
    r"readmitted|poisonous|toxic|noshow|delayed|claim(ed)?|respond(ed|er)|converted|bought|buyer|purchased?|clicked"
)
CALM = re.compile(
    r"neg(ative)?|good|ok(ay)?|fine|normal|safe|clean|legit\w*|genuine|valid|ham|paid|repaid|current|performing|"
    r"solvent|creditworthy|retain\w*|stay\w*|remain\w*|renew\w*|loyal|active|existing|kept|satisfied|pass(ed)?|working|"
    r"compliant|alive|lived|living|surviv\w+|healthy|benign|control|edible|show(ed)?|ontime"
)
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
    margin = min(1.5 / math.sqrt(len(y)), 0.5 - CLEARLY_RARER)
    return int(y.mean() <= 0.5 + margin), True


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
    first, second = (name_words(label).split() for label in labels)
    leanings = [_leaning(first, second), _leaning(second, first)]
    return None if leanings[0] == leanings[1] else int(leanings[1] > leanings[0])


def _leaning(words: list[str], other: list[str]) -> int:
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
