"""The pieces of SQL that differ between databases. sqlglot quotes every name and text."""

import re
from collections.abc import Iterable, Sequence
from functools import cache
from typing import Literal

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect as GlotDialect
from sqlglot.dialects.dialect import Dialects

from ..schemas.errors import BadInput, did_you_mean
from ..schemas.spans import Span
from ..tables.building.engine import shared_engine
from ..tables.building.syntax import Syntax

Sign = Literal["+", "-"]
UNPRINTABLE = "\x00-\x1f\x7f-\xa0\u200b\u2028-\u202e\u2066-\u2069\ufeff"
NO_DATES = "This model reads a date, which can be exported for postgres, duckdb, mysql and sqlite only."
ALIASES = {"mariadb": "mysql", "postgresql": "postgres", "mssql": "tsql", "sqlserver": "tsql", "sqlite3": "sqlite"}
TERMS_IN_A_GROUP = 40  # SQLite refuses an expression that is over 1,000 deep
LETTERS = "crispflow_letters"  # a step that lists each letter in both cases, for databases that know only A to Z


class Dialect(Syntax):
    """Any database that sqlglot knows. It can run a model of numbers and categories."""

    escaped = UNPRINTABLE  # the characters that a text gives by their codes
    deepest_case = 0  # how many may be nested in a tree. SQLite's parser and SQL Server take very few

    def __init__(self, name: str) -> None:
        self.name, self._glot = name, GlotDialect.get_or_raise(name)

    def step(self, select: str) -> str:
        """Worked out once. Left alone, a planner copies each step's expressions into every use of them."""
        return f"(\n  {select}\n)"

    def identifier(self, name: str) -> str:
        if re.search(f"[{UNPRINTABLE}]", "".join(name.split())):
            raise BadInput(f"The name '{shown(name)}' holds a control character. Rename it in the table to export SQL.")
        return exp.to_identifier(name, quoted=True).sql(self._glot)

    def constant(self, value: str | float | bool) -> str:
        return self.text(value) if isinstance(value, str) else exp.convert(value).sql(self._glot)

    def text(self, value: str) -> str:
        parts = re.split(f"([{self.escaped}])", value)
        written = [self._character(part) if at % 2 else self._quoted(part) for at, part in enumerate(parts) if part]
        return self._joined(written) if len(written) > 1 else "".join(written) or "''"

    def value(self, value: str | float) -> str:
        """A constant that a typed cell can be compared with."""
        return self.as_text(self.text(value)) if isinstance(value, str) else literal(value)

    def listing(self, rows: Iterable[Sequence[str]]) -> str:
        return "\n  UNION ALL ".join(f"SELECT {', '.join(row)}" for row in rows)

    def _quoted(self, value: str) -> str:
        return exp.Literal.string(value).sql(self._glot)

    def _character(self, character: str) -> str:
        return exp.Chr(expressions=[exp.convert(ord(character))]).sql(self._glot)

    def _joined(self, texts: list[str]) -> str:
        return f"({' || '.join(texts)})"

    def cast(self, sql: str, kind: str) -> str:
        return exp.cast(exp.var(sql), exp.DataType.build(kind)).sql(self._glot)

    def as_text(self, cell: str) -> str:
        """Compared letter for letter."""
        return self.cast(cell, "text")

    def as_number(self, cell: str, shortest: bool) -> str:
        """`shortest`: single precision stands for the digits that it shows, so 0.7 is not 0.699999988."""
        return self.cast(cell, "double")

    def trim(self, text: str, characters: str) -> str:
        return f"TRIM({text})"

    def without_leading_zeros(self, text: str) -> str:
        return exp.Trim(this=exp.var(text), expression=exp.convert("0"), position="LEADING").sql(self._glot)

    def among(self, sql: str, values: Iterable[str]) -> str:
        return f"{sql} IN ({', '.join(values)})"

    def ln(self, sql: str) -> str:
        return exp.Ln(this=exp.var(sql)).sql(self._glot)

    def floor(self, number: str) -> str:
        return f"FLOOR({number})"

    def timestamp(self, sql: str) -> str:
        return sql

    def date_part(self, part: str, time: str) -> str:
        """`part` is PostgreSQL's name for it."""
        raise BadInput(NO_DATES)

    def whole_seconds(self, time: str) -> str:
        """Since 1970."""
        raise BadInput(NO_DATES)


class SqlServer(Dialect):
    def _quoted(self, value: str) -> str:
        return f"N{super()._quoted(value)}"

    def _character(self, character: str) -> str:
        return f"NCHAR({ord(character)})"

    def _joined(self, texts: list[str]) -> str:
        return f"CONCAT({', '.join(texts)})"

    def as_text(self, cell: str) -> str:
        return f"CAST({cell} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2"


