"""What each key's own past says of each date. It is stored by date, so a batch needs no history."""

from typing import TypedDict

import numpy as np
import pandas as pd

from .panel import SECOND, Panel, places_of
from .smoothing import Forecaster

LEAST_SHARE = 0.02  # of the mean: a model multiplies this figure, and nothing could be made of 0


class Past(TypedDict):
    keys: list[str]
    members: list[list[float | str]]
    edges: np.ndarray  # a time from one edge on has the next column of `usual`
    usual: np.ndarray  # a row for each member and a last for any other, as a factor or an amount; NaN with no past
    end: float  # a later time is taken back by whole years of `year`, so that the season goes on and the trend stops
    year: float


def learn_past(panel: Panel, multiplies: bool) -> Past:
    """Each period's figure rests only on what was known when its step began."""
    grid, count = panel.grid, panel.means.shape[1]
    in_logs = np.nanmin(panel.means) > 0
    series, forecaster = np.log(panel.means) if in_logs else panel.means, Forecaster(grid.cycle)
    held_from = count + int(np.ceil(grid.reach / grid.length))
    # The last period may go on after the last row, so it has a second column.
    ahead = np.arange(count - 1, held_from + grid.cycle + 1)
    usual = np.full((len(series), count + len(ahead)), np.nan)
    for known, first, stop in panel.steps():
        usual[:, first:stop] = forecaster.forecast(series[:, :known], np.arange(first, stop), held_from)
    usual[:, count:] = forecaster.forecast(series, ahead, held_from)
    usual, mean = np.exp(usual) if in_logs else usual, float(np.nanmean(panel.means))
    usual = np.vstack([usual, pd.DataFrame(usual).mean().to_numpy()])
    starts = grid.edge - SECOND / 2 + grid.length * (panel.start + np.arange(1, ahead[-1] + 2))
    return Past(
        keys=list(grid.keys),
        members=panel.members,
        edges=np.insert(starts[:-1], count - 1, min(panel.latest[-1] + SECOND / 2, starts[count - 1])),
        usual=np.maximum(usual / (mean or 1), LEAST_SHARE) if multiplies else usual - mean,
        end=float(starts[-1]),
        year=grid.cycle * grid.length,
    )


def past_of(past: Past, keys: pd.DataFrame, years: np.ndarray) -> np.ndarray:
    """A key that had no past on that date counts as any other. A blank date has the last figure."""
    years = years - past["year"] * np.floor(np.maximum(0, (years - past["end"]) / past["year"] + 1))
    columns = np.searchsorted(past["edges"], years, "right")
    return past["usual"][places_of(past["members"], keys), columns]
