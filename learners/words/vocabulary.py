"""TF-IDF over the words, and pairs of words, that enough training rows have."""

from typing import TypedDict

import numpy as np
import pandas as pd
from scipy import sparse

from ..levels import LEAST_ROWS, places_in
from .tokens import Tokens, joined, presence, words_of

MOST_TERMS = 100_000  # of words, and again of pairs


class Vocabulary(TypedDict):
    """A term is a word, or a pair. Its column is its place among the words, and then among the pairs."""

    words: np.ndarray  # sorted
    pairs: np.ndarray  # sorted: the first word's place times the number of words, plus the second's
    rarity: np.ndarray  # each term's inverse document frequency


def learn_vocabulary(cells: pd.Series) -> tuple[Vocabulary, sparse.csr_array]:
    """With the rows by terms. A term of one text alone says no more than that text does as a level."""
    codes, texts = pd.factorize(cells, use_na_sentinel=False)
    rows, tokens = np.bincount(codes).astype(np.float32), words_of(pd.Index(texts))

    def common(holds: sparse.csr_array) -> np.ndarray:
        counts = np.where(np.bincount(holds.indices, minlength=holds.shape[1]) > 1, rows @ holds, 0)  # pyright: ignore[reportOptionalSubscript]
        return np.argsort(-counts, kind="stable")[: min(MOST_TERMS, np.count_nonzero(counts >= LEAST_ROWS))]

    words = np.sort(tokens.words[common(tokens.holds)])
    text, keys = _pairs(tokens, places_in(words, tokens.words)[tokens.ids], len(words))
    ids, distinct = pd.factorize(keys)
    pairs = np.sort(distinct[common(presence(text, ids, (tokens.texts, len(distinct))))])
    holds = _holds(tokens, words, pairs)
    vocabulary = Vocabulary(words=words, pairs=pairs, rarity=1 + np.log(len(cells) / (rows @ holds)))
    return vocabulary, _weighed(holds, vocabulary["rarity"])[codes]


def term_matrix(vocabulary: Vocabulary, cells: pd.Series) -> sparse.csr_array:
    codes, texts = pd.factorize(cells, use_na_sentinel=False)
    holds = _holds(words_of(pd.Index(texts)), vocabulary["words"], vocabulary["pairs"])
    return _weighed(holds, vocabulary["rarity"])[codes]


def term_name(vocabulary: Vocabulary, term: int) -> str:
    words = vocabulary["words"]
    if term < len(words):
        return str(words[term])
    first, second = divmod(vocabulary["pairs"][term - len(words)], len(words))
    return joined(str(words[first]), str(words[second]))


def unknown_words(vocabulary: Vocabulary, cells: pd.Series) -> tuple[np.ndarray, np.ndarray]:
    """For each row, how many of its words the vocabulary lacks, and how many words it has."""
    tokens = words_of(cells)
    unknown = places_in(vocabulary["words"], tokens.words)[tokens.ids] < 0
    return np.bincount(tokens.text, unknown, len(cells)), np.bincount(tokens.text, minlength=len(cells))


def _pairs(tokens: Tokens, places: np.ndarray, words: int) -> tuple[np.ndarray, np.ndarray]:
    """Of known words side by side: the text of each pair, and its key."""
    starts = np.flatnonzero((tokens.text[1:] == tokens.text[:-1]) & (places[1:] >= 0) & (places[:-1] >= 0))
    return tokens.text[starts], places[starts].astype(np.int64) * words + places[starts + 1]


def _holds(tokens: Tokens, words: np.ndarray, pairs: np.ndarray) -> sparse.csr_array:
    places = places_in(words, tokens.words).astype(np.int32)[tokens.ids]
    text, keys = _pairs(tokens, places, len(words))
    found = places_in(pairs, keys).astype(np.int32)
    rows = np.concatenate([tokens.text[places >= 0], text[found >= 0]])
    terms = np.concatenate([places[places >= 0], len(words) + found[found >= 0]])
    return presence(rows, terms, (tokens.texts, len(words) + len(pairs)))


def _weighed(holds: sparse.csr_array, rarity: np.ndarray) -> sparse.csr_array:
    """Each text at unit length, so that a long one counts for no more than a short one."""
    lengths = np.sqrt(holds @ rarity**2)
    holds.data = rarity[holds.indices] / np.repeat(lengths, np.diff(holds.indptr))
    return holds
