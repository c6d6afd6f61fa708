"""A checked expression in another database's SQL. What would not come out the same there is refused."""

from collections.abc import Sequence

import sqlglot
from sqlglot import exp

from ...schemas.building import Expression
from ...schemas.errors import BadInput
from .expressions import SQL_TYPES
from .portable import DAY, Dialect, floor, seconds, shifted, sqlite_time

# sqlglot writes these so that they mean what they do in DuckDB.
ALIKE = (
    *(exp.Literal, exp.Boolean, exp.Null, exp.Paren, exp.Neg, exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Pow, exp.DPipe),
    *(exp.And, exp.Or, exp.Not, exp.Is, exp.In, exp.Between, exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE),
    *(exp.NullSafeEQ, exp.NullSafeNEQ, exp.Case, exp.If, exp.Coalesce, exp.Nullif, exp.Var, exp.DataType, exp.Interval),
    *(exp.Abs, exp.Sign, exp.Ceil, exp.Sqrt, exp.Exp, exp.Ln, exp.Pi, exp.Sin, exp.Cos, exp.Tan),
    *(exp.Lower, exp.Upper, exp.Trim, exp.Length, exp.Substring, exp.Replace, exp.StrPosition, exp.ILike),
)
PARTS = {  # PostgreSQL's name, and SQLite's
    exp.Year: ("YEAR", "%Y"),
    exp.Month: ("MONTH", "%m"),
    exp.Day: ("DAY", "%d"),
    exp.DayOfMonth: ("DAY", "%d"),
    exp.DayOfWeek: ("DOW", "%w"),
    exp.DayOfYear: ("DOY", "%j"),
    exp.Hour: ("HOUR", "%H"),
    exp.Minute: ("MINUTE", "%M"),
}
SPAN_UNITS = {"HOUR": "h", "DAY": "d", "WEEK": "w", "MONTH": "mo", "YEAR": "y"}


def translated(expression: Expression, values: Sequence[str], dialect: Dialect) -> str:
    """`values` are the SQL of the columns that it reads."""
    root = exp.Paren(this=sqlglot.parse_one(expression.sql, read="duckdb"))
    for node in reversed(list(root.dfs())[1:]):
        if isinstance(node, exp.Column):
            node.replace(exp.var(values[int(node.name[1:])]))
        elif dialect != "duckdb" and not isinstance(node, exp.Identifier):
            if (sql := _Translator(dialect).rewritten(node)) is not None:
                node.replace(exp.var(f"({sql})"))
            elif not isinstance(node, ALIKE) or any(isinstance(part, exp.Interval) for part in node.iter_expressions()):
                what = node.name if isinstance(node, exp.Anonymous) else node.key
                raise BadInput(
                    f"The expression {expression.text} uses {what.lower()} in a way that {dialect} would not work out "
                    "as DuckDB does. Export with --dialect duckdb, or write it with plainer functions."
                )
    sql = root.sql(dialect)
    if dialect == "duckdb":
        sql = f"TRY(CAST({sql} AS {SQL_TYPES[expression.type]}))"
        return f"CASE WHEN ISFINITE({sql}) THEN {sql} END" if expression.type == "number" else sql
    return f"CAST({sql} AS DOUBLE PRECISION)" if expression.type == "number" else sql


