"""The words that count, for a reader."""

import numpy as np
import pandas as pd

from .vocabulary import Vocabulary, term_matrix, term_name

QUOTED_TERMS = 3


def quoted_terms(vocabulary: Vocabulary, weights: np.ndarray, cells: pd.Series, sides: np.ndarray) -> list[list[str]]:
    """For each text, the terms that push hardest to its side: 1 for up, or -1. None repeats a word of another."""
    terms, quoted, weights = term_matrix(vocabulary, cells), [], _with_their_words(vocabulary, weights)
    # A rare term's weight is mostly chance, so each counts by the root of the share of the rows that had it.
    sureness = np.exp((1 - vocabulary["rarity"][terms.indices]) / 2)
    pushes = terms.data * weights[terms.indices] * sureness * np.repeat(sides, np.diff(terms.indptr))
    for start, stop in zip(terms.indptr[:-1], terms.indptr[1:], strict=True):
        order = start + np.argsort(-pushes[start:stop])[: 2 * QUOTED_TERMS]
        strong = order[pushes[order] > pushes[order].max(initial=0) / QUOTED_TERMS]
        quoted.append(_apart(vocabulary, terms.indices[strong], QUOTED_TERMS))
    return quoted


def strongest_terms(vocabulary: Vocabulary, weights: np.ndarray, side: int, count: int) -> list[str]:
    """Of the whole vocabulary, by what each adds to a text that has it."""
    pushes = side * weights * vocabulary["rarity"]
    order = np.argsort(-pushes)[: 3 * count]
    return _apart(vocabulary, order[pushes[order] > 0], count)


def _with_their_words(vocabulary: Vocabulary, weights: np.ndarray) -> np.ndarray:
    """Two words that nearly always stand together share one effect with their pair, which then speaks for all."""
    size, rarity = len(vocabulary["words"]), vocabulary["rarity"]
    first, second = np.divmod(vocabulary["pairs"], size)
    are_one = rarity[size:] - np.minimum(rarity[first], rarity[second]) < np.log(2)
    return np.append(weights[:size], weights[size:] + are_one * (weights[first] + weights[second]))


def _apart(vocabulary: Vocabulary, terms: np.ndarray, count: int) -> list[str]:
    kept, said, size = list[int](), set[int](), len(vocabulary["words"])
    for term in terms.tolist():
        words = {term} if term < size else set(divmod(int(vocabulary["pairs"][term - size]), size))
        if len(kept) < count and not words & said:
            kept, said = [*kept, term], said | words
    return [term_name(vocabulary, term) for term in kept]
