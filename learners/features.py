"""From a typed frame to a matrix of numbers and category codes."""

import calendar
from collections.abc import Sequence
from typing import Any, Literal, NotRequired, TypedDict, cast

import numpy as np
import pandas as pd

from ..schemas.contract import holds_code
from ..schemas.frames import array_of
from .encoding import median
from .levels import LEAST_ROWS, Levels, distinct_values, keys_of, places_in, value_places
from .time.past import Past, past_of
from .time.years import date_of, years_of
from .words.vocabulary import Vocabulary, term_matrix, unknown_words

DatePart = Literal["month", "weekday", "hour"]
TimePart = Literal["year", "trend", "past"]  # numbers that a fit makes of the time column
# Numbers that a fit makes of a text, or of a column of many levels. An adjusted rate allows for the other inputs.
LearnedPart = Literal["count", "rate", "adjusted rate", "words", "length"]
LEARNED_PARTS = frozenset(("count", "rate", "adjusted rate", "words", "length"))
PART_LEVELS: dict[DatePart, list[str]] = {
    "month": [calendar.month_name[month] for month in range(1, 13)],
    "weekday": list(calendar.day_name),
    "hour": [f"{hour:02}:00" for hour in range(24)],
}
FEW_LEVELS = 12  # up to here every level is kept, however rare
MANY_LEVELS = 32  # past this, the rarer levels reach a model by their counts, rates and words
OTHER = "any other"


class Lookup(TypedDict):
    levels: Levels
    figures: np.ndarray  # for each key, and last for a new value


class Words(TypedDict):
    vocabulary: Vocabulary
    weights: np.ndarray  # of each term


class Feature(TypedDict):
    """A column of the matrix. Stored as it is, so it holds only plain values."""

    column: str
    part: DatePart | TimePart | LearnedPart | None
    levels: list[str] | None  # None for a number; the code after the last level pools all others
    pooled: bool  # whether training rows had that last code
    fill: float | None  # what a gap becomes, where training had none to learn from
    monotone: NotRequired[int]  # of a number: 1 if the output may only rise with it, -1 if only fall
    codes: NotRequired[list[float]]  # the levels are these codes for missing of a number, and the pooled one is no code
    curve: NotRequired[list[list[float]]]  # years, and its value at each; before and after them it is held
    past: NotRequired[Past]
    lookup: NotRequired[Lookup]
    words: NotRequired[Words]
    signal: NotRequired[int]  # with many classes: the class, or past twenty the mix of classes, that it speaks of


def number_feature(column: str, fill: float | None) -> Feature:
    return Feature(column=column, part=None, levels=None, pooled=False, fill=fill)


def time_feature(column: str, part: TimePart, fill: float) -> Feature:
    return Feature(column=column, part=part, levels=None, pooled=False, fill=fill)


def learned_feature(column: str, part: LearnedPart) -> Feature:
    return Feature(column=column, part=part, levels=None, pooled=False, fill=0.0)


def is_learned(feature: Feature) -> bool:
    return feature["part"] in LEARNED_PARTS


def is_of_time(feature: Feature) -> bool:
    """Whether it is the time itself, its trend or a key's past, which are always known beforehand."""
    return "curve" in feature or "past" in feature


def columns_of(feature: Feature) -> list[str]:
    """The source columns that it reads."""
    if "lookup" in feature:
        return feature["lookup"]["levels"]["columns"]
    return [feature["column"], *(feature["past"]["keys"] if "past" in feature else ())]


def learn_feature(frame: pd.DataFrame, column: str, part: DatePart | None, most: int | None = MANY_LEVELS) -> Feature:
    values = frame.loc[:, column]
    gaps = bool(values.isna().any())
    if part is not None:
        levels = PART_LEVELS[part]
    elif pd.api.types.is_numeric_dtype(values):
        return number_feature(column, None if gaps else median(values.to_numpy()))
    else:
        levels = _common_levels(values, most)
    pooled = part is None and values.nunique() > len(levels)
    return Feature(
        column=column, part=part, levels=levels, pooled=bool(pooled), fill=None if gaps else float(len(levels))
    )


def learn_codes(frame: pd.DataFrame, column: str, missing_codes: Sequence[float]) -> Feature | None:
    """Which code a number's blank was written as. None where all of its blanks are of one kind."""
    values = frame[column].to_numpy()
    rows = {code: holds_code(values, code).sum() for code in missing_codes}
    codes = sorted((code for code in rows if rows[code]), key=lambda code: -rows[code])
    if not codes or rows[codes[0]] == np.isnan(values).sum():
        return None
    levels = [f"{code:.10g}" for code in codes]
    return Feature(column=column, part=None, levels=levels, pooled=True, fill=float(len(codes)), codes=codes)


def _common_levels(values: pd.Series, most: int | None) -> list[str]:
    codes, levels = pd.factorize(values, sort=True)
    rows = np.bincount(codes + 1, minlength=len(levels) + 1)[1:]
    least = 1 if len(levels) <= FEW_LEVELS else LEAST_ROWS
    commonest = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows >= least)][:most]
    return [str(level) for level in levels[np.sort(commonest)]]


