"""Choosing the kind of split, and saying what it rests on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ....schemas.errors import BadInput
from ....schemas.profile import Period
from ....schemas.spans import Span
from ....selection.dataset import Dataset
from ....selection.identity import Identity, told_apart
from ....selection.splits import Split, forward_folds, known_at, latest_holdout, needed_folds, shuffled_folds
from ....selection.stratify import FEWEST_FOLDS, FEWEST_TO_TEST
from ..description.periods import describe_periods
from ..keys.copies import copy_findings, find_copies
from ..keys.detection import key_groups
from ..keys.grouping import choose_grouping, grouped_holdout, grouping_findings, joined
from ..keys.identity import identify_rows
from ..keys.recurring import recurring_keys
from ..roles.weights import exposure_of, weight_of
from ..table import TypedTable
from ..time.horizon import horizon_of, immature_outcomes, latest_time, too_long, unripe_rows, without_unripe
from ..time.overlap import overlapping_windows
from ..verdicts import apply, run_guards
from .validation_file import keys_in_both, rows_in_both


@dataclass(frozen=True, repr=False, eq=False)
class Partition:
    group_column: str | None
    split: Split | None = None  # None without a target, or when the rows cannot be split
    identity: Identity | None = None
    recurring_keys: tuple[str, ...] = ()  # those that the holdout shares, and that are to be inputs
    periods: tuple[Period, ...] = ()
    unripe_rows: int = 0


def partition(table: TypedTable) -> tuple[TypedTable, Partition]:
    """The table without the rows that cannot be used, and its split."""
    if table.target is None:
        copies = find_copies(table)
        grouping = choose_grouping(table, _dataset(table, copies and copies.groups), None)
        findings = [
            *copy_findings(table, copies, grouping),
            *([] if table.time_axis else grouping_findings(table, grouping)),
        ]
        return apply(table, findings), Partition(grouping.key)
    horizon = horizon_of(table)
    table = run_guards(table, rows_in_both)
    if table.time_axis is None:
        return _split(table, None, None)
    latest = latest_time(table, table.time_axis)
    unripe = unripe_rows(table, table.time_axis, horizon, latest)
    periods = describe_periods(table, table.time_axis, unripe)
    table = run_guards(apply(table, without_unripe(table.time_axis, horizon, unripe)), immature_outcomes)
    table, parts = _split(table, horizon, latest)
    return table, replace(parts, periods=periods, unripe_rows=int(unripe.sum()))


def why_no_split(table: TypedTable, group_column: str | None) -> str:
    """Why the rows cannot be split, and what to do."""
    need = f"a holdout and {FEWEST_FOLDS} folds"
    if group_column:
        return (
            f"'{group_column}' has {table.facts[group_column].distinct:,} groups, and too few of them hold each "
            f"outcome to fill {need}. Name a finer key in data.group, or set it to false."
        )
    return (
        f"{table.rows:,} rows with a target are too few, or too alike, to fill {need}. "
        f"Add rows, with at least {FEWEST_TO_TEST} different ones for each outcome."
    )


def _dataset(table: TypedTable, groups: np.ndarray | None) -> Dataset:
    classes = table.target.kind.classes if table.target else 0
    return Dataset(table.frame, np.arange(table.rows), table.y, classes, groups=groups)


def _identified(table: TypedTable, copies: np.ndarray | None) -> tuple[Identity, Dataset]:
    """The rows with all that belongs to them. Their groups are the copies, and the rows that share an identity."""
    identity, hashes = identify_rows(table)
    if identity.is_key and len(pd.unique(hashes)) < table.rows:
        copies = joined(pd.factorize(hashes)[0], copies)
    return identity, replace(
        _dataset(table, copies),
        identity=told_apart(identity, hashes, table.y),
        weight=weight_of(table),
        exposure=exposure_of(table),
        time=table.time_axis and table.time_axis.times,
    )


def _split(table: TypedTable, horizon: Span | None, latest: float | None) -> tuple[TypedTable, Partition]:
    settings, axis, copies = table.brief.modelling, table.time_axis, find_copies(table)
    identity, ungrouped = _identified(table, copies and copies.groups)
    fixed = _fixed_holdout(table, horizon)
    grouping = choose_grouping(table, ungrouped, fixed)
    key, rows = grouping.key, replace(ungrouped, groups=grouping.groups)
    held = grouped_holdout(table, rows, key) if fixed is None else fixed
    earlier = _before_the_gap(table, held, horizon)
    recurring = recurring_keys(table, ungrouped.take(earlier), held, key)
    # Folds of whole keys would hide from the model the very input that it will have in use.
    shuffled = shuffled_folds(ungrouped if key in recurring else rows, ~earlier, settings) if held.any() else ()
    forward = forward_folds(rows.take(earlier), settings, horizon) if axis else ()
    seen = None
    if key and fixed is not None:
        codes = key_groups(table, key)
        seen = np.isin(codes[held], codes[earlier if table.first_validating is None else ~held])
    # Rows that are alike only without a key that is an input are no copies.
    findings = [] if key in recurring else list(copy_findings(table, copies, grouping))
    findings += (
        grouping_findings(table, grouping, seen) if table.first_validating is None else keys_in_both(table, key, seen)
    )
    findings += overlapping_windows(table, key, seen)
    if len(forward or shuffled) < FEWEST_FOLDS:
        return apply(table, findings), Partition(key)
    shuffled = needed_folds(shuffled, settings)
    split = Split(
        kind="time" if axis else "group" if key else "random",
        all_rows=rows,
        development=rows.take(earlier),
        holdout=rows.take(held),
        folds=forward or shuffled,
        in_time_folds=shuffled if forward else (),
        time_column=table.time_column,
        group_column=key,
        seen=seen,
        dated=bool(axis and axis.dated),
        latest=latest,
        horizon=horizon,
    )
    return apply(table, findings), Partition(key, split, identity, recurring)


def _fixed_holdout(table: TypedTable, horizon: Span | None) -> np.ndarray | None:
    """The rows of data.validation, or else the latest. Keys have no say in such a holdout."""
    if table.first_validating is None:
        return table.time_axis and latest_holdout(table.time_axis.times, table.brief.modelling, horizon)
    if not (held := table.validating).any() or held.all():
        raise BadInput("data.source and data.validation each need rows whose outcome is known.")
    return held


def _before_the_gap(table: TypedTable, held: np.ndarray, horizon: Span | None) -> np.ndarray:
    """The development rows: those not held out, whose outcome was known when the holdout starts."""
    earlier = ~held
    if table.time_axis and horizon:
        times = table.time_axis.times
        start = np.nanmin(times[held], initial=np.inf)
        if start >= np.nanmax(times[earlier]):  # a validation file may cover the same period
            earlier &= known_at(times, horizon) <= start
        if not held.any() or not earlier.any() or not np.ptp(table.y[earlier]):
            raise too_long(table, horizon)
    return earlier
