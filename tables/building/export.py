"""The built columns as SQL over the raw tables, for an exported model to read."""

from collections.abc import Callable, Iterable, Sequence
from itertools import groupby

from sqlglot import exp

from ...schemas.building import Derived, Distance, Expression, Joined, Summary, ValueType
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput
from ..words import MISSING_IN_TEXT, NO, YES
from .expressions import value_type
from .history import Steps, summarised_columns, summary_steps, with_clause
from .lineage import made_from, made_together, related_columns
from .portable import DAY, Dialect, key_sql, seconds, sqlite_time
from .portable import text as _text
from .translating import translated

DIALECTS: dict[str, Dialect] = {
    "duckdb": "duckdb",
    "postgres": "postgres",
    "postgresql": "postgres",
    "sqlite": "sqlite",
    "sqlite3": "sqlite",
}
BUILT = "crispflow_built"


def over_raw_tables(
    query: Callable[[str], str], contract: Contract, inputs: Sequence[str], table: str, dialect: str
) -> str:
    """A model's `query` of a table, made to read `table` and the related tables, by their names in the brief."""
    columns = contract.by_name()
    carried = [name for name in contract.carried() if not columns[name].unnamed]
    wanted = [columns[name] for name in dict.fromkeys([*carried, *inputs])]
    if not any(column.built for column in wanted):
        return query(table)
    if dialect.lower() not in DIALECTS:
        raise BadInput(
            "This model builds some of its inputs, which can be exported for duckdb, postgres and sqlite only."
        )
    writer = _Writer(DIALECTS[dialect.lower()])
    last, cells = writer.table(contract, [column.name for column in wanted], table)
    named = ", ".join(f"{cells[column.name]} AS {_name(column.source_name)}" for column in wanted)
    steps = writer.steps | {BUILT: f"SELECT {named} FROM {last}"}
    return f"{with_clause(steps, writer.dialect)}\nSELECT * FROM (\n{query(BUILT)}) scores\n"