class MySql(Dialect):
    escaped = UNPRINTABLE + r"\\"  # what a backslash means depends on the server's mode

    def step(self, select: str) -> str:
        return f"(\n  {select}\n  LIMIT {2**63 - 1}\n)"

    def _quoted(self, value: str) -> str:
        return "_utf8mb4" * (not value.isascii()) + super()._quoted(value)

    def _character(self, character: str) -> str:
        return f"_utf8mb4 X'{character.encode().hex()}'"

    def _joined(self, texts: list[str]) -> str:
        return f"CONCAT({', '.join(texts)})"

    def as_text(self, cell: str) -> str:
        return f"CAST({cell} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin"

    def as_number(self, cell: str, shortest: bool) -> str:
        return f"CAST(CAST({cell} AS CHAR) AS DOUBLE)"

    def date_part(self, part: str, time: str) -> str:
        return f"(WEEKDAY({time}) + 1)" if part == "ISODOW" else f"EXTRACT({part} FROM {time})"

    def whole_seconds(self, time: str) -> str:
        return f"FLOOR(TIMESTAMPDIFF(MICROSECOND, '1970-01-01', {time}) / 1e6)"


class FullDialect(Dialect):
    """A database that can also build columns, and that has times with a zone."""

    TYPE_OF = "TYPEOF"

    def step(self, select: str) -> str:
        return f"MATERIALIZED {super().step(select)}"

    def trim(self, text: str, characters: str) -> str:
        return f"TRIM({text}, {self.text(characters)})"

    def value(self, value: str | float) -> str:
        return self.text(value) if isinstance(value, str) else self.cast(literal(value), "double")

    def listing(self, rows: Iterable[Sequence[str]]) -> str:
        return "VALUES " + ",\n    ".join(f"({', '.join(row)})" for row in rows)

    def upper(self, text: str) -> str:
        return f"UPPER({text})"

    def seconds(self, time: str) -> str:
        """Since 1970."""
        return f"CAST(EXTRACT(EPOCH FROM {time}) AS DOUBLE PRECISION)"

    def shifted(self, time: str, span: Span, sign: Sign) -> str:
        """A month before 31 March is the last of February."""
        return f"({time} {sign} INTERVAL '{span.in_words}')"

    def whole_seconds(self, time: str) -> str:
        return self.floor(self.seconds(time))

    def is_float(self, cell: str) -> str:
        return self.has_type(cell, "double", "float", "real")

    def timestamp(self, sql: str) -> str:
        return f"CAST({sql} AS TIMESTAMP)"

    def has_type(self, cell: str, *names: str) -> str:
        return f"LOWER(CAST({self.TYPE_OF}({cell}) AS TEXT)) IN ({', '.join(map(self.text, names))})"

    def date_part(self, part: str, time: str) -> str:
        return f"CAST(EXTRACT({part} FROM {time}) AS INTEGER)"


class DuckDb(FullDialect):
    deepest_case = 30

    def as_number(self, cell: str, shortest: bool) -> str:
        plain, shown = f"TRY_CAST({cell} AS DOUBLE)", f"TRY_CAST(CAST({cell} AS TEXT) AS DOUBLE)"
        return case([(self.has_type(cell, "float"), shown)] * shortest, plain)

    def among(self, sql: str, values: Iterable[str]) -> str:
        """DuckDB makes a join of each long IN, and would plan for minutes over hundreds of them."""
        return f"LIST_CONTAINS([{', '.join(values)}], {sql})"


class Postgres(FullDialect):
    TYPE_OF = "PG_TYPEOF"
    deepest_case = 30

    def as_number(self, cell: str, shortest: bool) -> str:
        """Its driver gives `score` the shortest digits in any case."""
        shown = f"CAST(CAST({cell} AS TEXT) AS DOUBLE PRECISION)"
        return case([(f"PG_TYPEOF({cell}) = 'real'::regtype", shown)], self.cast(cell, "double"))

    def trim(self, text: str, characters: str) -> str:
        return f"B{super().trim(text, characters)}"

    def lower(self, text: str) -> str:
        return self._in_case(text, "LOWER")

    def upper(self, text: str) -> str:
        return self._in_case(text, "UPPER")

    def _in_case(self, text: str, function: str) -> str:
        """What its own functions do depends on the database's locale."""
        letters = f"(SELECT {function}_from FROM {LETTERS}), (SELECT {function}_to FROM {LETTERS})"
        is_ascii = f"OCTET_LENGTH({text}) = LENGTH({text})"
        plain = f'{function}({text} COLLATE "C")'
        return f'({case([(is_ascii, plain)], f"TRANSLATE({text}, {letters})")} COLLATE "default")'


