"""Segments in words, in the table's own columns and units."""

import math
from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...learners.segments.axes import is_number
from ...report.figures import cell_value, percent, short
from ...schemas.segments import Portrait, Trait

MOSTLY = (0.1, 0.5, 0.9)
STRIKING = 0.25  # how much better a phrase must fit a segment than the other rows
ONE_SIDED = 4  # a segment is high or low when this many times more of the other rows lie on one side of it
MOST_NAMED = 4  # columns or classes, in one sentence
MOST_PORTRAITS = 20
BLANK = "blank"


class Contrast(NamedTuple):
    """One column in one segment."""

    trait: Trait
    phrase: str
    strength: float  # 1 if the phrase fits only this segment; 0 if it fits the other rows as well


def portray(inputs: pd.DataFrame, used: Collection[str], labels: np.ndarray) -> tuple[list[str], list[Portrait]]:
    """A description of each segment, by the columns `used` to find it, and the columns that differ most."""
    groups = [*(labels == segment for segment in range(labels.max() + 1)), np.ones(len(labels), bool)]
    remarks = {
        str(name): (_of_number if is_number(column) else _of_category)(short(str(name)), column, groups)
        for name, column in inputs.items()
    }
    descriptions = [_sentence([remarks[name][segment] for name in used]) for segment in range(len(groups) - 1)]
    ranked = sorted(remarks, key=lambda name: -sum(remark.strength for remark in remarks[name][:-1]))
    return descriptions, [
        Portrait(
            column=name, overall=remarks[name][-1].trait, traits=tuple(remark.trait for remark in remarks[name][:-1])
        )
        for name in ranked[:MOST_PORTRAITS]
    ]


def outcome(target: pd.Series, among: np.ndarray) -> str:
    """The mean of a number, or the shares of the table's commonest classes."""
    values = target.loc[among].dropna()
    if values.empty:
        return BLANK
    if is_number(target):
        return f"mean {cell_value(float(values.mean()), _digits(target.dropna().to_numpy()))}"
    shares = values.value_counts(normalize=True)
    classes = target.value_counts().index if target.nunique() <= MOST_NAMED else shares.index[shares > 0]
    return ", ".join(f"{short(str(label))} {percent(shares.get(label, 0))}" for label in classes[:MOST_NAMED])


def _sentence(remarks: list[Contrast]) -> str:
    strongest = sorted(remarks, key=lambda remark: -remark.strength)[:MOST_NAMED]
    phrases = [remark.phrase for remark in strongest if remark.strength >= STRIKING]
    return f"{'; '.join(phrases)}." if phrases else "No single column sets it apart from the other rows."


class Standing(NamedTuple):
    """Where a segment's numbers lie among the other rows'."""

    median: float
    span: str  # of 8 rows in 10
    word: str
    strength: float


def _of_number(name: str, column: pd.Series, groups: list[np.ndarray]) -> list[Contrast]:
    values = column.to_numpy()
    known = ~np.isnan(values)
    ranked, digits = np.sort(values[known]), _digits(values[known])
    standings = [_standing(values[group & known], ranked, digits) for group in groups]
    segments = [standing for standing in standings[:-1] if standing]

    def contrast(standing: Standing | None) -> Contrast:
        if standing is None or (overall := standings[-1]) is None:
            return Contrast(Trait(typical=BLANK, detail=""), f"{name} is {BLANK}", 1)
        median, span, word, strength = _in_order(standing, segments)
        typical, lean = cell_value(median, digits), 2 * (_place(median, ranked) - _place(overall.median, ranked))
        trait = Trait(typical=typical, detail="" if span == typical else span, lean=min(1, max(-1, lean)))
        return Contrast(trait, f"{name} is {word} (mostly {span})", strength)

    return list(map(contrast, standings))


def _standing(values: np.ndarray, ranked: np.ndarray, digits: int) -> Standing | None:
    """`ranked` are the values of all rows, in order."""
    if not len(values):
        return None
    low, median, high = np.quantile(values, MOSTLY, method="nearest").tolist()
    span = cell_value(low, digits) if low == high else f"{cell_value(low, digits)} to {cell_value(high, digits)}"
    lower, higher, others = (values < low).sum(), (values > high).sum(), max(len(ranked) - len(values), 1)
    below = float(np.searchsorted(ranked, low) - lower) / others
    above = float(len(ranked) - np.searchsorted(ranked, high, "right") - higher) / others
    # A range that starts at a pile of zeros has no rows below it, however high the segment lies.
    side = median - np.quantile(ranked, 0.5, method="nearest")
    is_high, is_low = below > ONE_SIDED * above and side >= 0, above > ONE_SIDED * below and side <= 0
    word = "high" if is_high else "low" if is_low else "middling"
    return Standing(median, span, word, 1 - (1 - below - above) / (1 - float(lower + higher) / len(values)))


def _in_order(ours: Standing, segments: list[Standing]) -> Standing:
    """A segment that lies beyond a high one is high too, though its wider range overlaps more of the other rows."""
    for word, sign in (("high", 1), ("low", -1)):
        if passed := [other for other in segments if other.word == word and sign * (ours.median - other.median) > 0]:
            return ours._replace(word=word, strength=max(other.strength for other in (ours, *passed)))
    return ours


def _place(value: float, ranked: np.ndarray) -> float:
    """The share of `ranked` that lies below it. Ties count half."""
    return float(np.searchsorted(ranked, value) + np.searchsorted(ranked, value, "right")) / (2 * len(ranked))


def _digits(values: np.ndarray) -> int:
    """More than three where the values lie close together, as latitudes do."""
    low, median, high = np.quantile(values, MOSTLY).tolist() if len(values) else (0, 0, 0)
    return 3 + (max(0, math.floor(math.log10(abs(median) / (high - low)))) if median and low < high else 0)


def _of_category(name: str, column: pd.Series, groups: list[np.ndarray]) -> list[Contrast]:
    codes, seen = pd.factorize(column, use_na_sentinel=False)
    levels = [BLANK if pd.isna(level) else short(str(level)) for level in seen]
    remarks = []
    for group in groups:
        shares, others = (
            np.bincount(codes[rows], minlength=len(levels)) / max(rows.sum(), 1) for rows in (group, ~group)
        )
        excess = shares - others
        commonest = int(shares.argmax())
        trait = Trait(
            typical=levels[commonest], detail=percent(shares[commonest]), lean=excess[commonest] * (not group.all())
        )
        first, *rest = np.argsort(-excess, kind="stable")[:2].tolist()
        named = [first, *(level for level in rest if excess[level] >= STRIKING)]
        share = min(float(shares[named].sum()), 1)
        verb = "is" if share > 0.5 else "is often"
        phrase = f"{name} {verb} {' or '.join(levels[level] for level in named)} ({percent(round(share, 9))})"
        remarks.append(Contrast(trait, phrase, float(excess[named].sum())))
    return remarks
