"""Learn each Column with the evidence of the whole table, type the cells by it, and say what was done."""

import unicodedata
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.brief import DataSettings
from ...schemas.contract import Column
from ...schemas.findings import Cell, Code, Finding
from ..blocks import Block, matches, number_text
from ..notes import counted
from ..words import MISSING_IN_TEXT, fold
from .calendar_fit import stand_in_dates
from .cells import Cells
from .dates import NOT_A_DATE, are_dotted
from .detection import Stated, detect
from .enough import STRAY_SHARE
from .levels import categorical, find_levels, is_free_text
from .notation import agreed, ambiguity, first_known, notation_in
from .parsing import Parsed, ParsedText
from .reader import ColumnReader
from .remarks import (
    on_codes,
    on_digits,
    on_far_dates,
    on_kept_codes,
    on_numbers,
    on_open_ends,
    on_spellings,
    on_unread_dates,
    on_years,
    on_zone,
)
from .sentinels import find_sentinels, looks_chosen, stated_codes
from .value_labels import no_answer_codes
from .zones import fit_zone

BIG_TABLE = 100_000  # rows, from which work is shared among threads and mostly distinct strings stay text
MAX_THREADS = 4  # each holds a column's working copies


class Typed(NamedTuple):
    column: Column
    values: pd.Series
    findings: list[Finding]


