"""Reading related tables in training, by what their cells show. A table that is `of` another is joined to that one."""

from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np
import pandas as pd

from ...schemas.brief import Brief, ColumnRules, DataSettings, Reading, TableSettings, Typing
from ...schemas.building import Expression, Link
from ...schemas.contract import Column, Contract
from ...schemas.errors import BadInput
from ...schemas.findings import Code, Finding
from .. import Batch, find_column, name_key, quoted, read_table
from . import related
from .columns import derived_column, joined_columns
from .expressions import check_expression
from .keys import safe_to_ignore
from .lineage import made_from, related_columns
from .lookups import Lookup
from .opening import open_table
from .related import Related, Source, about, need_source


@dataclass(repr=False, eq=False)
class Learned:
    """A table with its lookups and derived columns, before it is linked to anything."""

    name: str
    head: pd.DataFrame  # its first rows, or all
    is_whole: bool
    label: str
    read: Contract
    findings: list[Finding]
    columns: dict[str, Column]
    lookups: dict[str, Contract] = field(default_factory=dict)
    where: Expression | None = None
    key: list[str] = field(default_factory=list)  # what joins it to its parent or, once it has an owner, to the rows
    time: str | None = None
    of: str | None = None  # the parent that gave it an owner

    @property
    def contract(self) -> Contract:
        return self.read.model_copy(update={"columns": tuple(self.columns.values()), "related": self.lookups})

    def find(self, column: str, setting: str) -> str:
        return find_column(column, self.contract, self.label, setting)

    def join(self, lookup: Lookup, names: Iterable[str], taken: Iterable[str] = ()) -> list[str]:
        """Give it these columns of the lookup, and return their names here."""
        table, link, places = lookup.related, lookup.related.link, lookup.places(self.head)
        theirs, names = table.contract.by_name(), list(names)
        joined = list(joined_columns(table.name, (theirs[name] for name in names), [*self.columns, *taken]))
        self.columns |= {column.name: column for column in joined}
        values = zip((column.name for column in joined), lookup.columns(places, names), strict=True)
        self.head = pd.DataFrame(dict(self.head.items()) | dict(values), copy=False)
        key, unmatched = quoted(list(link.key)), int(np.count_nonzero(places < 0))
        if unmatched == len(places):
            raise BadInput(f"No {key} of {self.name} is among the keys of {table.name}. Check their key and of.")
        if unmatched:
            kept = f", once tables.{table.name}.where is applied" * bool(link.where)
            message = f"{table.name} lacks the {key} of {unmatched:,} of {len(places):,} rows of {self.name}{kept}."
            self.findings.append(
                Finding(code=Code.UNMATCHED_KEY, severity="info" if kept else "warning", message=message)
            )
        table.relink(rows=table.rows, matched=1 - unmatched / len(places))
        self.lookups[table.name] = table.contract
        self.findings += table.findings
        return [column.name for column in joined]


