"""What is usual for an input: where its values lie, how the calendar moves it, and how to put it back."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..learners.features import Feature
from ..measures.periods import displaced, size_of
from ..schemas.building import Distance, Summary
from ..schemas.contract import Column, Contract
from ..schemas.monitoring import Bins, Habit, Reference, Size
from .bins import BLANK, OTHER, UNSEEN, bin_of, count_rows

# Only dated rows can show that an input follows the calendar. Without them its name is all there is to go by.
WORD = re.compile(r"[A-Z]+(?![a-z])|[A-Z]?[a-z]+")
CLOCK_NAME = re.compile(
    r"(\w+ )?(year|yr|quarter|qtr|month|mnth|week|weekday|day|season|period|cohort|vintage)"
    r"( (of|in) \w+| (no|nr|num|number|name|index))?"
)
GROWING_NAME = re.compile(
    r"\b(age|tenure|seniority|since|cum|cumulative|running|counter|lifetime|ltd|ytd|to date|mob|account length)\b"
    r"|\b(days|weeks|months|mths|years|yrs|time) (on|at|as|with|employed|active|open)\b"
)
IN_YEARS = re.compile(r"^(?!.*\b(days?|weeks?|months?|mths|hours?)\b).*\b(age|years|yrs)\b")
YEARS = (1900, 2100)
YEARS_IN_USE = 5  # how far ages may grow
SPANS_IN_USE = 5  # how many times over anything else may repeat the growth that training saw
SWINGS = 2.5  # a batch may be this much more unusual than any period of training
RANGE_MARGIN = 0.1
SEASONAL_SWING = 0.2
FEWEST_BINS = 5  # to judge a size by
ODD_FACTOR, UNIT_FACTOR, SURE_FACTOR = 1.5, 2.0, 5.0
SURE_ERRORS = 7  # a size's error is about twice its shape over the root of its rows


class Rescaling(NamedTuple):
    factor: float  # against the nearest period of training
    other_unit: bool  # nothing else is likely to explain it


@dataclass(frozen=True, repr=False, eq=False)
class UsualInput:
    column: Column
    bins: Bins  # of a date, those of one of its parts
    habit: Habit
    odd_share: float  # of the holdout's rows

    @property
    def blank_share(self) -> float:
        return max(self.bins.rows[BLANK] / sum(self.bins.rows), self.habit.blank)

    @property
    def unseen_share(self) -> float:
        return max(self.bins.rows[UNSEEN] / sum(self.bins.rows), self.odd_share - self.blank_share)

    @cached_property
    def _words(self) -> str:
        return " ".join(WORD.findall(self.column.name)).lower()

    @cached_property
    def is_clock(self) -> bool:
        """Whether it says when a row arose, so that every batch has values of its own."""
        if self.column.type == "date" or self.habit.clock or isinstance(self.column.built, Distance):
            return True
        whole = all(value == round(value) for value in self.habit.values) or not self.habit.sizes
        years = YEARS[0] <= (self.column.low or 0) <= (self.column.high or 0) <= YEARS[1]
        return years or (whole and not self.column.is_summary and bool(CLOCK_NAME.fullmatch(self._words)))

    @cached_property
    def growth(self) -> float:
        """How far time alone may carry a number: upwards, or if negative downwards."""
        span, by_name = self._span, 0.0
        if self.is_clock:
            return SPANS_IN_USE * max(span, 12)
        if isinstance(built := self.column.built, Summary):
            if built.follows_calendar:
                return SPANS_IN_USE * span * (-1 if built.statistic == "min" else 1)
        elif GROWING_NAME.search(self._words):
            by_name = YEARS_IN_USE if IN_YEARS.match(self._words) else SPANS_IN_USE * span
        by_trend = self.habit.trend * SPANS_IN_USE * self.habit.travel
        return max(by_name, by_trend) if by_name else by_trend

    @property
    def _span(self) -> float:
        return (self.column.high or 0.0) - (self.column.low or 0.0)

    @cached_property
    def deviation(self) -> float:
        """Of a number, with its wildest values left out."""
        return float(np.cov(self.habit.values, aweights=self.habit.shares, ddof=0)) ** 0.5 or 1.0

    @cached_property
    def reach(self) -> tuple[float, float]:
        """The range of training, widened by what the calendar may add."""
        low, high = self.column.low, self.column.high
        if low is None or high is None:
            return -math.inf, math.inf
        if self.is_clock:
            return low - max(self._span, 53), high + self.growth
        seasons_unseen = self.habit.swing >= SEASONAL_SWING and len(_seasons(self.habit.sizes)) < 12
        margin = self.habit.travel * seasons_unseen
        return low - margin + min(0.0, self.growth), high + margin + max(0.0, self.growth)

    def far_outside(self, numbers: np.ndarray) -> np.ndarray:
        margin = RANGE_MARGIN * self._span
        return (numbers < self.reach[0] - margin) | (numbers > self.reach[1] + margin)

    def count(self, values: pd.Series) -> np.ndarray:
        return count_rows(self.bins, values, self.column.levels)

    def shift(self, values: pd.Series) -> float:
        """How far a number has moved along its scale, measured on the middle of its values."""
        known, middle = values.dropna().to_numpy(), np.linspace(0.1, 0.9, 17)
        if not len(known) or not self.habit.values:
            return 0.0
        return float(np.mean(np.quantile(known, middle) - self.quantiles(middle)))

    def follows_calendar(self, values: pd.Series) -> bool:
        """Whether the passing of time is enough to explain how these values differ from training's."""
        if self.is_clock:
            return True
        allowed = SWINGS * self.habit.swing
        if self.growth and 0 < self.shift(values) / self.growth <= 1:
            return True
        return displaced(np.array(self.bins.rows), self.count(values)) < allowed

    def rescaling(self, numbers: np.ndarray, months: set[int]) -> Rescaling | None:
        """How much larger these numbers are than in any period like theirs, where that is more than chance."""
        size, whole = size_of(numbers), size_of(np.array(self.habit.values), np.array(self.habit.shares))
        if size is None or whole is None or not self.habit.sizes or self.is_clock:
            return None
        rows, first, last = np.count_nonzero(np.abs(numbers) > 0), self.habit.sizes[0], self.habit.sizes[-1]
        periods = self._periods_like(size, months, rows)
        means = [period.mean for period in periods]
        step = size.mean - float(np.clip(size.mean, min(means), max(means)))
        # What grew in training may go on growing before that is a surprise.
        grown = min(abs(last.mean - first.mean), math.log(UNIT_FACTOR)) if step * self.habit.trend > 0 else 0.0
        # The more periods there are, the more of chance their own range has already taken in.
        by_chance = SURE_ERRORS * max(size.shape, 0.1) / math.sqrt(rows) / (1 + math.log10(len(periods)))
        if abs(step) - grown / 2 < max(math.log(ODD_FACTOR), by_chance):
            return None
        same_shape, beyond = size.shape > 0 and _is_shaped_like(size, periods, rows), abs(step) - grown
        if same_shape:
            sure = beyond >= math.log(SURE_FACTOR) or beyond >= max(math.log(UNIT_FACTOR), 2.5 * whole.shape)
            return Rescaling(math.exp(step), sure)
        stretched = size.shape * math.exp(size.mean - last.mean) > UNIT_FACTOR * last.shape
        if step * self.growth > 0 and not stretched:
            return None  # a count that grows by the day keeps its spread, where another unit would stretch it
        seen = [math.log(abs(value)) for value in self.habit.values if value]
        sure = beyond >= math.log(SURE_FACTOR) and not min(seen) <= size.mean <= max(seen)
        return Rescaling(math.exp(step), sure) if sure or beyond >= whole.shape else None

    def _periods_like(self, size: Size, months: set[int], rows: int) -> list[Size]:
        """Those of the batch's season, where training saw it. Of a number that grows, only the latest."""
        sizes = list(self.habit.sizes)
        if self.habit.trend and len(_seasons(sizes)) == 12:
            if not months or min(months) <= (sizes[-1].month or 0):
                # Early periods of a growing count are as small as later ones in a larger unit, but of another shape.
                return [sizes[-1], *(period for period in sizes if _is_shaped_like(size, [period], rows))]
            return [*_in_season(sizes[-12:], months), sizes[-1]]
        return _in_season(sizes, months)

    def quantiles(self, ranks: np.ndarray) -> np.ndarray:
        reached = np.cumsum(self.habit.shares)
        return np.array(self.habit.values)[np.searchsorted(reached, ranks * reached[-1]).clip(max=len(reached) - 1)]

    def restore(self, values: pd.Series) -> pd.Series:
        """These rows' values spread as they were in training, each changed no more than that needs."""
        random = np.random.default_rng(0)
        if self.column.type == "date":
            days = pd.to_timedelta(random.integers(365, size=len(values)), "D")
            return values.fillna(pd.Timestamp("2020-01-01")) + days
        restored = self._restore_levels if self.bins.edges is None else self._restore_numbers
        return pd.Series(restored(values, random), values.index)

    def _restore_numbers(self, values: pd.Series, random: np.random.Generator) -> np.ndarray:
        numbers, rows = values.to_numpy(float), len(values)
        if not self.habit.values:
            return np.full(rows, np.nan)
        blank = np.isnan(numbers)
        ranks = (pd.Series(numbers).sample(frac=1, random_state=0).rank(method="first").sort_index() - 0.5) / max(
            1, np.count_nonzero(~blank)
        )
        restored = self.quantiles(np.where(blank, random.random(rows), ranks))
        between = np.convolve(self.habit.values, [0.5, 0.5], "valid") if len(self.habit.values) > 1 else []
        in_place = np.searchsorted(between, numbers) == np.searchsorted(between, restored)
        restored = np.where(in_place & (numbers >= self.column.low) & (numbers <= self.column.high), numbers, restored)
        restored[np.lexsort((random.random(rows), ~blank))[: round(self.blank_share * rows)]] = np.nan
        return restored

    def _restore_levels(self, values: pd.Series, random: np.random.Generator) -> np.ndarray:
        found, cells = bin_of(self.bins, values, self.column.levels), values.to_numpy(object, copy=True)
        usual = np.array(self.bins.rows) / sum(self.bins.rows)
        shares = np.bincount(found, minlength=len(usual)) / len(found)
        leaving = np.flatnonzero(random.random(len(found)) * shares[found] > usual[found])
        if len(leaving):
            short = (usual - shares).clip(0)
            arrivals = random.choice(len(usual), len(leaving), p=short / short.sum())
            rare = sorted(set(self.column.levels) - set(self.bins.levels or ())) or [None]
            cells[leaving] = np.array([*(self.bins.levels or ()), None, None, None], dtype=object)[arrivals]
            elsewhere = leaving[np.isin(arrivals - len(usual), (OTHER, UNSEEN))]
            cells[elsewhere] = random.choice(np.array(rare, dtype=object), len(elsewhere))
        return cells


