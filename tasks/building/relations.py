"""Which columns of two files are one key, going by their values and their names."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import permutations
from typing import NamedTuple

import pandas as pd

from ...schemas.names import words_of
from ...tables import Table
from ...tables.building.keys import LENIENCIES, plain_keys
from ...tables.building.summaries import is_named_as_code, noun_of
from .spell_columns import NEARLY_ALL

FEWEST_VALUES = 20  # columns with different names and fewer values may agree by chance
ROW_NUMBERS = ("", "index", "row", "column 1")  # what is left of a name that says nothing but "this table's own key"


@dataclass(frozen=True, repr=False, eq=False)
class File:
    name: str
    source: str
    table: Table

    @cached_property
    def keys(self) -> dict[str, set[str]]:
        """The values of each column that could be a key."""
        return {str(name): keys for name, values in self.table.frame.items() if (keys := _keys(values))}

    def is_unique(self, columns: list[str]) -> bool:
        """A lookup may have a few keys twice."""
        frame = self.table.frame
        different = len(self.keys[columns[0]]) if len(columns) == 1 else len(frame.drop_duplicates(columns))
        return different >= NEARLY_ALL * len(frame)

    def time(self, key: list[str]) -> str | None:
        """Of dates that are as well filled, the earliest says when the event began; the others came later."""
        frame = self.table.frame
        dates = [str(name) for name, values in frame.items() if values.dtype.kind == "M" and name not in key]
        blank = {date: round(frame.loc[:, date].isna().to_numpy().mean(), 1) for date in dates}
        # On the same rows: the latest orders have not been shipped yet, which makes that date seem the earlier.
        filled = frame.loc[:, [date for date in dates if blank[date] == min(blank.values())]].dropna()
        return min(filled, key=lambda date: filled[date].mean(), default=None)


class Pair(NamedTuple):
    """The better of two sorts later."""

    is_no_date: bool
    is_named_alike: bool
    names_one_row: bool
    shared: float
    ours: str
    theirs: str


Relations = dict[tuple[File, File], list[Pair]]


def relations(files: Sequence[File]) -> Relations:
    """For each two files, the columns that could join them, the best last."""
    found = {(one, other): sorted(_pairs(one, other)) for one, other in permutations(files, 2)}
    # The id of customers, to which customer_id refers, is not also that of products.
    taken = {(one, pair.ours) for (one, _), its in found.items() for pair in its if pair.is_named_alike}
    return {
        (one, other): [pair for pair in its if pair.is_named_alike or not _is_taken(one, other, pair, taken)]
        for (one, other), its in found.items()
    }


def _is_taken(one: File, other: File, pair: Pair, taken: set[tuple[File, str]]) -> bool:
    """Codes with letters do not agree by chance, whatever else they are joined to."""
    return min(one.keys[pair.ours]).isdecimal() and bool({(one, pair.ours), (other, pair.theirs)} & taken)


def _pairs(one: File, other: File) -> Iterator[Pair]:
    for ours, our_keys in one.keys.items():
        for theirs, their_keys in other.keys.items():
            common, fewer = len(our_keys & their_keys), min(len(our_keys), len(their_keys))
            if common < fewer / 2:
                continue
            likeness, kind = common / (len(our_keys) + len(their_keys) - common), other.table.frame[theirs].dtype.kind
            is_alike = _are_named_alike(one, ours, other, theirs)
            names_one = one.is_unique([ours]) or other.is_unique([theirs])
            are_codes = is_named_as_code(ours) and is_named_as_code(theirs)
            # Any two runs of small numbers overlap.
            is_no_chance = not min(our_keys & their_keys).isdecimal() or (are_codes and likeness > 1 / 2)
            if is_alike or (names_one and is_no_chance and (are_codes or fewer >= FEWEST_VALUES)):
                yield Pair(kind != "M", is_alike, names_one, fewer * likeness, ours, theirs)


def _are_named_alike(one: File, ours: str, other: File, theirs: str) -> bool:
    """As customer_id is to CustomerID, and to the id of customers."""
    our_noun, their_noun = noun_of(ours), noun_of(theirs)
    if our_noun not in ROW_NUMBERS and their_noun not in ROW_NUMBERS:
        return our_noun == their_noun
    noun, file = (their_noun, one) if our_noun in ROW_NUMBERS else (our_noun, other)
    return noun not in ROW_NUMBERS and noun.removesuffix("y") in " ".join(words_of(file.name))


def _keys(values: pd.Series) -> set[str]:
    distinct = values.dropna().drop_duplicates()
    if distinct.dtype.kind == "f" and (distinct % 1).any():
        return set()
    return set(plain_keys(distinct.to_frame("key"), ["key"], LENIENCIES).dropna())