class TableLearner:
    def __init__(self, brief: Brief, settings: Mapping[str, TableSettings], sources: Mapping[str, Source]) -> None:
        self._brief, self._settings, self._sources = brief, settings, sources
        self._kept: dict[str, Learned] = {}  # those that another table is `of`, or that are `of` another
        self.absorbed: set[str] = set()  # tables that are joined to their parent as lookups

    def learn(
        self, name: str, ours: Collection[str], dated: Collection[str], zone: str | None
    ) -> tuple[Related, Learned]:
        """`ours` are the rows' key, `dated` more of the table's dates, and times are converted to `zone`."""
        table = self._owned(name, dated, zone)
        return self._linked(table, ours), table

    def having(self, columns: Iterable[str], apart_from: str) -> str | None:
        """Another table that has all these columns."""
        wanted = set(map(name_key, columns))
        others = (name for name in self._brief.tables if apart_from not in self._brief.ancestry(name))
        return next((name for name in others if wanted <= set(map(name_key, self._read(name, (), None).columns))), None)

    def _owned(self, name: str, dated: Collection[str], zone: str | None) -> Learned:
        """With the key of its owner among the rows and, unless it has its own, the time of its parent."""
        parent_name = self._settings[name].of
        if parent_name is None:
            return self._prepared(name, dated, zone)
        parent = self._owned(parent_name, dated, zone)
        if name in self.absorbed:
            raise BadInput(f"{name} only describes the rows of {parent_name}. Name {parent_name} in its place.")
        table = self._prepared(name, (), zone)
        if table.of is None:
            inherited = [*parent.key, *([parent.time] if parent.time and not table.time else [])]
            theirs = [parent.find(each, f"tables.{name}.key") for each in self._settings[name].key]
            link = Link(key=dict(zip(table.key, theirs, strict=True)), where=parent.where, label=parent.label)
            link = link.model_copy(update={"ignores": safe_to_ignore(parent.head, theirs)})
            contract = _only(parent.contract.model_copy(update={"link": link}), [*link.columns, *inherited])
            lookup = Lookup(open_table(parent_name, contract, self._sources, inherited), link.ignores)
            lookup.related.findings = [found for found in lookup.related.findings if found.code == Code.REPEATED_KEY]
            joined = table.join(lookup, inherited)
            for own in table.key:
                table.columns[own] = table.columns[own].updated(role="dropped")
            table.key, table.of = joined[: len(parent.key)], parent_name
            table.time = table.time or (parent.time and joined[-1])
        return table

    def _prepared(self, name: str, dated: Collection[str], zone: str | None) -> Learned:
        if name in self._kept:
            return self._kept[name]
        settings, section, table = self._settings[name], f"tables.{name}", self._read(name, dated, zone)
        children = [child for child, its in self._settings.items() if its.of == name]
        for child in children:
            self._absorb_if_lookup(table, child, zone)
        rules = _rules(settings, dated)
        for title, text in settings.derive.items():
            table.columns[title], table.head[title] = derived_column(
                title, text, table.head, table.columns, rules, f"{section}.derive"
            )
        # The settings of data.source may also name columns that are built later.
        for setting in ("keep", "columns", "drop") if name in self._brief.tables else ():
            for column in (table.find(column, f"{section}.{setting}") for column in getattr(settings, setting)):
                if setting == "drop":
                    table.columns[column] = table.columns[column].updated(role="dropped")
        if settings.where:
            table.where = check_expression(settings.where, table.columns.values(), f"{section}.where", "boolean")
        table.key = [table.find(theirs, f"{section}.key") for theirs in settings.key.values()]
        table.time = table.find(settings.time, f"{section}.time") if settings.time else None
        if children or settings.of:
            self._kept[name] = table
        return table

    def _absorb_if_lookup(self, parent: Learned, name: str, zone: str | None) -> None:
        """Of two tables, the one with fewer rows for a key describes the other, as products do the lines of orders."""
        settings, line = self._settings[name], [self._settings[each] for each in self._brief.ancestry(parent.name)]
        is_summarised = any(each.time or each.summarise for each in line)
        has_key = set(map(name_key, settings.key)) <= set(map(name_key, parent.columns))
        if settings.time or settings.summarise or (is_summarised and not has_key):
            return
        ours = [parent.find(each, f"tables.{name}.key") for each in settings.key]
        dated = [
            theirs
            for our, theirs in zip(ours, settings.key.values(), strict=True)
            if parent.columns[our].type == "date"
        ]
        table = self._prepared(name, dated, zone)
        if is_summarised and _rows_a_key(table.head, table.key) >= _rows_a_key(parent.head, ours):
            return
        linked = self._linked(table, ours)
        linked.relink(ignores=safe_to_ignore(table.head, table.key))
        names = [column for column in table.columns if column not in table.key]
        parent.join(Lookup(linked, linked.link.ignores), names, self._settings[parent.name].derive)
        self.absorbed.add(name)

    def _read(self, name: str, dated: Collection[str], zone: str | None) -> Learned:
        settings, source = self._settings[name], self._sources[name]
        need_source(name, source)
        shared = {setting: getattr(settings, setting) for setting in Typing.model_fields}
        if isinstance(source, Reading):
            shared |= {setting: getattr(source, setting) for setting in Reading.model_fields}
        # A key measures nothing, whatever it looks like. Those to other tables may be dates, and are left to reading.
        ids = tuple(set(settings.key.values()) - set(dated))
        reading = DataSettings.model_validate(
            shared | {"columns": _rules(settings, dated), "id": ids, "timezone": zone}
        )
        may_be_long = isinstance(source, Reading) and bool(settings.time or settings.of or settings.summarise)
        given = source if isinstance(source, pd.DataFrame) else None
        links = tuple(ours for its in self._settings.values() if its.of == name for ours in its.key)
        reading = reading.model_copy(
            update={"id": (*ids, *(key for key in links if key not in (settings.time, *dated)))}
        )
        with about(name):
            read = read_table(reading, given, partial=True, most_rows=related.CHUNK_ROWS if may_be_long else None)
        findings = [found.model_copy(update={"message": f"In {name}: {found.message}"}) for found in read.findings]
        is_whole = not may_be_long or len(read.frame) < related.CHUNK_ROWS
        head = read.frame.copy(deep=False)
        return Learned(name, head, is_whole, read.label, read.contract, findings, read.contract.by_name())

    def _linked(self, table: Learned, ours: Collection[str]) -> Related:
        link = Link(key=dict(zip(ours, table.key, strict=True)), where=table.where, label=table.label, of=table.of)
        contract = table.contract.model_copy(update={"link": link})
        if table.is_whole:
            return Related(table.name, contract, [Batch(table.head, {})], list(table.findings))
        findings = [found for found in table.findings if found.code != Code.UNPARSED]  # counted anew over all the rows
        return replace(open_table(table.name, contract, self._sources, table.columns), findings=findings)


def _rules(settings: TableSettings, dated: Iterable[str]) -> dict[str, ColumnRules]:
    ruled, rules = {name_key(column): column for column in settings.columns}, dict(settings.columns)
    for column in (*dated, *([settings.time] if settings.time else [])):
        stated = rules.pop(ruled.get(name_key(column), column), ColumnRules())
        rules[column] = stated.model_copy(update={"type": "date"})
    return rules


def _rows_a_key(frame: pd.DataFrame, key: list[str]) -> float:
    keys = frame.loc[:, key].dropna()
    return len(keys) / max(1, len(keys.drop_duplicates()))


def _only(contract: Contract, names: Iterable[str]) -> Contract:
    """With just these columns, and what they are built from."""
    known = contract.by_name()
    columns = tuple(known[name] for name in made_from(contract, names))
    lookups = {name: table for name, table in contract.related.items() if related_columns(columns, name)}
    return contract.model_copy(update={"columns": columns, "related": lookups})