def _seasons(periods: Sequence[Size]) -> set[int]:
    return {period.month % 12 for period in periods if period.month is not None}


def _in_season(periods: list[Size], months: set[int]) -> list[Size]:
    near = {(month + step) % 12 for month in months for step in (-1, 0, 1)}
    return (
        [period for period in periods if _seasons([period]) & near] if near and near <= _seasons(periods) else periods
    )


def _is_shaped_like(size: Size, periods: Sequence[Size], rows: int) -> bool:
    margin, shapes = 1.4 + 2 / math.sqrt(rows), [period.shape for period in periods]
    return min(shapes) / margin <= size.shape <= max(shapes) * margin


def usual_inputs(reference: Reference, contract: Contract, features: Sequence[Feature]) -> dict[str, UsualInput]:
    """By column, the strongest first."""
    columns, bins = contract.by_name(), {bins.column: bins for bins in reference.inputs}
    typical = {features[typical.feature]["column"]: typical.values for typical in reference.typical}
    return {
        name: UsualInput(
            columns[name],
            bins[name],
            reference.habits.get(name) or _habit_from_bins(columns[name], bins[name], typical.get(name, ())),
            reference.odd_shares[name],
        )
        for name in {**typical, **bins}
    }


def _habit_from_bins(column: Column, bins: Bins, typical: tuple[float | None, ...]) -> Habit:
    """For a version that stored no habits: one value stands for each bin, a `typical` one where the bin has any."""
    if bins.edges is None or column.low is None or column.high is None:
        return Habit()
    edges, rows = np.array(bins.edges), np.array(bins.rows[:BLANK])
    values = np.array([column.low, *(edges[:-1] + edges[1:]) / 2, column.high][: len(rows)])
    if len(edges) >= FEWEST_BINS:  # the very ends may be wild
        values[-1] = min(column.high, 2 * edges[-1] - values[-2])
    for value in typical:
        if value is not None:
            values[np.searchsorted(edges, value)] = value
    shares = rows / max(1, rows.sum())
    size = size_of(values, shares) if np.count_nonzero(values) >= FEWEST_BINS else None
    return Habit(values=tuple(values), shares=tuple(shares), sizes=(size,) if size else ())
