"""The target: its task, its labels as typed, and the cells that belong to neither."""

from dataclasses import replace
from typing import Literal

import numpy as np

from ....measures.metrics import METRICS
from ....schemas.contract import Column, Target
from ....schemas.errors import BadInput
from ....schemas.findings import Code, Finding
from ....schemas.kinds import Number
from ....tables import counted, number_text
from ..facts import FEW_VALUES, Facts
from ..table import TypedTable, where_in_file
from ..verdicts import LeaveOut, Verdicts, apply, note
from .counts import falls_away, is_in_order
from .positive import positive_place

MOST_CLASSES = 500
ROWS_A_STRAY = 50  # in fewer rows, a value that occurs once says as much about the target as any other
MOST_STRAYS, STRAY_SHARE = 2, 0.002

LabelType = Literal["text", "integer", "float", "boolean"]


def settle_target(table: TypedTable) -> TypedTable:
    """With its target and `y`, and without the rows that have no usable one."""
    if (name := table.named.target) is None:
        return table
    facts, data = table.facts[name], table.brief.data
    _refuse_unusable(table.columns[name], facts)
    if facts.missing:
        message = f"{name} is blank in {facts.missing:,} of {table.rows:,} rows, which were left out."
        table = apply(table, [note(Code.MISSING_TARGET, "warning", name, message), LeaveOut(facts.blank)])
    lone = _lone_values(table.facts[name])
    is_number, why = _is_number(table, name, lone)
    table = (_as_number if is_number else _as_classes)(apply(table, filter(None, [why])), name, lone)
    assert table.target is not None
    if data.exposure and "exposure" not in table.target.kind.settings:
        raise BadInput(f"{name} has classes, and data.exposure needs a count or an amount. Remove it.")
    if data.population_rate is not None and "population_rate" not in table.target.kind.settings:
        raise BadInput(f"data.population_rate is the share of one of two classes, and {name} has not two. Remove it.")
    return table


