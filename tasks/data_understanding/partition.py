"""Choosing the kind of split, and saying what it rests on."""

from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from ...schemas.errors import BadInput
from ...schemas.profile import Period
from ...schemas.spans import Span
from ...selection.dataset import Dataset
from ...selection.identity import Identity, told_apart
from ...selection.splits import Split, forward_folds, known_at, latest_holdout, needed_folds, shuffled_folds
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
from .validation_file import leave_out_overlap, seen_keys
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
    if study.first_validating is not None:
        repeated = leave_out_overlap(study, time)
        clock = clock and replace(clock, times=clock.times[~repeated])
    if clock is None:
        return _shuffled(study) if study.first_validating is None else _by_time_or_file(study, None, None, None)
    latest = latest_time(study, clock)
    unripe = unripe_rows(study, clock, horizon, latest) if horizon else np.zeros(study.rows, dtype=bool)
    periods = describe_periods(study, clock, unripe)
    if unripe.any():
        study.leave_out(unripe)
        clock = replace(clock, times=clock.times[~unripe])
    ask_if_immature(study, clock)
    return replace(_by_time_or_file(study, clock, horizon, latest), periods=periods, unripe_rows=int(unripe.sum()))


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
    folds = needed_folds(folds, study.brief.modelling)
    split = Split("group" if key else "random", rows, rows.take(~held), rows.take(held), folds, group_column=key)
    return Partition(None, key, split, identity)


def _by_time_or_file(study: Study, clock: Clock | None, horizon: Span | None, latest: float | None) -> Partition:
    """The holdout is the latest rows, or data.validation. Keys have no say in it, but still shape the folds."""
    settings, time = study.brief.modelling, clock and clock.column
    identity, rows = _identified(study, clock)
    held, earlier = _sides(study, rows, clock, horizon)
    grouping = settle_grouping(study, rows, held)
    key, copies, rows = grouping.column, rows.groups, replace(rows, groups=grouping.groups)
    if clock:
        admit_recurring_keys(study, replace(rows, groups=copies).take(earlier), held)
    # Folds of whole keys would hide from the model the very input that it will have in use.
    in_time = shuffled_folds(
        replace(rows, groups=copies) if key and study.columns[key].key else rows, ~earlier, settings
    )
    forward = forward_folds(rows.take(earlier), settings, horizon) if clock else ()
    if len(forward or in_time) < FEWEST_FOLDS:
        return Partition(time, key)
    in_time, seen = needed_folds(in_time, settings), None
    if key and study.first_validating is not None:
        seen = seen_keys(study, key)
    elif key:
        seen = np.isin((by_key := key_groups(study, key))[held], by_key[earlier])
        note_group_column(study, key, float(seen.mean()))
    split = Split(
        kind="time" if clock else "group" if key else "random",
        all_rows=rows,
        development=rows.take(earlier),
        holdout=rows.take(held),
        folds=forward or in_time,
        in_time_folds=in_time if forward else (),
        time_column=time,
        group_column=key,
        seen=seen,
        dated=bool(clock and clock.dated),
        latest=latest,
        horizon=horizon,
    )
    return Partition(time, key, split, identity)


def _sides(study: Study, rows: Dataset, clock: Clock | None, horizon: Span | None) -> tuple[np.ndarray, np.ndarray]:
    """Whether each row is held out, and whether it is for development. A row in the gap is neither."""
    held = study.validating
    if clock and study.first_validating is None:
        held = latest_holdout(clock.times, study.brief.modelling, horizon)
    elif not held.any() or held.all():
        raise BadInput("data.source and data.validation each need rows whose outcome is known.")
    earlier = ~held
    if clock and horizon:
        start = np.nanmin(clock.times[held], initial=np.inf)
        if start >= np.nanmax(clock.times[earlier]):  # a validation file may cover the same period
            earlier &= known_at(clock.times, horizon) <= start
        if not held.any() or not earlier.any() or not np.ptp(rows.y[earlier]):
            raise too_long(study, clock, horizon)
    return held, earlier
