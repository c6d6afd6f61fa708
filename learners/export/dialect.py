"""The pieces of SQL that differ between databases. sqlglot quotes every name and text."""

import re
from collections.abc import Iterable, Sequence

from sqlglot import exp
from sqlglot.dialects.dialect import Dialect as GlotDialect
from sqlglot.dialects.dialect import Dialects

from ...schemas.errors import BadInput, did_you_mean
from ..features import DatePart

# Each gives the part's code: January, Monday and midnight are 0.
STANDARD_PARTS = {
    "month": "EXTRACT(MONTH FROM CAST({} AS TIMESTAMP)) - 1",
    "weekday": "EXTRACT(ISODOW FROM CAST({} AS TIMESTAMP)) - 1",
    "hour": "EXTRACT(HOUR FROM CAST({} AS TIMESTAMP))",
}
DATE_PARTS = {
    "postgres": STANDARD_PARTS,
    "duckdb": STANDARD_PARTS,
    "mysql": {"month": "MONTH({}) - 1", "weekday": "WEEKDAY({})", "hour": "HOUR({})"},
    "sqlite": {
        "month": "CAST(STRFTIME('%m', {}) AS INTEGER) - 1",
        "weekday": "(CAST(STRFTIME('%w', {}) AS INTEGER) + 6) % 7",
        "hour": "CAST(STRFTIME('%H', {}) AS INTEGER)",
    },
}
# Text as it is compared letter for letter. These databases would otherwise take resume for résumé.
EXACT_TEXT = {
    "mysql": "CAST({} AS CHAR CHARACTER SET utf8mb4) COLLATE utf8mb4_bin",
    "tsql": "CAST({} AS NVARCHAR(MAX)) COLLATE Latin1_General_100_BIN2",
}
CHARACTER = {"tsql": "NCHAR", "sqlite": "CHAR"}  # elsewhere CHR
UNPRINTABLE = "\x00-\x1f\x7f-\xa0\u2028-\u202e\u2066-\u2069"
ALIASES = {"mariadb": "mysql", "postgresql": "postgres", "mssql": "tsql", "sqlserver": "tsql", "sqlite3": "sqlite"}
TERMS_IN_A_GROUP = 40  # SQLite refuses an expression that is over 1,000 deep


class Dialect:
    def __init__(self, name: str) -> None:
        self.name = ALIASES.get(name.lower(), name.lower())
        known = [dialect.value for dialect in Dialects if dialect.value]
        if self.name not in known:
            raise BadInput(
                f"There is no SQL dialect '{name}'.{did_you_mean(name, known) or ' Try postgres or sqlite.'}"
            )
        self._glot = GlotDialect.get_or_raise(self.name)

    def step(self, name: str, select: str) -> str:
        """Worked out once. Left alone, a planner copies each step's expressions into every use of them."""
        if self.name == "mysql":
            return f"{name} AS (\n  {select}\n  LIMIT {2**63 - 1}\n)"
        return f"{name} AS {'MATERIALIZED ' * (self.name in DATE_PARTS)}(\n  {select}\n)"

    def identifier(self, name: str) -> str:
        if re.search(f"[{UNPRINTABLE}]", "".join(name.split())):
            raise BadInput(f"The name '{shown(name)}' holds a control character. Rename it in the table to export SQL.")
        return exp.to_identifier(name, quoted=True).sql(self._glot)

    def title(self, name: str) -> str:
        return self.identifier(shown(name))

    def table(self, name: str) -> str:
        return ".".join(map(self.identifier, name.split(".")))

    def constant(self, value: str | float | bool) -> str:
        if not isinstance(value, str):
            return exp.convert(value).sql(self._glot)
        # In MySQL, what a backslash means depends on the server's mode.
        parts = re.split(f"([{UNPRINTABLE}{re.escape(chr(92)) * (self.name == 'mysql')}])", value)
        written = [self._character(part) if at % 2 else self._text(part) for at, part in enumerate(parts) if part]
        if len(written) < 2:
            return "".join(written) or "''"
        return f"CONCAT({', '.join(written)})" if self.name in ("mysql", "tsql") else f"({' || '.join(written)})"

    def _text(self, value: str) -> str:
        prefix = {"tsql": "N", "mysql": "_utf8mb4" * (not value.isascii())}.get(self.name, "")
        return prefix + exp.Literal.string(value).sql(self._glot)

    def _character(self, character: str) -> str:
        if self.name == "mysql":
            return f"_utf8mb4 X'{character.encode().hex()}'"
        return f"{CHARACTER.get(self.name, 'CHR')}({ord(character)})"

    def among(self, sql: str, values: Iterable[str]) -> str:
        # DuckDB makes a join of each long IN, and would plan for minutes over hundreds of them.
        listed = ", ".join(values)
        return f"LIST_CONTAINS([{listed}], {sql})" if self.name == "duckdb" else f"{sql} IN ({listed})"

    def as_number(self, sql: str) -> str:
        return self._cast(sql, "double")

    def long_sum(self, sql: str) -> str:
        """Over the features. DuckDB's search for repeated parts takes quadratic time, and a CASE hides them from it."""
        hidden = f"CASE WHEN f0 IS NULL OR f0 IS NOT NULL THEN {sql} END"
        return self.as_number(hidden if self.name == "duckdb" else sql)

    def as_whole(self, sql: str) -> str:
        return self._cast(sql, "bigint")

    def cell_as_number(self, sql: str) -> str:
        if self.name == "sqlite":  # its CSV import stores a blank as '', which it would cast to 0
            return self.as_number(f"NULLIF({sql}, '')")
        number = self.as_number(sql)
        return f"NULLIF({number}, 'NaN')" if self.name in ("postgres", "duckdb") else number

    def as_text(self, sql: str) -> str:
        return EXACT_TEXT[self.name].replace("{}", sql) if self.name in EXACT_TEXT else self._cast(sql, "text")

    def _cast(self, sql: str, kind: str) -> str:
        return exp.cast(exp.var(sql), exp.DataType.build(kind)).sql(self._glot)

    def ln(self, sql: str) -> str:
        return exp.Ln(this=exp.var(sql)).sql(self._glot)

    def date_part(self, part: DatePart, sql: str) -> str:
        if self.name not in DATE_PARTS:
            raise BadInput(f"This model uses parts of dates, which can be exported for {', '.join(DATE_PARTS)} only.")
        return DATE_PARTS[self.name][part].replace("{}", sql)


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


def case(branches: Iterable[tuple[str, str]], otherwise: str) -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in branches)
    return f"CASE {whens} ELSE {otherwise} END" if whens else otherwise
