"""Dates as years with a fraction, which a model can use as a number and a reader can still place."""

from typing import Any

import numpy as np
import pandas as pd

YEAR_SECONDS = 365.2425 * 86_400
DAY = 86_400 / YEAR_SECONDS
FIRST_YEAR = 1970


def as_years(seconds: Any) -> Any:
    return FIRST_YEAR + seconds / YEAR_SECONDS


def years_of(dates: pd.Series) -> np.ndarray:
    """To the whole second, as a split counts time. NaN where a date is blank."""
    return as_years((dates.to_numpy("M8[s]") - np.datetime64(0, "s")) / np.timedelta64(1, "s"))


def date_of(year: float) -> str:
    return str(np.datetime64(round((year - FIRST_YEAR) * YEAR_SECONDS), "s").astype("M8[D]"))
