"""Cells of events that are changed afterwards, as a voucher is marked used by the next order."""

import numpy as np
import pandas as pd

from ....schemas.building import AS_OF, Summary
from ....tables.building import Builder
from ..development import Development
from ..skill import Sample
from ..statistics import FEWEST_ROWS, QUESTION_ERROR, critical_z
from ..verdicts import Doubt, Verdicts
from .histories import dated_tables

LEAST_JUMP = 0.15  # standard deviations of the target; at even odds, they rise by a third


def cells_changed_later(builder: Builder, development: Development, sample: Sample) -> Verdicts:
    """On the table's last day no later change has reached the newest events, so a prediction from such a cell jumps."""
    table = development.table
    history = next(
        (each for name, _, each in dated_tables(table) if table.outcome and name == table.outcome.table), None
    )
    names = [
        column.name
        for column, _ in development.suspects()
        if isinstance(column.built, Summary) and column.built.dated and column.built.statistic in ("last", "mean")
    ]
    if history is None or not names:
        return
    batches = builder.at(history.last).read_batches(None, names)
    today, dates = pd.concat([batch.frame for batch in batches]), table.frame.loc[:, AS_OF].to_numpy()
    y, jumps = sample.y / sample.y.std(), {}
    for name in names:
        values, now = table.facts[name].values, today.loc[:, name].dropna().to_numpy(float)
        by_date = pd.Series(values).groupby(dates).agg(["mean", "var", "count"]).dropna()
        filled = ~np.isnan(values[sample.rows])
        if min(len(now), filled.sum()) < FEWEST_ROWS or by_date.empty or not np.ptp(values[sample.rows][filled]):
            continue
        mean, variance, rows = by_date.iloc[-1]
        # The mean also wanders from date to date, as the mix of products does.
        wander = np.mean(np.diff(np.asarray(by_date["mean"])[len(by_date) // 2 :]) ** 2) if len(by_date) > 2 else 0.0
        shift, error = now.mean() - mean, np.sqrt(variance / rows + now.var() / len(now) + wander)
        if abs(shift) > critical_z(QUESTION_ERROR / (2 * len(names))) * error:
            slope = np.polyfit(values[sample.rows][filled], y[filled], 1)[0]
            jumps[name] = abs(slope * shift), mean, now.mean()
    for name, (jump, mean, now) in sorted(jumps.items(), key=lambda each: -each[1][0]):
        if jump >= LEAST_JUMP:
            related, column = table.origin(name)
            yield Doubt(
                name,
                f"averages {mean:.3g} on the last date that is learned from, and {now:.3g} on the last day of the "
                f"table. It may be that {column} is changed in {related} after each event",
            )
