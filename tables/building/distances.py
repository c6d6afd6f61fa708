"""Each other date as its distance in days from the time column, such as an age or a lead time."""

from collections.abc import Iterable, Iterator

import pandas as pd

from ...schemas.building import Distance
from ...schemas.contract import Column
from .columns import number_column, unused_name


def date_distances(frame: pd.DataFrame, columns: Iterable[Column], time: str) -> Iterator[tuple[Column, pd.Series]]:
    """A column and its values for each date that is an input, unless it is always the same distance away."""
    known = {column.name: column for column in columns}
    if known[time].type != "date":
        return
    for name in [name for name, column in known.items() if column.type == "date" and column.role == "input"]:
        recipe = Distance(date=name, time=time, ahead=bool((frame[name] > frame[time]).sum() > frame[name].count() / 2))
        days = days_between(recipe, frame)
        if days.min() < days.max():
            title = f"days from {time} to {name}" if recipe.ahead else f"days from {name} to {time}"
            yield number_column(unused_name(title, known), recipe, days), days


def days_between(recipe: Distance, frame: pd.DataFrame) -> pd.Series:
    start, end = (frame.loc[:, name].dt.as_unit("us") for name in recipe.start_and_end)
    return (end - start) / pd.Timedelta(days=1)
