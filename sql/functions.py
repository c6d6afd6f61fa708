"""The engine's functions in PostgreSQL and SQLite, where their own give another value or raise an error."""

import math
import sys
from abc import ABC, abstractmethod
from typing import ClassVar

from .cells import is_finite
from .dialects import FullDialect, case, literal
from .query import Rows

# The natural logarithms of the largest double, and of the smallest above 0.
LARGEST, SMALLEST = literal(math.log(sys.float_info.max)), literal(math.log(math.ulp(0)))


class Functions(ABC):
    """Each takes and gives SQL. Numbers are doubles."""

    SAME: ClassVar[str]  # equal, or both blank
    NOT_FINITE: ClassVar[dict[str, str]]

    def __init__(self, rows: Rows, dialect: FullDialect) -> None:
        self._let, self._dialect = rows.let, dialect

    def integer(self, number: str, bits: int) -> str:
        """A half goes to the even number. Blank where so many bits cannot hold it."""
        number, limit = self._let(number), literal(2 ** (bits - 1))
        is_half = f"ABS({number} - TRUNC({number})) = 0.5"
        nearest = case([(is_half, f"2 * TRUNC({number} / 2 + SIGN({number}) * 0.25)")], _half_away(number))
        return case([(f"{number} >= -{limit} AND {number} < {limit}", nearest)])

    def rounded(self, number: str, digits: int) -> str:
        number, scale = self._let(number), self._dialect.cast(literal(10 ** abs(digits)), "double")
        scaled = self._let(self.product(number, scale) if digits >= 0 else self.quotient(number, scale))
        return case([(is_finite(scaled), f"{_half_away(scaled)} {'/' if digits >= 0 else '*'} {scale}")], number)

    def logarithm(self, base: str, number: str) -> str:
        """Exact at a whole power of the base, so that floor(log10(1000)) is 3."""
        base, number = self._let(base), self._let(number)
        rough = self._let(case([(f"{base} > 0 AND {base} <> 1 AND {number} > 0", f"LN({number}) / LN({base})")]))
        is_exact = f"ABS({rough} - ROUND({rough})) < 1e-15 * ABS({rough})"
        return case([(is_exact, f"ROUND({rough})")], rough)

    def left(self, text: str, length: str) -> str:
        text, length = self._let(text), self._let(length)
        return self._slice(text, "1", f"1 + {length} + {case([(f'{length} < 0', f'LENGTH({text})')], '0')}")

    def right(self, text: str, length: str) -> str:
        text, length = self._let(text), self._let(length)
        return self._slice(
            text, f"1 - {length} + {case([(f'{length} < 0', '0')], f'LENGTH({text})')}", f"LENGTH({text}) + 1"
        )

    def substring(self, text: str, start: str, length: str | None) -> str:
        """A start below 0 counts from the end, and a length below 0 runs backwards."""
        text, start = self._let(text), self._let(start)
        start = self._let(case([(f"{start} < 0", f"LENGTH({text}) + 1 + {start}")], start))
        if length is None:
            return self._slice(text, start, f"LENGTH({text}) + 1")
        end = self._let(f"{start} + {length}")
        return case([(f"{end} < {start}", self._slice(text, end, start))], self._slice(text, start, end))

    def _slice(self, text: str, start: str, end: str) -> str:
        """From one place up to another, as far as they lie within the text."""
        after = f"LENGTH({text}) + 1"
        start, end = (
            self._let(f"CAST({case([(f'{place} < 1', '1'), (f'{place} > {after}', after)], place)} AS INTEGER)")
            for place in (start, end)
        )
        return f"SUBSTR({text}, {start}, {case([(f'{end} < {start}', '0')], f'{end} - {start}')})"

    def date(self, year: str, month: str, day: str) -> str:
        """Blank where the calendar has no such day."""
        year, month, day = map(self._let, (year, month, day))
        in_range = f"{year} BETWEEN 1 AND 9999 AND {month} BETWEEN 1 AND 12 AND {day} BETWEEN 1 AND 31"
        date = self._let(case([(in_range, self._day_of_month(year, month, day))]))
        return case([(f"{self._dialect.date_part('MONTH', date)} = {month}", date)])

    def product(self, a: str, b: str) -> str:
        return f"{a} * {b}"

    def quotient(self, a: str, b: str) -> str:
        return f"{a} / {b}"

    def power(self, base: str, exponent: str) -> str:
        return f"POWER({base}, {exponent})"

    def exp(self, number: str) -> str:
        return f"EXP({number})"

    def in_order(self, text: str) -> str:
        """Sorted by its bytes."""
        return text

    @abstractmethod
    def remainder(self, a: str, b: str) -> str: ...

    @abstractmethod
    def extreme(self, function: str, parts: list[str]) -> str:
        """GREATEST or LEAST of those that are not blank."""

    @abstractmethod
    def like(self, text: str, pattern: str) -> str: ...

    @abstractmethod
    def place(self, text: str, part: str) -> str: ...

    @abstractmethod
    def fraction_text(self, number: str) -> str:
        """With the fewest digits that give it back."""

    @abstractmethod
    def midnight(self, time: str) -> str: ...

    @abstractmethod
    def _day_of_month(self, year: str, month: str, day: str) -> str:
        """It may run on into the next month."""


