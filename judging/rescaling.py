"""Whether a batch's numbers are larger or smaller than any period of training had them, as in another unit."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..measures.periods import seasons_of, size_of, with_unit
from ..schemas.monitoring import Size
from .usual import UsualInput

ODD_FACTOR, UNIT_FACTOR, SURE_FACTOR = 1.5, 2.0, 5.0
SURE_ERRORS = 7  # a size's error is about twice its shape over the root of its rows


class Rescaling(NamedTuple):
    factor: float  # against the nearest period of training
    other_unit: bool  # nothing else is likely to explain it


def find_rescaling(usual: UsualInput, numbers: np.ndarray, months: set[int]) -> Rescaling | None:
    """How much larger these numbers are than in any period like theirs, where that is more than chance."""
    size, whole = size_of(numbers), size_of(np.array(usual.profile.values), np.array(usual.profile.shares))
    if size is None or whole is None or not usual.profile.sizes or usual.is_clock:
        return None
    rows, first, last = int(with_unit(numbers).sum()), usual.profile.sizes[0], usual.profile.sizes[-1]
    periods = _periods_like(usual, size, months, rows)
    means = [period.mean for period in periods]
    step = size.mean - float(np.clip(size.mean, min(means), max(means)))
    # What grew in training may go on growing before that is a surprise.
    grown = abs(last.mean - first.mean) if step * usual.profile.trend > 0 else 0.0
    if step > 0:
        grown = max(grown, math.log1p(max(0.0, usual.growth_by_kind) / math.exp(last.mean)))
    grown = min(grown, math.log(UNIT_FACTOR))
    # The more periods there are, the more of chance their own range has already taken in.
    by_chance = SURE_ERRORS * max(size.shape, 0.1) / math.sqrt(rows) / (1 + math.log10(len(periods)))
    if abs(step) - grown / 2 < max(math.log(ODD_FACTOR), by_chance):
        return None
    same_shape, beyond = size.shape > 0 and _is_shaped_like(size, periods, rows), abs(step) - grown
    if same_shape:
        sure = beyond >= math.log(SURE_FACTOR) or beyond >= max(math.log(UNIT_FACTOR), 2.5 * whole.shape)
        return Rescaling(math.exp(step), sure)
    if usual.is_code:
        return None  # new codes lie beside the old ones, where another unit would keep their shape
    stretched = size.shape * math.exp(size.mean - last.mean) > UNIT_FACTOR * last.shape
    if step * usual.growth > 0 and not stretched:
        return None  # a count that grows by the day keeps its spread, where another unit would stretch it
    seen = [math.log(abs(value)) for value in usual.profile.values if value]
    sure = beyond >= math.log(SURE_FACTOR) and not min(seen) <= size.mean <= max(seen)
    return Rescaling(math.exp(step), sure) if sure or beyond >= whole.shape else None


def _periods_like(usual: UsualInput, size: Size, months: set[int], rows: int) -> list[Size]:
    """Those of the batch's season, where training saw it. Of a number that grows, only the latest."""
    sizes = list(usual.profile.sizes)
    if usual.profile.trend and len(seasons_of(sizes)) == 12:
        if not months or min(months) <= (sizes[-1].month or 0):
            # Early periods of a growing count are as small as later ones in a larger unit, but of another shape.
            return [sizes[-1], *(period for period in sizes if _is_shaped_like(size, [period], rows))]
        return [*_in_season(sizes[-12:], months), sizes[-1]]
    return _in_season(sizes, months)


def _in_season(periods: list[Size], months: set[int]) -> list[Size]:
    near = {(month + step) % 12 for month in months for step in (-1, 0, 1)}
    return (
        [period for period in periods if seasons_of([period]) & near]
        if near and {month % 12 for month in months} <= seasons_of(periods)
        else periods
    )


def _is_shaped_like(size: Size, periods: Sequence[Size], rows: int) -> bool:
    margin, shapes = 1.4 + 2 / math.sqrt(rows), [period.shape for period in periods]
    return min(shapes) / margin <= size.shape <= max(shapes) * margin
