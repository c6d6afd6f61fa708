"""The ways in which a model may use the date, each laid over training rows that are already prepared."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from ..learners.features import Feature, columns_of, encode, learn_feature, time_feature
from ..learners.levels import storable_values
from ..learners.preparation import Preparation
from ..learners.time.panel import Panel, Periods
from ..learners.time.past import learn_past, past_of
from ..learners.time.years import DAY, years_of
from ..learners.trend import learn_slope, trend_curve
from .dataset import Dataset

HALF_LIVES = 3  # in the span of the training rows
LEAST_SEASONAL = 0.2  # of the rows
CYCLE = 11 / 12  # years, from the first month of a cycle to its last


@dataclass(frozen=True)
class TimeForm:
    column: str
    reach: float  # the years ahead that a model is tested
    season: bool = False  # the month is an input, once the training rows cover a year
    held: bool = False  # the time is an input, held at its last value
    recency: bool = False  # recent rows weigh more
    trend: bool = False
    past: Periods | None = None

    @property
    def in_words(self) -> str:
        """Empty for the form that changes nothing."""
        whose = f"each {' and '.join(self.past.keys)}'s own" if self.past and self.past.keys else "the"
        ways = {
            f"starts from {whose} recent level and season": self.past,
            "carries the trend on, more and more faintly": self.trend,
            "knows the month": self.season,
            "follows changes up to its last training date": self.held,
            "gives recent rows more weight": self.recency,
        }
        *others, last = [words for words, used in ways.items() if used] or [""]
        return last and f"It {' and '.join(filter(None, [', '.join(others), last]))}."


@dataclass(frozen=True, repr=False, eq=False)
class Timed:
    preparation: Preparation
    X: np.ndarray
    shift: np.ndarray | None  # by row: what the learner's output is multiplied by, or has added
    recency: np.ndarray | None
    usable: np.ndarray  # a row with no past would teach the learner to make up for that


def lay_over(form: TimeForm, preparation: Preparation, X: np.ndarray, rows: Dataset) -> Timed:
    frame = rows.columns([form.column, *(form.past.keys if form.past else ())])
    years, usable = years_of(frame.loc[:, form.column]), np.ones(len(rows), dtype=bool)
    dated = years[~np.isnan(years)]
    if not len(dated) or not np.ptp(dated):
        return Timed(preparation, X, None, None, usable)
    first, last, multiplies = float(dated.min()), float(dated.max()), bool(rows.y.min() >= 0)
    has_season = form.season and may_add_season(preparation, form.column, dated)
    inputs = [learn_feature(frame, form.column, "month")] if has_season else []
    recency = 0.5 ** (HALF_LIVES * np.nan_to_num(last - years) / (last - first)) if form.recency else None
    shifts: list[Feature] = []
    keys = frame.iloc[:, 1:].apply(_without_rare_names) if form.past and form.past.keys else frame.iloc[:, 1:]
    if form.past and (panel := Panel.of(form.past, keys, years, rows.rates, rows.fitting_weight)):
        past = learn_past(panel, multiplies)
        shifts.append({**time_feature(form.column, "past", float(multiplies)), "past": past})
        known = ~np.isnan(past_of(past, keys, years))
        # Until a year has been seen the past has no season, which the learner would then count a second time.
        seasonal = known & (years >= panel.seasonal_from)
        are_enough = bool(seasonal.mean() >= LEAST_SEASONAL)
        known = seasonal if are_enough else known
        is_early = not are_enough and panel.means.shape[1] >= form.past.cycle > 1
        preparation, X = _beside_the_past(form, preparation, X, _of_the_calendar(X, years) if is_early else False)
        usable = known if known.any() and np.ptp(rows.y[known]) else usable
    elif form.trend:
        with_month, weight = preparation.with_time(inputs), rows.fitting_weight * (1 if recency is None else recency)
        matrix = np.insert(X, [preparation.direct] * len(inputs), encode(frame, inputs), axis=1)
        slope = learn_slope(matrix, with_month.levels, years, rows.rates, weight, multiplies)
        knots, heights = trend_curve(slope, first, last, form.reach)
        heights = np.exp(heights).tolist() if multiplies else heights
        shifts.append({**time_feature(form.column, "trend", float(multiplies)), "curve": [knots, heights]})
    if form.held:
        inputs.append({**time_feature(form.column, "year", last), "curve": [[first, last], [first, last]]})
    X = np.insert(X, [preparation.direct] * len(inputs), encode(frame, inputs), axis=1) if inputs else X
    preparation = preparation.with_time(inputs, shifts, multiplies)
    return Timed(preparation, X, encode(frame, shifts)[:, 0] if shifts else None, recency, usable)


def _beside_the_past(
    form: TimeForm, preparation: Preparation, X: np.ndarray, seasonal: np.ndarray | bool
) -> tuple[Preparation, np.ndarray]:
    """Without what the past already says. From the key or the season, a learner would learn the past's old errors."""
    assert form.past is not None
    keys, parts = set(form.past.keys), ("month", "weekday") if form.past.length == DAY else ("month",)
    said = [
        set(columns_of(each)) <= keys or (each["column"] == form.column and each["part"] in parts)
        for each in preparation.outputs
    ]
    kept = np.flatnonzero(~(np.array(said) | seasonal))
    if len(kept):
        return preparation.keeping(kept), X[:, kept]
    # A learner needs a column.
    constant: Feature = {**time_feature(form.column, "year", 0), "curve": [[0.0, 1.0], [0.0, 0.0]]}
    return preparation.keeping(kept).with_time([constant]), np.zeros((len(X), 1))


def _without_rare_names(key: pd.Series) -> pd.Series:
    """They may not be stored, and so count as new keys."""
    return key.where(key.isin(storable_values(key)))


def _of_the_calendar(X: np.ndarray, years: np.ndarray) -> np.ndarray:
    """Which columns vary mostly from date to date, as a temperature or a holiday does, and so stand for the season."""
    columns = pd.DataFrame(X)
    return np.asarray(2 * columns.groupby(years).transform("mean").var() > columns.var())


def may_add_season(preparation: Preparation, column: str, years: np.ndarray) -> bool:
    has_month = any((feature["column"], feature["part"]) == (column, "month") for feature in preparation.features)
    return not has_month and bool(np.fmax.reduce(years) - np.fmin.reduce(years) >= CYCLE)
