"""The levels of a category or a yes/no column: finding them in training, and matching a batch's cells to them."""

import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal
from functools import cached_property

import numpy as np
import pandas as pd

from ...schemas.contract import LEAST_STORED_ROWS, Column
from ..words import MISSING_IN_TEXT, MISSING_MARKS, TRUTH, are_yes_and_no, fold
from .cells import Cells
from .enough import LEAST_HABIT_ROWS, MANY_VALUES, STRAY_SHARE

NEARLY_ALL = 0.9  # of the rows: with so many different cells, a column holds keys or free text
# Words set apart by a space or a list's separator, or letters of a script with no spaces: Thai to Khmer, and CJK.
SEVERAL_WORDS = re.compile(r"[^\s\d][\s|;]+[^\s\d]|[\u0e00-\u109f\u1780-\u17ff\u3040-\u9fff]{2}")
ALLELES = re.compile(r"(?:([a-z])[/|]?\1)+")
INITIALS = frozenset("mfwdynutxo")  # of sexes and answers
UPPER_CASE_CODE = re.compile(r"[A-Z][A-Z0-9&/-]{0,5}")
NUMBER = re.compile(r"[-+]?\d+([.,]\d{1,2}|\.\d+)?([eE][-+]?\d{1,2})?")


def is_free_text(cells: Cells, column: Column) -> bool:
    """Whether the filled cells are nearly all different, and most have several words."""
    typical = cells.typical()
    if cells.declared or 2 * sum(bool(SEVERAL_WORDS.search(text)) for text in typical) <= len(typical):
        return False
    cells = cells.encoded()
    counts = cells.counts[~cells.spelled_as(MISSING_IN_TEXT.union(column.missing_words))[0]]
    return bool(np.count_nonzero(counts) > max(MANY_VALUES, NEARLY_ALL * counts.sum()))


def find_levels(cells: Cells, column: Column, stated: bool, na_is_missing: bool) -> Column:
    """The column with its levels. `stated` holds if the brief gives its type, `na_is_missing` if numbers use NA."""
    spellings = [unicodedata.normalize("NFC", value) for value in cells.values.to_pylist()]
    folded, missing = list(map(fold, spellings)), set(column.missing_words)
    yes_and_no = column.type == "boolean" if stated else are_yes_and_no(set(folded) - MISSING_IN_TEXT - missing)
    blank = missing | (MISSING_IN_TEXT if yes_and_no else _missing_words(spellings, folded, na_is_missing))
    is_key = len(set(spellings)) > max(MANY_VALUES, NEARLY_ALL * cells.counts.sum())  # case may tell keys apart
    exact = is_key or _case_matters(spellings, folded, blank, cells.counts)
    keys: list[Hashable] = [
        None if word in blank else TRUTH.get(word) if yes_and_no else spelling if exact else word
        for spelling, word in zip(spellings, folded, strict=True)
    ]
    names = _commonest_spellings(keys, spellings, cells.counts)
    if yes_and_no and not stated and cells.declared and next(iter(names)):
        yes_and_no = False  # a declared order of (yes, no) is kept
    if yes_and_no:
        names = dict[Hashable, str]({False: "no", True: "yes"}) | names
    rows = Counter[Hashable]()
    for key, count in zip(keys, cells.counts.tolist(), strict=True):
        rows[key] += count
    return column.updated(
        rare_levels=frozenset(name for key, name in names.items() if rows[key] < LEAST_STORED_ROWS and not yes_and_no),
        type="boolean" if yes_and_no else "category",
        levels=tuple(names.values() if yes_and_no or cells.declared else sorted(names.values())),
        missing_words=tuple(sorted(missing | blank.intersection(folded) - {""})),
    )


