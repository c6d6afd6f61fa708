"""Choosing the kind of split, and saying what it rests on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...schemas.profile import Period
from ...schemas.spans import Span
from ...selection.dataset import Dataset
from ...selection.identity import Identity, told_apart
from ...selection.splits import Split, before, forward_folds, latest_holdout, shuffled_folds
from ...selection.stratify import FEWEST_FOLDS, FEWEST_TO_TEST
from .clocks import Clock
from .entities import admit_recurring_keys
from .group_column import grouped_holdout, note_group_column, settle_grouping
from .grouping import find_copies, joined, key_groups
from .horizon import ask_if_immature, horizon_of, latest_time, too_long, unripe_rows
from .periods import describe_periods
from .row_identity import identify_rows
from .study import Study
from .time_column import settle_clock
from .weights import exposure_of, weight_of


@dataclass(frozen=True, repr=False, eq=False)
class Partition:
    time_column: str | None
    group_column: str | None
    split: Split | None = None  # None without a target, or when the rows cannot be split
    identity: Identity | None = None
    periods: tuple[Period, ...] = ()
    unripe_rows: int = 0


def partition(study: Study) -> Partition:
    clock = settle_clock(study)
    time = clock.column if clock else None
    if study.target is None:
        key = settle_grouping(study, replace(study.dataset(), groups=find_copies(study, time)), None).column
        if key and not time:
            note_group_column(study, key, None)
        return Partition(time, key)
    horizon = horizon_of(study, clock)
    if clock is None:
        return _shuffled(study)
    latest = latest_time(study, clock)
    unripe = unripe_rows(study, clock, horizon, latest) if horizon else np.zeros(study.rows, dtype=bool)
    periods = describe_periods(study, clock, unripe)
    if unripe.any():
        study.leave_out(unripe)
        clock = replace(clock, times=clock.times[~unripe])
    ask_if_immature(study, clock)
    return replace(_by_time(study, clock, horizon, latest), periods=periods, unripe_rows=int(unripe.sum()))


def why_no_split(study: Study, group_column: str | None) -> str:
    """Why the rows cannot be split, and what to do."""
    need = f"a holdout and {FEWEST_FOLDS} folds"
    if group_column:
        return (
            f"'{group_column}' has {study.facts[group_column].distinct:,} groups, and too few of them hold each "
            f"outcome to fill {need}. Name a finer key in data.group, or set it to false."
        )
    return (
        f"{study.rows:,} rows with a target are too few, or too alike, to fill {need}. "
        f"Add rows, with at least {FEWEST_TO_TEST} different ones for each outcome."
    )


def _identified(study: Study, clock: Clock | None) -> tuple[Identity, Dataset]:
    """The rows with their identities, and with copies in groups."""
    identity, hashes = identify_rows(study, clock)
    copies = find_copies(study, clock.column if clock else None)
    if identity.is_key and len(pd.unique(hashes)) < study.rows:
        copies = joined(pd.factorize(hashes)[0], copies)
    rows = replace(study.dataset(), groups=copies, identity=told_apart(identity, hashes, study.y))
    rows = replace(rows, weight=weight_of(study), exposure=exposure_of(study))
    return identity, replace(rows, time=clock.times) if clock else rows


def _shuffled(study: Study) -> Partition:
    identity, rows = _identified(study, None)
    grouping = settle_grouping(study, rows, None)
    key, rows = grouping.column, replace(rows, groups=grouping.groups)
    if key:
        note_group_column(study, key, None)
    held = grouped_holdout(study, rows, key)
    if not held.any() or len(folds := shuffled_folds(rows, held, study.brief.modelling)) < FEWEST_FOLDS:
        return Partition(None, key)
    split = Split("group" if key else "random", rows, rows.take(~held), rows.take(held), folds, group_column=key)
    return Partition(None, key, split, identity)


def _by_time(study: Study, clock: Clock, horizon: Span | None, latest: float) -> Partition:
    settings = study.brief.modelling
    identity, rows = _identified(study, clock)
    held = latest_holdout(clock.times, settings, horizon)
    earlier = before(rows, clock.times[held].min(), horizon).rows if held.any() else rows.rows[:0]
    if horizon and (not len(earlier) or not np.ptp(study.y[earlier])):
        raise too_long(study, clock, horizon)
    grouping = settle_grouping(study, rows, held)
    key, copies, rows = grouping.column, rows.groups, replace(rows, groups=grouping.groups)
    admit_recurring_keys(study, replace(rows, groups=copies).take(earlier), held)
    # Folds of whole keys would hide from the model the very input that it will have in use.
    shuffled = replace(rows, groups=copies) if key and study.columns[key].key else rows
    in_time = shuffled_folds(shuffled, ~np.isin(rows.rows, earlier), settings)
    forward = forward_folds(rows.take(earlier), settings, horizon)
    if len(forward or in_time) < FEWEST_FOLDS:
        return Partition(clock.column, key)
    split = Split(
        kind="time",
        all_rows=rows,
        development=rows.take(earlier),
        holdout=rows.take(held),
        folds=forward or in_time,
        in_time_folds=in_time if forward else (),
        time_column=clock.column,
        group_column=key,
        seen=np.isin((by_key := key_groups(study, key))[held], by_key[earlier]) if key else None,
        dated=clock.dated,
        latest=latest,
        horizon=horizon,
    )
    if key:
        note_group_column(study, key, split.group_overlap)
    return Partition(clock.column, key, split, identity)