class _Writer:
    """Each step has all the columns of the one before it, as b0, b1 and so on, and adds some."""

    def __init__(self, dialect: Dialect) -> None:
        self.dialect: Dialect = dialect
        self.steps: Steps = {}

    def table(self, contract: Contract, wanted: Iterable[str], table: str) -> tuple[str, dict[str, str]]:
        """The step that has the wanted columns of a table, and its names for them."""
        known = contract.by_name()
        columns = [known[name] for name in made_from(contract, wanted)]
        cells = {column.name: f"b{place}" for place, column in enumerate(columns)}
        read = [f"source.{_name(column.source_name)} AS {cells[column.name]}" for column in columns if not column.built]
        source = ".".join(map(_name, table.split(".")))
        last = self._add("read", f"SELECT {', '.join(read) or '1 AS one'} FROM {source} source")
        for _, group in groupby((column for column in columns if column.built), made_together):
            together = list(group)
            values, join = self._built(contract, together, last, cells)
            added = ",\n    ".join(
                f"{sql} AS {cells[column.name]}" for column, sql in zip(together, values, strict=True)
            )
            last = self._add("step", f"SELECT ours.*,\n    {added}\n  FROM {last} ours{join}")
        return last, cells

    def _built(
        self, contract: Contract, columns: list[Column], last: str, cells: dict[str, str]
    ) -> tuple[list[str], str]:
        """The values of columns that are made together, and the join that they need."""
        recipe, known = columns[0].built, contract.by_name()

        def date(name: str) -> str:
            return self._typed(known[name], f"ours.{cells[name]}", "date")

        if isinstance(recipe, Derived):
            return [self._expression(recipe.expression, contract, cells, "ours.")], ""
        if isinstance(recipe, Distance):
            start, end = (recipe.time, recipe.date) if recipe.ahead else (recipe.date, recipe.time)
            return [f"({seconds(date(end), self.dialect)} - {seconds(date(start), self.dialect)}) / {DAY}"], ""
        assert isinstance(recipe, Joined | Summary)
        related = contract.related[recipe.table]
        link, theirs = related.link, related.by_name()
        assert link and contract.building
        key = key_sql([self._key_part(known[name], f"ours.{cells[name]}") for name in link.key], link.ignores)
        needed = [
            *link.key.values(),
            *related_columns(columns, recipe.table),
            *(link.where.reads if link.where else ()),
        ]
        source, their_cells = self.table(
            related, [*needed, *([link.history.time] if link.history else [])], recipe.table
        )
        their_key = key_sql(
            [self._key_part(theirs[name], their_cells[name]) for name in link.key.values()], link.ignores
        )
        source += f" WHERE {self._expression(link.where, related, their_cells)}" if link.where else ""

        def theirs_as(name: str, kind: ValueType | None = None) -> str:
            return self._typed(theirs[name], their_cells[name], kind or value_type(theirs[name]))

        if link.history is None:
            # The lookup's own record of a column keeps no levels: those are with the joined one.
            # Its codes for missing are left in, for the model to tell apart.
            theirs |= {
                column.built.column: column.updated(missing_codes=())
                for column in columns
                if isinstance(column.built, Joined)
            }
            names = related_columns(columns, recipe.table)
            values = [theirs_as(name, "text" if theirs[name].type == "boolean" else None) for name in names]
            rows = self._add("rows", f"SELECT {their_key} AS k, {_numbered('v', values)} FROM {source}")
            agreed = [f"CASE WHEN MIN(v{at}) = MAX(v{at}) THEN MIN(v{at}) END" for at in range(len(names))]
            lookup = self._add("lookup", f"SELECT k, {_numbered('v', agreed)} FROM {rows} GROUP BY k")
            return [f"theirs.v{at}" for at in range(len(names))], f" LEFT JOIN {lookup} theirs ON theirs.k = {key}"
        summaries = [column.built for column in columns if isinstance(column.built, Summary)]
        values = [
            theirs_as(name, "number" if theirs[name].type == "number" else "text")
            for name in summarised_columns(summaries)
        ]
        time, moment = seconds(theirs_as(link.history.time), self.dialect), date(contract.building.time or "")
        selected = f"{their_key} AS k, {time} AS t" + f", {_numbered('x', values)}" * bool(values)
        events = self._add("events", f"SELECT * FROM (SELECT {selected} FROM {source}) typed WHERE t IS NOT NULL")
        # A row with no key has had no event, as one with an unknown key has not.
        key = f"COALESCE({key}, '|~|')"
        asking = self._add("asking", f"SELECT {key} AS k, {moment} AS moment FROM {last} ours")
        self.steps |= summary_steps(summaries, link.history.delay, asking, events, self.dialect, events)
        join = f" LEFT JOIN {events}_summaries past ON past.k = {key} AND past.moment = {moment}"
        return [f"past.s{at}" for at in range(len(summaries))], join

    def _add(self, kind: str, sql: str) -> str:
        name = f"crispflow_{kind}_{len(self.steps) + 1}"
        self.steps[name] = sql
        return name

    def _expression(self, expression: Expression, contract: Contract, cells: dict[str, str], prefix: str = "") -> str:
        known = contract.by_name()
        values = [self._typed(known[name], prefix + cells[name], kind) for name, kind in expression.reads.items()]
        return translated(expression, values, self.dialect)

    def _key_part(self, column: Column, cell: str) -> str:
        return self._typed(column, cell, "date") if column.type == "date" else cell

    def _typed(self, column: Column, cell: str, kind: ValueType) -> str:
        """A cell as reading would type it."""
        filled = f"NULLIF({cell}, '')" if self.dialect == "sqlite" else cell  # SQLite imports a blank as ''
        if kind == "date":
            return sqlite_time(cell) if self.dialect == "sqlite" else f"CAST({cell} AS TIMESTAMP)"
        if kind in ("number", "whole"):
            number = f"CAST({filled} AS DOUBLE PRECISION)"
            for code in column.missing_codes:
                number = f"NULLIF({number}, {code!r})"
            return number if kind == "number" else f"CAST(ROUND({number}) AS BIGINT)"
        text = f"TRIM(CAST({cell} AS TEXT))"
        if column.type == "boolean":
            answers = ("FALSE", "TRUE") if kind == "boolean" else map(_text, column.levels)
            spellings = ({column.levels[0], *NO, "0", "0.0"}, {column.levels[-1], *YES, "1", "1.0"})
            whens = (
                f"WHEN {_among(text, words)} THEN {answer}" for words, answer in zip(spellings, answers, strict=True)
            )
            return f"CASE {' '.join(whens)} END"
        whens = [f"WHEN {text} IN ({', '.join(map(_text, column.levels))}) THEN {text}"] * bool(column.levels)
        whens += [
            f"WHEN {_among(text, {level, f'{level}.0'} if level.isdecimal() else {level})} THEN {_text(level)}"
            for level in column.levels
        ]
        missing = {"", *column.missing_words, *(MISSING_IN_TEXT if column.levels else ())}
        return f"CASE {' '.join(whens)} WHEN {_among(text, missing)} THEN NULL ELSE {text} END"


def _among(text: str, words: Iterable[str]) -> str:
    return f"LOWER({text}) IN ({', '.join(sorted({_text(word.lower()) for word in words}))})"


def _numbered(letter: str, values: Sequence[str]) -> str:
    return ",\n    ".join(f"{sql} AS {letter}{place}" for place, sql in enumerate(values))


def _name(name: str) -> str:
    return exp.to_identifier(name, quoted=True).sql()
