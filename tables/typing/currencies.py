"""The currency that each amount is written in. Two are never one number, since nothing says what the rate was."""

from collections import Counter
from functools import cache

import numpy as np
import pyarrow as pa

from ..blocks import among, pc, to_numpy
from .numbers import CURRENCY, normalised

LAST_SIGN = rf"^(?:.*[^A-Za-z])?(?P<sign>{CURRENCY})(?:[^A-Za-z]|$)"  # the last, so that $5 CAD is in CAD


def currency_signs(values: pa.Array) -> pa.Array:
    """As written, and "" for none."""
    return pc.extract_regex(normalised(values), LAST_SIGN).flatten()[0].fill_null("")


def rows_by_currency(signs: pa.Array, counts: np.ndarray) -> Counter[str]:
    """How many rows each currency has, under its commonest sign."""
    encoded = signs.dictionary_encode()
    rows = np.bincount(to_numpy(encoded.indices), counts, len(encoded.dictionary))
    tally = Counter[str]()
    for place in np.argsort(-rows, kind="stable"):
        if (sign := encoded.dictionary[place].as_py()) and rows[place]:
            tally[next((known for known in tally if _are_one(known, sign)), sign)] += int(rows[place])
    return tally


def are_foreign(signs: pa.Array, currency: str) -> np.ndarray:
    return among(signs, (sign for sign in signs.unique().to_pylist() if sign and not _are_one(sign, currency)))


def _are_one(sign: str, other: str) -> bool:
    return sign == other or _symbol(sign) == _symbol(other)


@cache
def _symbol(sign: str) -> str:
    from babel.numbers import get_currency_symbol

    return get_currency_symbol(sign.rstrip("."), "en").removeprefix("US")
