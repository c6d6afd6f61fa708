"""Type a column's cells as its Column says. The training table and every batch go through here."""

from collections.abc import Callable, Mapping
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.contract import Column, blank_for
from ...schemas.frames import Array
from ...schemas.validation import ColumnRule, rules_of
from ..blocks import is_number, is_text
from ..records import Problem
from ..words import NO, YES
from .calendar_fit import OPEN_END, OPEN_START
from .cells import Cells, text_series
from .levels import LevelMatcher
from .parsing import Parsed, ParsedRows, ParsedText, parse_plain, parse_text, parse_typed
from .value_labels import labelled
from .zones import converted


class ColumnReader:
    def __init__(self, column: Column) -> None:
        self.column = column
        self.kind = "id" if column.role in ("id", "group") else column.type
        self._lone_levels: dict[str | None, tuple[pd.Categorical, np.ndarray]] = {}

    def read(
        self, raw: pa.ChunkedArray, second: Callable[[], bool], labels: Mapping[str, str]
    ) -> tuple[Array, np.ndarray | None]:
        """A batch's typed values and each row's problem.

        `second` says if it has decimal commas, or the day first. `labels` are those that its file gives the codes.
        """
        if self.kind in ("id", "text"):
            texts = self.text(Cells.of(raw)).array
            blanks = np.where(np.asarray(texts.isna()), Problem.BLANK, Problem.NONE).astype(np.int8)
            return texts, blanks if self.kind == "text" and blanks.any() else None
        if pa.types.is_dictionary(raw.type) and is_number(raw.type.value_type):
            raw = raw.cast(raw.type.value_type)
        values, problems = (
            self._read_measures(raw, second) if self.kind in ("number", "date") else self._read_levels(raw, labels)
        )
        for rule in self._rules:
            broken = rule.broken_by(pd.Series(values, copy=False)).to_numpy()
            problems[broken & (problems != Problem.UNREADABLE)] = Problem.RULE_BROKEN
        return values, problems

    def text(self, cells: Cells) -> pd.Series:
        if self.kind == "id" or not self.column.missing_words:
            return text_series(cells.rows())
        missing, _ = cells.spelled_as({"", *self.column.missing_words})
        return text_series(cells.rows(), cells.by_row(missing))

    def measures(self, parsed: Parsed, second: Callable[[], bool]) -> tuple[np.ndarray, np.ndarray]:
        """Each row's number or date, and whether its cell could not be read."""
        if isinstance(parsed, ParsedRows):
            values, unreadable = self._on_clock(parsed.values, parsed), np.zeros(len(parsed.values), bool)
        else:
            values, unreadable = self._settled(parsed, bool(parsed.votes.open) and second())
        if self.kind == "number":
            unreadable |= np.isinf(values)
            values = np.where(unreadable, np.nan, values) if unreadable.any() else values
            for code in self.column.missing_codes:
                values[values == code] = blank_for(code)
        elif self.column.open_ends:
            values = np.where(self.open_ends(values), np.datetime64("NaT", "us"), values)
        return values, unreadable

    def open_ends(self, dates: np.ndarray) -> np.ndarray:
        """The dates that stand for none."""
        ends = (dates < OPEN_START) | (dates >= OPEN_END)
        for day in self.column.missing_dates:
            ends |= dates.astype("datetime64[D]") == np.datetime64(day)
        return ends

    def level_codes(self, cells: Cells) -> tuple[np.ndarray, list[str]]:
        """For each spelling, its level's place or -1, and the unseen labels, whose places follow the levels."""
        unseen: dict[str, int] = {}
        codes = np.full(len(cells.values), -1, np.int32)
        used = cells.counts > 0
        for place, spelling in zip(np.flatnonzero(used), cells.values.filter(used).to_pylist(), strict=True):
            code = self._matcher.code(spelling)
            codes[place] = unseen.setdefault(spelling, len(self.column.levels) + len(unseen)) if code is None else code
        return codes, list(unseen)

    @cached_property
    def _rules(self) -> list[ColumnRule]:
        """Without `unique`: a row's result never depends on the rows beside it."""
        return [rule for rule in rules_of(self.column) if rule.setting != "unique"]

    @cached_property
    def _dtype(self) -> pd.CategoricalDtype:
        return pd.CategoricalDtype(pd.Index(self.column.levels, dtype="str"))

    @cached_property
    def _matcher(self) -> LevelMatcher:
        return LevelMatcher(self.column)

    def _on_clock(self, values: np.ndarray, parsed: Parsed) -> np.ndarray:
        if parsed.marks is None:
            return values
        times = converted(values, parsed.marks, self.column.clock, self.column.other_zones)
        return np.where(self.open_ends(values), values, times) if self.column.open_ends else times

    def _settled(self, parsed: ParsedText, second: bool) -> tuple[np.ndarray, np.ndarray]:
        column, cells = self.column, parsed.cells
        values, missing = self._on_clock(parsed.ways.settled(second), parsed), parsed.missing(column.missing_words)
        values[missing] = np.nan if self.kind == "number" else np.datetime64("NaT", "s")
        if column.low is not None and column.high is not None and -1 <= column.low <= column.high <= 1:
            if not column.percent:  # training had 0.089 where this batch shows 8.9%
                values[parsed.percent] = np.round(values[parsed.percent] / 100, 15)
            for number, answers in enumerate((NO, YES) if (column.low, column.high) == (0, 1) else ()):
                values[cells.spelled_as(answers, np.isnan(values))[0]] = number
        return cells.by_row(values), cells.by_row(np.isnan(values) & ~missing)

    def _read_measures(self, raw: pa.ChunkedArray, second: Callable[[], bool]) -> tuple[Array, np.ndarray]:
        parsed = parse_typed(raw, self.kind, self.column.edition)
        parsed = parsed or (parse_plain(raw) if self.kind == "number" else None)
        if parsed is None or (parsed.commas is not None and parsed.commas != second()):
            parsed = parse_text(Cells.of(raw), self.column)
        values, unreadable = self.measures(parsed, second)
        problems = np.zeros(len(values), np.int8)
        if self.column.low is not None and self.column.high is not None:
            problems[(values < self.column.low) | (values > self.column.high)] = Problem.OUT_OF_RANGE
        problems[np.isnan(values)] = Problem.BLANK
        problems[unreadable] = Problem.UNREADABLE
        return pd.array(values) if self.kind == "date" else values, problems

    def _read_levels(self, raw: pa.ChunkedArray, labels: Mapping[str, str]) -> tuple[Array, np.ndarray]:
        """Rows that come one at a time repeat the same few cells, so a level is matched only once."""
        if len(raw) != 1 or labels or not is_text(raw.type):
            return self._match_levels(raw, labels)
        cell = raw[0].as_py()
        values, problems = self._lone_levels.get(cell) or self._match_levels(raw, labels)
        if cell not in self._lone_levels and (cell is None or cell in self._dtype.categories):
            self._lone_levels[cell] = values, problems
        return values.copy(), problems.copy()

    def _match_levels(self, raw: pa.ChunkedArray, labels: Mapping[str, str]) -> tuple[pd.Categorical, np.ndarray]:
        cells, levels = Cells.of(raw, encode=True), self.column.levels
        if labels and not set(labels.values()).isdisjoint(levels):
            cells = labelled(cells, labels)
        codes, unseen = self.level_codes(cells)
        problems = np.where(codes < 0, Problem.BLANK, Problem.NONE).astype(np.int8)
        if levels:
            problems[codes >= len(levels)] = Problem.UNSEEN
        dtype = pd.CategoricalDtype(pd.Index([*levels, *unseen], dtype="str")) if unseen else self._dtype
        return pd.Categorical.from_codes(cells.by_row(codes), dtype=dtype, validate=False), cells.by_row(problems)
