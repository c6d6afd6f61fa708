"""The column that puts the rows in order of time."""

import re

import numpy as np

from ...schemas.errors import BadInput
from ...schemas.findings import Code
from .facts import Facts
from .keys import name_words
from .study import Study

FEWEST_DATES = 10
LONGEST_SPAN_YEARS = 25
SECONDS_A_YEAR = 365.25 * 24 * 3600
BIRTH = re.compile(r"birth|\b(dob|born)\b")
YEAR_THEN_PERIOD = re.compile(r"\D*(\d{4})\D*(\d{1,3})")


def find_time_column(study: Study) -> str | None:
    """The brief's time column, or else the first date that can order the rows."""
    if study.brief.data.time is not None:
        return study.named.time
    dates = [
        (column.name, facts)
        for column, facts in study.inputs()
        if column.type == "date"
        and facts.distinct >= FEWEST_DATES
        and facts.high - facts.low < LONGEST_SPAN_YEARS * SECONDS_A_YEAR
        and not BIRTH.search(name_words(column.name))
    ]
    if complete := [name for name, facts in dates if not facts.missing]:
        return complete[0]
    if dates:
        name, facts = min(dates, key=lambda date: date[1].missing)
        message = (
            f"{name} is blank in {facts.missing:,} of {study.rows:,} rows, so the rows were not split by time. "
            "If it says when each row arose, name it in data.time: a random split flatters a model on dated rows."
        )
        study.note(Code.TIME_COLUMN, "warning", name, message)
    return None


def times_of(name: str, facts: Facts) -> np.ndarray:
    """A number for each row that grows with time, and NaN where it has none."""
    if facts.levels is None:
        return facts.values
    periods = [match for level in facts.levels if (match := YEAR_THEN_PERIOD.fullmatch(level))]
    if len(periods) < len(facts.levels):
        raise BadInput(
            f"data.time names '{name}', which holds text with no clear order. "
            "Name a column of dates, of numbers such as years, or of periods such as 2024-Q1."
        )
    return np.array([*(int(period[1]) * 1000 + int(period[2]) for period in periods), np.nan])[facts.values]


def note_time_column(study: Study, name: str) -> None:
    message = f"The rows are split by {name}: the latest are the holdout, and each fold is tested on later rows."
    if study.named.time is None:
        message += " Name another column in data.time, or set it to false for a random split."
    study.note(Code.TIME_COLUMN, "info", name, message)
    if undated := study.facts[name].missing:
        message = (
            f"{name} is blank in {undated:,} of {study.rows:,} rows. They are used for training, never for testing."
        )
        study.note(Code.TIME_COLUMN, "warning", name, message)
