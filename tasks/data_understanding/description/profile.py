"""The description of a table, and of its strongest inputs against the target."""

import math

import numpy as np
import pandas as pd

from ....measures.histogram import histogram
from ....schemas.kinds import Kind
from ....schemas.profile import Band, Correlations, InputView, Period, Pivot, Profile
from ..bands import describe_bands
from ..development import Development
from ..statistics import MOST_ROWS
from .summaries import summarise

MOST_VIEWS = 12
MOST_BANDS = 8
MOST_PIVOT_BANDS = 5
MOST_CORRELATED = 10


def build_profile(development: Development, periods: tuple[Period, ...]) -> Profile:
    table, skills = development.table, development.skills()
    incomplete = np.zeros(table.rows, dtype=bool)
    for column, facts in table.inputs():
        if facts.missing and not column.is_summary:
            incomplete |= facts.blank
    numbers = [name for name in skills if table.columns[name].type == "number"]
    return Profile(
        rows=table.rows,
        incomplete_rows=int(incomplete.sum()),
        columns=tuple(summarise(column, table.facts[name]) for name, column in table.columns.items()),
        target_bands=_target_bands(development),
        periods=periods,
        skills=tuple(skills.items()),
        views=tuple(
            InputView(
                name=name,
                skill=skills[name],
                histogram=histogram(development.values(name)) if name in numbers else None,
                bands=_bands(development, *_banded(development, name, MOST_BANDS)),
            )
            for name in list(skills)[:MOST_VIEWS]
        ),
        pivot=_pivot(development, *list(skills)[:2]) if len(skills) > 1 else None,
        correlations=_correlations(development, numbers[:MOST_CORRELATED]) if len(numbers) > 1 else None,
    )


def _banded(development: Development, name: str, most: int) -> tuple[np.ndarray, tuple[str, ...]]:
    table = development.table
    values = table.frame.loc[:, name].iloc[development.rows.rows]
    is_private = development.is_private(name) and not table.facts[name].ordered
    return describe_bands(values.astype("str") if is_private else values, most)


def _bands(development: Development, codes: np.ndarray, labels: tuple[str, ...]) -> tuple[Band, ...]:
    return as_bands(development.target.kind, development.rows.y, codes, labels)


def as_bands(kind: Kind, y: np.ndarray, codes: np.ndarray, labels: tuple[str, ...]) -> tuple[Band, ...]:
    """The target within each band."""
    sizes, totals = np.bincount(codes, minlength=len(labels)).tolist(), kind.totals(y, codes, len(labels)).tolist()
    return tuple(
        Band(label=label, rows=rows, class_rows=sums)
        if kind.has_classes
        else Band(label=label, rows=rows, mean=sums[0] / rows)
        for label, rows, sums in zip(labels, sizes, totals, strict=True)
    )


def _target_bands(development: Development) -> tuple[Band, ...]:
    labels = development.target.labels
    if not development.target.kind.has_classes:
        return _bands(development, *_banded(development, development.target.name, MOST_BANDS))
    classes = pd.Series(pd.Categorical.from_codes(development.rows.y, pd.Index(labels)))
    bands = _bands(development, *describe_bands(classes, len(labels)))
    places = {label: place for place, label in enumerate(labels)}
    return tuple(sorted(bands, key=lambda band: places.get(band.label, len(labels))))


def _pivot(development: Development, down: str, across: str) -> Pivot:
    target, y = development.target, development.rows.y
    down_codes, down_labels = _banded(development, down, MOST_PIVOT_BANDS)
    across_codes, across_labels = _banded(development, across, MOST_PIVOT_BANDS)
    label = None
    if target.kind.has_classes:
        shown = max(target.kind.watched, key=np.bincount(y, minlength=target.kind.classes).__getitem__)
        label, y = target.labels[shown], y == shown
    cell, shape = down_codes * len(across_labels) + across_codes, (len(down_labels), len(across_labels))
    rows, sums = (np.bincount(cell, weights, math.prod(shape)).reshape(shape) for weights in (None, y))
    return Pivot(
        down=down,
        across=across,
        label=label,
        down_labels=down_labels,
        across_labels=across_labels,
        values=tuple(
            tuple(total / count if count else None for total, count in zip(*line, strict=True))
            for line in zip(sums.tolist(), rows.tolist(), strict=True)
        ),
        rows=tuple(map(tuple, rows.tolist())),
    )


def _correlations(development: Development, names: list[str]) -> Correlations:
    rows = development.rows.rows[:: len(development.rows) // MOST_ROWS + 1]
    found = pd.DataFrame({name: development.table.facts[name].values[rows] for name in names}).corr("spearman")
    values = tuple(tuple(None if math.isnan(each) else each for each in row) for row in found.to_numpy().tolist())
    return Correlations(names=tuple(names), values=values)
