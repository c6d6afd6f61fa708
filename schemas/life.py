"""How a model ages, and by when to retrain it."""

from datetime import date

from .record import Record


class Age(Record):
    """The first tested fit, on the rows of one step of the holdout."""

    age: str  # at the step's end, as a span such as "6mo"
    value: float | None  # the run's metric
    level: float | None  # the mean prediction over the mean outcome; None with many classes, or a target of both signs
    holds: bool  # whether the checks of a go still did


class Life(Record):
    span: str  # how long a model is used before it is retrained
    retrain_by: date
    by_age: tuple[Age, ...]
    tested: tuple[date, date]  # the holdout's first and last day
    fits: int  # that answered it, one after another
    unseen_months: tuple[str, ...] = ()  # of the year, in which the stored model has no row
    form: str = ""  # how the model uses the date, in a sentence
