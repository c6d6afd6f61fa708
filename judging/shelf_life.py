"""Whether rows are later than a model was shown to last, or from a season that it has never seen."""

import calendar
from collections.abc import Iterator
from datetime import date

import numpy as np
import pandas as pd

from ..schemas.frames import array_of
from ..schemas.life import Life
from ..tables.names import joined


def late_warning(life: Life) -> str:
    return f"later than {life.retrain_by}, by when the model was to be retrained"


def days_of(time_column: str | None, frame: pd.DataFrame) -> np.ndarray:
    """Each row's day, or nothing where the rows have no date."""
    times = array_of(frame, time_column) if time_column and time_column in frame else np.empty(0)
    return np.asarray(times).astype("M8[D]") if times.dtype.kind == "M" else np.empty(0, "M8[D]")


def late_rows(life: Life | None, time_column: str | None, frame: pd.DataFrame) -> dict[str, np.ndarray]:
    """A warning's words, and the rows that it is for."""
    if life is None or not (late := days_of(time_column, frame) > np.datetime64(life.retrain_by)).any():
        return {}
    return {late_warning(life): late}


def age_cautions(life: Life | None, days: np.ndarray, today: date) -> Iterator[str]:
    """For a whole batch, by the days of its rows. One with no dates is taken as today's."""
    if life is None:
        return
    days = days[~np.isnat(days)]
    if late := np.count_nonzero(days > np.datetime64(life.retrain_by)):
        share = "Every row is" if late == len(days) else f"{late:,} of the {len(days):,} rows are"
        yield f"The model is past its shelf life: it was to be retrained by {life.retrain_by}. {share} later."
    elif not len(days) and today > life.retrain_by:
        yield f"The model is past its shelf life: it was to be retrained by {life.retrain_by}."
    months = np.unique(days.astype("M8[M]")).astype(np.int64) % 12 + 1
    names = dict.fromkeys(calendar.month_name[month] for month in months)
    if unseen := [name for name in names if name in life.unseen_months]:
        yield f"The model has never seen {joined(unseen, 'or')}, so it cannot know how that season differs."
