"""Choosing the kind of split, and saying what it rests on."""

from dataclasses import dataclass

import numpy as np

from ...schemas.errors import BadInput
from ...schemas.findings import Code
from ...selection.splits import Split, forward_folds, latest_holdout, shuffled_folds, shuffled_holdout
from ...selection.stratify import FEWEST_FOLDS, FEWEST_TO_TEST
from .group_column import Grouping, note_group_column, settle_grouping
from .grouping import find_copies, key_groups
from .study import Study
from .time_column import find_time_column, note_time_column, times_of


@dataclass(frozen=True, repr=False, eq=False)
class Partition:
    time_column: str | None
    group_column: str | None
    split: Split | None  # None without a target, or when the rows cannot be split


def partition(study: Study) -> Partition:
    time = find_time_column(study)
    held = _latest_rows(study, time) if time and study.target else None
    if study.target and held is None:
        time = None
    if time:
        note_time_column(study, time)
        study.give_role(time, study.named.roles.get(time, "time"))
    grouping = settle_grouping(study, find_copies(study, time), held)
    split = _split(study, grouping, time, held) if study.target else None
    if grouping.column and (split or not time):
        note_group_column(study, grouping.column, split.group_overlap if split else None)
    return Partition(time, grouping.column, split)


def why_no_split(study: Study, group_column: str | None) -> str:
    """Why the rows cannot be split, and what to do."""
    need = f"a holdout and {FEWEST_FOLDS} folds"
    if study.named.group and group_column:
        return (
            f"'{group_column}' has {study.facts[group_column].distinct:,} groups, and too few of them hold each "
            f"outcome to fill {need}. Name a finer key in data.group, or set it to false."
        )
    return (
        f"{study.rows:,} rows with a target are too few, or too alike, to fill {need}. "
        f"Add rows, with at least {FEWEST_TO_TEST} different ones for each outcome."
    )


def _latest_rows(study: Study, time: str) -> np.ndarray | None:
    times, settings = times_of(time, study.facts[time]), study.brief.modelling
    held = latest_holdout(times, settings)
    if held.any() and len(forward_folds(study.dataset(time=times).take(~held), settings)) >= FEWEST_FOLDS:
        return held
    cause = "its earlier rows all have the same outcome"
    if not held.any():
        cause = f"a holdout and {FEWEST_FOLDS} folds need {FEWEST_FOLDS + 2} different times or more"
    if study.named.time:
        raise BadInput(f"The rows cannot be split by '{time}': {cause}. Name another data.time, or set it to false.")
    message = (
        f"The rows cannot be split by {time}, since {cause}. They were split at random, which may flatter a model."
    )
    study.note(Code.TIME_COLUMN, "warning", time, message)
    return None


def _split(study: Study, grouping: Grouping, time: str | None, held: np.ndarray | None) -> Split | None:
    settings, key = study.brief.modelling, grouping.column
    rows = study.dataset(grouping.groups, times_of(time, study.facts[time]) if time else None)
    if held is None:
        held = shuffled_holdout(rows, settings)
    development, holdout, shuffled = rows.take(~held), rows.take(held), shuffled_folds(rows, held, settings)
    if time is None:
        if not len(holdout) or len(shuffled) < FEWEST_FOLDS:
            return None
        return Split("group" if key else "random", rows, development, holdout, shuffled, group_column=key)
    overlap = None
    if key:
        by_key = key_groups(study.facts[key])
        overlap = float(np.isin(by_key[held], by_key[~held]).mean())
    return Split("time", rows, development, holdout, forward_folds(development, settings), shuffled, time, key, overlap)
