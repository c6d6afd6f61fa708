"""The one key whose rows stay together."""

from dataclasses import dataclass, replace

import numpy as np
import scipy

from ....schemas.findings import Code
from ....schemas.names import CATALOGUE_NAME, KEY_NAME, SUBJECT_NAME, is_named
from ....selection.dataset import Dataset
from ....selection.identity import by_cells
from ....selection.splits import shuffled_holdout
from ..bands import FEWEST_ROWS_SHOWN
from ..skill import draw_sample, skill_of
from ..table import TypedTable
from ..verdicts import Verdicts, note
from .detection import (
    LARGEST_GROUP_SHARE,
    count_traits,
    is_fixed_by,
    is_lopsided,
    is_open_list,
    is_stand_in,
    key_groups,
    repeating_keys,
)

MOST_KEYS_TRIED = 5


@dataclass(frozen=True, repr=False, eq=False)
class Grouping:
    key: str | None
    groups: np.ndarray | None
    holds_copies: bool = True  # False where copies would chain the key's values into one lump
    other_keys: tuple[str, ...] = ()  # they repeat too


def choose_grouping(table: TypedTable, rows: Dataset, held: np.ndarray | None) -> Grouping:
    """The groups of `rows` are the copies. `held` marks the holdout, where it does not depend on the key."""
    keys = [] if table.brief.data.group is False else repeating_keys(table)
    keys = [name for name in keys if not _is_a_catalogue(table, name)]
    if (key := table.named.group or _best_key(table, keys, rows, held)) is None:
        return Grouping(None, rows.groups)
    return replace(_by_key(table, key, rows.groups), other_keys=tuple(name for name in keys if name != key))


def grouped_holdout(table: TypedTable, rows: Dataset, key: str | None) -> np.ndarray:
    """A key's side depends on the key alone, so it stays there when it gains rows or their cells change."""
    if key and rows.identity is not None:
        of_key = by_cells(table.frame, [table.columns[key]])[1]
        rows = replace(rows, identity=np.where(is_stand_in(table.frame.loc[:, key]), rows.identity, of_key))
    return shuffled_holdout(rows, table.brief.modelling)


def grouping_findings(table: TypedTable, grouping: Grouping, seen: np.ndarray | None = None) -> Verdicts:
    """Under a time split, `seen` says of each holdout row whether its key came earlier."""
    if (key := grouping.key) is None:
        return
    facts = table.facts[key]
    counted = f"{key} has {facts.distinct:,} values in {table.rows:,} rows."
    if seen is not None:
        message = (
            f"{counted} Time decides the split, and {seen.mean():.0%} of the holdout's rows have a value seen earlier."
        )
        # Where rows are set against their own earlier events, keys are meant to recur.
        is_meant = not seen.any() or bool((building := table.source.contract.building) and building.time)
        advice = "" if is_meant else " To test on new ones only, set data.time to false."
        yield note(Code.REPEATED_ENTITY, "info" if is_meant else "warning", key, message + advice)
        return
    for name in grouping.other_keys:
        message = f"{name} is a key that repeats. Its rows were not kept together, since only {key} can be."
        yield note(Code.REPEATED_ENTITY, "info", name, message)
    message = f"{counted} The rows of each stay on one side of every split, so the figures are for new ones."
    if (is_stand_in(table.frame.loc[:, key]) & ~facts.blank).any():
        message += f" A value that holds over {LARGEST_GROUP_SHARE:.0%} of the rows counts as no key."
    if table.named.group is None and not facts.mostly_distinct:
        message += " If the model is only for these, set data.group to false and name it in data.keep."
    yield note(Code.REPEATED_ENTITY, "info", key, message)


def joined(by_key: np.ndarray, copies: np.ndarray | None) -> np.ndarray:
    """Groups in which a key's rows stay together, and so do copies."""
    if copies is None:
        return by_key
    keys = int(by_key.max()) + 1
    nodes = keys + int(copies.max()) + 1
    links = scipy.sparse.coo_array((np.ones(len(by_key), dtype=bool), (by_key, keys + copies)), shape=(nodes, nodes))
    return scipy.sparse.csgraph.connected_components(links, directed=False)[1][by_key].astype(np.intp)


def _is_a_catalogue(table: TypedTable, key: str) -> bool:
    """Whether the key lists products, sellers or the like, whose rows are cases in their own right.

    It is then an input like any category. So is an open list, whose new values a random holdout has at their natural
    rate, unless it is one of subjects.
    """
    facts, target, rows = table.facts[key], table.named.target, np.arange(table.rows)
    if key in table.named.ids or table.time_axis or is_named(key, SUBJECT_NAME):
        return False
    sizes = np.unique(facts.values[~facts.blank], return_counts=True)[1]
    is_listed = is_named(key, CATALOGUE_NAME) and np.median(sizes) >= FEWEST_ROWS_SHOWN
    if not (is_listed or (is_named(key, KEY_NAME, CATALOGUE_NAME) and is_open_list(sizes))):
        return False
    return not (target and is_fixed_by(table, target, key, rows)) and not count_traits(table, key, rows)[1]


def _by_key(table: TypedTable, key: str, copies: np.ndarray | None) -> Grouping:
    by_key = key_groups(table, key)
    both = joined(by_key, copies)
    chained = is_lopsided(both) and np.bincount(both).max() > np.bincount(by_key).max()
    return Grouping(key, by_key if chained else both, holds_copies=not chained)


def _best_key(table: TypedTable, keys: list[str], rows: Dataset, held: np.ndarray | None) -> str | None:
    # Larger groups are the more cautious choice, so they win ties, and win outright without a target.
    keys = sorted(keys, key=lambda name: table.facts[name].distinct / table.facts[name].filled)[:MOST_KEYS_TRIED]
    if len(keys) < 2 or table.target is None:
        return next(iter(keys), None)
    if held is None:
        # The holdout depends on the key. Rows that no key would hold out are development rows whichever wins.
        grouped = ((name, replace(rows, groups=_by_key(table, name, rows.groups).groups)) for name in keys)
        held = np.asarray(np.any([grouped_holdout(table, each, name) for name, each in grouped], axis=0))
    if (sample := draw_sample(rows.take(~held), table.brief.modelling.seed)) is None:
        return keys[0]
    return max(keys, key=lambda name: skill_of(table.facts[name].codes()[sample.rows], sample))
