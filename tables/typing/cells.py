"""A column of text, held so that each spelling is looked at once."""

from collections.abc import Collection
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa

from ...schemas.findings import Cell
from ..blocks import TEXT, among, as_text, pc, to_numpy
from ..notes import CELLS_LISTED, cell
from ..words import MISSING_IN_NUMBERS, fold

SAMPLE_SIZE = 2000
TYPICAL_VALUES = 40
HASHABLE = (pa.string(), TEXT, pa.float64(), pa.bool_())
PADDING = " \t\n\r\0\u00a0\u2007\u2009\u200b\u202f\u3000\ufeff"


@dataclass(frozen=True, repr=False, eq=False)
class Cells:
    values: pa.Array  # trimmed, and "" for a blank; a spelling may come more than once
    codes: np.ndarray | None = None  # each row's place in `values`; None where they are the rows themselves
    declared: bool = False  # `values` are levels that the source declares, in its order

    @classmethod
    def of(cls, column: pa.ChunkedArray, encode: bool = False) -> "Cells":
        """Unless asked, a column of nearly all different values is not worth encoding."""
        declared = pa.types.is_dictionary(column.type)
        column = column if declared or column.type in HASHABLE or pa.types.is_integer(column.type) else as_text(column)
        if not declared and not encode:
            sample = spread(column).drop_null()
            if 10 * len(sample.unique()) > 9 * len(sample):
                return cls(trimmed(column))
        encoded = (column if declared else column.dictionary_encode()).combine_chunks()
        values = pa.concat_arrays([trimmed(pa.chunked_array([encoded.dictionary])), pa.array([""], TEXT)])
        codes = encoded.indices.cast(pa.int32())
        return cls(values, to_numpy(codes.fill_null(len(values) - 1) if codes.null_count else codes), declared)

    @cached_property
    def counts(self) -> np.ndarray:
        if self.codes is None:
            return np.ones(len(self.values), np.int64)
        return np.bincount(self.codes, minlength=len(self.values))

    def encoded(self) -> "Cells":
        return self if self.codes is not None else Cells.of(pa.chunked_array([self.values]), encode=True)

    def mostly_distinct(self) -> bool:
        if self.codes is None:
            # A twentieth of the rows without one repeat leaves no doubt, and spares hashing the whole column.
            sample = self.values.take(
                np.random.default_rng(0).choice(len(self.values), len(self.values) // 20, replace=False)
            )
            return len(sample.unique()) == len(sample) or self.encoded().mostly_distinct()
        return not self.declared and 2 * int(np.count_nonzero(self.counts)) > len(self.codes)

    def rows(self) -> pa.Array:
        return self.values if self.codes is None else self.values.take(self.codes)

    def by_row(self, by_value: np.ndarray) -> np.ndarray:
        return by_value if self.codes is None else by_value[self.codes]

    def spelled_as(self, words: Collection[str], within: np.ndarray | None = None) -> tuple[np.ndarray, set[str]]:
        """Which of the values marked `within` are one of the folded words, and the words that occur."""
        found = np.zeros(len(self.values), bool)
        # Only short cells can be one, so a column of long texts is not copied. A letter takes up to four bytes.
        short = to_numpy(pc.binary_length(self.values)) <= 4 * max(map(len, words), default=0) + 1
        places = np.flatnonzero(short if within is None else short & within)
        if not len(places):
            return found, set()
        lowered = pc.utf8_lower(self.values if len(places) == len(found) else self.values.take(places))
        spellings = [*words, *(f"{word}." for word in words if word[-1:].isalpha())]
        found[places] = hits = among(lowered, spellings)
        return found, {fold(word) for word in lowered.filter(hits).unique().to_pylist() if word}

    def typical(self) -> list[str]:
        """A few of the values, the commonest where they are counted, without those that mean missing."""
        if self.codes is None:
            sample = spread(self.values)[:: max(min(len(self.values), SAMPLE_SIZE) // TYPICAL_VALUES, 1)]
        else:
            sample = self.values.take(np.argsort(-self.counts)[:TYPICAL_VALUES])
        return [value for value in sample.to_pylist() if fold(value) not in MISSING_IN_NUMBERS]

    def listed(self, marked: np.ndarray, lines: np.ndarray) -> tuple[Cell, ...]:
        """The first cells whose values are marked."""
        return self.listed_rows(self.by_row(marked), lines) if marked.any() else ()

    def listed_rows(self, marked: np.ndarray, lines: np.ndarray) -> tuple[Cell, ...]:
        rows = np.flatnonzero(marked)[:CELLS_LISTED]
        places = rows if self.codes is None else self.codes[rows]
        return tuple(map(cell, lines[rows], self.values.take(places).to_pylist()))


def spread(values: pa.Array | pa.ChunkedArray) -> pa.Array:
    """A sample from all over a column."""
    values = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    if len(values) <= SAMPLE_SIZE:
        return values.combine_chunks()
    # Slices, since taking single rows from a chunked column first copies all of it.
    starts = np.linspace(0, len(values) - SAMPLE_SIZE // 20, 20, dtype=int)
    return pa.concat_arrays([piece for start in starts for piece in values[start : start + SAMPLE_SIZE // 20].chunks])


def trimmed(column: pa.ChunkedArray) -> pa.Array:
    text = pc.utf8_trim(as_text(column), PADDING).combine_chunks()
    return text.fill_null("") if text.null_count else text


def text_series(values: pa.Array, missing: np.ndarray | None = None) -> pd.Series:
    blank = to_numpy(pc.equal(values, "")) if missing is None else missing
    return pd.Series(pd.array(pc.if_else(blank, pa.scalar(None, TEXT), values) if blank.any() else values, dtype="str"))
