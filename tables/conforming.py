"""Read one column of new rows by its stored contract."""

from collections.abc import Callable
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from ..schemas.contract import Column
from ..schemas.validation import rules_of
from .blocks import is_number
from .cells import Cells, text_series
from .dates import is_date, native_dates
from .drafts import dates_or_serials, native_numbers
from .kernels import may_hold
from .levels import LevelMatcher, categorical
from .numerals import plain_numbers, read_numerals, with_points
from .readings import Readings
from .records import Problem
from .words import MISSING_IN_NUMBERS, MISSING_IN_TEXT, NO, YES, fold


class ColumnReader:
    def __init__(self, column: Column) -> None:
        self.column = column
        self.kind = "id" if column.role in ("id", "group") else column.type

    def read(self, raw: pa.ChunkedArray, second: Callable[[], bool]) -> tuple[pd.Series, np.ndarray | None]:
        """The typed values and each row's problem. `second` says if the batch has decimal commas, or the day first."""
        if self.kind in ("id", "text"):
            return self._text(Cells.of(raw)), None
        if pa.types.is_dictionary(raw.type) and is_number(raw.type.value_type):
            raw = raw.cast(raw.type.value_type)
        values, problems = self._measures(raw, second) if self.kind in ("number", "date") else self._levels(raw)
        for rule in rules_of(self.column):
            if rule.setting != "unique":  # a row's result never depends on the rows beside it
                problems[rule.broken_by(values).to_numpy() & (problems != Problem.UNREADABLE)] = Problem.RULE_BROKEN
        return values, problems

    def has_forms(self, raw: pa.ChunkedArray) -> bool:
        """Whether these are numbers or dates that must be read from text."""
        return (self.kind == "number" and not is_number(raw.type)) or (self.kind == "date" and not is_date(raw.type))

    def readings(self, cells: Cells) -> Readings:
        if self.kind == "date":
            return dates_or_serials(cells.values)
        numerals = read_numerals(cells.values)
        if self._is_share and not self.column.percent and numerals.percent.any():
            scale = np.where(numerals.percent, 100, 1)  # training had 0.089 where this batch shows 8.9%
            return Readings(
                *(np.round(side / scale, 15) for side in (numerals.readings.first, numerals.readings.second))
            )
        return numerals.readings

    @property
    def _is_share(self) -> bool:
        return (
            self.column.low is not None
            and self.column.high is not None
            and -1 <= self.column.low <= self.column.high <= 1
        )

    def _text(self, cells: Cells) -> pd.Series:
        if self.kind == "id" or not self.column.missing_words:
            return text_series(cells.rows())
        missing, _ = cells.spelled_as({"", *self.column.missing_words})
        return text_series(cells.rows(), cells.by_row(missing))

    def _measures(self, raw: pa.ChunkedArray, second: Callable[[], bool]) -> tuple[pd.Series, np.ndarray]:
        column = self.column
        values, unreadable = self._quickly(raw, second), np.zeros(len(raw), bool)
        if values is None:
            values, unreadable = self._parsed(Cells.of(raw), second)
        problems = np.zeros(len(values), np.int8)
        if self.kind == "number":
            unreadable |= np.isinf(values)
            values[unreadable | np.isin(values, column.missing_codes)] = np.nan
            if column.low is not None and column.high is not None:
                problems[(values < column.low) | (values > column.high)] = Problem.OUT_OF_RANGE
        problems[np.isnan(values)] = Problem.BLANK
        problems[unreadable] = Problem.UNREADABLE
        return pd.Series(values, copy=False), problems

    def _quickly(self, raw: pa.ChunkedArray, second: Callable[[], bool]) -> np.ndarray | None:
        if not self.has_forms(raw):
            return native_numbers(raw) if self.kind == "number" else native_dates(raw).copy()
        if self.kind == "date":
            return None
        raw, commas = with_points(raw)
        numbers = plain_numbers(raw)
        return None if numbers is None or (may_hold(raw, ".") and second() != commas) else numbers

    def _parsed(self, cells: Cells, second: Callable[[], bool]) -> tuple[np.ndarray, np.ndarray]:
        readings = self.readings(cells)
        values = readings.settled(bool((readings.open & (cells.counts > 0)).any()) and second())
        words = self.column.missing_words
        if self.kind == "date" and words:
            values[cells.spelled_as(words, ~np.isnan(values))[0]] = np.datetime64("NaT", "s")
        missing, _ = cells.spelled_as(MISSING_IN_NUMBERS.union(words), np.isnan(values))
        if (self.column.low, self.column.high) == (0, 1):
            for number, answers in enumerate((NO, YES)):
                values[cells.spelled_as(answers, np.isnan(values))[0]] = number
        return cells.by_row(values), cells.by_row(np.isnan(values) & ~missing)

    @cached_property
    def _matcher(self) -> LevelMatcher:
        return LevelMatcher(self.column.levels)

    def _levels(self, raw: pa.ChunkedArray) -> tuple[pd.Series, np.ndarray]:
        cells, levels = Cells.of(raw, encode=True), self.column.levels
        stored_missing = {"", *self.column.missing_words}
        unseen: dict[str, int] = {}
        codes = np.full(len(cells.values), -1, np.int32)
        for place, spelling in zip(
            np.flatnonzero(cells.counts), cells.values.filter(cells.counts > 0).to_pylist(), strict=True
        ):
            code = self._matcher.code(spelling)
            if (
                code is None
                and (word := fold(spelling)) not in stored_missing
                and not (levels and word in MISSING_IN_TEXT)
            ):
                code = unseen.setdefault(spelling, len(levels) + len(unseen))
            if code is not None:
                codes[place] = code
        problems = np.where(codes < 0, Problem.BLANK, Problem.NONE).astype(np.int8)
        if levels:
            problems[codes >= len(levels)] = Problem.UNSEEN
        return categorical(cells.by_row(codes), [*levels, *unseen]), cells.by_row(problems)
