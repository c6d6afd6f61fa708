"""The target: its task, its labels as typed, and the positive class."""

from typing import Literal

import numpy as np

from ...schemas.brief import DataSettings
from ...schemas.contract import Column, Target
from ...schemas.errors import BadInput, did_you_mean
from ...tables import number_text
from .facts import Facts

MOST_CLASSES = 500
MOST_NUMBERED_CLASSES = 10  # a whole-number target with more values is an amount
FEWEST_ROWS_A_CLASS = 2  # on average; with fewer, the values are amounts or names
YES = frozenset({"1", "true", "t", "yes", "y"})
NO = frozenset({"0", "-1", "false", "f", "no", "n"})

LabelType = Literal["text", "integer", "float", "boolean"]


def settle_target(column: Column, facts: Facts, settings: DataSettings) -> tuple[Target, np.ndarray]:
    """The target, and its class codes or numbers. `facts` covers only rows that have one."""
    name = column.name
    _refuse_unusable(column, facts)
    if _is_regression(column, facts, settings.task):
        if settings.positive is not None:
            raise BadInput(
                f"data.positive names a class, but '{name}' is a number to predict. "
                "Remove data.positive, or set data.task to classification."
            )
        return Target(name=name, task="regression"), facts.values
    _refuse_too_many_classes(column, facts, settings.task)
    labels, label_type, y = _classes(facts)
    if len(labels) > 2:
        if settings.positive is not None:
            raise BadInput(f"data.positive needs two classes, and '{name}' has {len(labels)}. Remove data.positive.")
        return Target(name=name, task="multiclass", labels=labels, label_type=label_type), y
    if _positive_place(column, labels, y, settings.positive) == 0:
        labels, y = labels[::-1], 1 - y
    return Target(name=name, task="binary", labels=labels, label_type=label_type), y


def _refuse_unusable(column: Column, facts: Facts) -> None:
    name = column.name
    if not facts.filled:
        raise BadInput(f"The target '{name}' is blank in every row. Training needs rows whose outcome is known.")
    if column.type == "date":
        raise BadInput(f"The target '{name}' is a date. Predict a class or a number, such as the days until that date.")
    if facts.distinct == 1:
        raise BadInput(
            f"The target '{name}' has only one class or value, so there is nothing to learn. "
            "Add rows with another outcome, or check data.target."
        )


def _is_regression(column: Column, facts: Facts, task: str) -> bool:
    if task == "regression" and not facts.ordered:
        raise BadInput(
            f"data.task is regression, but the target '{column.name}' holds text. "
            "Set data.task to classification, or choose a number column."
        )
    if task != "auto":
        return task == "regression"
    if not facts.ordered or facts.distinct == 2:
        return False
    return not facts.whole or facts.distinct > min(MOST_NUMBERED_CLASSES, facts.filled / FEWEST_ROWS_A_CLASS)


def _refuse_too_many_classes(column: Column, facts: Facts, task: str) -> None:
    remedy = "Set data.task to regression." if facts.ordered else "Merge them into fewer, or check data.target."
    if facts.distinct > MOST_CLASSES:
        raise BadInput(
            f"The target '{column.name}' has {facts.distinct:,} different values, "
            f"and the limit is {MOST_CLASSES} classes. {remedy}"
        )
    if task == "auto" and facts.distinct > max(2, facts.filled / FEWEST_ROWS_A_CLASS):
        raise BadInput(
            f"The target '{column.name}' has {facts.distinct} different values in {facts.filled} rows, "
            f"so it is free text or a name, not a class. {remedy}"
        )


def _classes(facts: Facts) -> tuple[tuple[str, ...], LabelType, np.ndarray]:
    present = np.unique(facts.values)
    y = np.searchsorted(present, facts.values)
    if facts.levels is None:
        return tuple(number_text(value) for value in present.tolist()), "integer" if facts.whole else "float", y
    labels = tuple(str(level) for level in facts.levels[present])
    return labels, "boolean" if {label.casefold() for label in labels} == {"true", "false"} else "text", y


def _positive_place(column: Column, labels: tuple[str, ...], y: np.ndarray, asked: str | None) -> int:
    plain = [_plain(label) for label in labels]
    yes = next((place for place in (0, 1) if plain[place] in YES and plain[1 - place] in NO), None)
    if yes is None and column.type == "boolean":
        yes = 1
    if asked is None:
        return yes if yes is not None else int(2 * y.sum() <= len(y))
    if asked in labels:
        return labels.index(asked)
    if _plain(asked) in plain:
        return plain.index(_plain(asked))
    if yes is not None and _plain(asked) in YES | NO:
        return yes if _plain(asked) in YES else 1 - yes
    raise BadInput(
        f"data.positive is '{asked}', but the classes of '{column.name}' are '{labels[0]}' and '{labels[1]}'."
        f"{did_you_mean(asked, labels) or ' Name one of them.'}"
    )


def _plain(label: str) -> str:
    try:
        return number_text(float(label))
    except ValueError:
        return " ".join(label.split()).casefold()
