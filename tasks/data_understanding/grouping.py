"""Rows that must stay on one side of every split: copies, and the rows of one key."""

import numpy as np
import pandas as pd

from ...schemas.findings import Code
from .facts import Facts, mixed
from .keys import LARGEST_GROUP_SHARE, MANY_VALUES, UNIQUE_SHARE, is_key, is_lopsided
from .study import Study

CHANCE_SHARE = 0.5  # of the copies, still there once each column is shuffled on its own
MANY_COPIES_SHARE = 0.05
COMMON_SHARE, COMMON_ROWS = 0.02, 20  # a set of identical inputs past both is too large to move as one


def find_copies(study: Study, time: str | None) -> np.ndarray | None:
    """As `copies_of`, with a finding."""
    if (found := _alike(study, time)) is None:
        return None
    alike, by_chance = found
    repeats = study.rows - int(alike.max()) - 1
    counted = f"{repeats:,} of {study.rows:,} rows repeat the inputs of an earlier row."
    if by_chance:
        message = f"{counted} The inputs have so few values that chance explains it, so each row counts on its own."
        study.note(Code.DUPLICATE_ROWS, "info", None, message)
        return None
    action = "Copies stay on one side of every split."
    if (common := _common_patterns(alike, study)).any():
        action += f" The exception is {common.sum():,} rows whose inputs are common and whose targets differ."
    severity = "warning" if repeats > MANY_COPIES_SHARE * study.rows else "info"
    study.note(Code.DUPLICATE_ROWS, severity, None, f"{counted} {action}")
    return _apart(alike, common)


def copies_of(study: Study, time: str | None) -> np.ndarray | None:
    """One code for each set of rows with identical inputs; None when there are none, or when chance makes them."""
    found = _alike(study, time)
    return None if found is None or found[1] else _apart(found[0], _common_patterns(found[0], study))


def _alike(study: Study, time: str | None) -> tuple[np.ndarray, bool] | None:
    names = [name for name, column in study.columns.items() if column.role == "input" or name == time]
    columns = sorted((study.facts[name] for name in names), key=lambda facts: -facts.distinct)
    hashes = _row_hashes(columns, study.rows, fewest_copied=1)
    if hashes is None or not columns:
        return None
    rng = np.random.default_rng(0)
    shuffled = _row_hashes(columns, study.rows, int(CHANCE_SHARE * _rows_with_a_copy(hashes)) + 1, rng)
    return pd.factorize(hashes)[0], shuffled is not None


def _apart(codes: np.ndarray, alone: np.ndarray) -> np.ndarray:
    return pd.factorize(np.where(alone, -1 - np.arange(len(codes)), codes))[0] if alone.any() else codes


def repeating_keys(study: Study) -> list[str]:
    """Keys that repeat, even those the brief drops or keeps: their rows are no less alike for that."""
    return [
        name
        for name, facts in study.facts.items()
        if 1 < facts.distinct < UNIQUE_SHARE * facts.filled
        and (column := study.columns[name]).role in ("input", "id", "group", "dropped")
        and not column.is_summary
        and (
            is_key(column, facts)
            or (name in study.named.ids and not (facts.mostly_distinct or is_lopsided(facts.codes())))
        )
    ]


def is_stand_in(key: pd.Series) -> np.ndarray:
    """Rows whose key is blank, or else a value such as 0 that stands for every guest."""
    codes, values = key.factorize()
    is_common = np.bincount(codes + 1)[codes + 1] > LARGEST_GROUP_SHARE * len(key)
    return (codes < 0) | (is_common & (len(values) >= MANY_VALUES))


def key_groups(study: Study, key: str) -> np.ndarray:
    """One code for each value of the key. A row without one stands alone."""
    codes, alone = study.facts[key].codes(), is_stand_in(study.frame.loc[:, key])
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes


def joined(by_key: np.ndarray, copies: np.ndarray | None) -> np.ndarray:
    """Groups in which a key's rows stay together, and so do copies."""
    if copies is None:
        return by_key
    from scipy.sparse import coo_array
    from scipy.sparse.csgraph import connected_components

    keys = int(by_key.max()) + 1
    nodes = keys + int(copies.max()) + 1
    links = coo_array((np.ones(len(by_key), dtype=bool), (by_key, keys + copies)), shape=(nodes, nodes))
    return connected_components(links, directed=False)[1][by_key].astype(np.intp)


def _common_patterns(copies: np.ndarray, study: Study) -> np.ndarray:
    """The rows of large sets with several outcomes, such as all the dormant accounts.

    They are no copies of one record, and a holdout with all of them or none would not resemble the table.
    """
    common = np.zeros(study.rows, dtype=bool)
    if study.target:
        for code in np.flatnonzero(np.bincount(copies) > max(COMMON_ROWS, COMMON_SHARE * study.rows)):
            if np.ptp(study.y[copies == code]):
                common |= copies == code
    return common


def _row_hashes(
    columns: list[Facts], rows: int, fewest_copied: int, shuffler: np.random.Generator | None = None
) -> np.ndarray | None:
    """A hash of each row, or None as soon as fewer than `fewest_copied` rows can have a copy."""
    hashes = np.zeros(rows, dtype=np.uint64)
    for count, facts in enumerate(columns, start=1):
        hashes = mixed(hashes, facts.bits() if shuffler is None else shuffler.permutation(facts.bits()))
        # More columns only part rows further, so a look at each power of two ends most searches early.
        if (count.bit_count() == 1 or count == len(columns)) and _rows_with_a_copy(hashes) < fewest_copied:
            return None
    return hashes


def _rows_with_a_copy(hashes: np.ndarray) -> int:
    ranked = np.sort(hashes)
    same = ranked[1:] == ranked[:-1]
    return int(np.count_nonzero(np.append(same, False) | np.append(False, same)))
