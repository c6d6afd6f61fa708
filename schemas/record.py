"""The base of every record that is stored or passed between phases, and the figure that many of them hold."""

from pydantic import BaseModel, ConfigDict


class Record(BaseModel):
    model_config = ConfigDict(frozen=True, defer_build=True)


class Estimate(Record):
    """A figure with its 95% interval. None means undefined."""

    value: float | None
    low: float | None = None
    high: float | None = None
