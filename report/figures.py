"""Numbers and the names of metrics and models, as a reader sees them."""

import math
import re
from collections.abc import Sequence

from ..measures.metrics import METRICS
from ..schemas.results import Estimate

UNDEFINED = "n/a"
LONGEST_NAME = 80
LONGEST_CLASS = 40
LONGEST_TEXT = 400
BARE_CLASS = re.compile(r"[-+\d.]+|[a-z]|yes|no|true|false|ja|nein|oui|non|s[iíì]", re.IGNORECASE)
UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
MODEL_TITLES = {
    "oner": "One rule",
    "cart": "Decision tree",
    "c45": "C4.5 tree",
    "linear": "Linear model",
    "points": "Points scorecard",
    "naive_bayes": "Naive Bayes",
    "bagging": "Bagged trees",
    "forest": "Random forest",
    "adaboost": "AdaBoost",
    "boosting": "Gradient boosting",
    "svm": "Support vector machine",
    "neural": "Neural network",
    "vote": "Vote of models",
}


def metric_title(name: str) -> str:
    return METRICS[name].title


def metric_in_text(name: str) -> str:
    """The title as it stands inside a sentence."""
    return METRICS[name].in_text


def model_title(name: str) -> str:
    return MODEL_TITLES.get(name, name.replace("_", " ").capitalize())


def format_figure(name: str, value: float | None) -> str:
    """A share of cases as a percentage, an amount in its own units, and any other metric to three places."""
    if METRICS[name].unit == "share":
        return percent(value, 1)
    return number(value) if METRICS[name].unit == "amount" else decimal(value)


def interval(name: str, estimate: Estimate) -> str:
    if estimate.low is None or estimate.high is None:
        return UNDEFINED
    return f"{format_figure(name, estimate.low)} to {format_figure(name, estimate.high)}"


def decimal(value: float | None, places: int = 3) -> str:
    return UNDEFINED if value is None else f"{value:z,.{places}f}"


def percent(share: float | None, places: int = 0) -> str:
    """Never rounds "a few" to 0% or "nearly all" to 100%."""
    if share is None:
        return UNDEFINED
    while places < 4 and 0 < share < 1 and round(100 * share, places) in (0, 100):
        places += 1
    return f"{share:z,.{places}%}"


def number(value: float | None, digits: int = 3) -> str:
    """About `digits` significant digits, with every whole digit kept."""
    if value is None or not math.isfinite(value):
        return UNDEFINED
    if value == 0 or not 1e-5 <= abs(value) < 1e15:
        return f"{value:z.{digits}g}"
    text = f"{value:,.{max(0, digits - 1 - math.floor(math.log10(abs(value))))}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text


def cell_value(value: float, digits: int = 4) -> str:
    """A value of a column. Four digits get no separator, so that a year reads as one."""
    return number(value, digits).replace(",", "" if abs(value) < 10_000 else ",")


def count(amount: float, noun: str, plural: str = "") -> str:
    return f"{amount:,.0f} {noun if round(amount) == 1 else plural or f'{noun}s'}"


def short(name: str, longest: int = LONGEST_NAME) -> str:
    """Cut in the middle, since long names tend to differ at their ends."""
    if len(name) <= longest:
        return name
    tail = longest // 3
    return f"{name[: longest - tail - 1]}…{name[-tail:]}"


def quoted(label: str | None) -> str:
    return f"'{short(label or '')}'"


def class_name(target: str, label: str | None) -> str:
    """A class such as 1 or Yes says nothing without its column."""
    name = short(label or "", LONGEST_CLASS)
    return f"'{short(target, LONGEST_CLASS)} = {name}'" if BARE_CLASS.fullmatch(name) else f"'{name}'"


def printable(text: str) -> str:
    """Control characters written out, as \\x1b, so that they cannot steer a terminal or turn the text round."""
    return UNPRINTABLE.sub(lambda match: ascii(match[0]).strip("'"), text)


def listed(names: Sequence[str], most: int = 5) -> str:
    shown = [*names[:most], f"{len(names) - most:,} more"] if len(names) > most else list(names)
    return " and ".join(filter(None, [", ".join(shown[:-1]), *shown[-1:]]))
