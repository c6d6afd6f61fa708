"""Settle each column's type and form with the evidence of the whole table, and say what was done."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from ..schemas.brief import DataSettings
from ..schemas.errors import BadInput
from ..schemas.findings import Cell, Code, Finding
from .blocks import Block, number_text
from .cells import Cells, text_series
from .dates import may_be_serials
from .drafts import Measures, Wishes, draft
from .levels import categorical, find_levels
from .names import name_key
from .notes import counted
from .numerals import read_numerals
from .readings import Votes
from .sentinels import find_sentinels
from .words import MISSING_IN_TEXT

BIG_TABLE = 100_000  # rows from which a column of mostly distinct strings stays text
MAX_THREADS = 4  # each holds a column's working copies


@dataclass(frozen=True, repr=False, eq=False)
class Typed:
    values: pd.Series
    form: dict[str, Any]  # the fields of its Column that say how it was read
    findings: list[Finding]


def ambiguity(kind: str, name: str, label: str, votes: Votes, cells: tuple[Cell, ...]) -> BadInput:
    if kind == "date":
        doubt = "some dates have the day first and some the month" if votes.mixed else "day and month could be swapped"
        remedy = "Set data.day_first to true (31/01/2024) or false (01/31/2024)."
    else:
        doubt = "a point or comma could mark decimals or thousands"
        remedy = 'Set data.decimal to "." (1,234.5) or "," (1.234,5).'
    message = f"{name} in {label} is ambiguous from line {cells[0].line}: {doubt}. {remedy}"
    return BadInput(message, [Finding(code=Code.UNPARSED, severity="error", column=name, message=message, cells=cells)])


def agreed(votes: list[Votes]) -> bool | None:
    """The form that all columns with evidence share."""
    sides = {vote.second_wins for vote in votes} - {None}
    return sides.pop() if len(sides) == 1 else None


class Inference:
    """Types the columns of a block, emptying it as it goes so that text and typed values are not both held."""

    def __init__(
        self, block: Block, wishes: Mapping[str, Wishes], unused: set[str], settings: DataSettings, label: str
    ) -> None:
        self._lines, self._separator, self._label = block.lines, block.separator, label
        self._wishes, self._unused, self._settings = wishes, unused, settings
        self._codes_seen: set[float] = set()
        with ThreadPoolExecutor(min(pa.cpu_count(), MAX_THREADS) if len(block) >= BIG_TABLE else 1) as pool:
            self._drafts = dict(zip(wishes, pool.map(partial(self._draft, block), wishes), strict=True))
        measures = [entry for entry in self._drafts.values() if isinstance(entry, Measures)]
        self._file_form = {
            kind: agreed([entry.votes for entry in measures if entry.type == kind]) for kind in ("number", "date")
        }
        self._na_is_missing = any("na" in entry.missing_words for entry in measures)
        stated = read_numerals(pa.array(settings.na_values, pa.large_string())).readings
        self._stated_codes = stated.settled(settings.decimal == ",")[stated.readable].tolist()
        self._kept = {name_key(name) for name in settings.keep}

    def columns(self) -> dict[str, Typed]:
        typed: dict[str, Typed] = {}
        # The target goes last: a code counts there only if another column has it too.
        for name in sorted(self._wishes, key=lambda name: self._wishes[name].is_target):
            entry, wishes = self._drafts.pop(name), self._wishes[name]
            typed[name] = self._measures(entry, wishes) if isinstance(entry, Measures) else self._words(entry, wishes)
        return {name: typed[name] for name in self._wishes}

    def _draft(self, block: Block, name: str) -> Measures | Cells:
        entry = draft(block.columns.pop(name), self._wishes[name], block.lines)
        if len(block) >= BIG_TABLE:
            pa.default_memory_pool().release_unused()
        return entry

    def _form(self, entry: Measures, name: str) -> bool | None:
        """Whether the column has the second form: a decimal comma, or the day first."""
        decimal = self._settings.decimal
        stated = self._settings.day_first if entry.type == "date" else None if decimal is None else decimal == ","
        choices = [entry.votes.against(stated)]
        if entry.votes.open and not entry.votes.mixed:
            is_number = entry.type == "number"
            only_points = not any("," in cell.value for cell in entry.open_cells)
            plain = is_number and (self._separator == "," or (only_points and self._separator != ";"))
            guesses = [self._file_form[entry.type], False if plain else None]
            choices += [*guesses, entry.hint] if is_number else [entry.hint, *guesses]
        form = next((bool(choice) for choice in choices if choice is not None), None)
        if form is None and entry.votes.open and name not in self._unused:
            raise ambiguity(entry.type, name, self._label, entry.votes, entry.open_cells)
        return form

    def _measures(self, entry: Measures, wishes: Wishes) -> Typed:
        name, values = wishes.name, entry.values
        second = self._form(entry, name)
        if second and len(entry.open_rows):
            values[entry.open_rows] = entry.open_values
        readable = int((~np.isnan(values)).sum())
        findings = list(self._unparsed(wishes, f"a {entry.type}", entry.unparsed, readable, entry.unparsed_cells))
        form = {"type": entry.type, "missing_words": tuple(sorted(entry.missing_words | wishes.missing_words))}
        if entry.type == "date":
            return Typed(pd.Series(values, copy=False), form | {"day_first": second}, findings)
        codes = list(self._stated_codes)
        if codes:
            values[np.isin(values, codes)] = np.nan
        for code in () if name_key(name) in self._kept else find_sentinels(values):
            if not wishes.is_target or code in self._codes_seen:
                findings.append(self._blank_out(values, code, name))
                codes.append(code)
        self._codes_seen.update(codes)
        low, high = np.fmin.reduce(values), np.fmax.reduce(values)
        if wishes.type is None and not wishes.is_target and may_be_serials(values, low, high):
            message = (
                f"{name} was read as a number, but its values could be a spreadsheet's dates. "
                f'If so, set data.columns.{name}.type = "date".'
            )
            findings.append(Finding(code=Code.LAYOUT, severity="warning", column=name, message=message))
        form |= {"missing_codes": tuple(codes), "percent": entry.percent}
        form |= {} if second is None else {"decimal": "," if second else "."}
        form |= {} if np.isnan(low) else {"low": float(low), "high": float(high)}
        return Typed(pd.Series(values, copy=False), form, findings)

    def _blank_out(self, values: np.ndarray, code: float, name: str) -> Finding:
        coded = values == code
        values[coded] = np.nan
        message = (
            f"{name} has {number_text(code)} in {counted(int(coded.sum()), 'row')}, far from its other values, "
            "so that was taken as a code for missing. If it is a real value, add the column to data.keep."
        )
        return Finding(code=Code.SENTINEL, severity="warning", column=name, message=message)

    def _unparsed(self, wishes: Wishes, kind: str, count: int, readable: int, cells: tuple) -> Iterator[Finding]:
        name = wishes.name
        if wishes.type and count > readable:
            message = (
                f"{self._label}: {counted(count, 'row')} of {name} cannot be read as {kind}. "
                f"Correct them, or change data.columns.{name}.type."
            )
            yield Finding(code=Code.RULE_BROKEN, severity="error", column=name, message=message, cells=cells)
        elif count:
            message = f"{name} has {counted(count, 'cell')} that could not be read as {kind}, treated as missing."
            yield Finding(code=Code.UNPARSED, severity="warning", column=name, message=message, cells=cells)

    def _words(self, cells: Cells, wishes: Wishes) -> Typed:
        name, rows = wishes.name, len(self._lines)
        if wishes.type == "id":
            return Typed(text_series(cells.rows()), {"type": "id"}, [])
        if wishes.type == "text" or (wishes.type is None and rows >= BIG_TABLE and cells.mostly_distinct()):
            missing, words = cells.spelled_as(MISSING_IN_TEXT | wishes.missing_words)
            form = {"type": "text", "missing_words": tuple(sorted(words))}
            return Typed(text_series(cells.rows(), cells.by_row(missing)), form, [])
        cells = cells.encoded()
        boolean = None if wishes.type is None else wishes.type == "boolean"
        levels = find_levels(cells, wishes.missing_words, self._na_is_missing, boolean)
        unreadable, readable = (int(cells.counts.sum(where=mask)) for mask in (levels.unreadable, levels.codes >= 0))
        listed = cells.listed(levels.unreadable, self._lines) if unreadable else ()
        findings = list(self._unparsed(wishes, "yes or no", unreadable, readable, listed))
        if merged := int(cells.counts.sum(where=levels.merged)):
            message = f"{name} spells some labels in several ways, so {counted(merged, 'cell')} took the commonest."
            listed = cells.listed(levels.merged, self._lines)
            findings.append(
                Finding(code=Code.MERGED_LEVELS, severity="info", column=name, message=message, cells=listed)
            )
        form = {
            "type": "boolean" if levels.boolean else "category",
            "levels": levels.names,
            "missing_words": tuple(sorted(levels.missing_words | wishes.missing_words)),
        }
        return Typed(categorical(cells.by_row(levels.codes), levels.names), form, findings)
