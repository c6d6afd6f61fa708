"""The one key whose rows stay together."""

from dataclasses import dataclass, replace

import numpy as np

from ...schemas.findings import Code
from ...selection.dataset import Dataset
from ...selection.identity import by_cells
from ...selection.splits import shuffled_holdout
from .grouping import is_stand_in, joined, key_groups, repeating_keys
from .keys import LARGEST_GROUP_SHARE, is_lopsided
from .skill import draw_sample, skill_of
from .study import Study

MOST_KEYS_COMPARED = 5  # each one takes its own holdout out of the rows that compare them


@dataclass(frozen=True, repr=False, eq=False)
class Grouping:
    column: str | None
    groups: np.ndarray | None


def settle_grouping(study: Study, rows: Dataset, latest: np.ndarray | None) -> Grouping:
    """The groups of `rows` are the copies. `latest` marks the holdout, where time has already settled it."""
    keys = [] if study.brief.data.group is False else repeating_keys(study)
    chosen = study.named.group or _best_key(study, keys, rows, latest)
    if chosen is None:
        return Grouping(None, rows.groups)
    for name in keys:
        if name != chosen and latest is None:
            message = f"{name} is a key that repeats. Its rows were not kept together, since only {chosen} can be."
            study.note(Code.REPEATED_ENTITY, "info", name, message)
    if study.columns[chosen].role == "id" and chosen not in study.named.ids:
        study.give_role(chosen, "group")
    groups, holds_copies = _groups(study, chosen, rows.groups)
    if not holds_copies:
        study.findings[:] = [finding for finding in study.findings if finding.code != Code.DUPLICATE_ROWS]
        message = f"Rows with identical inputs link too many values of {chosen}, so only {chosen} keeps rows together."
        study.note(Code.DUPLICATE_ROWS, "warning", None, message)
    return Grouping(chosen, groups)


def grouped_holdout(study: Study, rows: Dataset, key: str | None) -> np.ndarray:
    """A key's side depends on the key alone, so it stays there when it gains rows or their cells change."""
    if key and rows.identity is not None:
        of_key = by_cells(study.frame, [study.columns[key]])[1]
        rows = replace(rows, identity=np.where(is_stand_in(study.frame.loc[:, key]), rows.identity, of_key))
    return shuffled_holdout(rows, study.brief.modelling)


def note_group_column(study: Study, name: str, overlap: float | None) -> None:
    facts = study.facts[name]
    counted = f"{name} has {facts.distinct:,} values in {study.rows:,} rows."
    if overlap is None:
        message = f"{counted} The rows of each stay on one side of every split, so the figures are for new ones."
        if (is_stand_in(study.frame.loc[:, name]) & ~facts.blank).any():
            message += f" A value that holds over {LARGEST_GROUP_SHARE:.0%} of the rows counts as no key."
        if study.named.group is None and not facts.mostly_distinct:
            message += " If the model is only for these, set data.group to false and name it in data.keep."
        study.note(Code.REPEATED_ENTITY, "info", name, message)
        return
    message = f"{counted} Time decides the split, and {overlap:.0%} of the holdout's rows have a value seen earlier."
    # Where rows are set against their own earlier events, keys are meant to recur.
    is_meant = not overlap or bool((building := study.table.contract.building) and building.time)
    advice = "" if is_meant else " To test on new ones only, set data.time to false."
    study.note(Code.REPEATED_ENTITY, "info" if is_meant else "warning", name, message + advice)


def _groups(study: Study, key: str, copies: np.ndarray | None) -> tuple[np.ndarray, bool]:
    """The groups, and whether they keep copies together: they do not if that would chain the keys into one lump."""
    by_key = key_groups(study, key)
    both = joined(by_key, copies)
    chained = is_lopsided(both) and np.bincount(both).max() > np.bincount(by_key).max()
    return (by_key, False) if chained else (both, True)


def _best_key(study: Study, keys: list[str], rows: Dataset, latest: np.ndarray | None) -> str | None:
    # Larger groups are the more cautious choice, so they win ties, and win outright without a target.
    keys = sorted(keys, key=lambda name: study.facts[name].distinct / study.facts[name].filled)[:MOST_KEYS_COMPARED]
    if len(keys) < 2 or study.target is None:
        return next(iter(keys), None)
    held = latest
    if held is None:
        # The holdout depends on the key. Rows that no key would hold out are development rows whichever wins.
        grouped = ((name, replace(rows, groups=_groups(study, name, rows.groups)[0])) for name in keys)
        held = np.any([grouped_holdout(study, each, name) for name, each in grouped], axis=0)
    sample = draw_sample(rows.take(~held), study.brief.modelling.seed)
    if sample is None:
        return keys[0]
    return max(keys, key=lambda name: skill_of(study.facts[name].codes()[sample.rows], sample))
