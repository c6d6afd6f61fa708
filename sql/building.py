"""A table with its built columns, as SQL over the raw tables. Related ones are read by their names in the brief."""

from collections.abc import Collection, Iterable

from ..schemas.building import Expression, Leniency, Summary, ValueType
from ..schemas.contract import Column, Contract
from ..schemas.errors import BadInput
from ..tables.building.history import summarised_columns, summary_steps
from ..tables.building.keys import key_sql
from ..tables.building.recipes import steps
from .cells import Cell
from .dialects import FullDialect, case
from .expressions import translated
from .query import Query, Rows

NO_KEY = "'|~|'"  # no key is just the mark that stands between its parts


class Table:
    """The cells of the wanted columns. It is the `SqlTable` that a recipe's `sql` is given."""

    def __init__(self, query: Query, contract: Contract, name: str, wanted: Iterable[str]) -> None:
        self.rows, self._query, self._contract, self._columns = Rows(query, name), query, contract, contract.by_name()
        self._built: dict[str, str] = {}
        for step in steps(contract, wanted):
            for column, sql in zip(step.columns, step.sql(self), strict=True):
                self._built[column.name] = self.rows.let(sql, "built")

    def cell(self, name: str) -> Cell:
        column = self._columns[name]
        return Cell(self.rows, column, self._built[name] if column.built else self.rows.read(column.source_name))

    def expression(self, expression: Expression, column: Column | None = None) -> str:
        values = [self._value(name, kind) for name, kind in expression.reads.items()]
        return translated(expression, values, self.rows, self._dialect, column and column.type)

    def seconds(self, column: str) -> str:
        return self._dialect.seconds(self.cell(column).date())

    def join(self, table: str, columns: list[str]) -> list[str]:
        """Blank where a key's rows disagree. A lone code for missing is left for the model to tell apart."""
        theirs, key = self._related(table, columns)
        selected, agreed = {"k": key}, []
        for at, name in enumerate(columns):
            cell = theirs.cell(name)
            selected[f"v{at}"] = cell.value()
            branches = [(f"MIN(v{at}) = MAX(v{at})", f"MIN(v{at})")]
            if cell.kind == "number" and cell.column.missing_codes:
                selected[f"coded{at}"] = cell.number(keep_codes=True)
                branches.append(("COUNT(*) = 1", f"MIN(coded{at})"))
            agreed.append(f"{case(branches)} AS v{at}")
        rows = theirs._select(selected)
        lookup = self._query.add("lookup", f"SELECT k, {', '.join(agreed)} FROM {rows} GROUP BY k")
        join = f" LEFT JOIN {lookup} ON {lookup}.k = {self._key_to(table)}"
        return [self.rows.let(f"{lookup}.v{at}", "joined", join) for at in range(len(columns))]

    def summarise(self, table: str, summaries: list[Summary]) -> list[str]:
        link, building, columns = (
            self._contract.related[table].link,
            self._contract.building,
            summarised_columns(summaries),
        )
        assert link and link.history and building and building.time
        theirs, key = self._related(table, [*columns, link.history.time])
        time = theirs.seconds(link.history.time)
        cells = {
            f"x{at}": cell.number() if cell.kind == "number" else cell.text()
            for at, cell in enumerate(map(theirs.cell, columns))
        }
        events = theirs._select({"k": key, "t": time, **cells}, f"{time} IS NOT NULL")
        # A row with no key has had no event, as one with an unknown key has not.
        key, moment = (
            self.rows.let(f"COALESCE({self._key_to(table)}, {NO_KEY})", "key"),
            self.cell(building.time).date(),
        )
        asking = self._query.add("asking", self.rows.select({"k": key, "moment": moment}))
        self._query.steps |= summary_steps(summaries, link.history.delay, asking, events, self._dialect, events)
        past = f"{events}_summaries"
        join = f" LEFT JOIN {past} ON {past}.k = {key} AND {past}.moment = {moment}"
        return [self.rows.let(f"{past}.s{at}", "summary", join) for at in range(len(summaries))]

    @property
    def _dialect(self) -> FullDialect:
        if not isinstance(self._query.dialect, FullDialect):
            raise BadInput(
                "This model builds some of its inputs, which can be exported for duckdb, postgres and sqlite only."
            )
        return self._query.dialect

    def _value(self, name: str, kind: ValueType) -> str:
        cell = self.cell(name)
        return {"date": cell.date, "boolean": cell.boolean, "text": cell.text}.get(kind, cell.number)()

    def _related(self, table: str, columns: list[str]) -> tuple["Table", str]:
        """A related table that has these columns, and its key."""
        contract = self._contract.related[table]
        assert contract.link
        theirs = Table(self._query, contract, table, [*columns, *contract.link.columns])
        return theirs, theirs._key(contract.link.key.values(), contract.link.ignores)

    def _select(self, columns: dict[str, str], *tests: str) -> str:
        """A step with those rows of a related table that its `where` keeps."""
        where = self._contract.link and self._contract.link.where
        kept = [*tests, self.expression(where)] if where else tests
        return self._query.add("rows", self.rows.select(columns, " AND ".join(kept)))

    def _key_to(self, table: str) -> str:
        link = self._contract.related[table].link
        assert link
        return self._key(link.key, link.ignores)

    def _key(self, names: Iterable[str], ignores: Collection[Leniency]) -> str:
        parts = [self.rows.let(self._key_part(self.cell(name)), "key") for name in names]
        return self.rows.let(key_sql(parts, ignores, self._dialect), "key")

    def _key_part(self, cell: Cell) -> str:
        if cell.kind != "number":
            return cell.value()
        number = cell.number()  # a database writes a long one with an exponent sooner than the engine does
        is_whole = f"{number} = TRUNC({number}) AND ABS({number}) < 1e16"
        return case([(is_whole, f"CAST(CAST({number} AS BIGINT) AS TEXT)")], f"CAST({number} AS TEXT)")
