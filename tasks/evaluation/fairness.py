"""The fairness audit: the groups of each column, the inputs that stand in for them, and the criterion."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...measures.fairness import best_told, group_figures
from ...measures.outcome import Outcome
from ...schemas.brief import Brief
from ...schemas.contract import Contract, Target
from ...schemas.criteria import Criterion
from ...schemas.fairness import IMPACT_RATIO, LEAST_GROUP_ROWS, Audit, GroupFigures, StandIn
from ...selection.dataset import Dataset
from ..business_understanding.audit import plan_audit
from ..data_understanding.bands import describe_bands
from .holdout import Holdout

MOST_GROUPS = 30
MOST_CODES = 12  # a number with no more values than this has a group for each
NUMBER_GROUPS = 5
INPUT_BANDS, INPUT_LEVELS = 20, 2000
SAMPLE_ROWS = 20_000
STAND_IN_AUC = 0.7
MOST_STAND_INS = 10  # for each column


class Fairness(NamedTuple):
    audit: Audit | None = None
    groups: tuple[GroupFigures, ...] = ()


UNAUDITED = Fairness()


def audit_groups(
    audit: Audit,
    table: pd.DataFrame,
    outcome: Outcome,
    target: Target,
    keys: np.ndarray | None = None,
    known: np.ndarray | None = None,
) -> tuple[GroupFigures, ...]:
    """Of the audited columns that `table` has. `known` marks the rows that have an actual outcome."""
    favourable = None if audit.favourable is None else target.labels.index(audit.favourable)
    return tuple(
        group
        for name in audit.columns
        if name in table
        for group in group_figures(name, *_groups(table.loc[:, name]), outcome, favourable, keys, known)
    )


def audit_holdout(brief: Brief, contract: Contract, target: Target, development: Dataset, holdout: Holdout) -> Fairness:
    if (audit := plan_audit(brief, contract, target)) is None:
        return UNAUDITED
    stand_ins = _stand_ins(audit, development, contract.named("input"), brief.modelling.seed)
    groups = audit_groups(audit, holdout.rows.columns(audit.columns), holdout.outcome, target, holdout.rows.groups)
    return Fairness(audit.model_copy(update={"stand_ins": stand_ins}), groups)


def _stand_ins(audit: Audit, development: Dataset, inputs: Sequence[str], seed: int) -> tuple[StandIn, ...]:
    rows = development.sample(SAMPLE_ROWS, seed)
    # The rows of one key stay together, or any value that is fixed for a person would seem to tell their group.
    members = np.arange(len(rows)) if rows.groups is None else np.unique(rows.groups, return_inverse=True)[1]
    half = np.random.default_rng(seed).integers(2, size=len(rows))[members]
    banded = {name: _bands(rows.column(name), INPUT_BANDS, INPUT_LEVELS)[0] for name in inputs}
    found = []
    for column in audit.columns:
        codes, labels = _groups(rows.column(column))
        told = [(name, *best_told(bands, codes, half)) for name, bands in banded.items() if name != column]
        found += [
            StandIn(column=column, input=name, group=labels[code], roc_auc=area)
            for name, code, area in sorted(told, key=lambda entry: -entry[2])[:MOST_STAND_INS]
            if area >= STAND_IN_AUC
        ]
    return tuple(sorted(found, key=lambda stand_in: -stand_in.roc_auc))


def _groups(values: pd.Series) -> tuple[np.ndarray, tuple[str, ...]]:
    return _bands(values, NUMBER_GROUPS, MOST_GROUPS)


def _bands(values: pd.Series, of_number: int, of_levels: int) -> tuple[np.ndarray, tuple[str, ...]]:
    if values.dtype.kind in "fiu" and values.nunique() <= MOST_CODES:
        values = values.astype("category").cat.rename_categories("{:.15g}".format)
    if values.dtype.kind in "fiuM":
        return describe_bands(values, of_number)
    return describe_bands(values.astype("category"), of_levels)


@dataclass(frozen=True)
class MeetsImpactRatio:
    """A check of a go, for one column."""

    criterion: Criterion
    column: str
    lowest: GroupFigures | None  # None when the groups cannot be compared
    judged: int
    too_few: int

    @property
    def passed(self) -> bool:
        return self.lowest is not None and self.criterion.holds(self.lowest.impact_ratio.value)

    def __str__(self) -> str:
        opening = f"The criterion {self.criterion} {'holds' if self.passed else 'fails'} for {self.column}"
        if self.lowest is None and self.judged > 1:
            return f"{opening}: no group gets the favourable answer at all. Check data.favourable and the threshold."
        if self.lowest is None:
            return f"{opening}: under two of its groups have {LEAST_GROUP_ROWS} rows in the holdout. Collect more rows."
        ratio = self.lowest.impact_ratio
        span = f"95% interval {ratio.low:.3f} to {ratio.high:.3f}"
        figures = f"the lowest is {ratio.value:.3f}, for {self.lowest.group} ({span})"
        unjudged = f" Too few to judge: {self.too_few} of its groups." if self.too_few else ""
        advice = "" if self.passed else " Look at the report's stand-ins, and drop those that you cannot justify."
        return f"{opening}: {figures}.{unjudged}{advice}"


def impact_checks(
    audit: Audit, groups: Sequence[GroupFigures], criteria: Sequence[Criterion]
) -> Iterator[MeetsImpactRatio]:
    """For the columns that the brief protects, or if it names none, for those audited unasked."""
    for criterion in (criterion for criterion in criteria if criterion.metric == IMPACT_RATIO):
        for column in audit.protected or audit.unasked:
            ours = [group for group in groups if group.column == column]
            compared = [group for group in ours if group.impact_ratio.value is not None]
            lowest = min(compared, key=lambda group: group.impact_ratio.value or 0, default=None)
            judged = sum(group.judged for group in ours)
            yield MeetsImpactRatio(criterion, column, lowest, judged, len(ours) - judged)
