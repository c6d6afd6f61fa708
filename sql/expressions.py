"""A checked expression in a database's SQL. What is not known to come out the same there is refused.

The engine says what type each part has. In the database every number is a double, and no part can raise an error:
it is blank wherever the engine's would fail. tests/sql/test_expressions.py compares each form with the engine.
"""

import re
import unicodedata
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NoReturn

import numpy as np
import sqlglot
from sqlglot import TokenType, exp

from ..schemas.building import Expression
from ..schemas.errors import BadInput
from ..schemas.spans import UNITS, Span
from ..tables.building.engine import shared_engine
from ..tables.building.parsing import COMPARISONS, TOLERATE_BLANKS
from ..tables.building.syntax import DAY
from ..tables.building.value_types import IN_WORDS, SQL_TYPES, engine_type, kind_of
from .cells import is_finite
from .dialects import DuckDb, FullDialect, Sqlite, case, literal
from .functions import PostgresFunctions, SqliteFunctions
from .query import Rows

MOST_BRACKETS = 12  # in one value; SQLite's parser cannot go deep
BITS = {"TINYINT": 8, "SMALLINT": 16, "INTEGER": 32, "BIGINT": 64}
OPERATORS = {exp.EQ: "=", exp.NEQ: "<>", exp.GT: ">", exp.GTE: ">=", exp.LT: "<", exp.LTE: "<="}
OPERATORS |= {exp.And: "AND", exp.Or: "OR", exp.Add: "+", exp.Sub: "-"}
DATE_PARTS = {exp.Year: "YEAR", exp.Month: "MONTH", exp.Day: "DAY", exp.DayOfMonth: "DAY", exp.DayOfWeek: "DOW"}
DATE_PARTS |= {exp.DayOfYear: "DOY", exp.Hour: "HOUR", exp.Minute: "MINUTE"}
SPACES = "".join(space for space in map(chr, range(0x3001)) if unicodedata.category(space) == "Zs")  # that trim removes


def translated(
    expression: Expression, values: Sequence[str], rows: Rows, dialect: FullDialect, stated: str | None
) -> str:
    """`values` are the SQL of the columns that it reads. `stated` is the type of the column that it makes."""
    kind = stated if stated in ("number", "date") else expression.type
    if kind != expression.type and (expression.type, kind) != ("boolean", "number"):
        raise BadInput(f"The expression {expression.text} is read as {IN_WORDS[kind]} afterwards, which SQL cannot do.")
    if isinstance(dialect, DuckDb):
        sql = f"TRY(CAST({_with_columns(expression, values)} AS {SQL_TYPES[kind]}))"
    else:
        sql = _Translator(expression, values, rows, dialect).value(
            sqlglot.parse_one(expression.sql, read="duckdb"), kind
        )
    value = rows.let(sql)
    return case([(is_finite(value), value)]) if kind == "number" else value


def _with_columns(expression: Expression, values: Sequence[str]) -> str:
    sql, kinds = expression.sql, list(expression.reads.values())
    if re.search("TIMESTAMPTZ|%z", sql, re.IGNORECASE):
        raise BadInput(f"The expression {expression.text} depends on the connection's zone, so it cannot be exported.")
    for token in reversed(sqlglot.tokenize(sql, read="duckdb")):
        if token.token_type == TokenType.VAR and re.fullmatch(r"c\d+", token.text):
            place = int(token.text[1:])
            value = f"TRY_CAST({values[place]} AS BIGINT)" if kinds[place] == "whole" else values[place]
            sql = sql[: token.start] + value + sql[token.end + 1 :]
    return sql


@lru_cache
def _worked_out(constant: str) -> tuple[Any, bool]:
    """Its value, and whether that is a blank. A NaN is not."""
    value, is_blank = shared_engine().query(f"SELECT {constant}, {constant} IS NULL").iloc[0]
    return value, is_blank


