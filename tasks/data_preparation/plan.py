"""The plan: what is done to the columns and rows. Each `auto` is settled here, on development rows, with its reason."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from ...learners.features import DatePart, part_codes
from ...learners.preparation import Recipe
from ...learners.time.panel import Periods
from ...schemas.brief import Brief, Missing, PreparationSettings, Reducer
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput
from ...schemas.results import Deletion
from ...selection.dataset import Dataset
from ...selection.folds import TrainingPlan
from ...selection.splits import Split
from ...selection.summaries import MOST_SUMMARIES
from ...selection.time_forms import TimeForm
from ...selection.timeline import Timeline
from ...tables import find_column
from ...tables.building import made_from
from .missing import contrast, weigh_deletion
from .monotone import directions
from .summaries import optional_summaries
from .time_form import panel_of, plainest_form

CYCLE_DAYS: dict[DatePart, int] = {"month": 365, "weekday": 7, "hour": 1}
WIDE_INPUTS = 100
ROWS_AN_INPUT = 20  # a table of over WIDE_INPUTS is wide when it has fewer rows than this for each
ALWAYS_WIDE_INPUTS = 500
WIDE_REDUCTION: tuple[Reducer, ...] = ("missing_ratio", "correlation", "forest")


@dataclass(frozen=True, repr=False, eq=False)
class Plan(TrainingPlan):
    missing_reason: str
    balance_reason: str
    reduce_reason: str
    deletion: Deletion | None
    required: tuple[str, ...]  # the inputs in which a blank is a gap; in a summary it only says that nothing happened
    timeline: Timeline | None = None
    panel: Periods | None = None  # where the table follows the same keys from date to date
    open_form: TimeForm | None = None  # the plainest, while the folds have yet to choose one

    def training_rows(self, rows: Dataset) -> Dataset:
        return rows.take(rows.complete(self.required)) if self.missing == "listwise" else rows


def decide_plan(brief: Brief, contract: Contract, split: Split) -> Plan:
    """Everything but an `auto` balance, which needs the prepared folds."""
    settings, development, target = brief.preparation, split.development, contract.target
    assert target is not None
    inputs = _inputs(contract, development)
    summaries = {column.name for column in contract.columns if column.is_summary}
    columns = list(dict.fromkeys(column for column, _ in inputs if column not in summaries))
    gaps = development.table[columns].isna().iloc[development.rows]
    deletion, missing, why = weigh_deletion(gaps, development.y, target)
    if settings.missing != "auto":
        missing, why = settings.missing, "The brief asks for this."
        if missing == "listwise" and deletion is not None and deletion.biased:
            why += f" It biases the model: {contrast(deletion, target)}."
    if settings.balance not in ("auto", "none") and "balance" not in target.kind.settings:
        raise BadInput(f"{target.name} is a number, and preparation.balance needs classes. Remove it.")
    optional = optional_summaries(brief, contract) if brief.summarises and settings.reduce != "none" else {}
    reduce, reduce_reason = _reduction(settings, len(inputs), len(optional), len(development))
    numbers = [column for column in contract.columns if (column.role, column.type) == ("input", "number")]
    timeline = Timeline.of(split, brief.evaluation.life)
    has_room = len(inputs) < (settings.max_inputs or np.inf)
    monotone = tuple(directions(brief, contract, target))
    plan = Plan(
        recipe=Recipe(
            inputs=inputs,
            reduce=reduce,
            max_inputs=settings.max_inputs,
            monotone=monotone,
            exposure=next(iter(contract.named("exposure")), None),
            stakes=_stakes(brief, contract),
            maybe_codes=_maybe_codes(numbers, monotone, development.sample(1000, 0)),
            words=brief.deployment.export is None,
            missing_codes=tuple((column.name, column.missing_codes) for column in numbers if column.missing_codes),
        ),
        missing=missing,
        balance="none" if settings.balance == "auto" else settings.balance,
        summaries=optional,
        missing_reason=missing_sentence(missing, split.all_rows.complete(columns), why),
        balance_reason="The brief asks for this." if target.labels else "The target is a number.",
        reduce_reason=reduce_reason,
        deletion=deletion,
        required=tuple(columns),
        timeline=timeline,
        horizon=(split.horizon.seconds if split.horizon else 0) if timeline else None,
        panel=panel_of(brief, contract, split, timeline),
        open_form=plainest_form(brief, contract, split, timeline) if has_room else None,
    )
    if missing == "listwise" and deletion is not None and not leaves_enough(plan, split):
        raise BadInput(
            f"Listwise deletion removes {deletion.share:.0%} of the rows, which leaves too few to learn from. "
            f"Set preparation.missing to impute, or drop the emptiest input, {deletion.by_column[0][0]}."
        )
    return plan


def leaves_enough(plan: Plan, split: Split) -> bool:
    return all(len(np.unique(plan.training_rows(fold.training).y)) > 1 for fold in split.folds)


def missing_sentence(missing: Missing, complete: np.ndarray, why: str) -> str:
    if complete.all():
        return "No row has a gap in an input."
    fate = "They were left out of training, but are still scored" if missing == "listwise" else "They were kept"
    return f"{np.sum(~complete):,} of the {len(complete):,} rows have a gap. {fate}. {why}"


def _inputs(contract: Contract, development: Dataset) -> tuple[tuple[str, DatePart | None], ...]:
    inputs: list[tuple[str, DatePart | None]] = []
    for column in contract.columns:
        if column.type == "date" and column.role in ("input", "time"):
            inputs.extend((column.name, part) for part in _recurring_parts(development.column(column.name).dropna()))
        elif column.role == "input":
            inputs.append((column.name, None))
    if not inputs:
        raise BadInput(
            "No column can be an input: only dates are left, and they cover no cycle twice. Add columns that "
            "describe each case, or bring one back with data.keep."
        )
    return tuple(inputs)


def _maybe_codes(numbers: Sequence[Column], monotone: Sequence[tuple[str, str]], rows: Dataset) -> tuple[str, ...]:
    """Whole numbers of which nothing says that they are quantities."""
    return tuple(
        column.name
        for column in numbers
        if not (column.rules.type or column.currency or column.percent or column.is_summary)
        and column.unit is None
        and column.name not in dict(monotone)
        and not np.any(rows.column(column.name).to_numpy(float) % 1 > 0)
    )


def _stakes(brief: Brief, contract: Contract) -> tuple[str, ...]:
    """A cost steers the decision as an input does, so it may read nothing that is kept from the inputs."""
    stakes, columns = contract.named("stake"), contract.by_name()
    known = {find_column(name, contract, "the table", "data.known") for name in brief.data.known}
    for name in made_from(contract, stakes):
        role = columns[name].role
        if role in ("target", "protected") or (role == "dropped" and name not in known):
            remedy = " If it is known before the outcome, name it in data.known." if role == "dropped" else ""
            raise BadInput(
                f"evaluation.costs reads {name}, which is kept from the model, and may not decide a case.{remedy}"
            )
    return tuple(stakes)


def _recurring_parts(dates: pd.Series) -> list[DatePart]:
    days = (dates.max() - dates.min()).days + 1 if len(dates) else 0
    # The first of each month stands for the whole month, and its weekday means nothing.
    monthly = bool(dates.dt.is_month_start.all() or dates.dt.is_month_end.all())
    moments, parts = dates.drop_duplicates(), list[DatePart]()
    for part, cycle in CYCLE_DAYS.items():
        if days + 31 * monthly >= 2 * cycle and (part == "month" or not monthly):
            # Among a few snapshots, a part would only be a label for each of them.
            values = len(np.unique(part_codes(moments, part)))
            if 1 < values <= len(moments) / (2 if part == "month" else 3):
                parts.append(part)
    return parts


def _reduction(
    settings: PreparationSettings, inputs: int, summaries: int, rows: int
) -> tuple[tuple[Reducer, ...], str]:
    over_limit = settings.max_inputs is not None and inputs > settings.max_inputs
    limit = f"The brief allows at most {settings.max_inputs} inputs."
    if settings.reduce == "auto":
        width = inputs - max(0, summaries - MOST_SUMMARIES)
        if width > ALWAYS_WIDE_INPUTS or (width > WIDE_INPUTS and rows < ROWS_AN_INPUT * width):
            return WIDE_REDUCTION, f"{inputs:,} inputs are too many for {rows:,} development rows."
        if summaries and not over_limit:
            return (), "Only summaries of events that add nothing were left out."
        return (("forest",), limit) if over_limit else ((), f"{inputs:,} inputs are few enough to use them all.")
    chain = () if settings.reduce == "none" else settings.reduce
    if over_limit and not {"tree", "forest", "pca", "factor"} & set(chain):
        return (*chain, "forest"), limit
    return chain, "The brief asks for this."
