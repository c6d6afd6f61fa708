"""The rows with the highest scores, kept as a batch's chunks pass."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd


class ScoredRows(NamedTuple):
    """Rows that have been scored, with what is needed to explain them later."""

    scores: pd.DataFrame
    inputs: pd.DataFrame
    outside: np.ndarray  # whether each lies outside data.where

    def take(self, places: np.ndarray) -> Self:
        return type(self)(self.scores.iloc[places], self.inputs.iloc[places], self.outside[places])


def highest(chunks: Iterable[ScoredRows], most: int, column: str) -> list[ScoredRows]:
    """What is left of each chunk. Holds no more than twice `most` rows and a chunk. A tie goes to the earlier row."""
    kept: list[ScoredRows] = []
    for chunk in chunks:
        kept.append(chunk)
        if sum(len(part.scores) for part in kept) > 2 * most:
            kept = _best(kept, most, column)
    return _best(kept, most, column)


def _best(parts: list[ScoredRows], most: int, column: str) -> list[ScoredRows]:
    scores = [part.scores[column].to_numpy(float) for part in parts]
    wanted = np.zeros(sum(map(len, scores)), bool)
    wanted[np.argsort(-np.concatenate(scores), kind="stable")[:most]] = True
    by_part = np.split(wanted, np.cumsum(list(map(len, scores)))[:-1])
    return [part.take(np.flatnonzero(rows)) for part, rows in zip(parts, by_part, strict=True) if rows.any()]


def ranked(scores: Iterable[pd.DataFrame], column: str) -> pd.DataFrame:
    listed = pd.concat(scores).sort_values(column, ascending=False, kind="stable")
    listed = listed.rename(columns={"rank": "input_rank"})
    listed.insert(0, "rank", np.arange(len(listed)) + 1)
    return listed
