"""A fitted scorecard in the user's columns and levels."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..schemas.card import CardBin, PointsCard
from ..schemas.contract import Contract
from .encoding import number_text
from .families.points import Points, Term
from .features import OTHER, Feature, feature_name, input_name, is_learned
from .predictor import Predictor

EMPTY_CLASS = 0.5  # rows that a class with none in a bin is taken to have, so that its weight of evidence is finite


class CardLine(NamedTuple):
    members: list[str]
    points: int
    counts: np.ndarray  # rows, then the cases of each class


def card_of(predictor: Predictor, contract: Contract) -> PointsCard | None:
    """None unless the model is a scorecard."""
    learner, columns = predictor.learner, contract.by_name()
    if not isinstance(learner, Points):
        return None
    bins = []
    for name, terms in _by_input(learner, predictor.preparation.outputs).items():
        column = columns.get(terms[0][0]["column"])  # a component has none
        lines = _lines(terms, column.missing_codes if column and not is_learned(terms[0][0]) else ())
        rows, *cases = totals = sum((line.counts for line in lines), np.zeros(3))
        for members, points, counts in lines:
            negative, positive = np.where(
                counts[1:] > 0, counts[1:] / totals[1:], EMPTY_CLASS * sum(cases) / rows / totals[1:]
            )
            woe = np.log(negative / positive) if counts[1:].any() else 0.0
            figures = {
                "woe": woe,
                "iv": woe * (negative - positive),
                "rate": counts[2] / counts[1:].sum() if counts[1:].any() else None,
            }
            bins.append(CardBin(input=name, bin="; ".join(members), rows=counts[0], points=points, **figures))
    return PointsCard(**vars(learner.scale), bins=tuple(bins))


def points_by_input(
    learner: Points, features: Sequence[Feature], X: np.ndarray
) -> Iterator[tuple[Feature, np.ndarray, list[int]]]:
    """Each input of the card: its feature, the rows' points for it, and the points of its bins."""
    for terms in _by_input(learner, features).values():
        points = sum((learner.points_of(term, X) for _, term in terms), np.zeros(len(X), int))
        yield terms[0][0], points, [line.points for line in _lines(terms, ())]


def _by_input(learner: Points, features: Sequence[Feature]) -> dict[str, list[tuple[Feature, Term]]]:
    """A number's term, and after it that of its codes for missing, are one input of the card."""
    inputs: dict[str, list[tuple[Feature, Term]]] = {}
    for term in learner.terms_:
        feature = features[term["feature"]]
        name = feature_name(feature) if is_learned(feature) else input_name(feature["column"], feature["part"])
        inputs.setdefault(name, []).append((feature, term))
    return inputs


def _lines(terms: list[tuple[Feature, Term]], missing_codes: Sequence[float]) -> list[CardLine]:
    (feature, term), (codes, of_codes) = terms[0], terms[-1]
    apart = codes.get("codes", [])
    blanks = ["blank", *(number_text(code) for code in missing_codes if code not in apart)]
    if "codes" in feature:
        cells = [[level] for level in feature["levels"] or ()] + [["any number", *blanks], []]
    elif feature["levels"] is None:
        cells = [*([_stretch(*ends)] for ends in pairwise([-np.inf, *term["cuts"], np.inf])), blanks]
    else:
        cells = [*([level] for level in feature["levels"]), [] if feature["part"] else [OTHER], blanks]
    if (fill := feature["fill"]) is not None and "codes" not in feature:
        cell = int(fill) if feature["levels"] is not None else np.searchsorted(term["cuts"], fill, "right")
        cells[cell], cells[-1] = cells[cell] + blanks, []
    lines = []
    for places in (np.flatnonzero(term["bins"] == place) for place in np.unique(term["bins"])):
        if members := [member for place in places for member in cells[place]]:
            lines.append(CardLine(members, int(term["points"][places[0]]), term["counts"][places].sum(axis=0)))
    if len(terms) == 1:
        return lines
    # A code is a blank to the number's term, and everything else is "no code" to the codes' term.
    *coded, (uncoded, _), _ = zip(of_codes["points"].tolist(), of_codes["counts"], strict=True)
    lines[-1] = blank = lines[-1]._replace(counts=lines[-1].counts - sum(counts for _, counts in coded))
    return [
        *(line._replace(points=line.points + uncoded) for line in lines),
        *(
            CardLine([number_text(code)], blank.points + points, counts)
            for code, (points, counts) in zip(apart, coded, strict=True)
        ),
    ]


def _stretch(low: float, high: float) -> str:
    bounds = [f"{sign} {number_text(cut)}" for sign, cut in ((">=", low), ("<", high)) if np.isfinite(cut)]
    return " and ".join(bounds) or "any number"
