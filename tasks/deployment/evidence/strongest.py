"""The words and levels that move a model's answer most."""

from collections.abc import Iterator, Sequence

import numpy as np
from scipy import sparse

from ....learners.features import Feature, Lookup, input_of
from ....learners.learner import MANY_CLASSES
from ....learners.levels import level_values
from ....learners.words.quoting import strongest_terms
from ....learners.words.vocabulary import term_matrix
from ....schemas.contract import Target
from ....schemas.evidence import Strongest
from ....selection.dataset import Dataset

EACH_WAY = 8
ROWS_READ = 5000


def strongest_values(features: Sequence[Feature], rows: Dataset, target: Target) -> Iterator[Strongest]:
    """For each input that has words or rates, and with many classes for each class."""
    if len(target.labels) > MANY_CLASSES:  # a feature then speaks of a mix of classes, which has no name
        return
    # A plain rate can be shown as a figure, so it is preferred to one that allows for the other inputs.
    rated = {input_of(feature) for feature in features if feature["part"] == "rate"}
    terms: dict[str, sparse.csr_array] = {}
    for feature in features:
        name, label = input_of(feature), target.kind.label(target.labels, feature.get("signal", -1))
        if words := feature.get("words"):
            if name not in terms:
                terms[name] = term_matrix(words["vocabulary"], rows.sample(ROWS_READ, 0).column(feature["column"]))
            weights = _importances(terms[name], words["weights"]) / words["vocabulary"]["rarity"]
            up, down = (strongest_terms(words["vocabulary"], weights, side, EACH_WAY) for side in (1, -1))
            yield Strongest(input=name, label=label, are_words=True, up=tuple(up), down=tuple(down))
        elif (lookup := feature.get("lookup")) and feature["part"] == ("rate" if name in rated else "adjusted rate"):
            names, figures = _names(lookup), lookup["figures"]
            up, down = (_furthest(side * (figures[:-1] - figures[-1])) for side in (1, -1))
            yield Strongest(
                input=name,
                label=label,
                are_words=False,
                up=tuple(names[up]),
                down=tuple(names[down]),
                rates=dict(zip(names[up + down], figures[up + down].tolist(), strict=True)) if name in rated else {},
            )


def _importances(terms: sparse.csr_array, weights: np.ndarray) -> np.ndarray:
    """Each term's part in the variance of the texts' scores (Pratt's measure), with its weight's sign.

    The weight alone would put first the rare pairs of words, which have large ones by chance.
    """
    scores = terms @ weights
    return np.sign(weights) * (weights * ((scores - scores.mean()) @ terms)).clip(0)


def _furthest(leads: np.ndarray) -> list[int]:
    """Of the levels that lie on this side of a new value."""
    return [place for place in np.argsort(-leads, kind="stable")[:EACH_WAY].tolist() if leads[place] > 0]


def _names(lookup: Lookup) -> np.ndarray:
    def name(value: str | float | None) -> str:
        return "blank" if value is None else value if isinstance(value, str) else f"{value:.15g}"

    return np.array([" with ".join(map(name, values)) for values in level_values(lookup["levels"])], object)