def _case_matters(spellings: list[str], folded: list[str], blank: set[str], counts: np.ndarray) -> bool:
    """Whether labels such as aa, Aa and AA are different things, and not one thing typed carelessly."""
    tallies = defaultdict[str, Counter[str]](Counter)
    if len(set(folded)) < len(set(spellings)):
        for spelling, word, count in zip(spellings, folded, counts.tolist(), strict=True):
            if word not in blank:
                tallies[word][spelling.rstrip(".")] += count
    for word, tally in tallies.items():
        usual = [text for text, rows in tally.items() if rows >= max(LEAST_HABIT_ROWS, STRAY_SHARE * tally.total())]
        if len(usual) < 2 or " " in word or word in TRUTH:
            continue
        # Careless typing gives word, WORD or Word. Any other pattern of case is meant, as in mW or AaBb.
        patterns = sum(text not in (text.lower(), text.upper(), text.title()) for text in usual)
        patterned = patterns > (0 if len(word) <= 3 else 1)
        letters = (
            len(word) == 1
            and not INITIALS.issuperset(tallies)
            and min(map(tally.__getitem__, usual)) > tally.total() / 4
        )
        alleles = len(set(usual) - {word, word.upper()}) > 0 and all(map(ALLELES.fullmatch, tallies))
        if patterned or letters or alleles:
            return True
    return False


def _commonest_spellings(keys: list[Hashable], spellings: list[str], counts: np.ndarray) -> dict[Hashable, str]:
    tally = Counter[tuple[Hashable, str]]()
    for key, spelling, count in zip(keys, spellings, counts.tolist(), strict=True):
        if key is not None:
            tally[key, spelling] += count
    best: dict[Hashable, tuple[int, str]] = {}
    for (key, spelling), count in tally.items():
        best[key] = min(best.get(key, (1, "")), (-count, spelling))  # a tie does not depend on the order of rows
    return {key: spelling for key, (_, spelling) in best.items()}


def _missing_words(spellings: list[str], folded: list[str], na_is_missing: bool) -> set[str]:
    """The usual words for missing, less those that are labels here: NA among EU and APAC, Na among Fe, - beside +."""
    labels = [text for text, word in zip(spellings, folded, strict=True) if word not in MISSING_IN_TEXT]
    words = set(MISSING_IN_TEXT)
    among_codes = labels and 2 * sum(bool(UPPER_CASE_CODE.fullmatch(label)) for label in labels) > len(labels)
    if among_codes and not na_is_missing:
        words.remove("na")
    if "+" in labels:
        words -= MISSING_MARKS
    return words - {name.lower() for name in ("Na", "Nan") if name in spellings and name.upper() not in spellings}


def categorical(codes: np.ndarray, levels: Sequence[str]) -> pd.Series:
    kind = pd.CategoricalDtype(pd.Index(levels, dtype="str"))
    return pd.Series(pd.Categorical.from_codes(codes, dtype=kind, validate=False))


def _number(text: str) -> Decimal | None:
    return Decimal(text.replace(",", ".")) if NUMBER.fullmatch(text) else None


def _truth(text: str) -> bool | None:
    return TRUTH.get(fold(text))


class LevelMatcher:
    """Finds the stored level that a spelling means: as it is, folded, as a number, or as yes or no."""

    def __init__(self, column: Column) -> None:
        self._levels, self._missing, self._boolean = (
            column.levels,
            {"", *column.missing_words},
            column.type == "boolean",
        )
        self._labels = column.value_labels
        self._exact: dict[str | None, int] = {level: code for code, level in enumerate(column.levels)}

    def code(self, spelling: str) -> int | None:
        """The level's place, -1 for a blank, and None for a label that is neither."""
        if (word := fold(spelling)) in self._missing:
            return -1
        for known in (unicodedata.normalize("NFC", spelling), self._labels.get(spelling.removesuffix(".0"))):
            if known in self._exact:
                return self._exact[known]
        found = (code for key, codes in self._loose if (code := codes.get(key(spelling))) is not None)
        return next(found, -1 if self._levels and word in MISSING_IN_TEXT else None)

    @cached_property
    def _loose(self) -> list[tuple[Callable[[str], Hashable], dict[Hashable, int]]]:
        keys: list[Callable[[str], Hashable]] = [fold, _number]
        answers = [word for word in map(fold, self._levels) if word in TRUTH]
        if self._boolean or are_yes_and_no(answers) or sorted(self._levels) == ["0", "1"]:
            keys.append(_truth)
        return [(key, self._unambiguous(key)) for key in keys]

    def _unambiguous(self, key: Callable[[str], Hashable]) -> dict[Hashable, int]:
        keyed = list(map(key, self._levels))
        counts = Counter(keyed)
        return {value: code for code, value in enumerate(keyed) if value is not None and counts[value] == 1}
