"""A column cut into a few labelled bands. Labels are published, so none of them may single out a row."""

import math
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
import pandas as pd

from .facts import as_moment, as_numbers, iso_text

FEWEST_ROWS_SHOWN = 5
MOST_LEVELS_ALL_SHOWN = 12
LEEWAY = 0.2  # of a band's rows, by which its edge may move to a rounder value
OTHER, BLANK = "other", "blank"

Bands = tuple[np.ndarray, list[str]]


def describe_bands(values: pd.Series, most: int) -> tuple[np.ndarray, tuple[str, ...]]:
    """A band's code for each row, and the labels: at most `most`, and then "blank". No band is empty."""
    if values.dtype.kind in "fiuM":
        codes, labels = _of_numbers(as_numbers(values), most, is_date=values.dtype.kind == "M")
    elif isinstance(values.dtype, pd.CategoricalDtype):
        codes, labels = _of_levels(values.cat.codes.to_numpy(), values.cat.categories, most)
    else:
        codes, labels = np.zeros(len(values), dtype=np.intp), [OTHER]
    codes, labels = np.where(values.isna().to_numpy(), len(labels), codes), [*labels, BLANK]
    used = np.bincount(codes, minlength=len(labels)) > 0
    return (np.cumsum(used) - 1)[codes], tuple(label for label, is_used in zip(labels, used, strict=True) if is_used)


def _of_levels(codes: np.ndarray, levels: pd.Index, most: int) -> Bands:
    rows = np.bincount(codes[codes >= 0], minlength=len(levels))
    fewest = 1 if len(levels) <= MOST_LEVELS_ALL_SHOWN else FEWEST_ROWS_SHOWN
    shown = np.argsort(-rows, kind="stable")[: np.count_nonzero(rows >= fewest)]
    if np.count_nonzero(rows) > min(most, len(shown)):
        shown = shown[levels[shown] != OTHER][: most - 1]  # a level that is itself called "other" joins the pool
    band = np.full(len(levels) + 1, len(shown))
    band[shown] = np.arange(len(shown))
    return band[codes], [*(f"'{level}'" if level == BLANK else str(level) for level in levels[shown]), OTHER]


def _of_numbers(numbers: np.ndarray, most: int, is_date: bool) -> Bands:
    ranked = np.sort(numbers[~np.isnan(numbers)])
    distinct, rows = np.unique(ranked, return_counts=True)
    text = _date_text if is_date else _number_text
    if len(distinct) <= min(most, MOST_LEVELS_ALL_SHOWN) and (rows >= FEWEST_ROWS_SHOWN).all():
        return np.searchsorted(distinct, numbers), [text(value) for value in distinct]
    cuts = _cuts(ranked, distinct, most, is_date) if len(distinct) > 1 else []
    if not cuts:
        return np.zeros(len(numbers), dtype=np.intp), ["any value"]
    below = "before" if is_date else "under"
    between = [f"{text(low)} to {below} {text(high)}" for low, high in pairwise(cuts)]
    last = f"{text(cuts[-1])} or {'later' if is_date else 'more'}"
    return np.searchsorted(cuts, numbers, side="right"), [f"{below} {text(cuts[0])}", *between, last]


def _cuts(ranked: np.ndarray, distinct: np.ndarray, most: int, is_date: bool) -> list[float]:
    """Round values near the quantiles, strictly between the lowest value and the highest, with rows between them."""
    cuts: dict[int, float] = {}
    for band in range(1, most):
        low, high = (ranked[int((band + side) / most * (len(ranked) - 1))] for side in (-LEEWAY, LEEWAY))
        if low == high:  # one value holds the whole stretch, so cut just past it
            place = min(int(np.searchsorted(distinct, low)), len(distinct) - 2)
            low, high = distinct[place], distinct[place + 1]
        choices = _round_dates(low, high) if is_date else _round_numbers(low, high)
        cut = next((cut for cut in choices if low < cut <= high and cut < distinct[-1]), None)
        if cut is not None:
            cuts.setdefault(int(np.searchsorted(ranked, cut)), cut)
    return sorted(cuts.values())


def round_between(low: float, high: float) -> float:
    """A round number strictly between the two."""
    return next((number for number in _round_numbers(low, high) if low < number < high), low / 2 + high / 2)


def _round_numbers(low: float, high: float) -> Iterator[float]:
    """Values near the two, roundest first."""
    largest = math.ceil(math.log10(max(abs(low), abs(high))))
    for power in range(largest, largest - 15, -1):
        for digit in (10, 5):
            step = digit * 10.0 ** (power - 1)
            middle = round((low / 2 + high / 2) / step)
            yield from (float(f"{count * digit}e{power - 1}") for count in (middle, middle + 1))


def _round_dates(low: float, high: float) -> Iterator[float]:
    for unit in "YMDhms":
        start = as_moment(low / 2 + high / 2).astype(f"datetime64[{unit}]")
        moments = (start, start + np.ones((), f"timedelta64[{unit}]"))
        yield from (float(moment.astype("datetime64[s]").astype(np.int64)) for moment in moments)


def _number_text(value: float) -> str:
    return f"{value:,.15g}" if abs(value) >= 10_000 else f"{value + 0.0:.15g}"


def _date_text(seconds: float) -> str:
    return iso_text(as_moment(seconds)).replace("T", " ")
