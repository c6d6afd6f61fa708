"""Texts cut into words, in any script. Where a script has no spaces, each letter counts as a word."""

from dataclasses import dataclass
from functools import lru_cache
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute
from scipy import sparse

compute: Any = pyarrow.compute  # its functions are made at run time
UNSPACED_LETTER = r"([\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]\p{M}*)"
BETWEEN_WORDS = r"[^\p{L}\p{N}\p{M}\p{So}]+"  # an emoji is a word too
LONGEST_WORD = 30  # letters; a longer one is cut


@dataclass(frozen=True, repr=False, eq=False)
class Tokens:
    words: np.ndarray  # each distinct word once
    ids: np.ndarray  # every word of every text in order, as its place in `words`
    text: np.ndarray  # for each of `ids`, the text that it stands in
    texts: int

    @property
    def holds(self) -> sparse.csr_array:
        """Texts by words: 1 where the text has the word."""
        return presence(self.text, self.ids, (self.texts, len(self.words)))


def words_of(texts: pd.Series | pd.Index) -> Tokens:
    """In lower case. A blank has none."""
    cells: Any = pa.array(texts.astype("str"), pa.large_string())
    cells = cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells
    is_ascii = compute.all(compute.string_is_ascii(cells)).as_py()
    if not is_ascii:
        cells = compute.replace_substring_regex(compute.utf8_normalize(cells, "NFKC"), UNSPACED_LETTER, r" \1 ")
    # Splitting at spaces is quick, and leaves only the distinct pieces for the slow search for punctuation.
    pieces = compute.utf8_split_whitespace(cells)
    distinct = pieces.flatten().dictionary_encode()
    between = "[^a-z0-9]+" if is_ascii else BETWEEN_WORDS  # the same, and far quicker to compile
    cleaned = compute.replace_substring_regex(compute.utf8_lower(distinct.dictionary), between, " ")
    parts = compute.ascii_split_whitespace(cleaned)
    words = compute.utf8_slice_codeunits(parts.flatten(), 0, LONGEST_WORD)
    is_word = compute.binary_length(words).to_numpy() > 0
    words = words.filter(is_word).dictionary_encode()
    sizes = np.bincount(parts.value_parent_indices().to_numpy()[is_word], minlength=len(parts))
    by_piece = pa.LargeListArray.from_arrays(np.append(0, sizes.cumsum()), words.indices).take(distinct.indices)
    text = pieces.value_parent_indices().to_numpy().astype(np.int32)[by_piece.value_parent_indices().to_numpy()]
    return Tokens(np.array(words.dictionary.to_pylist(), dtype=str), by_piece.flatten().to_numpy(), text, len(cells))


def presence(rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> sparse.csr_array:
    matrix = sparse.csr_array((np.ones(len(rows), np.float32), (rows, columns)), shape=shape)
    matrix.data[:] = 1
    return matrix


def joined(first: str, second: str) -> str:
    """A pair of words as it was written."""
    return f"{first}{second}" if _is_unspaced(first) and _is_unspaced(second) else f"{first} {second}"


@lru_cache(maxsize=2**14)
def _is_unspaced(word: str) -> bool:
    return not word.isascii() and compute.match_substring_regex(word, UNSPACED_LETTER).as_py()
