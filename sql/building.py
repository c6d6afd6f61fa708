"""A table with its built columns, as SQL over the raw tables. Related ones are read by their names in the brief."""

from collections.abc import Callable, Collection, Iterable

from ..schemas.building import Expression, Leniency, Link, Measured, Summary, ValueType
from ..schemas.contract import Contract
from ..schemas.errors import BadInput
from ..tables.building.events import AFTER_UNDATED
from ..tables.building.history import OUTCOME, summarised_columns
from ..tables.building.keys import key_sql
from ..tables.building.recipes import steps
from .cells import Cell
from .dialects import FullDialect, case
from .expressions import translated
from .query import Query, Rows, selecting
from .spells import FIGURES, running_spells
from .summaries import summary_steps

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

    def expression(self, expression: Expression, kind: str | None = None) -> str:
        values = [self._value(name, read_as) for name, read_as in expression.reads.items()]
        return translated(expression, values, self.rows, self._dialect, kind)

    def seconds(self, column: str) -> str:
        return self._dialect.seconds(self.cell(column).date())

    def join(self, table: str, columns: list[str]) -> list[str]:
        """Blank where a key's rows disagree. A lone code for missing is left for the model to tell apart."""
        theirs, key = self._related(table, columns)
        selected, agreed, spells = {"k": key}, {}, theirs._link.spells
        for at, name in enumerate(columns):
            cell = theirs.cell(name)
            selected[f"v{at}"] = cell.value()
            branches = [(f"MIN(v{at}) = MAX(v{at})", f"MIN(v{at})")]
            if cell.kind == "number" and cell.column.missing_codes:
                selected[f"coded{at}"] = cell.number(keep_codes=True)
                branches.append(("COUNT(*) = 1", f"MIN(coded{at})"))
            is_unknown = spells and name == spells.end  # while the spell runs
            agreed[f"v{at}"] = self._dialect.timestamp("NULL") if is_unknown else case(branches)
        if spells:
            return self._of_spells(table, theirs, selected, agreed, list(agreed))
        grouped = f"{selecting({'k': 'k', **agreed})} FROM {theirs._select(selected)} GROUP BY k"
        lookup = self._query.add("lookup", grouped)
        join = f" LEFT JOIN {lookup} ON {lookup}.k = {self._key_to(table)}"
        return [self.rows.let(f"{lookup}.{name}", "joined", join) for name in agreed]

    def summarise(self, table: str, summaries: list[Summary]) -> list[str]:
        theirs, key = self._related(table, [name for summary in summaries for name in summary.reads])
        if theirs._link.spells:
            return self._of_spells(table, theirs, {"k": key}, {}, [FIGURES[each.statistic] for each in summaries])
        history, outcome = theirs._link.history, next((each.outcome for each in summaries if each.outcome), None)
        time = theirs.seconds(history.time) if history else self._dialect.value(0)
        cells = {
            f"x{at}": theirs._added_to(outcome) if outcome and name == OUTCOME else theirs.cell(name).value()
            for at, name in enumerate(summarised_columns(summaries))
        }
        events = theirs._select({"k": key, "t": time, **cells}, f"{time} IS NOT NULL")
        asking, on = self._asking(table)
        self._query.steps |= summary_steps(summaries, history and history.delay, asking, events, self._dialect, events)
        past = f"{events}_summaries"
        return [self.rows.let(f"{past}.s{at}", "summary", on(past)) for at in range(len(summaries))]

    def _asking(self, table: str) -> tuple[str, Callable[[str], str]]:
        """A step with each row's k and moment, and the join to one that answers for those."""
        link, building = self._contract.related[table].link, self._contract.building
        # A row with no key has had no event, as one with an unknown key has not.
        key = self.rows.let(f"COALESCE({self._key_to(table)}, {NO_KEY})", "key")
        if link and not link.summarised and building and building.time:
            moment = self.cell(building.time).date()
        else:
            moment = self._dialect.timestamp(f"'{AFTER_UNDATED}'")
        asking = self._query.add("asking", self.rows.select({"k": key, "moment": moment}))
        return asking, lambda step: f" LEFT JOIN {step} ON {step}.k = {key} AND {step}.moment = {moment}"

    def _of_spells(
        self, table: str, theirs: "Table", selected: dict[str, str], agreed: dict[str, str], wanted: list[str]
    ) -> list[str]:
        spells = theirs._link.spells
        assert spells
        rows = theirs._select({**selected, "s": theirs.seconds(spells.start), "e": theirs.seconds(spells.end)})
        asking, on = self._asking(table)
        running = running_spells(self._query, self._dialect, rows, agreed, asking)
        return [self.rows.let(f"{running}.{name}", "spell", on(running)) for name in wanted]

    def _added_to(self, outcome: Measured) -> str:
        """What each event adds to the outcome."""
        amount = self.expression(outcome.amount, "number") if outcome.amount else "1"
        return case([(self.expression(outcome.where), amount)]) if outcome.where else amount

    @property
    def _link(self) -> Link:
        assert self._contract.link
        return self._contract.link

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
        where = self._link.where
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
