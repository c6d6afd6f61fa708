"""A guess at whether a table holds spells, such as subscriptions, and at the outcome to ask for."""

from collections.abc import Sequence
from itertools import permutations

import numpy as np
import pandas as pd

from ...schemas.names import BIRTH_NAME, ENTITY_NAME, KEY_NAME, is_named
from ...tables import Table

NEARLY_ALL = 0.98
WITHIN = (365, 90, 60, 30, 14, 7, 1)  # days
HISTORIES = 6  # periods of the outcome that a table must span
DAY = pd.Timedelta(days=1)


def propose_spells(table: Table) -> dict[str, str] | None:
    """The settings of [outcome]: key, start, end, within and every."""
    frame, read = table.frame, [column for column in table.contract.columns if column.built is None]
    dates = [column.name for column in read if column.type == "date" and not is_named(column.name, BIRTH_NAME)]
    keys = [column.name for column in read if column.type != "date" and _tells_keys_apart(frame.loc[:, column.name])]
    lives = {
        pair: days
        for pair in permutations(dates, 2)
        if (days := _mean_life(frame.loc[:, pair[0]], frame.loc[:, pair[1]]))
    }
    if not (keys and lives):
        return None
    # A customer who comes back has a new subscription's number, and is still the same customer.
    key = min(keys, key=lambda name: (not is_named(name, KEY_NAME, ENTITY_NAME), frame[name].nunique()))
    # The earliest start, and the end that comes last: a trial or a first payment ends sooner.
    start, end = max(lives, key=lambda pair: lives[pair])
    fitting = [days for days in WITHIN if 2 * days <= lives[start, end]]
    return {"key": key, "start": start, "end": end, **periods_for(frame.loc[:, [start, end]].stack(), fitting)}


def periods_for(times: pd.Series, choices: Sequence[int]) -> dict[str, str]:
    """`within` and `every`: the longest of these spans that the times hold several times over."""
    history = np.ptp(times.quantile([0.001, 0.999]).to_numpy()) / np.timedelta64(1, "D")
    days = next((days for days in choices if days * HISTORIES <= history), WITHIN[-1])
    every = next(step for least, step in ((365, "3mo"), (30, "1mo"), (7, "1w"), (0, "1d")) if days >= least)
    return {"within": f"{days}d", "every": every}


def _tells_keys_apart(values: pd.Series) -> bool:
    is_amount = values.dtype.kind == "f" and (values.dropna() % 1).any()
    return not is_amount and values.count() >= NEARLY_ALL * len(values) and values.nunique() > len(values) / 4


def _mean_life(starts: pd.Series, ends: pd.Series) -> float:
    """In days, where these can be a start and an end; else 0. What is over in a month, as a delivery is, is no life."""
    ended = ends.count()
    if starts.count() < NEARLY_ALL * len(starts) or not 0 < ended < len(ends):
        return 0
    if (ends >= starts).sum() < NEARLY_ALL * ended:
        return 0
    days = ((ends.fillna(max(starts.max(), ends.max())) - starts) / DAY).sum() / ended
    return days if days > 30 else 0
