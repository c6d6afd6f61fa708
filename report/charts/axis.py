"""An axis: its range and its labelled ticks."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Self

from ..figures import cell_value, number

MOST_STEPS = 6
MARGIN = 0.03
NEGLIGIBLE = 1e-200
UNITS = ((1e12, "T"), (1e9, "B"), (1e6, "M"), (1e3, "k"))
LEAST_ABBREVIATED = 10_000


@dataclass(frozen=True)
class Axis:
    title: str
    low: float
    high: float
    ticks: tuple[tuple[float, str], ...]
    ruled: bool = True  # whether its ticks run across the plot

    @classmethod
    def over(cls, title: str, values: Iterable[float], *, shares: bool = False) -> Self:
        """Spans the values, with round ticks. Shares are labelled as percentages."""
        finite = [value for value in values if math.isfinite(value)] or [0.0]
        low, high = min(finite), max(finite)
        if max(abs(low), abs(high)) < NEGLIGIBLE:
            low, high = 0.0, 1.0
        elif high - low <= 1e-6 * abs(high):
            low, high = low - abs(high) / 10, high + abs(high) / 10
        power = 10 ** math.floor(math.log10((high - low) / MOST_STEPS))
        step = next(digit * power for digit in (1, 2, 5, 10) if (high - low) / (digit * power) <= MOST_STEPS + 1e-9)
        # Only a round number within half a step is worth reaching out to.
        places = [tick * step for tick in range(math.ceil(low / step - 0.5), math.floor(high / step + 0.5) + 1)]
        margin = MARGIN * (high - low)
        low = places[0] if places[0] <= low + 1e-9 * step else low - margin
        high = places[-1] if places[-1] >= high - 1e-9 * step else high + margin
        labels = [f"{number(100 * place, 10)}%" for place in places] if shares else _labels(places, step)
        return cls(title, low, high, tuple(zip(places, labels, strict=True)))

    @classmethod
    def of_levels(cls, title: str, labels: Sequence[str]) -> Self:
        """The first label lies at 0, the next at 1, and so on."""
        return cls(title, -0.5, len(labels) - 0.5, tuple(enumerate(labels)), ruled=False)

    @classmethod
    def of_bars(cls, title: str, edges: Sequence[float]) -> tuple[Self, Sequence[float]]:
        """The axis of a histogram, and where its edges lie on it. Bars of unequal spans are drawn equally wide."""
        spans = [high - low for low, high in pairwise(edges)]
        if math.isclose(min(spans), max(spans), rel_tol=0.01):
            return cls.over(title, edges), edges
        every = math.ceil(len(spans) / (MOST_STEPS - 1))
        ticks = tuple((place, _labels([edges[place]], abs(edges[place]))[0]) for place in range(0, len(edges), every))
        return cls(title, -0.5, len(spans), ticks), range(len(edges))

    def share(self, value: float) -> float:
        return min(1.0, max(0.0, (value - self.low) / (self.high - self.low)))


def _labels(places: list[float], step: float) -> list[str]:
    largest = max(map(abs, places))
    unit, suffix = next((pair for pair in UNITS if largest >= pair[0] and step >= pair[0] / 10), (1, ""))
    if not LEAST_ABBREVIATED <= largest < 1e15:
        return [cell_value(place, 12) for place in places]
    return [f"{number(place / unit, 12)}{suffix if place else ''}" for place in places]
