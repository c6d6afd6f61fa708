"""A query as a chain of steps. Values are named as they are made, and each lands in the first step that can have it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from itertools import count
from typing import NamedTuple

from .dialects import LETTERS, Dialect, letters_in

# Until the query is written, a value's name stands between control characters, which no name or text of the user's has.
REFERENCE = re.compile("\x01(\\w+)\x02")
MOST_JOINS = 60  # in one step; MySQL allows 61 tables, and SQLite 64
# PostgreSQL expects each of these tests, all true, to keep one row in 200.
SEEMINGLY_FEW = " WHERE one = 1 AND one + 1 = 2 AND one + 2 = 3 AND one + 3 = 4"


class Query:
    def __init__(self, dialect: Dialect) -> None:
        self.dialect = dialect
        self.steps: dict[str, str] = {}  # the parts of its WITH clause
        self._numbers = count(1)

    def new_name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    def add(self, stem: str, select: str) -> str:
        name = self.new_name(f"crispflow_{stem}")
        self.steps[name] = select
        return name

    def written(self, select: str) -> str:
        steps = self.steps
        if used := [
            name for name in ("LOWER", "UPPER") if any(f"{name}_from" in sql for sql in (*steps.values(), select))
        ]:
            sides = {
                f"{name}_{side}": text
                for name in used
                for side, text in zip(("from", "to"), letters_in(name), strict=True)
            }
            steps = {LETTERS: selecting({name: self.dialect.text(text) for name, text in sides.items()})} | steps
        clause = ",\n".join(f"{name} AS {self.dialect.step(sql)}" for name, sql in steps.items())
        return REFERENCE.sub(r"\1", f"WITH {clause}\n{select}\n")


class _Value(NamedTuple):
    sql: str
    join: str  # that it is read from, if any
    step: int


class Rows:
    """A table's rows, and the values that can be selected for each."""

    def __init__(self, query: Query, table: str) -> None:
        self.query, self.dialect = query, query.dialect
        self._source = ".".join(map(self.dialect.identifier, table.split("."))) + " source"
        self._values: dict[str, _Value] = {}
        self._names: dict[str, str] = {}  # by their SQL
        self._joins = defaultdict[int, set[str]](set)  # of each step

    def read(self, column: str) -> str:
        return self.let(f"source.{self.dialect.identifier(column)}", "cell")

    def let(self, sql: str, stem: str = "part", join: str = "") -> str:
        """A name for the value, so that it is worked out once however often it is used."""
        if REFERENCE.fullmatch(sql):
            return sql
        if sql not in self._names:
            name = self._names[sql] = self.query.new_name(stem)
            step = 1 + self._last_step(sql + join)
            while len(self._joins[step] | {join}) > MOST_JOINS:
                step += 1
            self._joins[step].add(join)
            self._values[name] = _Value(sql, join, step)
        return f"\x01{self._names[sql]}\x02"

    def listed(
        self, stem: str, keys: Sequence[str], values: Sequence[str], rows: Iterable[Sequence[str]]
    ) -> tuple[str, str]:
        """A table of constants, and the join that finds a row's keys in it. Its rows have the keys, then the values."""
        name, theirs = self.query.new_name(f"crispflow_{stem}"), [f"k{at}" for at in range(len(keys))]
        self.query.steps[f"{name}({', '.join([*theirs, *values])})"] = self.dialect.listing(rows)
        tests = " AND ".join(f"{name}.{their} = {key}" for their, key in zip(theirs, keys, strict=True))
        return name, f" LEFT JOIN {name} ON {tests or '1 = 1'}"

    def select(self, columns: Mapping[str, str], where: str = "", seemingly_few: bool = False) -> str:
        """A SELECT of these columns. The steps that it needs are added to the query.

        `seemingly_few` makes PostgreSQL expect next to no rows, once every join is planned.
        """
        select = selecting(columns)
        needed, steps = set(REFERENCE.findall(select + where)), list[tuple[dict[str, str], str]]()
        for step in range(max(1, self._last_step(select + where)), 0, -1):
            made = {name: value for name, value in self._values.items() if name in needed and value.step == step}
            passed_on = {name: name for name in self._values if name in needed and name not in made}
            joins = "".join(dict.fromkeys(value.join for value in made.values()))
            steps.insert(0, (passed_on | {name: value.sql for name, value in made.items()}, joins))
            needed = {*passed_on, *REFERENCE.findall(" ".join([joins, *(value.sql for value in made.values())]))}
        source, last_join = self._source, max((at for at, (_, joins) in enumerate(steps) if joins), default=0)
        for at, (selected, joins) in enumerate(steps):
            filtered = seemingly_few and at == last_join
            selected |= {"one": "1"} if filtered or not selected else {}
            source = self.query.add("step", f"{selecting(selected)}\n  FROM {source}{joins}") + SEEMINGLY_FEW * filtered
        return f"{select}\n  FROM {source}" + f" WHERE {where}" * bool(where)

    def _last_step(self, sql: str) -> int:
        return max((self._values[name].step for name in set(REFERENCE.findall(sql))), default=0)


def selecting(columns: Mapping[str, str]) -> str:
    return "SELECT " + ",\n    ".join(sql if sql == name else f"{sql} AS {name}" for name, sql in columns.items())
