"""A cell typed in SQL as reading types it. Inputs, expressions, keys and summaries all come through here."""

import re
import sys
import unicodedata
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from datetime import datetime
from decimal import Decimal

from ..learners.features import MANY_LEVELS
from ..schemas.contract import Column
from ..tables import MISSING_IN_TEXT, NO, YES, LevelMatcher
from ..tables.typing.cells import PADDING
from ..tables.typing.reader import ColumnReader
from ..tables.words import TYPOGRAPHY
from .dialects import FullDialect, case, literal
from .query import Rows
from .times import on_clock

SPACES = "\t\n\r\N{NO-BREAK SPACE}"
NUMBER = re.compile(r"[-+]?\d{1,20}([.,]\d+)?")
MOST_DECIMALS = 6  # with which a database may write a level that is a number


class Cell:
    """`raw` is the SQL of a column as the database has it, or as it was built."""

    def __init__(self, rows: Rows, column: Column, raw: str) -> None:
        self._rows, self._dialect, self.column, self.raw = rows, rows.dialect, column, raw
        self.kind = ColumnReader(column).kind

    def number(self, keep_codes: bool = False) -> str:
        """Blank where it is infinite, NaN or a code for missing."""
        number, built = self.raw, self.column.built
        if not built:
            number = self._rows.let(self._dialect.as_number(number, shortest=self.column.edition > 1), "number")
            number = case([(is_finite(number), number)])
        if self.column.missing_codes and not keep_codes and (not built or built.kind == "joined"):
            codes = ", ".join(map(literal, self.column.missing_codes))
            number = self._rows.let(number, "number")
            number = case([(f"{number} NOT IN ({codes})", number)])
        return self._rows.let(number, "number")

    def date(self) -> str:
        """On the column's clock. Blank where it stands for none, as 9999-12-31 does."""
        dialect, column = self._dialect, self.column
        time = self.raw
        if isinstance(dialect, FullDialect) and not column.built:
            time = on_clock(self._rows, dialect, time, column)

        def on(first: str, last: str) -> str:
            start, end = (dialect.timestamp(dialect.text(text)) for text in (first, f"{last} 23:59:59.999"))
            return f"{time} BETWEEN {start} AND {end}"

        tests = [on("0001-01-01", "9998-12-31" if column.open_ends else "9999-12-31")]
        tests += [f"NOT {on(day, day)}" for day in column.missing_dates]
        for word in column.missing_words:
            with suppress(ValueError):
                tests.append(f"{time} <> {dialect.timestamp(dialect.text(str(datetime.fromisoformat(word))))}")
        return self._rows.let(case([(" AND ".join(tests), time)]), "date")

    def value(self) -> str:
        return {"number": self.number, "date": self.date}.get(self.kind, self.text)()

    def boolean(self) -> str:
        return self.level(("FALSE", "TRUE"), "NULL", "NULL")

    def text(self) -> str:
        """A label as its level is spelt, and other text without its padding."""
        text, dialect = self._trimmed(), self._dialect
        if self.kind in ("category", "boolean"):
            return self.level([dialect.text(level) for level in self.column.levels], "NULL", text)
        if isinstance(dialect, FullDialect):  # 5001.0 in a column of numbers is read as 5001
            is_whole = f"{dialect.is_float(self.raw)} AND {text} LIKE '%.0'"
            text = self._rows.let(case([(is_whole, f"SUBSTR({text}, 1, LENGTH({text}) - 2)")], text), "text")
        if self.kind == "text" and (words := self.column.missing_words):
            spellings = [*words, *(f"{word}." for word in words if word[-1:].isalpha())]
            text = case([(dialect.among(dialect.lower(text), map(dialect.text, spellings)), "NULL")], text)
        return self._rows.let(f"NULLIF({text}, '')", "text")

    def level(self, answers: Sequence[str], blank: str, other: str) -> str:
        """The answer for the level that it means. The query lists what the reader makes of each likely spelling."""
        column, matcher = self.column, LevelMatcher(self.column)

        def answer(spelling: str) -> str:
            found = matcher.code(spelling)
            return other if found is None else blank if found < 0 else answers[found]

        written = [*column.levels, *column.value_labels]
        words = ["", "0", "1", *written, *column.missing_words, *MISSING_IN_TEXT, *YES, *NO]
        variants = sorted(set().union(*map(_variants, words)))
        loose = {_lowered(word): answer(_inexact(word)) for word in variants}
        # Levels that differ only in case or spacing are known only as written.
        exact = {word: answer(word) for word in written if answer(word) != loose.get(_lowered(_plain(word)))}
        padded = {
            word.lstrip("0"): answer(f"00{word}")
            for word in variants
            if word[:1].isdecimal() and NUMBER.fullmatch(word)
        }
        tidy = self._tidied()
        branches = [
            (f"{tidy} IS NULL", blank),
            *self._branches(self._trimmed(), exact),
            *self._branches(tidy, {word: found for word, found in loose.items() if found != other}),
            *self._branches(self._dialect.without_leading_zeros(tidy), {w: f for w, f in padded.items() if f != other}),
        ]
        return self._rows.let(case(branches, other), "level")

    def _branches(self, text: str, answers: dict[str, str]) -> list[tuple[str, str]]:
        dialect, spellings = self._dialect, defaultdict[str, list[str]](list)
        for spelling, answer in answers.items():
            spellings[answer].append(dialect.text(spelling))
        if len(spellings) <= MANY_LEVELS + 2:  # as any input of a model has, with its blank and its other levels
            return [(dialect.among(text, listed), answer) for answer, listed in spellings.items()]
        # A row would take too long to try them in turn.
        pairs = [(dialect.value(spelling), answer) for spelling, answer in answers.items() if "\x01" not in answer]
        listing, join = self._rows.listed("spellings", [text], ["answer"], pairs)
        found, answer = (self._rows.let(f"{listing}.{part}", "spelling", join) for part in ("k0", "answer"))
        return [(f"{found} IS NOT NULL", answer)]

    def _trimmed(self) -> str:
        return self._rows.let(self._dialect.trim(self._dialect.as_text(self.raw), PADDING.replace("\0", "")), "text")

    def _tidied(self) -> str:
        """Without its case, spacing and typography. What none of the levels has is not looked for."""
        dialect, text, levels = self._dialect, self._trimmed(), "".join(self.column.levels).translate(TYPOGRAPHY)
        swaps = [(space, " ") for space in SPACES]
        swaps += [(" ", " \a"), ("\a ", ""), ("\a", "")] * any(map(str.isspace, levels))  # a run of spaces becomes one
        swaps += [(chr(mark), chr(usual)) for mark, usual in TYPOGRAPHY.items() if chr(usual) in levels]
        swaps += [("İ", "İ".lower())] * ("İ" in levels)  # the one letter that Python lowers to two
        for old, new in swaps:
            text = f"REPLACE({text}, {dialect.text(old)}, {dialect.text(new)})"
        if levels.isascii():
            return self._rows.let(f"LOWER(TRIM({text}))", "text")
        return self._rows.let(dialect.lower(self._rows.let(f"TRIM({text})", "text")), "text")


def is_finite(number: str) -> str:
    return f"ABS({number}) <= {literal(sys.float_info.max)}"


def _inexact(word: str) -> str:
    """Padded, so that it is not taken for a level as written. A number has no case to differ in."""
    return word if NUMBER.fullmatch(word) else f" {word}"


def _plain(word: str) -> str:
    return " ".join(word.translate(TYPOGRAPHY).split())


def _lowered(word: str) -> str:
    """A letter at a time, as databases do it."""
    return "".join(map(str.lower, word))


def _variants(word: str) -> Iterator[str]:
    """The word as `_tidied` leaves it, with and without a full stop; a number with any count of decimals."""
    word = _plain(word)
    for spelled in (word, word.casefold(), *(unicodedata.normalize(form, word) for form in ("NFD", "NFKC"))):
        yield from (spelled, spelled.removesuffix("."), f"{spelled}.")
    if NUMBER.fullmatch(word):
        yield word.replace(".", ",")
        yield from (f"{Decimal(word.replace(',', '.')):.{decimals}f}" for decimals in range(MOST_DECIMALS + 1))
