"""Keys that match across tables however they were typed."""

from collections.abc import Collection, Iterable, Sequence
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...schemas.building import Leniency, Link
from .engine import shared_engine
from .syntax import ENGINE, Syntax

LENIENCIES: tuple[Leniency, ...] = ("case", "zeros")
FLOAT_DIGITS = 15  # that every float and every spreadsheet keeps
WITH_EXPONENT = r"\d(?:[.,]\d+)?[eE]\+\d\d"


class LostDigits(NamedTuple):
    message: str
    breaks_join: bool  # False: both tables lost them, so their keys still match


def key_sql(parts: Sequence[str], ignores: Collection[Leniency], syntax: Syntax = ENGINE) -> str:
    """One text for a key however it was typed, such as 17850, 17850.0 or 017850. Blank if any part is."""

    def plain(part: str) -> str:
        typed = f"NULLIF(TRIM(CAST({part} AS TEXT)), '')"
        tail = f"LTRIM({typed}, '-0123456789')"
        digits = f"LTRIM({typed}, '0')" if "zeros" in ignores else typed
        return (
            f"CASE WHEN {tail} = '' THEN {digits} "
            f"WHEN RTRIM({tail}, '0') = '.' OR {tail} IN (',0', ',00') THEN RTRIM(RTRIM({digits}, '0'), '.,') "
            f"ELSE {syntax.lower(typed) if 'case' in ignores else typed} END"
        )

    return " || '|~|' || ".join(map(plain, parts))


def plain_keys(frame: pd.DataFrame, names: Iterable[str], ignores: Collection[Leniency]) -> pd.Series:
    """Each row's key, as one text."""
    parts = {f"k{place}": frame[name] for place, name in enumerate(names)}
    found = shared_engine().query(f"SELECT {key_sql(list(parts), ignores)} AS k FROM parts", parts=parts)
    return found.loc[:, "k"].astype("str")


def safe_to_ignore(frame: pd.DataFrame, names: Collection[str]) -> tuple[Leniency, ...]:
    """Case and leading zeros, unless they are all that tells two of these keys apart."""
    if all(frame[name].dtype.kind in "fM" for name in names):  # numbers and dates have neither
        return LENIENCIES
    distinct = frame.loc[:, list(names)].drop_duplicates()
    exact = plain_keys(distinct, names, ()).nunique()
    return tuple(leniency for leniency in LENIENCIES if plain_keys(distinct, names, [leniency]).nunique() == exact)


def lost_digits(rows: pd.DataFrame, places: np.ndarray, theirs: pd.Index, link: Link, label: str) -> LostDigits | None:
    """Whether long keys were rounded on their way through a float. `places` are the rows' among `theirs`."""
    their_long = _long_numbers(pd.Series(theirs))
    if their_long.empty:
        return None
    rounded_theirs = their_long.str.fullmatch(WITH_EXPONENT).any()
    strays = _long_numbers(plain_keys(rows.loc[places < 0], link.key, link.ignores))
    rounded_ours = strays.str.fullmatch(WITH_EXPONENT).any()
    if not (rounded_ours or rounded_theirs):  # written out in full, they show only by matching once both are rounded
        rounded_ours, rounded_theirs = _are_rounded(strays, their_long), _are_rounded(their_long, strays)
    if not (rounded_ours or rounded_theirs):
        return None
    breaks_join = not strays.empty and rounded_ours != rounded_theirs
    where, key = (link.label, link.key.values()) if rounded_theirs else (label, link.key)
    harm = "it cannot be joined" if breaks_join else "two keys may have become one"
    return LostDigits(
        f"The key {' and '.join(key)} in {where} has lost digits: it was stored as a float, or in a spreadsheet, which "
        f"keeps only about {FLOAT_DIGITS}. So {harm}. Export it again as text, or as whole numbers.",
        breaks_join,
    )


def _long_numbers(keys: pd.Series) -> pd.Series:
    """The part of each key that is a number with more digits than a float keeps."""
    number = rf"(?:^|\|)(\d{{{FLOAT_DIGITS + 1},}}|{WITH_EXPONENT})(?:$|\|)"
    return keys.loc[keys.str.contains(rf"\d{{{FLOAT_DIGITS + 1}}}|[eE]\+")].str.extract(number, expand=False).dropna()


def _are_rounded(keys: pd.Series, whole: pd.Series) -> bool:
    """Whether all the keys are as a float or a spreadsheet leaves a number, and most are what it makes of `whole`."""

    def roundings(key: str) -> set[str]:
        cut = key[:FLOAT_DIGITS].ljust(len(key), "0")
        return {cut, f"{float(key):.0f}", f"{Decimal(f'{float(key):.{FLOAT_DIGITS}g}'):f}"}

    if keys.empty or not all(key in roundings(key) for key in keys):
        return False
    ours, others = set(keys), set(whole)
    made = ours & set().union(*(roundings(key) - {key} for key in others))
    return len(made) > min(len(ours), len(others)) / 2
