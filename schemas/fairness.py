"""How a model's answers fall on groups of people. Figures and their uncertainty, and no claim of compliance."""

from .record import Estimate, Record

IMPACT_RATIO = "impact_ratio"  # as a criterion names it
LEAST_GROUP_ROWS = 30  # with fewer, a group is named but its mistakes are not judged
UNKNOWN = Estimate(value=None)


class GroupFigures(Record):
    """One group of one column. A figure is undefined where it does not apply, or has too few rows behind it."""

    column: str
    group: str
    rows: int
    judged: bool  # false: too few to judge its mistakes, or to set the standard for other groups
    flagged: Estimate = UNKNOWN  # the share called positive, of two classes
    favoured: Estimate = UNKNOWN  # the share given the favourable answer
    impact_ratio: Estimate = UNKNOWN  # `favoured` over that of the best-placed group that is judged
    pooled_ratio: Estimate = UNKNOWN  # the same, over all the groups that chance cannot tell from the best-placed
    impact_ratio_at_best: float | None = None  # the most that chance allows, with all pairs of groups compared
    error: Estimate = UNKNOWN  # the share given the wrong class, or the mean absolute error
    false_positive_rate: Estimate = UNKNOWN
    false_negative_rate: Estimate = UNKNOWN
    predicted: float | None = None  # the mean number, or chance of the positive class (of many, the favourable one)
    actual: float | None = None
    calibration: Estimate = UNKNOWN  # actual less predicted


class StandIn(Record):
    """An input from which a group of an audited column can be told."""

    column: str
    input: str
    group: str  # the one that it tells best
    roc_auc: float


class Audit(Record):
    """What goes with the groups' figures."""

    protected: tuple[str, ...]
    unasked: tuple[str, ...]  # inputs whose names call for an audit
    favourable: str | None
    stand_ins: tuple[StandIn, ...] = ()  # the strongest first
    accepted: tuple[str, ...] = ()  # evaluation.accepted_groups

    @property
    def columns(self) -> tuple[str, ...]:
        return (*self.protected, *self.unasked)
