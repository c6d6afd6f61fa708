"""A table's cells as the features that a model reads, in SQL: numbers, and the codes of levels."""

import re
import unicodedata
from collections.abc import Callable, Collection, Iterator
from dataclasses import dataclass
from decimal import Decimal
from typing import Protocol

from ...schemas.contract import Column
from ..features import Feature
from .dialect import Dialect, case, literal

SPACES = "\t\n\r\N{NO-BREAK SPACE}"
LOOKALIKES = {"'": "‘’", '"': "“”", "-": "‐–—−"}
PLAIN = str.maketrans({mark: plain for plain, marks in LOOKALIKES.items() for mark in marks})
NUMBER = re.compile(r"[-+]?\d{1,20}([.,]\d+)?")
HALVINGS = 3  # of a run of spaces
MOST_DECIMALS = 6  # with which a database may write a level that is a number


class Matcher(Protocol):
    def code(self, spelling: str) -> int | None:
        """The place of the column's level, -1 for a blank, and None for a label that is neither."""


@dataclass(frozen=True)
class Spellings:
    """What the reader of files takes for yes, for no and for missing, and how it matches a column's levels."""

    yes: Collection[str]
    no: Collection[str]
    missing: Collection[str]
    matcher: Callable[[Column], Matcher]


def read_feature(
    feature: Feature, column: Column, source: str, name: str, spellings: Spellings, dialect: Dialect
) -> tuple[dict[str, str], str]:
    """The cells that one step selects, under names that start with `name`, and the feature that the next makes."""
    if "codes" in feature:
        tests = ((f"{name} = {literal(code)}", str(place)) for place, code in enumerate(feature["codes"]))
        return {name: dialect.cell_as_number(source)}, case(tests, str(len(feature["codes"])))
    if feature["part"] is not None:
        cell = dialect.date_part(feature["part"], source)
    elif feature["levels"] is None:
        cell = dialect.cell_as_number(source)
        for code in column.missing_codes:
            cell = f"NULLIF({cell}, {literal(code)})"
    else:
        return _read_level(feature, column, source, name, spellings, dialect)
    return {name: cell}, name if feature["fill"] is None else f"COALESCE({name}, {literal(feature['fill'])})"


def _read_level(
    feature: Feature, column: Column, source: str, name: str, spellings: Spellings, dialect: Dialect
) -> tuple[dict[str, str], str]:
    """The reader of files says what each likely spelling means. The query lists its answers."""
    matcher, places = spellings.matcher(column), {level: at for at, level in enumerate(feature["levels"] or ())}
    blank, other = "NULL" if feature["fill"] is None else str(int(feature["fill"])), str(len(places))

    def code_of(spelling: str) -> str:
        found = matcher.code(spelling)
        return other if found is None else blank if found < 0 else str(places.get(column.levels[found], other))

    loose: dict[str, set[str]] = {}
    written = [*column.levels, *column.value_labels]
    words = ["", "0", "1", *written, *column.missing_words, *spellings.missing, *spellings.yes, *spellings.no]
    for word in set().union(*map(_variants, words)):
        if (code := code_of(_inexact(word))) != other:
            loose.setdefault(code, set()).update(_lowered(word, dialect))
    # Levels that differ only in case or spacing are known only as written.
    exact: dict[str, set[str]] = {}
    for word in written:
        if (code := code_of(word)) != code_of(_inexact(word)):
            exact.setdefault(code, set()).add(dialect.constant(word))
    branches = [
        (dialect.among(cell, sorted(spelled[code])), code)
        for cell, spelled in ((f"{name}_exact", exact), (name, loose))
        for code in sorted(spelled)
    ]
    text = dialect.as_text(source)
    cells = {name: _tidied(text, "".join(column.levels), dialect)}
    return cells | ({f"{name}_exact": f"TRIM({text})"} if exact else {}), case(
        [(f"{name} IS NULL", blank), *branches], other
    )


def _inexact(word: str) -> str:
    """Padded, so that it is not taken for a level as written. A number has no case to differ in."""
    return word if NUMBER.fullmatch(word) else f" {word}"


def _variants(word: str) -> Iterator[str]:
    """The word as `_tidied` leaves it, with and without a full stop; a number with any count of decimals."""
    word = " ".join(word.translate(PLAIN).split())
    for spelled in (word, word.casefold(), *(unicodedata.normalize(form, word) for form in ("NFD", "NFKC"))):
        yield from (spelled, spelled.removesuffix("."), f"{spelled}.")
    if NUMBER.fullmatch(word):
        yield word.replace(".", ",")
        yield from (f"{Decimal(word.replace(',', '.')):.{decimals}f}" for decimals in range(MOST_DECIMALS + 1))


def _lowered(word: str, dialect: Dialect) -> set[str]:
    """Some databases lower ASCII only, so a word with other letters is also given as the database would lower it."""
    cases = () if word.isascii() else (word, word.upper(), word.title(), word.capitalize())
    return {dialect.constant(word.lower()), *(f"LOWER({dialect.constant(typed)})" for typed in cases)}


def _tidied(text: str, levels: str, dialect: Dialect) -> str:
    """Without its case, padding and typography. What none of the levels has is not looked for."""
    plain = levels.translate(PLAIN)
    swaps = [(space, " ") for space in SPACES] + [("  ", " ")] * HALVINGS * any(map(str.isspace, plain))
    swaps += [(mark, usual) for usual, marks in LOOKALIKES.items() if usual in plain for mark in marks]
    for old, new in swaps:
        text = f"REPLACE({text}, {dialect.constant(old)}, {dialect.constant(new)})"
    return f"LOWER(TRIM({text}))"
