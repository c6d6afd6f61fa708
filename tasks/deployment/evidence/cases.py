"""Where the mistakes lie on the strongest inputs."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from ....measures.outcome import Outcome
from ....schemas.evidence import CaseAxis, CaseMap, Point
from ...data_understanding.bands import OTHER, describe_bands

MOST_CASES = 600
MOST_LEVELS = 6
SPREAD = 0.32  # how far from its level's place a case may be drawn
BULK = (0.02, 0.98)  # a few numbers far outside these quantiles would squeeze the rest into a corner
FAR_OFF = 0.9  # a predicted number counts as a mistake when its error is past this quantile


def bands_of(values: pd.Series, most: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """As `describe_bands`, but parts of the calendar keep their order, and none is pooled."""
    if isinstance(values.dtype, pd.CategoricalDtype) and values.dtype.ordered and not values.hasnans:
        used = values.cat.remove_unused_categories().cat
        if len(used.categories) <= MOST_LEVELS + 1:
            return used.codes.to_numpy(np.intp), tuple(map(str, used.categories))
    codes, labels = describe_bands(values, most)
    is_pooled = OTHER in labels and values.loc[codes == labels.index(OTHER)].nunique() > 1
    return codes, tuple("a rarer value" if is_pooled and label == OTHER else label for label in labels)


def sample_of(rows: np.ndarray, outcome: Outcome) -> np.ndarray:
    """A row that stands for more cases is likelier to be drawn, so that a picture shows the population's mix."""
    random = np.random.default_rng(0)
    if outcome.weight is not None and len(rows):
        rows = rows[random.random(len(rows)) * np.quantile(outcome.weight[rows], 0.95) < outcome.weight[rows]]
    return rows if len(rows) <= MOST_CASES else random.choice(rows, MOST_CASES, replace=False)


def map_cases(columns: Sequence[pd.Series], outcome: Outcome) -> CaseMap | None:
    """Right and wrong cases are sampled alike, so the picture shows their true mix."""
    if not columns:
        return None
    output = outcome.outputs[:, outcome.kind.watched].max(axis=1)
    second = columns[1] if len(columns) > 1 else pd.Series(output, name="The model's output")
    random = np.random.default_rng(0)
    (across, x), (up, y) = _axis(columns[0], random), _axis(second, random)
    shown = sample_of(np.flatnonzero(np.isfinite(x) & np.isfinite(y)), outcome)
    if not len(shown):
        return None
    missed, false_alarm = _mistakes(outcome)

    def points(kind: np.ndarray) -> tuple[Point, ...]:
        rows = shown[kind[shown]]
        return tuple(zip(x[rows].tolist(), y[rows].tolist(), strict=True))

    return CaseMap(
        across=across,
        up=up,
        right=points(~missed & ~false_alarm),
        missed=points(missed),
        false_alarms=points(false_alarm),
        not_shown=len(x) - len(shown),
    )


def _axis(values: pd.Series, random: np.random.Generator) -> tuple[CaseAxis, np.ndarray]:
    if values.dtype.kind in "fiu" and values.nunique() > MOST_LEVELS:
        numbers = values.to_numpy(float, na_value=np.nan)
        low, high = np.nanquantile(numbers, BULK)
        room = (high - low) / 2 or np.inf
        drawn = numbers.clip(low - room, high + room)
        return CaseAxis(column=str(values.name), clipped=not np.array_equal(drawn, numbers, equal_nan=True)), drawn
    codes, levels = bands_of(values, MOST_LEVELS)
    return CaseAxis(column=str(values.name), levels=levels), codes + random.uniform(-SPREAD, SPREAD, len(codes))


def _mistakes(outcome: Outcome) -> tuple[np.ndarray, np.ndarray]:
    if not outcome.kind.is_ranked:
        return outcome.actual != outcome.predicted, np.zeros(len(outcome.actual), bool)
    error = outcome.actual - outcome.predicted
    allowed = 0 if outcome.kind.has_classes else np.quantile(np.abs(error), FAR_OFF)
    return error > allowed, error < -allowed
