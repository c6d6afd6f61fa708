"""Telling keys and row numbers from measurements and categories."""

import re
from collections import Counter

import numpy as np
import pandas as pd
import scipy

from ....schemas.building import Summary
from ....schemas.contract import Column
from ....schemas.names import (
    ENTITY_NAME,
    KEY_NAME,
    KIND_NAME,
    PERSONAL_NAME,
    PHONE_NAME,
    PLAIN_KEY_NAME,
    POSTCODE_NAME,
    RANK_NAME,
    is_named,
)
from ..facts import Facts
from ..statistics import CHOICE_ERROR, FEW, FEWEST_ROWS, MOST, SLIP_SHARE, chance_of_hits
from ..table import TypedTable

MANY_VALUES = 50  # from here on, a hint in the name or the spelling is enough
LARGEST_GROUP_SHARE = 0.20
UNIQUE_SHARE = 0.98  # of the rows, so that a slip or two does not make a key repeat
FEWEST_SERIAL_DIGITS = 9

EMAIL = re.compile(r"[^@\s]+@[^@\s]+\.\w+")
HEX_KEY = re.compile(r"\{?[0-9a-f-]{16,}\}?", re.IGNORECASE)
YEAR = re.compile(r"(?<!\d)(19|20)\d\d(?!\d)")


def can_be_code(column: Column, facts: Facts) -> bool:
    return facts.whole if column.type == "number" else column.type in ("category", "text", "id")


def is_key(column: Column, facts: Facts) -> bool:
    """Whether the values stand for customers, orders or the like, once each or many times."""
    name, is_stated = column.name, column.rules.type == "id"
    if not facts.filled or column.is_summary or is_named(name, POSTCODE_NAME):
        return False
    if facts.distinct < MANY_VALUES:
        # A short list may be an ordinary category, so its name must leave no doubt.
        is_plain = is_stated or is_named(name, PLAIN_KEY_NAME)
        is_plain = is_plain or (is_named(name, KEY_NAME) and is_named(name, ENTITY_NAME) and has_digits(facts))
        return (
            is_plain and not is_named(name, KIND_NAME) and can_be_code(column, facts) and not is_lopsided(facts.codes())
        )
    if is_stated or is_named(name, KEY_NAME) or (is_named(name, PHONE_NAME) and _are_phone_numbers(facts)):
        return can_be_code(column, facts)
    return _are_serial_codes(facts.some_levels())


def names_each_row(column: Column, facts: Facts) -> bool:
    """Whether values that hardly repeat are names, row numbers or serial numbers."""
    if facts.distinct < MOST * facts.filled or not can_be_code(column, facts):
        return False
    if column.unnamed or is_named(column.name, KEY_NAME):
        return True
    if facts.ordered and is_named(column.name, RANK_NAME):
        return False  # a league table is sorted by its ranks, so nothing else tells them from row numbers
    return facts.filled >= FEWEST_ROWS and (not facts.ordered or _is_counter(facts) or _is_long_serial(facts))


def is_identifier(column: Column, facts: Facts) -> bool:
    if column.is_summary or column.type == "text":
        return False
    return column.type == "id" or is_key(column, facts) or is_personal(column, facts) or names_each_row(column, facts)


def describing_inputs(table: TypedTable) -> list[tuple[Column, Facts]]:
    """The inputs that say something of a row, and do not just name it."""
    return [each for each in table.inputs() if each[0].name in table.named.keep or not is_identifier(*each)]


def repeating_keys(table: TypedTable) -> list[str]:
    """Keys that repeat, even those the brief drops or keeps: their rows are no less alike for that."""
    return [
        name
        for name in table.having("input", "id", "group", "dropped")
        if 1 < (facts := table.facts[name]).distinct < UNIQUE_SHARE * facts.filled
        and (
            is_key(table.columns[name], facts)
            or (name in table.named.ids and not (facts.mostly_distinct or is_lopsided(facts.codes())))
        )
    ]


def summarised_keys(table: TypedTable) -> set[str]:
    """The keys by which events are joined. They speak through their summaries."""
    summarised = {column.built.table for column in table.columns.values() if isinstance(column.built, Summary)}
    links = (table.source.contract.related[name].link for name in summarised)
    return {name for link in links if link for name in link.key}


def key_groups(table: TypedTable, key: str) -> np.ndarray:
    """One code for each value of the key. A row without one stands alone."""
    codes, alone = table.facts[key].codes(), is_stand_in(table.frame.loc[:, key])
    codes[alone] = codes.max() + 1 + np.arange(alone.sum())
    return codes


