"""Events that reach their table late. A model is then trained on full histories, and used on thin ones."""

import numpy as np
import pandas as pd
import scipy

from ....schemas.findings import Code, answer
from ....tables.building import Builder
from ..development import Development
from ..skill import Sample
from ..statistics import CHOICE_ERROR, MOST
from ..verdicts import Verdicts, ask
from .histories import dated_tables

WEEKS = (1, 2, 4)  # whole weeks, so that weekends do not count
USUAL_WINDOWS, WEEKS_A_YEAR = 8, 52
THIN = 2 / 3  # of the usual number


def thin_last_days(builder: Builder, development: Development, _: Sample) -> Verdicts:
    table, building = development.table, development.table.source.contract.building
    assert building and building.time
    latest_row = table.source.frame.loc[:, building.time].max()
    for name, link, history in dated_tables(table):
        # Where the rows stop long before the events do, the end of the table says nothing of them.
        is_long_after = table.outcome is None and latest_row < history.last - (history.last - history.first) / 4
        if table.brief.tables[name].delay is not None or is_long_after:
            continue
        by_day = builder.events_by_day(name).asfreq("D", fill_value=0).to_numpy(float)[-2::-1]  # the last is unfinished
        weekly = by_day[: len(by_day) // 7 * 7].reshape(-1, 7).sum(axis=1)
        for weeks in WEEKS:
            if (usual := _usual_if_thin(weekly, weeks)) is None:
                continue
            delay = 7 * max(weeks, int(np.argmax(_running_sum(weekly, weeks) >= MOST * usual)))
            message = (
                f"{name} hold {weekly[:weeks].sum():,.0f} events in their last {7 * weeks} days, against {usual:,.0f} "
                "as a rule. If events reach the table late, keys look more idle when they are scored than they did "
                "in training. Do they come late?"
            )
            yield ask(
                Code.STALE_EVENTS,
                next(iter(link.key)),
                message,
                answer(f"Yes, by up to {delay} days, or the span that you know", f'tables.{name}.delay = "{delay}d"'),
                answer("No: there really were fewer", f'tables.{name}.delay = "0d"'),
            )
            break


def _running_sum(weekly: np.ndarray, weeks: int) -> np.ndarray:
    return np.convolve(weekly, np.ones(weeks), "valid")


def _usual_if_thin(weekly: np.ndarray, weeks: int) -> float | None:
    """The usual count of so many weeks, if the latest is clearly lower and that is no habit. Weeks run backwards."""
    if len(weekly) < weeks * (USUAL_WINDOWS + 1):
        return None
    sums = _running_sum(weekly, weeks)
    level = pd.Series(sums[::-1]).rolling(weeks * USUAL_WINDOWS, weeks).median().shift(weeks)
    # A business in steady decline is expected to go on falling.
    usual = (level * (level / level.shift(weeks * USUAL_WINDOWS // 2)).clip(upper=1)).to_numpy()[::-1]
    is_thin = (sums <= THIN * usual) & (scipy.special.pdtr(sums, MOST * usual) < CHOICE_ERROR)
    # A holiday was low a year before too, and a billing cycle is often thin.
    was_low = (sums <= THIN * level.to_numpy()[::-1])[WEEKS_A_YEAR : WEEKS_A_YEAR + 1].any()
    is_habit = was_low or is_thin[weeks * 2 :].mean() > 1 - MOST
    return float(usual[0]) if is_thin[0] and not is_habit else None
