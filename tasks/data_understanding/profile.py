"""The description of a table, and of its strongest inputs against the target."""

import math

import numpy as np
import pandas as pd

from ...schemas.findings import Code
from ...schemas.profile import Band, Correlations, Histogram, InputView, Period, Pivot, Profile
from .bands import describe_bands
from .development import Development
from .ranks import rank_correlation
from .summaries import summarise

MOST_VIEWS = 12
MOST_BANDS = 8
MOST_PIVOT_BANDS = 5
MOST_CORRELATED = 10
MOST_CORRELATED_ROWS = 20_000
HISTOGRAM_BARS = 24
PRIVATE = (Code.IDENTIFIER, Code.FREE_TEXT)


def build_profile(development: Development, periods: tuple[Period, ...]) -> Profile:
    study, skills = development.study, development.skills()
    incomplete = np.zeros(study.rows, dtype=bool)
    for column, facts in study.inputs():
        if facts.missing and not column.is_summary:
            incomplete |= facts.blank
    numbers = [name for name in skills if study.columns[name].type == "number"]
    return Profile(
        rows=study.rows,
        incomplete_rows=int(incomplete.sum()),
        columns=tuple(summarise(column, study.facts[name]) for name, column in study.columns.items()),
        target_bands=_target_bands(development),
        periods=periods,
        skills=tuple(skills.items()),
        views=tuple(
            InputView(
                name=name,
                skill=skills[name],
                histogram=_histogram(development.values(name)) if name in numbers else None,
                bands=_bands(development, *_banded(development, name, MOST_BANDS)),
            )
            for name in list(skills)[:MOST_VIEWS]
        ),
        pivot=_pivot(development, *list(skills)[:2]) if len(skills) > 1 else None,
        correlations=_correlations(development, numbers[:MOST_CORRELATED]) if len(numbers) > 1 else None,
    )


def _banded(development: Development, name: str, most: int) -> tuple[np.ndarray, tuple[str, ...]]:
    study = development.study
    values = development.split.development.column(name)
    is_private = development.is_private(name)
    return describe_bands(values.astype("str") if is_private and not study.facts[name].ordered else values, most)


def _bands(development: Development, codes: np.ndarray, labels: tuple[str, ...]) -> tuple[Band, ...]:
    rows, classes = np.bincount(codes, minlength=len(labels)).tolist(), len(development.target.labels)
    if not classes:
        sums = np.bincount(codes, development.y)
        return tuple(Band(label=label, rows=rows[at], mean=sums[at] / rows[at]) for at, label in enumerate(labels))
    counts = np.bincount(codes * classes + development.y, minlength=len(labels) * classes).reshape(-1, classes).tolist()
    return tuple(Band(label=label, rows=rows[at], class_rows=tuple(counts[at])) for at, label in enumerate(labels))


def _target_bands(development: Development) -> tuple[Band, ...]:
    labels = development.target.labels
    if not labels:
        return _bands(development, *_banded(development, development.target.name, MOST_BANDS))
    classes = pd.Series(pd.Categorical.from_codes(development.y, pd.Index(labels)))
    bands = _bands(development, *describe_bands(classes, len(labels)))
    places = {label: place for place, label in enumerate(labels)}
    return tuple(sorted(bands, key=lambda band: places.get(band.label, len(labels))))


def _histogram(values: np.ndarray) -> Histogram | None:
    values = values[~np.isnan(values)]
    if not len(values) or not 0 < (span := float(np.ptp(values))) < math.inf:
        return None
    power = 10.0 ** math.floor(math.log10(span / HISTOGRAM_BARS))
    step = next(digit * power for digit in (1, 2, 5, 10) if digit * power * HISTOGRAM_BARS >= span)
    if (values == np.floor(values)).all():
        step = max(step, 1.0)
    bars = np.floor(np.round(values / step, 9))  # 0.3 / 0.1 is a hair under 3
    counts = np.bincount((bars - bars.min()).astype(int))
    edges = (bars.min() + np.arange(len(counts) + 1)) * step
    return Histogram(edges=tuple(float(f"{edge:.15g}") for edge in edges), counts=counts.tolist())


def _pivot(development: Development, down: str, across: str) -> Pivot:
    target, y = development.target, development.y
    down_codes, down_labels = _banded(development, down, MOST_PIVOT_BANDS)
    across_codes, across_labels = _banded(development, across, MOST_PIVOT_BANDS)
    label = None
    if target.labels:
        shown = 1 if target.task == "binary" else int(np.bincount(y).argmax())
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
    rows = development.split.development.rows[:: len(development.y) // MOST_CORRELATED_ROWS + 1]
    columns = [development.study.facts[name].values[rows] for name in names]
    lower = [[rank_correlation(one, other) for other in columns[: place + 1]] for place, one in enumerate(columns)]
    places = range(len(names))
    values = tuple(tuple(lower[max(one, other)][min(one, other)] for other in places) for one in places)
    return Correlations(names=tuple(names), values=values)