def is_stand_in(key: pd.Series) -> np.ndarray:
    """Rows whose key is blank, or else a value such as 0 that stands for every guest."""
    codes, values = key.factorize()
    is_common = np.bincount(codes + 1)[codes + 1] > LARGEST_GROUP_SHARE * len(key)
    return (codes < 0) | (is_common & (len(values) >= MANY_VALUES))


def is_lopsided(codes: np.ndarray) -> bool:
    return bool(np.bincount(codes[codes >= 0]).max() > LARGEST_GROUP_SHARE * len(codes))


def is_open_list(sizes: np.ndarray) -> bool:
    """Whether new values keep arriving, as job titles do. `sizes` are the rows of each value.

    Far more of such a list's values have one row than if rows were dealt evenly among a fixed set.
    """
    fellows = max(float(sizes @ (sizes - 1) / sizes.sum()), SLIP_SHARE)  # the mean of Poisson's distribution
    alone_if_even = fellows * np.exp(-fellows) / -np.expm1(-fellows)
    return chance_of_hits(int((sizes == 1).sum()), len(sizes), max(alone_if_even, FEW)) < CHOICE_ERROR


def is_fixed_by(table: TypedTable, name: str, key: str, rows: np.ndarray) -> bool:
    """Whether rows with one value of the key nearly always share a value of the column, as a patient's age."""
    rows = rows[np.argsort(table.facts[key].values[rows], kind="stable")]
    values, same_key = table.facts[name].values[rows], np.diff(table.facts[key].values[rows]) == 0
    changes = (values[1:] != values[:-1]) & ~np.isnan(values[1:] + values[:-1])
    if same_key.all() or not same_key.any():
        return False
    return bool(changes[same_key].mean() < FEW * changes[~same_key].mean() and changes[~same_key].mean() > FEW)


def count_traits(table: TypedTable, key: str, rows: np.ndarray) -> tuple[int, bool]:
    """How many inputs the key fixes, and whether that is most of them, so that its rows are near copies."""
    varied = [name for name in table.having("input") if name != key and table.facts[name].distinct > 2]
    rows = rows[np.argsort(table.facts[key].values[rows], kind="stable")]
    traits = sum(is_fixed_by(table, name, key, rows) for name in varied)
    return traits, 2 * traits > len(varied)


def is_personal(column: Column, facts: Facts) -> bool:
    """Whether its name or its spelling shows people's names, addresses or phone numbers."""
    if facts.distinct < MANY_VALUES:
        return False
    if is_named(column.name, PHONE_NAME) and _are_phone_numbers(facts):
        return True
    levels = facts.some_levels()
    is_named_so = is_named(column.name, PERSONAL_NAME)
    return bool(levels) and (is_named_so or sum(bool(EMAIL.fullmatch(level)) for level in levels) >= MOST * len(levels))


def has_digits(facts: Facts) -> bool:
    levels = facts.some_levels()
    return sum(any(map(str.isdigit, level)) for level in levels) >= MOST * len(levels)


def _is_counter(facts: Facts) -> bool:
    """Whether whole numbers repeat clearly less than even evenly spread measurements would, by Poisson's test."""
    span = facts.high - facts.low + 1
    expected = max(0.0, facts.filled + span * np.expm1(-facts.filled / span))
    return span == facts.distinct or bool(scipy.special.pdtr(facts.filled - facts.distinct, expected) < CHOICE_ERROR)


def _is_long_serial(facts: Facts) -> bool:
    """Telephone and account numbers all have one length. Amounts that large do not."""
    return facts.low > 0 and len(str(int(facts.low))) == len(str(int(facts.high))) >= FEWEST_SERIAL_DIGITS


def _are_phone_numbers(facts: Facts) -> bool:
    if facts.ordered:
        return _is_long_serial(facts)
    levels = facts.some_levels()
    return sum(2 * sum(map(str.isdigit, level)) > len(level) >= len("555-0199") for level in levels) >= MOST * len(
        levels
    )


def _are_serial_codes(levels: list[str]) -> bool:
    enough = MOST * len(levels)
    if not levels or sum(bool(YEAR.search(level)) and len(level) <= len("FY2024-W01") for level in levels) >= enough:
        return False  # periods, such as 2024-Q1
    if sum(bool(HEX_KEY.fullmatch(level) or EMAIL.fullmatch(level)) for level in levels) >= enough:
        return True
    patterns = [re.sub(r"\d", "9", level) for level in levels]
    pattern, count = Counter(patterns).most_common(1)[0]
    if count >= enough and re.fullmatch(r"[^\W\d]+[-/# ]?9{3,}|9{5,}", pattern):
        return True  # one prefix and a padded number, as in C001
    shape, count = Counter(re.sub(r"[^\W\d_]", "A", pattern) for pattern in patterns).most_common(1)[0]
    return count >= enough and "A" in shape and "9999" in shape and " " not in shape
