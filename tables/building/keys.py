"""Keys that match across tables however they were typed."""

from collections.abc import Collection, Iterable

import pandas as pd

from ...schemas.building import Leniency
from .engine import shared_engine
from .portable import key_sql

LENIENCIES: tuple[Leniency, ...] = ("case", "zeros")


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
