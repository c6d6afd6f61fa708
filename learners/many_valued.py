"""Texts, categories of many levels and codes, as numbers that every family can use."""

from collections.abc import Container, Iterator, Sequence
from heapq import nlargest
from itertools import starmap

import numpy as np
import pandas as pd
from scipy import sparse

from .cross_fitting import Outcomes
from .encoding import codes_with_blank
from .features import (
    FEW_LEVELS,
    MANY_LEVELS,
    Feature,
    LearnedPart,
    Lookup,
    Words,
    code_count,
    encode,
    learned_feature,
)
from .levels import storable_values
from .rates import CLEAR, Coded, acts_as_codes, evidence, indicators_of, pairs_that_pay
from .ridge import JointRidge
from .signals import signals_of
from .words.vocabulary import learn_vocabulary

LEVEL_SIZE = 0.5  # beside a text's length of 1: a level has few rows, where its words have many
MOST_CONTROLS, CONTROL_CELLS = 30, 5_000_000
ROWS_A_PLAIN_LEVEL, MOST_PLAIN_LEVELS = 250, 250
Made = tuple[Feature, np.ndarray]  # with its cross-fitted value in each training row


def learn_many_valued(
    frame: pd.DataFrame, features: Sequence[Feature], outcomes: Outcomes, maybe_codes: Container[str], words: bool
) -> tuple[list[Feature], np.ndarray]:
    """The plain features and those that are learned beside them, with the training rows' matrix."""
    encoded = encode(frame, features)
    plain = [feature for feature in features if feature["part"] is None and "codes" not in feature]
    names = [each["column"] for each in plain if _has_many_levels(each, frame)]
    codes = [each["column"] for each in plain if each["column"] in maybe_codes]
    if codes:
        # Rows of one subject share its measurements and its luck, so any number of its own would pass for a code.
        rows = outcomes.one_of_each_group()
        signals = signals_of(outcomes).values[rows]
        codes = [name for name in codes if acts_as_codes(frame[name].to_numpy(float)[rows], signals)]
    if not names and not codes:
        return list(features), encoded
    given = list(zip(features, encoded.T, strict=True))
    others = [made for made in given if made[0]["column"] not in (*names, *codes)]
    learned = list(_Encoder(frame, [*names, *codes], names if words else [], others, outcomes).features())
    # A text has no common level, so as a category it would say only whether it is blank.
    kept = [made for made in given if made[0]["levels"] != [] or made[0]["fill"] is None] + learned or given
    return [feature for feature, _ in kept], np.array([column for _, column in kept]).T


