"""The one key whose rows stay together."""

from dataclasses import dataclass

import numpy as np

from ...schemas.findings import Code
from ...selection.splits import shuffled_holdout
from .grouping import LARGEST_GROUP_SHARE, is_lopsided, joined, key_groups, repeating_keys
from .skill import draw_sample, skill_of
from .study import Study

MOST_KEYS_COMPARED = 5  # each one takes its own holdout out of the rows that compare them


@dataclass(frozen=True, repr=False, eq=False)
class Grouping:
    column: str | None
    groups: np.ndarray | None


def settle_grouping(study: Study, copies: np.ndarray | None, latest: np.ndarray | None) -> Grouping:
    """`latest` marks the holdout, where time has already settled it."""
    keys = [] if study.brief.data.group is False else repeating_keys(study)
    chosen = study.named.group or _best_key(study, keys, copies, latest)
    for name in keys:
        if name != chosen:
            cause = f"only one key can be, and that is {chosen}"
            if is_lopsided(study.facts[name].codes()):
                cause = f"one of its values holds over {LARGEST_GROUP_SHARE:.0%} of the rows"
            message = f"{name} is a key that repeats. Its rows were not kept together, since {cause}."
            study.note(Code.REPEATED_ENTITY, "info" if chosen else "warning", name, message)
    if chosen is None:
        return Grouping(None, copies)
    if study.columns[chosen].role == "id" and chosen not in study.named.ids:
        study.give_role(chosen, "group")
    groups, holds_copies = _groups(study, chosen, copies)
    if not holds_copies:
        study.findings[:] = [finding for finding in study.findings if finding.code != Code.DUPLICATE_ROWS]
        message = f"Rows with identical inputs link too many values of {chosen}, so only {chosen} keeps rows together."
        study.note(Code.DUPLICATE_ROWS, "warning", None, message)
    return Grouping(chosen, groups)


def note_group_column(study: Study, name: str, overlap: float | None) -> None:
    counted = f"{name} has {study.facts[name].distinct:,} values in {study.rows:,} rows."
    if overlap is None:
        study.note(Code.REPEATED_ENTITY, "info", name, f"{counted} The rows of each stay on one side of every split.")
        return
    message = f"{counted} Time decides the split, and {overlap:.0%} of the holdout's rows have a value seen earlier."
    if overlap:
        message += " To test on new ones only, set data.time to false."
    study.note(Code.REPEATED_ENTITY, "warning" if overlap else "info", name, message)


def _groups(study: Study, key: str, copies: np.ndarray | None) -> tuple[np.ndarray, bool]:
    """The groups, and whether they keep copies together: they do not if that would chain the keys into one lump."""
    by_key = key_groups(study.facts[key])
    both = joined(by_key, copies)
    chained = is_lopsided(both) and np.bincount(both).max() > np.bincount(by_key).max()
    return (by_key, False) if chained else (both, True)


def _best_key(study: Study, keys: list[str], copies: np.ndarray | None, latest: np.ndarray | None) -> str | None:
    usable = [name for name in keys if not is_lopsided(study.facts[name].codes())]
    # Larger groups are the more cautious choice, so they win ties, and win outright without a target.
    usable = sorted(usable, key=lambda name: study.facts[name].distinct / study.facts[name].filled)[:MOST_KEYS_COMPARED]
    if len(usable) < 2 or study.target is None:
        return next(iter(usable), None)
    held = latest
    if held is None:
        # The holdout depends on the key. Rows that no key would hold out are development rows whichever wins.
        groupings = (_groups(study, name, copies)[0] for name in usable)
        held = np.any([shuffled_holdout(study.dataset(groups), study.brief.modelling) for groups in groupings], axis=0)
    sample = draw_sample(study.dataset(copies).take(~held), study.brief.modelling.seed)
    if sample is None:
        return usable[0]
    return max(usable, key=lambda name: skill_of(study.facts[name].codes()[sample.rows], sample))