class Inference:
    """Types the columns of a block, emptying it as it goes so that text and typed values are not both held."""

    def __init__(self, block: Block, stated: Sequence[Stated], settings: DataSettings, label: str) -> None:
        self._lines, self._separator, self._label = block.lines, block.separator, label
        self._stated, self._settings = stated, settings
        self._codes_seen: set[float] = set()
        with ThreadPoolExecutor(min(pa.cpu_count(), MAX_THREADS) if len(block) >= BIG_TABLE else 1) as pool:
            self._detected = dict(enumerate(pool.map(partial(self._detect, block), stated)))
        measures = [entry for entry in self._detected.values() if not isinstance(entry, Cells)]
        self._file_notation = {
            kind: agreed(entry.votes for entry in measures if entry.kind == kind) for kind in ("number", "date")
        }
        self._na_is_missing = any("na" in entry.missing_words for entry in measures)
        self._stated_codes = stated_codes(settings)

    def columns(self) -> list[Typed]:
        typed: dict[int, Typed] = {}
        # The target goes last: a code counts there only if another column has it too.
        for place, stated in sorted(enumerate(self._stated), key=lambda item: item[1].is_target):
            entry = self._detected.pop(place)
            typed[place] = self._labels(entry, stated) if isinstance(entry, Cells) else self._measures(entry, stated)
        return [typed[place] for place in sorted(typed)]

    def _detect(self, block: Block, stated: Stated) -> Parsed | Cells:
        entry = detect(block.columns.pop(stated.column.source_name), stated)
        if len(block) >= BIG_TABLE:
            pa.default_memory_pool().release_unused()
        return entry

    def _notation(self, parsed: Parsed, stated: Stated) -> bool | None:
        """Whether the column has a decimal comma, or the day first."""
        second = parsed.votes.against(notation_in(self._settings, parsed.kind))
        if second is not None or not parsed.votes.open or not isinstance(parsed, ParsedText):
            return second
        is_open = parsed.ways.open & ~parsed.missing(stated.column.missing_words)
        if not parsed.votes.mixed:
            second = self._guess(parsed, is_open)
        if second is None and is_open.any() and not stated.dropped:
            cells = parsed.cells.listed(is_open, self._lines)
            raise ambiguity(parsed.kind, stated.column.name, self._label, parsed.votes, cells)
        return second

    def _guess(self, parsed: ParsedText, is_open: np.ndarray) -> bool | None:
        """The notation of a column whose cells can all be read both ways."""
        texts, others = parsed.cells.values.filter(is_open), self._file_notation[parsed.kind]
        if parsed.kind == "date":
            return first_known(are_dotted(texts) or None, others)
        commas = matches(texts, ",").any()
        points = self._separator == "," or (not commas and self._separator != ";") or matches(texts, "[$£]").any()
        # Beside 950, the mark in 1,234 groups thousands: a column with three decimals would have written 950,000.
        beside_hundreds = (np.abs(parsed.ways.settled(None)[~is_open]) >= 100).any()
        # Nor does anyone write 45.000 km for 45 km.
        rounded = parsed.unit is not None and matches(texts, r"[.,]000\D").mean() > STRAY_SHARE
        grouped = not commas
        return first_known(
            grouped if rounded else None, others, False if points else None, grouped if beside_hundreds else None
        )

    def _measures(self, parsed: Parsed, stated: Stated) -> Typed:
        second = self._notation(parsed, stated)
        if parsed.kind == "date":
            return self._dates(parsed, stated, second)
        column = self._learned(parsed, stated, second)
        values, findings = self._read(column, parsed, stated, second)
        codes = [] if stated.kept else find_sentinels(values)
        if stated.is_target and (doubtful := [code for code in codes if code not in self._codes_seen]):
            findings.append(on_kept_codes(column, doubtful))
            codes = [code for code in codes if code in self._codes_seen]
        if codes:
            column = column.updated(missing_codes=(*column.missing_codes, *codes))
            values, _ = ColumnReader(column).measures(parsed, lambda: bool(second))
            findings.append(on_codes(column, codes, values))
        self._codes_seen.update(filter(looks_chosen, column.missing_codes))
        low, high = float(np.fmin.reduce(values)), float(np.fmax.reduce(values))
        column = column if np.isnan(low) else column.updated(low=low, high=high)
        findings += [*on_spellings(column, parsed, stated, self._lines), *on_numbers(column, values, stated)]
        return Typed(column, pd.Series(values, copy=False), findings)

    def _dates(self, parsed: Parsed, stated: Stated, second: bool | None) -> Typed:
        timezone = self._settings.timezone
        written = parsed.ways.settled(second) if isinstance(parsed, ParsedText) else parsed.values
        column = self._learned(parsed, stated, second)
        if not stated.kept:
            rows = parsed.cells.by_row(written) if isinstance(parsed, ParsedText) else written
            column = column.updated(open_ends=True, missing_dates=stand_in_dates(rows))
        ends = ColumnReader(column).open_ends(written)
        fit = fit_zone(np.where(ends, NOT_A_DATE, written), parsed.marks, timezone)
        column = column.updated(zone=fit.zone, other_zones=fit.others, plain_zone=timezone)
        values, findings = self._read(column, parsed, stated, second)
        findings += [*on_years(column, parsed, values, self._lines), *on_far_dates(column, values, self._lines)]
        findings += on_open_ends(column, parsed, ends, self._lines)
        findings += () if timezone else on_zone(column, fit.several)
        return Typed(column, pd.Series(values, copy=False), findings)

    def _read(
        self, column: Column, parsed: Parsed, stated: Stated, second: bool | None
    ) -> tuple[np.ndarray, list[Finding]]:
        values, unreadable = ColumnReader(column).measures(parsed, lambda: bool(second))
        listed = parsed.listed(unreadable, self._lines)
        return values, list(self._unparsed(stated, f"a {parsed.kind}", unreadable, ~np.isnan(values), listed))

    def _learned(self, parsed: Parsed, stated: Stated, second: bool | None) -> Column:
        """The column with all that its spellings show."""
        words = tuple(sorted({*stated.column.missing_words, *parsed.missing_words}))
        column = stated.column.updated(type=parsed.kind, missing_words=words)
        if parsed.kind == "date":
            read_by = parsed.column if isinstance(parsed, ParsedText) and parsed.column else column
            return read_by.updated(type="date", missing_words=words, day_first=second, missing_codes=())
        codes = dict.fromkeys([*self._stated_codes, *column.missing_codes, *no_answer_codes(stated.labels)])
        column = column.updated(decimal=None if second is None else "," if second else ".", missing_codes=tuple(codes))
        if not isinstance(parsed, ParsedText):
            return column
        limits = parsed.quantities is not None and bool(parsed.quantities.limits.any())
        crores = parsed.quantities is not None and parsed.quantities.has_lakhs
        return column.updated(
            percent=bool(parsed.percent.any()), unit=parsed.unit, currency=parsed.currency, crores=crores, limits=limits
        )

    def _unparsed(
        self, stated: Stated, kind: str, unreadable: np.ndarray, readable: np.ndarray, cells: tuple[Cell, ...]
    ) -> Iterator[Finding]:
        name, count = stated.column.name, int(unreadable.sum())
        if stated.type and count > readable.sum():
            remedy = f"Correct them, or change data.columns.{name}.type."
            if stated.type == "date":
                remedy += f' Or say how the dates are written, as in data.columns.{name}.format = "%d/%m/%Y".'
            message = f"{self._label}: {counted(count, 'row')} of {name} cannot be read as {kind}. {remedy}"
            yield Finding(code=Code.RULE_BROKEN, severity="error", column=name, message=message, cells=cells)
        elif count:
            message = f"{name} has {counted(count, 'cell')} that could not be read as {kind}, treated as missing."
            yield Finding(code=Code.UNPARSED, severity="warning", column=name, message=message, cells=cells)

    def _labels(self, cells: Cells, stated: Stated) -> Typed:
        codes = list(map(number_text, stated.column.missing_codes))
        words = {*stated.column.missing_words, *codes, *(fold(stated.labels.get(code, code)) for code in codes)}
        column = stated.column.updated(missing_codes=(), missing_words=tuple(sorted(words)))
        if stated.type == "id":
            column = column.updated(type="id", missing_words=())
        elif stated.type == "text" or (stated.type is None and self._is_text(cells, stated)):
            _, words = cells.spelled_as(MISSING_IN_TEXT.union(column.missing_words))
            column = column.updated(type="text", missing_words=tuple(sorted(words)))
        else:
            return self._levels(cells.encoded(), column, stated)
        return Typed(column, ColumnReader(column).text(cells), self._on_labels(column, cells, stated))

    def _is_text(self, cells: Cells, stated: Stated) -> bool:
        """Whether levels would say nothing, as hardly any comes twice. A model reads the words of such a column."""
        if len(self._lines) >= BIG_TABLE and cells.mostly_distinct():
            return True
        return not stated.is_target and is_free_text(cells, stated.column)

    def _on_labels(self, column: Column, cells: Cells, stated: Stated) -> list[Finding]:
        """Why labels that look like dates or numbers were not read as such."""
        if stated.type or cells.declared or column.type == "boolean":
            return []
        as_dates = list(on_unread_dates(column, cells, stated, self._lines))
        return as_dates or list(on_digits(column, cells, stated, self._lines))

    def _levels(self, cells: Cells, column: Column, stated: Stated) -> Typed:
        column = column.updated(
            type=stated.type or "category", value_labels=dict(stated.labels) if cells.declared else {}
        )
        column = find_levels(cells, column, stated.type is not None, self._na_is_missing)
        codes, _ = ColumnReader(column).level_codes(cells)
        unreadable = codes >= len(column.levels)  # neither yes nor no, where the brief says boolean
        codes[unreadable] = -1
        rows, listed = cells.by_row(codes), cells.listed(unreadable, self._lines)
        findings = list(self._unparsed(stated, "yes or no", cells.by_row(unreadable), rows >= 0, listed))
        findings += self._on_labels(column, cells, stated)
        spellings = (unicodedata.normalize("NFC", text) for text in cells.values.to_pylist())
        merged = np.array(
            [code >= 0 and column.levels[code] != text for code, text in zip(codes, spellings, strict=True)]
        )
        if count := int(cells.counts.sum(where=merged)):
            name, listed = column.name, cells.listed(merged, self._lines)
            message = f"{name} spells some labels in several ways, so {counted(count, 'cell')} took the commonest."
            findings.append(
                Finding(code=Code.MERGED_LEVELS, severity="info", column=name, message=message, cells=listed)
            )
        return Typed(column, categorical(rows, column.levels), findings)