class SqliteFunctions(Functions):
    SAME = " IS "
    NOT_FINITE = {"inf": "9e999", "-inf": "-9e999", "nan": "NULL"}

    def remainder(self, a: str, b: str) -> str:
        return f"MOD({a}, {b})"

    def extreme(self, function: str, parts: list[str]) -> str:
        parts = list(map(self._let, parts))
        first = self._let(f"COALESCE({', '.join(parts)}, NULL)")
        filled = ", ".join(f"COALESCE({part}, {first})" for part in parts)
        return f"{'MAX' if function == 'GREATEST' else 'MIN'}({first}, {filled})"

    def like(self, text: str, pattern: str) -> str:
        """Its own LIKE ignores case."""
        wildcards = {"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"}
        return f"{text} GLOB {self._dialect.text(pattern.translate(str.maketrans(wildcards)))}"

    def place(self, text: str, part: str) -> str:
        return f"INSTR({text}, {part})"

    def fraction_text(self, number: str) -> str:
        *shorter, longest = (f"PRINTF('%!.{digits}g', {number})" for digits in (15, 16, 17))
        fewest = case(
            [(f"{number} IS NULL", "NULL"), *((f"CAST({text} AS REAL) = {number}", text) for text in shorter)], longest
        )
        return f"REPLACE({fewest}, '.0e', 'e')"

    def midnight(self, time: str) -> str:
        return self._dialect.timestamp(f"{time}, 'start of day'")

    def _day_of_month(self, year: str, month: str, day: str) -> str:
        return self._dialect.timestamp(f"PRINTF('%04d-%02d-01', {year}, {month}), ({day} - 1) || ' days'")


class PostgresFunctions(Functions):
    """It raises an error where a result is too large or too small for a double, so each is judged by its logarithm."""

    SAME = " IS NOT DISTINCT FROM "
    NOT_FINITE = {"inf": "'Infinity'", "-inf": "'-Infinity'", "nan": "'NaN'"}

    def product(self, a: str, b: str) -> str:
        return self._scaled(self._let(a), self._let(b), "*", "+")

    def quotient(self, a: str, b: str) -> str:
        return self._scaled(self._let(a), self._let(b), "/", "-")

    def _scaled(self, a: str, b: str, operator: str, of_logarithms: str) -> str:
        logarithm = f"LN(NULLIF(ABS({a}), 0)) {of_logarithms} LN(NULLIF(ABS({b}), 0))"
        return self._in_range(f"{a} {operator} {b}", logarithm, f"SIGN({a}) * SIGN({b})")

    def _in_range(self, number: str, logarithm: str, sign: str = "1") -> str:
        too_large = (
            f"{logarithm} > {LARGEST} AND {logarithm} <> 'NaN'",
            f"{sign} * CAST('Infinity' AS DOUBLE PRECISION)",
        )
        return case([too_large, (f"{logarithm} < {SMALLEST}", "0")], number)

    def exp(self, number: str) -> str:
        number = self._let(number)
        return self._in_range(f"EXP({number})", number)

    def power(self, base: str, exponent: str) -> str:
        base, exponent = self._let(base), self._let(exponent)
        logarithm = self._let(self.product(exponent, f"LN(NULLIF(ABS({base}), 0))"))
        special = [
            (f"{base} < 0 AND {exponent} <> TRUNC({exponent})", "NULL"),
            (f"{base} = 0 AND {exponent} < 0", "'Infinity'"),
        ]
        return case(
            special, self._in_range(f"POWER({base}, {exponent})", logarithm, f"POWER(SIGN({base}), {exponent})")
        )

    def remainder(self, a: str, b: str) -> str:
        """It has none for doubles. Each is a whole number times a power of two, and NUMERIC divides those exactly."""
        a, b = self._let(a), self._let(b)
        both_finite = f"{is_finite(a)} AND {is_finite(b)} AND {a} <> 0"
        powers = [
            self._let(case([(both_finite, f"GREATEST(FLOOR(LN(ABS({x})) / LN(2)) - 55, -1074)")])) for x in (a, b)
        ]
        least = f"LEAST({', '.join(powers)})"
        wholes = (
            f"CAST({x} / POWER(2, {power}) AS BIGINT) * POWER(2::NUMERIC, CAST({power} - {least} AS INTEGER))"
            for x, power in zip((a, b), powers, strict=True)
        )
        exact = f"CAST(MOD({', '.join(wholes)}) AS DOUBLE PRECISION) * POWER(2, {least})"
        return case([(f"ABS({a}) < ABS({b}) AND {b} <> 'NaN'", a), (both_finite, exact)])

    def in_order(self, text: str) -> str:
        return f'({text} COLLATE "C")'

    def extreme(self, function: str, parts: list[str]) -> str:
        sql = f"{function}({', '.join(parts)})"
        return f'{sql} COLLATE "default"' if parts[0].endswith('COLLATE "C")') else sql

    def like(self, text: str, pattern: str) -> str:
        return f"{text} LIKE {self._dialect.text(pattern)} ESCAPE ''"

    def place(self, text: str, part: str) -> str:
        return f"STRPOS({text}, {part})"

    def fraction_text(self, number: str) -> str:
        return f"CAST({number} AS TEXT)"

    def midnight(self, time: str) -> str:
        return f"DATE_TRUNC('day', {time})"

    def _day_of_month(self, year: str, month: str, day: str) -> str:
        first = f"MAKE_DATE(CAST({year} AS INTEGER), CAST({month} AS INTEGER), 1)"
        return self._dialect.timestamp(f"{first} + CAST({day} - 1 AS INTEGER)")


def _half_away(number: str) -> str:
    """The nearest whole number, and a half away from zero. Adding a half first would itself round."""
    return f"(TRUNC({number}) + TRUNC(2 * ({number} - TRUNC({number}))))"
