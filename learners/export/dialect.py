"""The pieces of SQL that differ between databases. sqlglot quotes every name and text."""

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
    "sqlite": {
        "month": "CAST(STRFTIME('%m', {}) AS INTEGER) - 1",
        "weekday": "(CAST(STRFTIME('%w', {}) AS INTEGER) + 6) % 7",
        "hour": "CAST(STRFTIME('%H', {}) AS INTEGER)",
    },
}
ALIASES = {"postgresql": "postgres", "mssql": "tsql", "sqlserver": "tsql", "sqlite3": "sqlite"}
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
        # Without it the planner copies each step's expression into every use of it.
        self.materialized = "MATERIALIZED " if self.name in DATE_PARTS else ""

    def identifier(self, name: str) -> str:
        return exp.to_identifier(name, quoted=True).sql(self._glot)

    def table(self, name: str) -> str:
        return ".".join(map(self.identifier, name.split(".")))

    def constant(self, value: str | float | bool) -> str:
        return exp.convert(value).sql(self._glot)

    def as_number(self, sql: str) -> str:
        return exp.cast(exp.var(sql), exp.DataType.build("double")).sql(self._glot)

    def cell_as_number(self, sql: str) -> str:
        # SQLite's own CSV import stores a blank as '', which it would cast to 0.
        return self.as_number(f"NULLIF({sql}, '')" if self.name == "sqlite" else sql)

    def as_text(self, sql: str) -> str:
        return exp.cast(exp.var(sql), exp.DataType.build("text")).sql(self._glot)

    def ln(self, sql: str) -> str:
        return exp.Ln(this=exp.var(sql)).sql(self._glot)

    def date_part(self, part: DatePart, sql: str) -> str:
        if self.name not in DATE_PARTS:
            raise BadInput(f"This model uses parts of dates, which can be exported for {', '.join(DATE_PARTS)} only.")
        return DATE_PARTS[self.name][part].replace("{}", sql)


def literal(value: float) -> str:
    return repr(float(value))


def total(terms: Sequence[str]) -> str:
    if len(terms) > TERMS_IN_A_GROUP:
        return total([f"({total(terms[at : at + TERMS_IN_A_GROUP])})" for at in range(0, len(terms), TERMS_IN_A_GROUP)])
    return "\n      + ".join(terms) or "0.0"


def case(branches: Iterable[tuple[str, str]], otherwise: str) -> str:
    whens = " ".join(f"WHEN {test} THEN {value}" for test, value in branches)
    return f"CASE {whens} ELSE {otherwise} END" if whens else otherwise
