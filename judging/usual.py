"""What is usual for an input: where its values lie, and how the calendar moves it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from ..learners.features import Feature, columns_of, is_learned
from ..measures.periods import displaced, seasons_of, size_of
from ..schemas.building import Distance, Summary
from ..schemas.contract import Column, Contract
from ..schemas.monitoring import Bins, InputProfile, Reference
from ..schemas.names import CLOCK_NAME, GROWING_NAME, IN_YEARS_NAME, is_named
from .bins import BLANK, UNSEEN, count_rows
from .novelty import UNKNOWN, count_unknown

YEARS = (1900, 2100)
DAYS_A_YEAR = 366
YEARS_IN_USE = 5  # how far ages may grow
SPANS_IN_USE = 5  # how many times over anything else may repeat the growth that training saw
SHIFT_ALLOWANCE = 2.5  # a batch may be this much more unusual than any period of training
USUAL_SHARE = 0.01  # of blanks or new levels in training, from which more of them are no surprise
RANGE_MARGIN = 0.1
SEASONAL_SHIFT = 0.2
FEWEST_BINS = 5  # to judge a size by


@dataclass(frozen=True, repr=False, eq=False)
class UsualInput:
    column: Column
    bins: Bins  # of a date, those of one of its parts
    profile: InputProfile
    odd_share: float  # of the holdout's rows
    novelty: Bins | None  # of a text or a long list
    features: Sequence[Feature]  # the model's
    is_code: bool  # the model looks its values up, and has an answer for one that it has not met

    @property
    def blank_share(self) -> float:
        return max(self.bins.rows[BLANK] / sum(self.bins.rows), self.profile.blank)

    @property
    def unseen_share(self) -> float:
        return max(self.bins.rows[UNSEEN] / sum(self.bins.rows), self.odd_share - self.blank_share)

    @property
    def is_text(self) -> bool:
        return self.bins.unknown == "words"

    @property
    def unknown_share(self) -> float:
        """Of its words, or else of its values."""
        return self.novelty.rows[UNKNOWN] / sum(self.novelty.rows) if self.novelty else self.unseen_share

    def unknown_in(self, values: pd.Series) -> float:
        rows = count_unknown(values, self.features)
        return rows[UNKNOWN] / rows.sum()

    def lost_share(self, values: pd.Series) -> float:
        """How much more of a text than usual is blank or unknown."""
        return max(0.0, self.unknown_in(values) + values.isna().mean() - self.unknown_share - self.blank_share)

    @property
    def takes_new_values(self) -> bool:
        """Whether it is an open list, such as of products."""
        return self.is_code or self.unseen_share >= USUAL_SHARE

    @cached_property
    def is_clock(self) -> bool:
        """Whether it says when a row arose, so that every batch has values of its own."""
        column = self.column
        if column.type == "date" or self.profile.clock or isinstance(column.built, Distance):
            return True
        return not column.is_summary and looks_like_clock(column.name, *self.ends)

    @cached_property
    def growth_by_kind(self) -> float:
        """As `growth`, from what the input is, and not from what its periods showed."""
        built, name = self.column.built, self.column.name
        if isinstance(built, Summary):
            return built.follows_calendar * SPANS_IN_USE * self._span * (-1 if built.statistic == "min" else 1)
        if is_named(name, GROWING_NAME):  # undated rows cannot show it, so the name is all there is to go by
            return YEARS_IN_USE if is_named(name, IN_YEARS_NAME) else SPANS_IN_USE * self._span
        return 0.0

    @cached_property
    def growth(self) -> float:
        """How far time alone may carry a number: upwards, or if negative downwards."""
        if self.is_clock:
            return SPANS_IN_USE * max(self._span, 12)
        by_kind, by_trend = self.growth_by_kind, self.profile.trend * SPANS_IN_USE * self.profile.mean_range
        return by_kind if by_kind * by_trend < 0 else max(by_kind, by_trend, key=abs)

    @cached_property
    def ends(self) -> tuple[float, float]:
        """A number's range in training. The contract has none for a summary of events, which may always grow."""
        low, high, values = self.column.low, self.column.high, self.profile.values or (0.0,)
        return values[0] if low is None else low, values[-1] if high is None else high

    @property
    def _span(self) -> float:
        return self.ends[1] - self.ends[0]

    @cached_property
    def deviation(self) -> float:
        """Of a number, with its wildest values left out."""
        return float(np.cov(self.profile.values, aweights=self.profile.shares, ddof=0)) ** 0.5 or 1.0

    @cached_property
    def reach(self) -> tuple[float, float]:
        """The range of training, widened by what the calendar may add."""
        low, high = self.column.low, self.column.high
        if low is None or high is None:
            return -math.inf, math.inf
        if self.is_clock:
            return low - max(self._span, 53), high + self.growth
        seasons_unseen = self.profile.period_shift >= SEASONAL_SHIFT and len(seasons_of(self.profile.sizes)) < 12
        margin = self.profile.mean_range * seasons_unseen
        return low - margin + min(0.0, self.growth), high + margin + max(0.0, self.growth)

    def far_outside(self, numbers: np.ndarray) -> np.ndarray:
        margin = RANGE_MARGIN * self._span
        return (numbers < self.reach[0] - margin) | (numbers > self.reach[1] + margin)

    def count(self, values: pd.Series, bins: Bins | None = None) -> np.ndarray:
        bins = bins or self.bins
        return count_unknown(values, self.features) if bins.unknown else count_rows(bins, values, self.column.levels)

    def shift(self, values: pd.Series) -> float:
        """How far a number has moved along its scale, measured on the middle of its values."""
        known, middle = values.dropna().to_numpy(), np.linspace(0.1, 0.9, 17)
        if not len(known) or not self.profile.values:
            return 0.0
        return float(np.mean(np.quantile(known, middle) - self.quantiles(middle)))

    def follows_calendar(self, values: pd.Series) -> bool:
        """Whether the passing of time is enough to explain how these values differ from training's."""
        if self.is_clock:
            return True
        allowed = SHIFT_ALLOWANCE * self.profile.period_shift
        if self.growth and 0 < self.shift(values) / self.growth <= 1:
            return True
        return displaced(np.array(self.bins.rows), self.count(values)) < allowed

    def quantiles(self, ranks: np.ndarray) -> np.ndarray:
        reached = np.cumsum(self.profile.shares)
        return np.array(self.profile.values)[np.searchsorted(reached, ranks * reached[-1]).clip(max=len(reached) - 1)]