class Sqlite(FullDialect):
    PARTS = {"YEAR": "%Y", "MONTH": "%m", "DAY": "%d", "DOW": "%w", "DOY": "%j", "HOUR": "%H", "MINUTE": "%M"}

    def as_number(self, cell: str, shortest: bool) -> str:
        """A column can hold anything, and SQLite would cast '' or 'N/A' to 0."""
        return f"CASE WHEN CAST({cell} AS REAL) = {cell} THEN CAST({cell} AS REAL) END"

    def lower(self, text: str) -> str:
        return self._in_case(text, "LOWER")

    def upper(self, text: str) -> str:
        return self._in_case(text, "UPPER")

    def _in_case(self, text: str, function: str) -> str:
        """Its own functions know only A to Z, so other text is gone through a letter at a time."""
        letter = "SUBSTR(rest, 1, 1)"
        changed = f"COALESCE(NULLIF(SUBSTR({function}_to, INSTR({function}_from, {letter}), 1), ''), {letter})"
        return (
            f"CASE WHEN {text} GLOB '*[^ -~]*' THEN (WITH RECURSIVE walk(done, rest) AS (SELECT '', {text} UNION ALL "
            f"SELECT done || {changed}, SUBSTR(rest, 2) FROM walk, {LETTERS} WHERE rest <> '') "
            f"SELECT done FROM walk WHERE rest = '') ELSE {function}({text}) END"
        )

    def floor(self, number: str) -> str:
        """SQLAlchemy replaces SQLite's FLOOR with one that fails on a blank."""
        return f"(-CEIL(-({number})))"

    def timestamp(self, sql: str) -> str:
        """Times are text, which compares rightly only when all have one form."""
        return f"STRFTIME('%Y-%m-%d %H:%M:%f', {sql})"

    def seconds(self, time: str) -> str:
        return f"(ROUND((JULIANDAY({time}) - 2440587.5) * 86400000) / 1000.0)"

    def shifted(self, time: str, span: Span, sign: Sign) -> str:
        if hours := {"h": 1, "d": 24, "w": 168}.get(span.unit):
            return self.timestamp(f"{time}, '{sign}{span.count * hours} hours'")
        moved = self.timestamp(f"{time}, '{sign}{span.count * (12 if span.unit == 'y' else 1)} months'")
        day = f"STRFTIME('%d', {moved})"  # SQLite runs on into the next month
        return case([(f"{day} = STRFTIME('%d', {time})", moved)], self.timestamp(f"{moved}, '-' || {day} || ' days'"))

    def date_part(self, part: str, time: str) -> str:
        if part == "ISODOW":
            return f"(({self.date_part('DOW', time)} + 6) % 7 + 1)"
        return f"CAST(STRFTIME('{self.PARTS[part]}', {time}) AS INTEGER)"


def dialect_named(name: str) -> Dialect:
    known, chosen = [dialect.value for dialect in Dialects if dialect.value], ALIASES.get(name.lower(), name.lower())
    if chosen not in known:
        raise BadInput(f"There is no SQL dialect '{name}'.{did_you_mean(name, known) or ' Try postgres or sqlite.'}")
    kinds = {"duckdb": DuckDb, "postgres": Postgres, "sqlite": Sqlite, "mysql": MySql, "tsql": SqlServer}
    return kinds.get(chosen, Dialect)(chosen)


@cache
def letters_in(function: str) -> tuple[str, str]:
    """The letters that the engine's LOWER or UPPER changes, and what it makes of each."""
    found = shared_engine().query(
        f"SELECT CHR(range::INT) AS letter, {function}(letter) AS changed FROM range(1, {0x1F000}) "
        f"WHERE TRY(letter <> changed) ORDER BY range"
    )
    return "".join(found["letter"]), "".join(found["changed"])


def literal(value: float) -> str:
    """With an exponent. Without one most databases read a decimal, whose products soon run out of digits."""
    text = repr(float(value))
    return text if "e" in text else f"{text.removesuffix('.0')}e0"


def shown(text: str) -> str:
    """With control characters written out."""
    return re.sub(f"[{UNPRINTABLE}]", lambda found: ascii(found[0])[1:-1], text)


def total(terms: Sequence[str]) -> str:
    if len(terms) > TERMS_IN_A_GROUP:
        return total([f"({total(terms[at : at + TERMS_IN_A_GROUP])})" for at in range(0, len(terms), TERMS_IN_A_GROUP)])
    return "\n      + ".join(terms) or literal(0)


def case(branches: Iterable[tuple[str, str]], otherwise: str = "NULL") -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in branches)
    return f"CASE {whens}{f' ELSE {otherwise}' * (otherwise != 'NULL')} END" if whens else otherwise