def _lone_values(facts: Facts) -> np.ndarray:
    """The very few rows whose value is next to unique, in a target that otherwise has few values."""
    lone = np.zeros(len(facts.values), dtype=bool)
    most = min(len(lone) // ROWS_A_STRAY, max(MOST_STRAYS, int(STRAY_SHARE * len(lone))))
    if facts.distinct <= FEW_VALUES + most:
        values, place, rows = np.unique(facts.values, return_inverse=True, return_counts=True)
        rare = rows <= MOST_STRAYS
        if rows[rare].sum() > most and facts.ordered:  # beside a thin tail, only what no count could be is odd
            rare &= (values < 0) | (values % 1 != 0)
        if rows[rare].sum() <= most and 2 <= np.count_nonzero(~rare) <= FEW_VALUES:
            return rare[place]
    return lone


def _has_a_metric_of_numbers(table: TypedTable) -> bool:
    metric = METRICS.get(table.brief.evaluation.metric)
    return metric is not None and metric.tasks == (Number.task,)


def _is_number(table: TypedTable, name: str, lone: np.ndarray) -> tuple[bool, Finding | None]:
    """Whether the target is a number, and a finding where that is a guess."""
    facts, task = table.facts[name], table.brief.data.task
    if task == "regression" and not facts.ordered:
        remedy = "Set data.task to classification, or choose a number column."
        raise _refusal(table, name, f"data.task is regression, but the target '{name}' holds text. {remedy}")
    if task != "auto" or not facts.ordered:
        return task == "regression", None
    if (
        table.brief.modelling.loss != "auto"
        or _has_a_metric_of_numbers(table)
        or table.brief.data.exposure
        or (facts.distinct > FEW_VALUES and not lone.any())
    ):
        return True, None
    values = np.unique(usual := facts.values[~lone])
    if len(values) == 2 or (values % 1).any() or facts.mostly_distinct:
        return len(values) > 2, None
    has_shape = falls_away(usual)
    # A lone value counts as its nearest neighbour, so that the rows still line up with the inputs.
    tamed = values[np.searchsorted(values, facts.values).clip(max=len(values) - 1)]
    inputs = (known for column, known in table.inputs() if column.type in ("number", "category", "boolean"))
    if has_shape and is_in_order(tamed, inputs):
        message = (
            f"{name} looks like a count, so it is predicted as a number. "
            'If its values are codes for classes, set data.task = "classification".'
        )
        return True, note(Code.TARGET, "info", name, message)
    cause = "the inputs do not put them in order" if has_shape else "they do not grow rarer as counts do"
    message = (
        f"The {len(values)} whole numbers in {name} are taken as classes, since {cause}. "
        'If they are amounts or counts, set data.task = "regression".'
    )
    return False, note(Code.TARGET, "info", name, message)


def _as_number(table: TypedTable, name: str, lone: np.ndarray) -> TypedTable:
    if table.brief.data.positive is not None:
        raise BadInput(
            f"data.positive names a class, but '{name}' is a number to predict. "
            "Remove data.positive, or set data.task to classification."
        )
    y = table.facts[name].values
    uncountable = (y < 0) | (y != np.floor(y))
    count = not uncountable[~lone].any() and (falls_away(y[~lone]) or set(np.unique(y[~lone])) == {0, 1})
    if count:
        table = apply(table, _strays(table, name, uncountable, "that cannot be a count"))
    return replace(table, target=Target(name=name, task="regression", count=count), y=table.facts[name].values)


def _as_classes(table: TypedTable, name: str, lone: np.ndarray) -> TypedTable:
    if lone.any():
        values, is_text = table.facts[name].values, not table.facts[name].ordered
        usual = np.unique(values[~lone])
        # Among many classes, one more is only a rare class, unless its number is out of line.
        in_line = ~lone | is_text | ((values % 1 == 0) & (values >= usual[0] - 1) & (values <= usual[-1] + 1))
        strays = lone if len(usual) == 2 else ~in_line
        table = apply(table, _strays(table, name, strays, f"outside its {len(usual)} classes"))
    _refuse_too_many_classes(table, name)
    labels, label_type, y = _classes(table.facts[name])
    if len(labels) > 2:
        if table.brief.data.positive is not None:
            raise BadInput(f"data.positive needs two classes, and '{name}' has {len(labels)}. Remove data.positive.")
        return replace(table, target=Target(name=name, task="multiclass", labels=labels, label_type=label_type), y=y)
    place, is_guess = positive_place(table.columns[name], labels, y, table.brief)
    if place == 0:
        labels, y = labels[::-1], 1 - y
    target = Target(name=name, task="binary", labels=labels, label_type=label_type)
    if is_guess:
        message = (
            f"Nothing tells which class of {name} you are looking for, so '{target.positive}' is taken as positive. "
            "Name the right one in data.positive."
        )
        table = apply(table, [note(Code.POSITIVE_CLASS, "info", name, message)])
    return replace(table, target=target, y=y)


def _strays(table: TypedTable, name: str, strays: np.ndarray, what: str) -> Verdicts:
    if strays.any():
        cells = table.cells(name, strays)
        message = (
            f"{name} has a value {what} in {counted(int(strays.sum()), 'row')}, left out as mistyped "
            f"({where_in_file(cells)}). Correct it in the source."
        )
        yield note(Code.OUTLIER, "warning", name, message, cells)
        yield LeaveOut(strays)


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


def _refuse_too_many_classes(table: TypedTable, name: str) -> None:
    facts = table.facts[name]
    values = f"The target '{name}' has {facts.distinct:,} different values"
    remedy = "Set data.task to regression." if facts.ordered else "Merge them into fewer, or check data.target."
    if facts.distinct > MOST_CLASSES:
        raise _refusal(table, name, f"{values}, and the limit is {MOST_CLASSES} classes. {remedy}")
    if table.brief.data.task == "auto" and facts.distinct > 2 and facts.mostly_distinct:
        raise _refusal(
            table, name, f"{values} in {facts.filled} rows, so it is free text or a name, not a class. {remedy}"
        )


def _refusal(table: TypedTable, name: str, message: str) -> BadInput:
    """Where reading said why the target's numbers became labels, that is the cause to give."""
    for finding in () if table.facts[name].ordered else table.findings:
        if (finding.column, finding.code, finding.severity) == (name, Code.LAYOUT, "warning"):
            return BadInput(f"The target {finding.message}", [finding])
    return BadInput(message)


def _classes(facts: Facts) -> tuple[tuple[str, ...], LabelType, np.ndarray]:
    present = np.unique(facts.values)
    y = np.searchsorted(present, facts.values)
    if facts.levels is None:
        return tuple(number_text(value) for value in present.tolist()), "integer" if facts.whole else "float", y
    labels = tuple(str(level) for level in facts.levels[present])
    return labels, "boolean" if {label.casefold() for label in labels} == {"true", "false"} else "text", y