class _Translator:
    def __init__(self, dialect: Dialect) -> None:
        self._dialect: Dialect = dialect
        self._is_sqlite = dialect == "sqlite"

    def rewritten(self, node: exp.Expr) -> str | None:
        """The SQL of a node whose parts are translated already; None to leave it to sqlglot."""
        first, second, *_ = (
            *(part.sql(self._dialect) for part in (node.this, node.expression) if isinstance(part, exp.Expr)),
            "",
            "",
        )
        others = [part.sql(self._dialect) for part in node.expressions]
        match node:
            case exp.Try():
                return first
            case exp.Trunc() if not node.args.get("decimals"):
                return f"TRUNC({first})"
            case exp.Floor():
                return floor(first)
            case exp.Log():
                base, number = (first, second) if second else ("10", first)
                return f"LOG10({number})" if base == "10" else f"LN({number}) / LN({_double(base)})"
            case exp.Mod():
                return f"{first} - {second} * TRUNC({_double(first)} / {second})"
            case exp.Round():  # DuckDB scales the double, and takes a half away from zero
                digits = node.args.get("decimals")
                scale = _double(f"POWER(10, {digits.sql(self._dialect) if digits else 0})")
                return f"SIGN({first}) * TRUNC(ABS({first}) * {scale} + 0.5) / {scale}"
            case exp.Greatest() | exp.Least():  # SQLite's would be blank if any part is
                parts = [first, *others]
                filled = ", ".join(f"COALESCE({', '.join([part, *parts])})" for part in parts)
                name = ("MAX" if isinstance(node, exp.Greatest) else "MIN") if self._is_sqlite else node.key.upper()
                return f"{name}({filled if self._is_sqlite else ', '.join(parts)})" if others else first
            case exp.Cast():
                return self._cast(node, first)
            case exp.Concat():
                return " || ".join(f"COALESCE(CAST({part} AS TEXT), '')" for part in others)
            case exp.Left():
                return (
                    f"SUBSTR({first}, 1, {second})" if node.expression.is_int and not second.startswith("-") else None
                )
            case exp.Right() if node.expression.is_int and not second.startswith(("-", "0")):
                return f"SUBSTR({first}, -{second})" if self._is_sqlite else f"RIGHT({first}, {second})"
            case exp.Contains() | exp.StartsWith():
                place = f"{'INSTR' if self._is_sqlite else 'STRPOS'}({first}, {second})"
                return f"{place} > 0" if isinstance(node, exp.Contains) else f"{place} = 1"
            case exp.Like() if node.expression.is_string:
                return self._like(node, first)
        return self._of_dates(node, first, second)

    def _of_dates(self, node: exp.Expr, first: str, second: str) -> str | None:
        match node:
            case exp.TimeToUnix():
                return seconds(first, self._dialect)
            case exp.Date() if not node.args.get("zone"):
                return self._midnight(first)
            case exp.Add() | exp.Sub() if isinstance(span := node.expression, exp.Interval):
                unit = SPAN_UNITS.get(span.text("unit").upper().removesuffix("S"))
                if unit and span.this.is_string and span.name.isdecimal():
                    return shifted(
                        first, f"{span.name}{unit}", self._dialect, "+" if isinstance(node, exp.Add) else "-"
                    )
            case exp.DateDiff():  # DuckDB counts the boundaries that are crossed
                end, start = (
                    self._periods(node.text("unit").upper().removesuffix("S"), time) for time in (first, second)
                )
                return f"{end} - {start}" if end else None
            case exp.DateFromParts():
                parts = [f"CAST({node.args[part].sql(self._dialect)} AS INTEGER)" for part in ("year", "month", "day")]
                if self._is_sqlite:
                    return sqlite_time(f"PRINTF('%04d-%02d-%02d', {', '.join(parts)})")
                return f"CAST(MAKE_DATE({', '.join(parts)}) AS TIMESTAMP)"
            case exp.Extract():
                kind = next((kind for kind, (name, _) in PARTS.items() if name == node.name.upper()), None)
                return self._part(kind, second) if kind else None
        return self._part(type(node), first) if type(node) in PARTS else None

    def _part(self, kind: type, time: str) -> str:
        name, code = PARTS[kind]
        return (
            f"CAST(STRFTIME('{code}', {time}) AS INTEGER)"
            if self._is_sqlite
            else f"CAST(EXTRACT({name} FROM {time}) AS INTEGER)"
        )

    def _periods(self, unit: str, time: str) -> str | None:
        if length := {"DAY": DAY, "HOUR": 3600, "MINUTE": 60, "SECOND": 1}.get(unit):
            return floor(f"{seconds(time, self._dialect)} / {length}")
        year, month = self._part(exp.Year, time), self._part(exp.Month, time)
        return {"YEAR": year, "MONTH": f"(12 * {year} + {month})"}.get(unit)

    def _midnight(self, time: str) -> str:
        return (
            sqlite_time(f"{time}, 'start of day'")
            if self._is_sqlite
            else f"DATE_TRUNC('day', CAST({time} AS TIMESTAMP))"
        )

    def _cast(self, node: exp.Cast, value: str) -> str | None:
        to = node.to
        if isinstance(node, exp.TryCast):
            return None
        if to.is_type("date"):
            return self._midnight(value)
        if to.is_type(*exp.DataType.TEMPORAL_TYPES):
            return sqlite_time(value) if self._is_sqlite else f"CAST({value} AS TIMESTAMP)"
        if to.is_type(*exp.DataType.TEXT_TYPES):
            return f"CAST({value} AS TEXT)"
        if to.is_type(*exp.DataType.FLOAT_TYPES):
            return _double(value)
        if not to.is_type(*exp.DataType.INTEGER_TYPES):
            return None
        if not self._is_sqlite:
            return f"CAST({value} AS {'BIGINT' if to.is_type('bigint') else 'INTEGER'})"
        # SQLite would cut the fraction off, where the others round it, and a half to the even number.
        is_half = f"{value} - {floor(value)} = 0.5"
        return f"CAST(CASE WHEN {is_half} THEN 2 * ROUND({value} / 2.0) ELSE ROUND({value}) END AS INTEGER)"

    def _like(self, node: exp.Like, text: str) -> str:
        pattern, negated = node.expression.name, "NOT " * bool(node.args.get("negate"))
        if self._is_sqlite:  # its LIKE ignores case
            wild = {"%": "*", "_": "?", "*": "[*]", "?": "[?]", "[": "[[]"}
            return f"{text} {negated}GLOB {exp.Literal.string(pattern.translate(str.maketrans(wild))).sql()}"
        return f"{text} {negated}LIKE {node.expression.sql()} ESCAPE ''"


def _double(sql: str) -> str:
    return f"CAST({sql} AS DOUBLE PRECISION)"