def plain_levels(rows: int) -> int:
    """Up to so many levels, each has enough rows to stand for itself, and a rate would add nothing."""
    return int(np.clip(rows // ROWS_A_PLAIN_LEVEL, MANY_LEVELS, MOST_PLAIN_LEVELS))


def _has_many_levels(feature: Feature, frame: pd.DataFrame) -> bool:
    levels = frame[feature["column"]].nunique() if feature["pooled"] else len(feature["levels"] or ())
    return bool(levels > plain_levels(len(frame)))


class _Encoder:
    def __init__(
        self, frame: pd.DataFrame, levelled: list[str], worded: list[str], others: list[Made], outcomes: Outcomes
    ) -> None:
        self.frame, self.weight, self.parts = frame, outcomes.weight, outcomes.parts()
        stored = ((frame.loc[:, name], storable_values(frame.loc[:, name])) for name in levelled)
        self.coded = [Coded.of_column(cells, values) for cells, values in stored if len(values)]
        vocabularies = ((name, *learn_vocabulary(frame.loc[:, name])) for name in worded)
        self.texts = [text for text in vocabularies if len(text[1]["words"])]
        self.is_dated = outcomes.is_dated
        blocks = self._blocks()
        self.signals = signals_of(outcomes, sparse.csr_array(sparse.hstack(blocks)) if blocks else None)
        self.controls = _controls(others, self.signals.values)
        self.each_signal = range(self.signals.values.shape[1])

    def features(self) -> Iterator[Made]:
        if not self._blocks():
            return
        ridge = self._ridge()
        singles = len(self.coded)
        if len(self.each_signal) == 1 and singles > 1:
            signal = self.signals.values[:, 0]
            self.coded += pairs_that_pay(self.coded, signal, signal - ridge.predicted(0), self.weight, self.parts)
            ridge = self._ridge() if len(self.coded) > singles else ridge
        for place, coded in enumerate(self.coded):
            yield from self._of_levels(coded, ridge, len(self.texts) + place)
        # A word means the same in any year, and the earliest rows would otherwise be left without any.
        ridge = self._ridge(both_ways=True) if self.is_dated and self.texts else ridge
        for place in range(len(self.texts)):
            yield from self._of_words(place, ridge)

    def _blocks(self) -> list[sparse.csr_array]:
        return [*(terms for _, _, terms in self.texts), *(LEVEL_SIZE * coded.indicators for coded in self.coded)]

    def _ridge(self, both_ways: bool = False) -> JointRidge:
        parts = self.parts.both_ways if both_ways else self.parts
        return JointRidge([*self._blocks(), *self.controls], self.signals.values, self.weight, parts)

    def _of_levels(self, coded: Coded, ridge: JointRidge, block: int) -> Iterator[Made]:
        def made(part: LearnedPart, by_key: np.ndarray, signal: int | None) -> Made:
            figures, own = np.append(by_key[:, -1], 0), coded.own(by_key, self.parts)
            if signal is not None:
                figures, own = self.signals.in_units(figures, signal), self.signals.in_units(own, signal)
            feature = self._feature(coded.levels["columns"][0], part, signal)
            return {**feature, "lookup": Lookup(levels=coded.levels, figures=figures)}, own

        if len(coded.levels["columns"]) == 1:
            yield made("count", coded.counts(self.parts).round().astype(float), None)
        if len(self.each_signal) == 1:  # with many classes, one feature for each is as many as a model can use
            yield made("rate", coded.rates(self.signals.values[:, 0], self.weight, self.parts), 0)
        for signal in self.each_signal:
            yield made("adjusted rate", LEVEL_SIZE * ridge.weights(block, signal), signal)

    def _of_words(self, block: int, ridge: JointRidge) -> Iterator[Made]:
        """None where they say nothing, so that a batch need not have them, and the model can be exported."""
        name, vocabulary, _ = self.texts[block]
        shares = np.column_stack([ridge.share(block, signal) for signal in self.each_signal])
        others = np.column_stack([ridge.predicted(signal) for signal in self.each_signal]) - shares
        if evidence(shares - shares.mean(axis=0), self.weight[:, None] * (self.signals.values - others)) < CLEAR:
            return
        for signal in self.each_signal:
            words = Words(vocabulary=vocabulary, weights=ridge.weights(block, signal)[:, -1].astype(float))
            yield {**self._feature(name, "words", signal), "words": words}, shares[:, signal]
        length = learned_feature(name, "length")
        yield length, encode(self.frame, [length])[:, 0]

    def _feature(self, column: str, part: LearnedPart, signal: int | None) -> Feature:
        feature = learned_feature(column, part)
        return feature if signal is None or len(self.each_signal) == 1 else {**feature, "signal": signal}


def _controls(others: list[Made], signals: np.ndarray) -> list[sparse.csr_array]:
    """The strongest of the other inputs, in bands. The ridge allows for them, and their weights are thrown away."""

    def bands(feature: Feature, column: np.ndarray) -> sparse.csr_array:
        if count := code_count(feature):
            return indicators_of(codes_with_blank(column, count), count + 1)
        known = column[~np.isnan(column)]
        edges = np.unique(np.quantile(known, np.arange(1, FEW_LEVELS) / FEW_LEVELS)) if len(known) else known
        places = np.where(np.isnan(column), len(edges) + 1, np.searchsorted(edges, column))
        return indicators_of(places, len(edges) + 2)

    def explained(block: sparse.csr_array) -> float:
        return float(((block.T @ signals) ** 2 / block.sum(axis=0).clip(1)[:, None]).sum())

    return nlargest(min(MOST_CONTROLS, CONTROL_CELLS // len(signals)), starmap(bands, others), key=explained)
