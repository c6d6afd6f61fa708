"""A rule that anyone could use without a model, beside the model."""

from .record import Estimate, Record


class Rival(Record):
    name: str  # as it stands inside a sentence: "bands of Income"
    metric: str
    value: float | None  # on the holdout
    validation: float | None = None  # on the scorecard's scale
    lead: Estimate | None = None  # the model's, paired by row