def encode(frame: pd.DataFrame, features: Sequence[Feature]) -> np.ndarray:
    matrix, shared = np.empty((len(frame), len(features)), order="F"), {}
    for index, feature in enumerate(features):
        column = _learned(frame, feature, shared) if is_learned(feature) else _encoded(frame, feature)
        matrix[:, index] = column if feature["fill"] is None else np.where(np.isnan(column), feature["fill"], column)
    return matrix


def _encoded(frame: pd.DataFrame, feature: Feature) -> np.ndarray:
    name, part, levels = feature["column"], feature["part"], feature["levels"]
    if "curve" in feature:
        return np.interp(years_of(_cells(frame, name)), feature["curve"][0], feature["curve"][1])
    if "past" in feature:
        return past_of(feature["past"], frame.loc[:, feature["past"]["keys"]], years_of(_cells(frame, name)))
    if part in PART_LEVELS:
        return part_codes(_cells(frame, name), part)
    values = array_of(frame, name)  # a Series of each column would be most of the time that one row takes
    if levels is None:
        return np.asarray(values, float)
    if "codes" in feature:
        held = [holds_code(values, code) for code in feature["codes"]]
        return np.select(held, list(range(len(held))), len(held))
    codes, distinct = distinct_values(values)
    known = {level: place for place, level in enumerate(levels)}
    return np.array([*(known.get(level, len(levels)) for level in distinct), np.nan])[codes]


def _learned(frame: pd.DataFrame, feature: Feature, shared: dict[object, Any]) -> np.ndarray:
    """The features of one column have the same values and words, which are looked up once and kept in `shared`."""
    column = feature["column"]
    if "words" in feature:
        if (column, "terms") not in shared:
            shared[column, "terms"] = term_matrix(feature["words"]["vocabulary"], _cells(frame, column))
        return shared[column, "terms"] @ feature["words"]["weights"]
    if "lookup" not in feature:
        return _cells(frame, column).astype("str").str.len().to_numpy(float, na_value=0)
    levels = feature["lookup"]["levels"]
    if (key := (*levels["columns"], None)) not in shared:
        for name, values in zip(levels["columns"], levels["values"], strict=True):
            if name not in shared:
                shared[name] = value_places(values, array_of(frame, name))
        shared[key] = places_in(levels["keys"], keys_of(levels["values"], [shared[name] for name in key[:-1]]))
    return feature["lookup"]["figures"][shared[key]]


def _cells(frame: pd.DataFrame, column: str) -> pd.Series:
    return cast(pd.Series, frame[column])


def unknown_share(frame: pd.DataFrame, features: Sequence[Feature], column: str) -> np.ndarray | None:
    """For each row: the share of its words that the model does not know, or else 1 if its value is new to it.

    NaN for a blank. None where nothing was learned from the column's words or values.
    """
    own, cells = [feature for feature in features if columns_of(feature) == [column]], _cells(frame, column)
    for feature in own:
        if "words" in feature:
            unknown, words = unknown_words(feature["words"]["vocabulary"], cells)
            return unknown / np.where(words > 0, words, np.nan)
    is_new = new_values(frame, own, column)
    return None if is_new is None else np.where(cells.isna(), np.nan, is_new)


def new_values(frame: pd.DataFrame, features: Sequence[Feature], column: str) -> np.ndarray | None:
    """Which rows have a value that has no rate. None where the column has no rates."""
    for feature in features:
        if "lookup" in feature and columns_of(feature) == [column]:
            return value_places(feature["lookup"]["levels"]["values"][0], array_of(frame, column)) < 0
    return None


def part_codes(dates: pd.Series, part: DatePart) -> np.ndarray:
    """January, Monday and midnight are 0."""
    numbers = getattr(dates.dt, "day_of_week" if part == "weekday" else part)
    return numbers.to_numpy(float, na_value=np.nan) - (part == "month")


def code_count(feature: Feature) -> int:
    return 0 if feature["levels"] is None else len(feature["levels"]) + 1


def feature_name(feature: Feature) -> str:
    if "past" in feature:
        return f"the past of {' and '.join(feature['past']['keys']) or 'the series'}"
    if "curve" in feature:
        return f"the trend over {feature['column']}" if feature["part"] == "trend" else feature["column"]
    if is_learned(feature):
        signal = f" ({feature['signal'] + 1})" if "signal" in feature else ""
        return f"{feature['part']} of {input_of(feature)}{signal}"
    return f"code in {feature['column']}" if "codes" in feature else input_name(feature["column"], feature["part"])


def input_of(feature: Feature) -> str:
    """What the user would call it. All that is learned from one column, or one pair of them, has one name."""
    return " with ".join(columns_of(feature)) if is_learned(feature) else feature_name(feature)


def input_name(column: str, part: str | None) -> str:
    return f"{part} of {column}" if part else column


def value_name(feature: Feature, value: float) -> str:
    """A cell of the matrix as the user would say it."""
    if np.isnan(value):
        return "blank"
    if feature["part"] == "year":
        return date_of(value)
    return f"{value:.10g}" if feature["levels"] is None else level_names(feature)[int(value)]


def level_names(feature: Feature) -> list[str]:
    return [*(feature["levels"] or ()), "none" if "codes" in feature else OTHER]