def looks_like_clock(name: str, low: float, high: float) -> bool:
    """Years, or small numbers or levels under the name of a part of the calendar."""
    years = YEARS[0] <= low <= high <= YEARS[1]
    counted = all(float(end).is_integer() and 0 <= end <= DAYS_A_YEAR for end in (low, high))
    return years or (counted and is_named(name, CLOCK_NAME))


def usual_inputs(reference: Reference, contract: Contract, features: Sequence[Feature]) -> dict[str, UsualInput]:
    """By column, the strongest first."""
    columns, bins = contract.by_name(), {bins.column: bins for bins in (*reference.inputs, *reference.context)}
    typical = {features[typical.feature]["column"]: typical.values for typical in reference.typical}
    novelty = {each.column: each for each in reference.inputs if each.unknown}
    bins |= {each.column: each for each in reference.inputs if not each.unknown}
    codes = {name for feature in features for name in columns_of(feature)[0 if is_learned(feature) else 1 :]}
    return {
        name: UsualInput(
            columns[name],
            bins[name],
            reference.profiles.get(name) or _profile_from_bins(columns[name], bins[name], typical.get(name, ())),
            reference.odd_shares[name],
            novelty.get(name),
            features,
            name in codes,
        )
        for name in {**typical, **bins}
        if name in bins
    }


def _profile_from_bins(column: Column, bins: Bins, typical: tuple[float | None, ...]) -> InputProfile:
    """For a version that stored no profiles: one value stands for each bin, a `typical` one where the bin has any."""
    if bins.edges is None or column.low is None or column.high is None:
        return InputProfile()
    edges, rows = np.array(bins.edges), np.array(bins.rows[:BLANK])
    values = np.array([column.low, *(edges[:-1] + edges[1:]) / 2, column.high][: len(rows)])
    if len(edges) >= FEWEST_BINS:  # the very ends may be wild
        values[-1] = min(column.high, 2 * edges[-1] - values[-2])
    for value in typical:
        if value is not None:
            values[np.searchsorted(edges, value)] = value
    shares = rows / max(1, rows.sum())
    size = size_of(values, shares) if np.count_nonzero(values) >= FEWEST_BINS else None
    return InputProfile(values=tuple(values), shares=tuple(shares), sizes=(size,) if size else ())
