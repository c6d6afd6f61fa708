"""The target: its task, its labels as typed, and the cells that belong to neither."""

from typing import Literal

import numpy as np

from ...schemas.contract import Column, Target
from ...schemas.errors import BadInput
from ...schemas.findings import Code
from ...tables import counted, number_text
from .counts import falls_away, is_in_order
from .facts import Facts
from .positive import positive_place
from .study import Study, where_in_file

MOST_CLASSES = 500
MOST_NUMBERED_CLASSES = 10  # a whole-number target with more values is an amount
FEWEST_ROWS_A_CLASS = 2  # on average; with fewer, the values are amounts or names
ROWS_A_STRAY = 50  # in fewer rows, a value that occurs once says as much about the target as any other
MOST_STRAYS, STRAY_SHARE = 2, 0.002

LabelType = Literal["text", "integer", "float", "boolean"]


def settle_target(study: Study, name: str) -> None:
    """Give the study its target and `y`, leaving out the rows that have no usable one."""
    facts, read = study.facts[name], study.rows
    _refuse_unusable(study.columns[name], facts)
    if facts.missing:
        message = f"{name} is blank in {facts.missing:,} of {read:,} rows, which were left out."
        study.note(Code.MISSING_TARGET, "warning", name, message)
        study.leave_out(facts.blank)
    lone = _lone_values(study.facts[name])
    if _is_number(study, name, lone):
        _settle_number(study, name, lone)
    else:
        _settle_classes(study, name, lone)


def _lone_values(facts: Facts) -> np.ndarray:
    """The very few rows whose value is next to unique, in a target that otherwise has few values."""
    lone = np.zeros(len(facts.values), dtype=bool)
    most = min(len(lone) // ROWS_A_STRAY, max(MOST_STRAYS, int(STRAY_SHARE * len(lone))))
    if facts.distinct <= MOST_NUMBERED_CLASSES + most:
        values, place, rows = np.unique(facts.values, return_inverse=True, return_counts=True)
        rare = rows <= MOST_STRAYS
        if rows[rare].sum() > most and facts.ordered:  # beside a thin tail, only what no count could be is odd
            rare &= (values < 0) | (values % 1 != 0)
        if rows[rare].sum() <= most and 2 <= np.count_nonzero(~rare) <= MOST_NUMBERED_CLASSES:
            return rare[place]
    return lone


def _is_number(study: Study, name: str, lone: np.ndarray) -> bool:
    facts, task = study.facts[name], study.brief.data.task
    if task == "regression" and not facts.ordered:
        _refuse_misread(study, name)
        raise BadInput(
            f"data.task is regression, but the target '{name}' holds text. "
            "Set data.task to classification, or choose a number column."
        )
    if task != "auto" or not facts.ordered:
        return task == "regression"
    if study.brief.modelling.loss != "auto" or study.brief.data.exposure:
        return True
    usual = facts.values[~lone]
    values = np.unique(usual) if lone.any() or facts.distinct <= MOST_NUMBERED_CLASSES else None
    if values is None:
        return True
    if len(values) == 2:
        return False
    if (values % 1).any() or len(values) > len(usual) / FEWEST_ROWS_A_CLASS:
        return True
    has_shape = falls_away(usual)
    # A lone value counts as its nearest neighbour, so that the rows still line up with the inputs.
    tamed = values[np.searchsorted(values, facts.values).clip(max=len(values) - 1)]
    inputs = (known for column, known in study.inputs() if column.type in ("number", "category", "boolean"))
    if has_shape and is_in_order(tamed, inputs):
        message = (
            f"{name} looks like a count, so it is predicted as a number. "
            'If its values are codes for classes, set data.task = "classification".'
        )
        study.note(Code.TARGET, "info", name, message)
        return True
    cause = "the inputs do not put them in order" if has_shape else "they do not grow rarer as counts do"
    message = (
        f"The {len(values)} whole numbers in {name} are taken as classes, since {cause}. "
        'If they are amounts or counts, set data.task = "regression".'
    )
    study.note(Code.TARGET, "info", name, message)
    return False


def _settle_number(study: Study, name: str, lone: np.ndarray) -> None:
    if study.brief.data.positive is not None:
        raise BadInput(
            f"data.positive names a class, but '{name}' is a number to predict. "
            "Remove data.positive, or set data.task to classification."
        )
    y = study.facts[name].values
    uncountable = (y < 0) | (y != np.floor(y))
    count = not uncountable[~lone].any() and (falls_away(y[~lone]) or set(np.unique(y[~lone])) == {0, 1})
    if count:
        _leave_out_strays(study, name, uncountable, "that cannot be a count")
    study.target, study.y = Target(name=name, task="regression", count=count), study.facts[name].values


def _settle_classes(study: Study, name: str, lone: np.ndarray) -> None:
    column, facts, settings = study.columns[name], study.facts[name], study.brief.data
    if lone.any():
        usual, values = np.unique(facts.values[~lone]), facts.values
        # Among many classes, one more is only a rare class, unless its number is out of line.
        in_line = (
            ~lone | (not facts.ordered) | ((values % 1 == 0) & (values >= usual[0] - 1) & (values <= usual[-1] + 1))
        )
        _leave_out_strays(study, name, lone if len(usual) == 2 else ~in_line, f"outside its {len(usual)} classes")
        facts = study.facts[name]
    try:
        _refuse_too_many_classes(column, facts, settings.task)
    except BadInput:
        _refuse_misread(study, name)
        raise
    labels, label_type, y = _classes(facts)
    if len(labels) > 2:
        if settings.positive is not None:
            raise BadInput(f"data.positive needs two classes, and '{name}' has {len(labels)}. Remove data.positive.")
        study.target, study.y = Target(name=name, task="multiclass", labels=labels, label_type=label_type), y
        return
    place, is_guess = positive_place(column, labels, y, study.brief)
    if place == 0:
        labels, y = labels[::-1], 1 - y
    study.target, study.y = Target(name=name, task="binary", labels=labels, label_type=label_type), y
    if is_guess:
        message = (
            f"Nothing tells which class of {name} you are looking for, so '{study.target.positive}' is taken as "
            "positive. Name the right one in data.positive."
        )
        study.note(Code.POSITIVE_CLASS, "info", name, message)


def _leave_out_strays(study: Study, name: str, strays: np.ndarray, kind: str) -> None:
    if strays.any():
        cells = study.cells(name, strays)
        message = (
            f"{name} has a value {kind} in {counted(int(strays.sum()), 'row')}, left out as mistyped "
            f"({where_in_file(cells)}). Correct it in the source."
        )
        study.note(Code.OUTLIER, "warning", name, message, cells)
        study.leave_out(strays)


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


def _refuse_misread(study: Study, name: str) -> None:
    """Where reading said why the target's numbers became labels, that is the cause to give."""
    causes = [
        each for each in study.findings if (each.column, each.code, each.severity) == (name, Code.LAYOUT, "warning")
    ]
    if causes and study.columns[name].type != "number":
        raise BadInput(f"The target {causes[0].message}", causes[:1])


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
