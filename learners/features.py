"""From a typed frame to a matrix of numbers and category codes."""

import calendar
from collections.abc import Sequence
from typing import Literal, NotRequired, TypedDict

import numpy as np
import pandas as pd

from ..schemas.contract import holds_code
from .encoding import median
from .time.past import Past, past_of
from .time.years import date_of, years_of

DatePart = Literal["month", "weekday", "hour"]
TimePart = Literal["year", "trend", "past"]  # numbers that a fit makes of the time column
PART_LEVELS: dict[DatePart, list[str]] = {
    "month": [calendar.month_name[month] for month in range(1, 13)],
    "weekday": list(calendar.day_name),
    "hour": [f"{hour:02}:00" for hour in range(24)],
}
MOST_LEVELS = 250
FEW_LEVELS = 12  # up to here every level is kept, however rare
LEAST_ROWS_IN_A_LEVEL = 5
OTHER = "any other"


class Feature(TypedDict):
    """A column of the matrix. Stored as it is, so it holds only plain values."""

    column: str
    part: DatePart | TimePart | None
    levels: list[str] | None  # None for a number; the code after the last level pools all others
    pooled: bool  # whether training rows had that last code
    fill: float | None  # what a gap becomes, where training had none to learn from
    monotone: NotRequired[int]  # of a number: 1 if the output may only rise with it, -1 if only fall
    codes: NotRequired[list[float]]  # the levels are these codes for missing of a number, and the pooled one is no code
    curve: NotRequired[list[list[float]]]  # years, and its value at each; before and after them it is held
    past: NotRequired[Past]


def number_feature(column: str, fill: float | None) -> Feature:
    return Feature(column=column, part=None, levels=None, pooled=False, fill=fill)


def time_feature(column: str, part: TimePart, fill: float) -> Feature:
    return Feature(column=column, part=part, levels=None, pooled=False, fill=fill)


def is_of_time(feature: Feature) -> bool:
    """Whether it is the time itself, its trend or a key's past, which are always known beforehand."""
    return "curve" in feature or "past" in feature


def columns_of(feature: Feature) -> list[str]:
    """The source columns that it reads."""
    return [feature["column"], *(feature["past"]["keys"] if "past" in feature else ())]


def learn_feature(frame: pd.DataFrame, column: str, part: DatePart | None) -> Feature:
    values = frame.loc[:, column]
    gaps = bool(values.isna().any())
    if part is not None:
        levels = PART_LEVELS[part]
    elif pd.api.types.is_numeric_dtype(values):
        return number_feature(column, None if gaps else median(values.to_numpy()))
    else:
        levels = _common_levels(values.astype("category"))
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


def _common_levels(values: pd.Series) -> list[str]:
    rows = np.bincount(values.cat.codes.to_numpy(np.intp) + 1, minlength=len(values.cat.categories) + 1)[1:]
    least = 1 if np.count_nonzero(rows) <= FEW_LEVELS else LEAST_ROWS_IN_A_LEVEL
    commonest = np.argsort(-rows, kind="stable")[: min(MOST_LEVELS, np.count_nonzero(rows >= least))]
    return [str(level) for level in values.cat.categories[np.sort(commonest)]]


def encode(frame: pd.DataFrame, features: Sequence[Feature]) -> np.ndarray:
    matrix = np.empty((len(frame), len(features)), order="F")
    for index, feature in enumerate(features):
        column = _encoded(frame, feature)
        matrix[:, index] = column if feature["fill"] is None else np.where(np.isnan(column), feature["fill"], column)
    return matrix


def _encoded(frame: pd.DataFrame, feature: Feature) -> np.ndarray:
    values, part, levels = frame.loc[:, feature["column"]], feature["part"], feature["levels"]
    if "curve" in feature:
        return np.interp(years_of(values), *feature["curve"])
    if "past" in feature:
        return past_of(feature["past"], frame.loc[:, feature["past"]["keys"]], years_of(values))
    if part in PART_LEVELS:
        return part_codes(values, part)
    if levels is None:
        return values.to_numpy(float)
    if "codes" in feature:
        held = [holds_code(values.to_numpy(), code) for code in feature["codes"]]
        return np.select(held, list(range(len(held))), len(held))
    values = values.astype("category")
    places = pd.Index(levels, dtype="str").get_indexer(values.cat.categories)
    return np.append(np.where(places < 0, len(levels), places), np.nan)[values.cat.codes.to_numpy()]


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
    return f"code in {feature['column']}" if "codes" in feature else input_name(feature["column"], feature["part"])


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
