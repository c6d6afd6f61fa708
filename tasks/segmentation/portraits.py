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


def _of_number(name: str, column: pd.Series, groups: list[np.ndarray]) -> list[Contrast]:
    values = column.to_numpy()
    known = ~np.isnan(values)
    digits = _digits(values[known])
    return [_number_remark(name, values[group & known], values[~group & known], digits) for group in groups]


def _number_remark(name: str, values: np.ndarray, others: np.ndarray, digits: int) -> Contrast:
    if not len(values):
        return Contrast(Trait(typical=BLANK, detail=""), f"{name} is {BLANK}", 1)
    low, median, high = np.quantile(values, MOSTLY, method="nearest").tolist()
    span = cell_value(low, digits) if low == high else f"{cell_value(low, digits)} to {cell_value(high, digits)}"
    below, above = (float(side.sum()) / max(len(others), 1) for side in (others < low, others > high))
    fits = float(((values >= low) & (values <= high)).mean())
    word = "high" if below > ONE_SIDED * above else "low" if above > ONE_SIDED * below else "middling"
    trait = Trait(typical=cell_value(median, digits), detail=span if low < high else "", lean=below - above)
    return Contrast(trait, f"{name} is {word} (mostly {span})", 1 - (1 - below - above) / fits)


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
