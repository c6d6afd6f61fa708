"""What a row holds in an input, as the start of a reason: `job = Nurse`, or `note containing “refund”`."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...schemas.contract import holds_code
from ...schemas.kinds import Kind
from ..features import Feature, Words, columns_of, encode, input_name, input_of, is_learned, is_of_time, value_name
from ..predictor import Predictor
from ..words.quoting import quoted_terms
from .sketch import sketch_of
from .usual import UsualValues, codes_of

LONGEST_LEVEL = 30  # characters. Of a longer cell, only the words that count are quoted


@dataclass(frozen=True, repr=False, eq=False)
class Facts:
    predictor: Predictor
    inputs: list[UsualValues]
    kind: Kind
    frame: pd.DataFrame
    about: np.ndarray  # each row's output

    def of(self, features: Sequence[Feature], rows: np.ndarray, sides: np.ndarray) -> np.ndarray:
        """For one input's features. `sides` says whether it raises or lowers each row's output."""
        feature = features[0]
        if is_of_time(feature):
            return np.array(list(_of_time(feature, self.frame.iloc[rows])), object)
        if feature["part"] and not is_learned(feature):
            return self._of_part(feature, rows)
        first, *others = columns_of(feature)
        if others:
            return self._of_cells(first, rows) + " with " + self._of_cells(others[0], rows)
        cells = self.frame[first].iloc[rows]
        if not any(each["part"] in ("words", "length") for each in features):
            return self._of_cells(first, rows)
        is_long = cells.astype("str").str.len().to_numpy(float, na_value=0) > LONGEST_LEVEL
        facts = np.empty(len(rows), object)
        facts[~is_long] = self._of_cells(first, rows[~is_long])
        facts[is_long] = self._of_words(first, rows[is_long], sides[is_long])
        return facts

    def _of_cells(self, column: str, rows: np.ndarray) -> np.ndarray:
        """A level is named as written, even where the model pools it."""
        cells, features = self.frame[column].iloc[rows], self.predictor.preparation.features
        places, distinct = pd.factorize(cells)
        facts = np.array([*(_named(column, value) for value in distinct.tolist()), _blank(column)], object)[places]
        if (place := codes_of(features, column)) is not None:
            for code in features[place].get("codes", ()):
                facts[holds_code(cells.to_numpy(), code)] = _named(column, code)
        return facts

    def _of_part(self, feature: Feature, rows: np.ndarray) -> np.ndarray:
        name, cells = input_name(feature["column"], feature["part"]), self.frame[feature["column"]].iloc[rows]
        places, parts = pd.factorize(encode(cells.to_frame(), [feature])[:, 0])
        facts = np.array([*(_named(name, value_name(feature, part)) for part in parts), _blank(name)], object)
        return facts[np.where(cells.isna(), -1, places)]

    def _of_words(self, column: str, rows: np.ndarray, sides: np.ndarray) -> np.ndarray:
        facts = np.full(len(rows), f"the wording of {column}", object)
        for output in np.unique(self.about[rows]).tolist():
            alike = np.flatnonzero(self.about[rows] == output)
            if found := list(self._word_weights(column, output)):
                vocabulary, weights = found[0][0]["vocabulary"], np.sum([weights for _, weights in found], axis=0)
                quoted = quoted_terms(vocabulary, weights, self.frame[column].iloc[rows[alike]], sides[alike])
                facts[alike] = [
                    f"{column} containing {_listed(terms)}" if terms else facts[at]
                    for at, terms in zip(alike.tolist(), quoted, strict=True)
                ]
        return facts

    def _word_weights(self, column: str, output: int) -> Iterator[tuple[Words, np.ndarray]]:
        """A text may give several features. Each one's weights count as far as it moves this output."""
        for usual, curve in zip(self.inputs, sketch_of(self.predictor, self.inputs, self.kind), strict=True):
            for at, feature in enumerate(self.predictor.preparation.features[place] for place in usual.places):
                if "words" in feature and input_of(feature) == column:
                    gradient = curve.gradient(at, output - self.kind.watched.start)
                    yield feature["words"], gradient * feature["words"]["weights"]


def _of_time(feature: Feature, frame: pd.DataFrame) -> Iterator[str]:
    keys = feature["past"]["keys"] if "past" in feature else []
    for day, *values in zip(frame[feature["column"]].dt.date, *(frame[key] for key in keys), strict=True):
        whose = " and ".join(_named(key, value) for key, value in zip(keys, values, strict=True)) or "the series"
        when = _blank(feature["column"]) if pd.isna(day) else _named(feature["column"], day)
        yield {"past": f"the past of {whose}, for {when},", "trend": f"the trend up to {when}"}.get(
            str(feature["part"]), when
        )


def _named(name: str, value: object) -> str:
    return f"{name} = {value + 0.0:.10g}" if isinstance(value, float) else f"{name} = {value}"


def _blank(name: str) -> str:
    return f"{name} being blank"


def _listed(terms: list[str]) -> str:
    return f"“{'”, “'.join(terms[:-1])}” and “{terms[-1]}”" if len(terms) > 1 else f"“{terms[0]}”"