class _Translator:
    def __init__(self, expression: Expression, values: Sequence[str], rows: Rows, dialect: FullDialect) -> None:
        self._expression, self._values, self._rows, self._dialect = expression, values, rows, dialect
        self._functions = (SqliteFunctions if isinstance(dialect, Sqlite) else PostgresFunctions)(rows, dialect)

    def value(self, node: exp.Expr, kind: str) -> str:
        """The node's SQL, as a value of this kind."""
        user, node = node.parent or node, node.unnest()
        if not node.find(exp.Column):
            return self._constant(node, kind)
        own = kind_of(self._type(node))
        if own != kind and (own, kind) != ("boolean", "number"):
            self._refuse(user)
        forms = {"number": self._number, "boolean": self._boolean, "text": self._text, "date": self._date}
        sql = self._any_kind(node, own) or forms[own](node) or self._refuse(node)
        sql = self._rows.let(sql) if sql.count("(") > MOST_BRACKETS else f"({sql})" if " " in sql else sql
        return sql if own == kind else self._double(f"CAST({sql} AS INTEGER)")

    def _type(self, node: exp.Expr) -> str:
        return engine_type(node.sql("duckdb"), self._expression.reads.values())

    def _double(self, sql: str) -> str:
        return self._dialect.cast(sql, "double")

    def _refuse(self, node: exp.Expr, remedy: str = "write it with plainer functions") -> NoReturn:
        what = node.name if isinstance(node, exp.Anonymous) else node.key
        raise BadInput(
            f"The expression {self._expression.text} uses {what.lower()} in a way that {self._dialect.name} would not "
            f"work out as DuckDB does. Export with --dialect duckdb, or {remedy}."
        )

    def _may_fail(self, node: exp.Expr, *noticing: type[exp.Expr]) -> None:
        """In an older model a part that fails spoils the whole expression, and NaN is the largest number."""
        noticing += tuple(kind for kind in TOLERATE_BLANKS if kind is not exp.Nullif)
        if not self._expression.failed_parts_are_blank and node.find_ancestor(*noticing):
            self._refuse(node, "train the model again")

    def _constant(self, node: exp.Expr, kind: str) -> str:
        if kind not in IN_WORDS:
            self._refuse(node)
        value, is_blank = _worked_out(f"TRY(CAST({node.sql('duckdb')} AS {SQL_TYPES[kind]}))")
        if kind == "date":
            return self._dialect.timestamp(
                "NULL" if is_blank or not 0 < value.year < 10_000 else f"'{value.isoformat(' ')}'"
            )
        if kind == "number" and not is_blank:
            return self._double(literal(value) if np.isfinite(value) else self._functions.NOT_FINITE[str(value)])
        written = "NULL" if is_blank else self._dialect.constant(value if kind == "text" else bool(value))
        return self._dialect.cast(written, {"number": "double"}.get(kind, kind))

    def _alike(self, *nodes: exp.Expr, ordered: bool = False) -> list[str]:
        """Values that are compared, as one kind. Text in quotes takes that of the others."""
        typed = [node for node in nodes if not node.is_string and not isinstance(node, exp.Null)]
        kinds = {kind_of(self._type(node)) for node in typed} or {"text"}
        kind = "number" if kinds == {"number", "boolean"} else kinds.pop() if len(kinds) == 1 else "other"
        if kind not in IN_WORDS:
            self._refuse(nodes[0].parent or nodes[0])
        values = [self.value(node, kind) for node in nodes]
        return [self._functions.in_order(value) for value in values] if ordered and kind == "text" else values

    def _any_kind(self, node: exp.Expr, kind: str) -> str | None:
        match node:
            case exp.Column():
                value = self._values[int(node.name[1:])]
                return self._functions.integer(value, BITS["BIGINT"]) if self._type(node) == "BIGINT" else value
            case exp.Try():
                return self.value(node.this, kind)
            case exp.Coalesce():
                return f"COALESCE({', '.join(self.value(part, kind) for part in (node.this, *node.expressions))})"
            case exp.Nullif():
                return f"NULLIF({self.value(node.this, kind)}, {self.value(node.expression, kind)})"
            case exp.Greatest() | exp.Least():
                parts = self._alike(node.this, *node.expressions, ordered=True)
                return self._functions.extreme(node.key.upper(), parts)
            case exp.Case() | exp.If():
                branches = [
                    (self._test(node, when), self.value(when.args["true"], kind))
                    for when in node.args.get("ifs") or [node]
                ]
                otherwise = node.args.get("default") or node.args.get("false")
                return case(branches, self.value(otherwise, kind) if otherwise else "NULL")
        return None

    def _test(self, node: exp.Expr, when: exp.Expr) -> str:
        has_subject = isinstance(node, exp.Case) and node.this
        return " = ".join(self._alike(node.this, when.this)) if has_subject else self.value(when.this, "boolean")

    def _boolean(self, node: exp.Expr) -> str | None:
        negated = "NOT " * bool(node.args.get("negate"))
        match node:
            case exp.And() | exp.Or():
                return f" {OPERATORS[type(node)]} ".join(self.value(part, "boolean") for part in node.flatten())
            case exp.Not():
                return f"NOT {self.value(node.this, 'boolean')}"
            case exp.EQ() | exp.NEQ() | exp.GT() | exp.GTE() | exp.LT() | exp.LTE():
                ordered = not isinstance(node, exp.EQ | exp.NEQ)
                return f" {OPERATORS[type(node)]} ".join(self._alike(node.this, node.expression, ordered=ordered))
            case exp.Is() | exp.NullSafeEQ() | exp.NullSafeNEQ():
                if isinstance(node.expression, exp.Boolean) and self._type(node.this) != "BOOLEAN":
                    return None
                same = self._functions.SAME.join(self._alike(node.this, node.expression))
                return f"NOT ({same})" if negated or isinstance(node, exp.NullSafeNEQ) else same
            case exp.In() if node.expressions:
                subject, *listed = self._alike(node.this, *node.expressions)
                return f"{subject} IN ({', '.join(listed)})"
            case exp.Between() if not node.args.get("symmetric"):
                return "{} BETWEEN {} AND {}".format(
                    *self._alike(node.this, node.args["low"], node.args["high"], ordered=True)
                )
            case exp.Like() | exp.ILike() if node.expression.is_string:
                text, pattern = self.value(node.this, "text"), node.expression.name
                if isinstance(node, exp.ILike):
                    text = self._dialect.lower(self._rows.let(text))
                    pattern = _worked_out(f"LOWER({node.expression.sql('duckdb')})")[0]
                return negated + self._functions.like(text, str(pattern))
            case exp.Contains() | exp.StartsWith():
                place = self._functions.place(self.value(node.this, "text"), self.value(node.expression, "text"))
                return f"{place} > 0" if isinstance(node, exp.Contains) else f"{place} = 1"
            case exp.Anonymous() if node.name.upper() == "ISFINITE":
                return is_finite(self.value(node.expressions[0], "number"))
            case exp.Cast():
                return f"{self.value(node.this, 'number')} <> 0"
        return None

    def _number(self, node: exp.Expr) -> str | None:
        functions, own = self._functions, self._type(node)
        if own != "DOUBLE" and own not in BITS and not own.startswith("DECIMAL"):
            return None
        if (counted := self._count(node)) is not None:
            return self._double(counted)
        if not isinstance(node, exp.Binary | exp.Func | exp.Neg) or not isinstance(node.this, exp.Expr):
            return None
        operands = [part for part in node.iter_expressions() if not isinstance(part, exp.DataType)]
        if any(kind_of(self._type(part)) not in ("number", "boolean") for part in operands):
            return None
        is_decimal = self._type(node.this).startswith("DECIMAL")  # exact in the engine, so it rounds in another way
        a, b = self.value(node.this, "number"), node.expression and self.value(node.expression, "number")
        match node:
            case exp.Add() | exp.Sub():
                return self._fitted(f"{a} {OPERATORS[type(node)]} {b}", own)
            case exp.Mul():
                return self._fitted(functions.product(a, b), own)
            case exp.Div():
                return functions.quotient(a, b)
            case exp.Mod() if not own.startswith("DECIMAL"):
                return functions.remainder(a, b)
            case exp.Pow():
                if not node.expression.is_int:
                    self._may_fail(node, *COMPARISONS)
                return functions.power(a, b)
            case exp.Exp():
                return functions.exp(a)
            case exp.Neg():
                return f"- {a}"
            case exp.Abs() | exp.Sqrt() | exp.Ln() | exp.Sign():
                return self._double(f"{node.key.upper()}({a})")
            case exp.Sin() | exp.Cos() | exp.Tan():
                a = self._rows.let(a)
                return case([(is_finite(a), f"{node.key.upper()}({a})")])
            case exp.Log():
                return functions.logarithm(*((a, b) if b else (self._double("10"), a)))
            case exp.Floor() | exp.Ceil() | exp.Trunc() if len(operands) == 1:
                return self._dialect.floor(a) if isinstance(node, exp.Floor) else f"{node.key.upper()}({a})"
            case exp.Round() if not is_decimal and (digits := node.args.get("decimals") or exp.convert(0)).is_int:
                return functions.rounded(a, digits.to_py()) if abs(digits.to_py()) < 16 else None
            case exp.Cast() if own == "DOUBLE":
                return a
            case exp.Cast() if own in BITS and not is_decimal:
                if self._type(node.this) == "DOUBLE" and own != "BIGINT" and not isinstance(node, exp.TryCast):
                    self._may_fail(node)
                return functions.integer(a, BITS[own])
        return None

    def _fitted(self, sql: str, own: str) -> str:
        """As the engine's type holds it: an integer can overflow, and a decimal has so many digits."""
        if own in BITS:
            return self._functions.integer(sql, BITS[own])
        return sql if own == "DOUBLE" else self._functions.rounded(sql, int(own.rstrip(")").split(",")[1]))

    def _count(self, node: exp.Expr) -> str | None:
        """A number that is read off a text or a date."""
        dialect = self._dialect
        match node:
            case exp.Length() if not node.args.get("binary"):
                return f"LENGTH({self.value(node.this, 'text')})"
            case exp.StrPosition() if not node.args.get("position"):
                return self._functions.place(self.value(node.this, "text"), self.value(node.args["substr"], "text"))
            case exp.TimeToUnix():
                return self._seconds(node.this)
            case exp.DateDiff():  # it counts the boundaries that are crossed
                unit = node.text("unit").upper().removesuffix("S")
                end, start = (self._periods(unit, self.value(time, "date")) for time in (node.this, node.expression))
                return end and f"{end} - {start}"
        part, time = (
            (node.name.upper(), node.expression)
            if isinstance(node, exp.Extract)
            else (DATE_PARTS.get(type(node)), node.this)
        )
        if part == "DAY" and self._type(time) == "INTERVAL":
            return f"TRUNC({self._seconds(time)} / {DAY})"
        return dialect.date_part(part, self.value(time, "date")) if part and part in DATE_PARTS.values() else None

    def _seconds(self, node: exp.Expr) -> str:
        node = node.unnest()
        if isinstance(node, exp.Sub) and self._type(node) == "INTERVAL":
            end, start = (self._dialect.seconds(self.value(time, "date")) for time in (node.this, node.expression))
            return f"({end} - {start})"
        return self._dialect.seconds(self.value(node, "date"))

    def _periods(self, unit: str, time: str) -> str | None:
        if length := {"DAY": DAY, "HOUR": 3600, "MINUTE": 60, "SECOND": 1}.get(unit):
            return self._dialect.floor(f"{self._dialect.seconds(time)} / {length}")
        year, month = (self._dialect.date_part(part, time) for part in ("YEAR", "MONTH"))
        return {"YEAR": year, "MONTH": f"(12 * {year} + {month})"}.get(unit)

    def _date(self, node: exp.Expr) -> str | None:
        match node:
            case exp.Add() | exp.Sub() if isinstance(interval := node.expression, exp.Interval):
                unit = {name.upper(): short for short, name in UNITS.items()}.get(
                    interval.text("unit").upper().removesuffix("S") + "S"
                )
                if unit and interval.this.is_string and interval.name.isdecimal():
                    time, span = self._rows.let(self.value(node.this, "date")), Span(int(interval.name), unit)
                    return self._dialect.shifted(time, span, "+" if isinstance(node, exp.Add) else "-")
            case exp.Date() | exp.Cast() if self._type(node) == "DATE" and not node.args.get("zone"):
                return self._functions.midnight(self.value(node.this, "date"))
            case exp.Cast() if self._type(node) == "TIMESTAMP":
                return self.value(node.this, "date")
            case exp.DateFromParts() if node.args.get("day"):
                self._may_fail(node)
                return self._functions.date(
                    *(self.value(node.args[part], "number") for part in ("year", "month", "day"))
                )
        return None

    def _text(self, node: exp.Expr) -> str | None:
        functions = self._functions
        match node:
            case exp.DPipe():
                return " || ".join(map(self._written, node.flatten()))
            case exp.Concat() if not isinstance(node, exp.ConcatWs):
                return " || ".join(f"COALESCE({self._written(part)}, '')" for part in node.expressions)
            case exp.Cast():
                return self._written(node.this)
            case exp.Lower() | exp.Upper():
                text = self._rows.let(self.value(node.this, "text"))
                return self._dialect.lower(text) if isinstance(node, exp.Lower) else self._dialect.upper(text)
            case exp.Trim() if not node.expression or node.expression.is_string:
                function = {"LEADING": "LTRIM", "TRAILING": "RTRIM"}.get(
                    node.text("position") or str(node.args.get("position"))
                )
                text, characters = self.value(node.this, "text"), node.expression.name if node.expression else SPACES
                return (
                    f"{function}({text}, {self._dialect.text(characters)})"
                    if function
                    else self._dialect.trim(text, characters)
                )
            case exp.Replace():
                parts = (self.value(node.args[part], "text") for part in ("this", "expression", "replacement"))
                return f"REPLACE({', '.join(parts)})"
            case exp.Left() | exp.Right():
                text, length = self.value(node.this, "text"), self.value(node.expression, "number")
                return functions.left(text, length) if isinstance(node, exp.Left) else functions.right(text, length)
            case exp.Substring() if node.args.get("start"):
                start, length = self.value(node.args["start"], "number"), node.args.get("length")
                length = length and self.value(length, "number")
                return functions.substring(self.value(node.this, "text"), start, length)
        return None

    def _written(self, node: exp.Expr) -> str:
        """As text. Databases write a double each in their own way, except for a column's fraction."""
        outer, node = node, node.unnest()
        own = self._type(node)
        if own in BITS and node.find(exp.Column):
            return f"CAST(CAST({self.value(node, 'number')} AS BIGINT) AS TEXT)"
        if own == "DOUBLE" and isinstance(node, exp.Column) and node.find_ancestor(exp.Case):
            return self._functions.fraction_text(self.value(node, "number"))
        return self.value(outer, "text")
