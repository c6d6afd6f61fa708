"""The fairness audit: the groups of each column, the inputs that stand in for them, and the criterion."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pandas as pd

from ...measures.fairness import best_told, group_figures
from ...measures.objective import Objective
from ...measures.outcome import Outcome
from ...measures.uncertainty import clusters_of
from ...report.figures import listed, short
from ...schemas.brief import Brief
from ...schemas.contract import Contract, Target
from ...schemas.criteria import Criterion
from ...schemas.fairness import IMPACT_RATIO, LEAST_GROUP_ROWS, Audit, GroupFigures, StandIn
from ...schemas.findings import Code, Question, answer
from ...selection.dataset import Dataset
from ...selection.folds import PreparedFold
from ...selection.splits import Split
from ...selection.trial import Trial
from ..business_understanding.audit import plan_audit
from ..data_understanding.bands import FEWEST_ROWS_SHOWN, describe_bands
from .holdout import Holdout
from .out_of_fold import answer_all_rows

MOST_GROUPS = 30
MOST_CODES = 12  # a number with no more values than this has a group for each
NUMBER_GROUPS = 5
INPUT_BANDS, INPUT_LEVELS = 20, 2000
SAMPLE_ROWS = 20_000
STAND_IN_AUC = 0.7


class Fairness(NamedTuple):
    audit: Audit | None = None
    groups: tuple[GroupFigures, ...] = ()
    questions: tuple[Question, ...] = ()


UNAUDITED = Fairness()


def audit_groups(
    audit: Audit,
    table: pd.DataFrame,
    outcome: Outcome,
    target: Target,
    keys: np.ndarray | None = None,
    known: np.ndarray | None = None,
    least_rows: int = LEAST_GROUP_ROWS,
) -> tuple[GroupFigures, ...]:
    """Of the audited columns that `table` has. `known` marks the rows whose mistakes count."""
    favourable = None if audit.favourable is None else target.labels.index(audit.favourable)
    return tuple(
        group
        for name in audit.columns
        if name in table
        for group in group_figures(
            name, *_groups(table.loc[:, name]), outcome, favourable, keys, known, least_rows, len(audit.columns)
        )
    )


def audit_all_rows(
    brief: Brief,
    contract: Contract,
    objective: Objective,
    split: Split,
    chosen: Trial,
    folds: Sequence[PreparedFold],
    holdout: Holdout,
) -> Fairness:
    """A holdout has too few rows of a small group, so each row is audited by the answer that it got out of fold."""
    if (audit := plan_audit(brief, contract, objective.target)) is None:
        return UNAUDITED
    stand_ins = _stand_ins(audit, split.development, contract.named("input"), brief.modelling.seed)
    audit = audit.model_copy(update={"stand_ins": stand_ins, "accepted": brief.evaluation.accepted_groups})
    rows, criteria = split.all_rows, objective.other_criteria
    outcome, unseen = answer_all_rows(chosen, folds, rows, objective, holdout)
    least_rows = FEWEST_ROWS_SHOWN if any(each.metric == IMPACT_RATIO for each in criteria) else LEAST_GROUP_ROWS
    groups = audit_groups(
        audit, rows.columns(audit.columns), outcome, objective.target, rows.groups, unseen, least_rows
    )
    return Fairness(audit, groups, tuple(_questions(brief, audit, list(impact_checks(audit, groups, criteria)))))


def _stand_ins(audit: Audit, development: Dataset, inputs: Sequence[str], seed: int) -> tuple[StandIn, ...]:
    rows = development.sample(SAMPLE_ROWS, seed)
    # The rows of one key stay together, or any value that is fixed for a person would seem to tell their group.
    half = np.random.default_rng(seed).integers(2, size=len(rows))[clusters_of(rows.groups, len(rows))]
    banded = {name: _bands(rows.column(name), INPUT_BANDS, INPUT_LEVELS)[0] for name in inputs}
    found = []
    for column in audit.columns:
        codes, labels = _groups(rows.column(column))
        told = [(name, *best_told(bands, codes, half, len(banded))) for name, bands in banded.items() if name != column]
        found += [
            StandIn(column=column, input=name, group=labels[code], roc_auc=area)
            for name, code, area in told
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
    """A check of a go, for one column. It fails only where the criterion is clearly missed."""

    criterion: Criterion
    column: str
    groups: tuple[GroupFigures, ...]
    accepted: Sequence[str] = ()  # as evaluation.accepted_groups has them

    @property
    def compared(self) -> list[GroupFigures]:
        """The lowest ratio first."""
        compared = (group for group in self.groups if group.pooled_ratio.value is not None)
        return sorted(compared, key=lambda group: group.pooled_ratio.value or 0)

    @property
    def clearly_missed(self) -> GroupFigures | None:
        return next((group for group in self.compared if self._misses(group.impact_ratio_at_best)), None)

    @property
    def in_doubt(self) -> list[GroupFigures]:
        """Those whose ratio misses the criterion, and that the brief has not accepted."""
        accepted = set(map(_folded, self.accepted))
        return [
            group
            for group in self.compared
            if self._misses(group.pooled_ratio.value) and not accepted & {_folded(group.group), _folded(_entry(group))}
        ]

    @property
    def passed(self) -> bool:
        return bool(self.compared) and self.clearly_missed is None

    def _misses(self, ratio: float | None) -> bool:
        return ratio is not None and not self.criterion.holds(min(ratio, 1))

    def __str__(self) -> str:
        def opening(verdict: str) -> str:
            return f"The criterion {self.criterion} {verdict} for {self.column}"

        if not self.compared and sum(group.favoured.value == 0 for group in self.groups) > 1:
            return f"{opening('fails')}: no group gets the favourable answer. Check data.favourable and the threshold."
        if not self.compared:
            return f"{opening('fails')}: under two of its groups have enough rows to compare. Collect more rows."
        if missed := self.clearly_missed:
            lowest = "the lowest is" if missed is self.compared[0] else "it is"
            advice = "Look at the report's stand-ins, and drop those that you cannot justify."
            return f"{opening('fails')}: {lowest} {_ratio_text(missed)}. {advice}"
        lowest = self.compared[0]
        verdict = "is not clearly missed" if self._misses(lowest.pooled_ratio.value) else "holds"
        text = f"{opening(verdict)}: the lowest is {_ratio_text(lowest)}."
        if verdict != "holds" and not self.in_doubt:
            text += " The brief accepts that."
        if small := [short(group.group, 40) for group in self.groups if not group.judged]:
            text += f" Too few rows to be sure of: {listed(small)}."
        return text


def impact_checks(
    audit: Audit, groups: Sequence[GroupFigures], criteria: Sequence[Criterion]
) -> Iterator[MeetsImpactRatio]:
    """For the columns that the brief protects, or if it names none, for those audited unasked."""
    for criterion in (criterion for criterion in criteria if criterion.metric == IMPACT_RATIO):
        for column in audit.protected or audit.unasked:
            ours = tuple(group for group in groups if group.column == column)
            yield MeetsImpactRatio(criterion, column, ours, audit.accepted)


def _questions(brief: Brief, audit: Audit, checks: Sequence[MeetsImpactRatio]) -> Iterator[Question]:
    """One for all columns, so that one answer settles them all."""
    doubting = [check for check in checks if check.passed and check.in_doubt]
    if not doubting:
        return
    groups = {_entry(group): group for check in doubting for group in check.in_doubt}
    columns = list(dict.fromkeys(check.column for check in doubting))
    figures = [f"by {short(group.column, 40)} it is {_ratio_text(group)}" for group in groups.values()]
    message = (
        f"The criterion {doubting[0].criterion} is missed, though chance could explain that: {listed(figures, 3)}. "
        "Do you accept this? If not, collect more rows of those groups"
    )
    accepting = _setting("evaluation.accepted_groups", [*audit.accepted, *groups])
    choices = [answer("Yes, accept the difference and use the model", accepting)]
    doubted = {(group.column, group.group) for group in groups.values()}
    if stand_ins := [found.input for found in audit.stand_ins if (found.column, found.group) in doubted]:
        message += ", or drop the inputs that stand in for them"
        words = f"No, train again without {listed([short(name, 40) for name in dict.fromkeys(stand_ins)], 3)}"
        choices.append(answer(words, _setting("data.drop", [*brief.data.drop, *stand_ins])))
    column = columns[0] if len(columns) == 1 else None
    yield Question(code=Code.FAIRNESS, column=column, message=f"{message}.", choices=tuple(choices))


def _ratio_text(group: GroupFigures) -> str:
    ratio = group.pooled_ratio
    span = f", 95% interval {ratio.low:.3f} to {ratio.high:.3f}" if ratio.low != ratio.high else ""
    return f"{ratio.value:.3f}, for {short(group.group, 40)} ({group.rows:,} rows{span})"


def _entry(group: GroupFigures) -> str:
    """Its name in evaluation.accepted_groups."""
    return f"{group.column}={group.group}"


def _folded(entry: str) -> str:
    return "=".join(part.strip() for part in entry.casefold().split("="))


def _setting(key: str, values: Sequence[str]) -> str:
    return f"{key} = {json.dumps(list(dict.fromkeys(values)), ensure_ascii=False)}"
