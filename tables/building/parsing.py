"""From the text of an expression to SQL that reads the row and nothing else."""

import re
from itertools import pairwise
from typing import Any

import duckdb
import sqlglot
from sqlglot import TokenType, exp
from sqlglot.errors import ParseError, SqlglotError

from ...schemas.building import Expression, Joined, ValueType
from ...schemas.contract import Column
from ...schemas.errors import BadInput, did_you_mean
from .. import name_key, quoted
from ..words import fold
from .engine import shared_engine
from .value_types import IN_WORDS, engine_type, kind_of, value_type

LONGEST = 20_000  # characters
MOST_PARTS = 20_000  # once it is written out in full: a part that is checked before it is used stands there twice
TOO_DEEP = "it is nested too deeply. Split it into several derived columns"
WIDE_FORMAT = re.compile(r"%[^a-zA-Z%]*(\d{4}|\*)|\{[^{}]*:[^}]*(\d{4}|\{)")
# DuckDB's catalogue does not say reliably which functions read the clock or its settings, so these are listed.
FUNCTIONS = frozenset(
    """
    cast try_cast try coalesce ifnull nullif if greatest least
    abs sign round round_even floor ceil ceiling trunc mod pow power sqrt cbrt exp ln log log2 log10 pi isnan isfinite
    sin cos tan asin acos atan atan2 sinh cosh tanh radians degrees
    lower upper lcase ucase trim ltrim rtrim length len char_length left right substr substring concat concat_ws replace
    translate reverse contains starts_with ends_with prefix suffix position strpos instr split_part string_split
    list_contains lpad rpad strip_accents ascii levenshtein jaro_winkler_similarity md5 format printf
    regexp_matches regexp_full_match regexp_extract regexp_replace
    date year quarter month week weekofyear day dayofmonth dayofweek weekday isodow dayofyear hour minute second dayname
    monthname epoch epoch_ms extract date_part datepart date_diff datediff date_sub datesub date_add date_trunc
    datetrunc last_day age make_date make_timestamp strftime strptime try_strptime to_hours to_days to_weeks
    to_months to_years
    """.split()  # noqa: SIM905
)
SYNTAX = frozenset(
    "and or not in is between like ilike case when then else from for interval decimal numeric varchar".split()  # noqa: SIM905
)
CLOCK = (exp.CurrentDate, exp.CurrentTime, exp.CurrentTimestamp, exp.Localtime, exp.Localtimestamp)
NO_CLOCK = "cannot read the clock, or a row would score differently each day. Use the column of data.time"
FORBIDDEN: dict[Any, str] = {
    (exp.Query, exp.Table): "cannot hold a query. Join another table with [tables.NAME]",
    (exp.AggFunc, exp.Window): "reads one row only. To summarise events, give their table a time under [tables.NAME]",
    CLOCK: NO_CLOCK,
    (exp.Rand, exp.Uuid): "cannot draw random numbers, or a row would score differently each time",
    (exp.Alias, exp.Star, exp.Placeholder, exp.Parameter, exp.Block, exp.Command, exp.Lambda, exp.PositionalColumn): (
        "must be one value, such as amount / price. A column's name with spaces goes in double quotes"
    ),
}
COMPARISONS = (exp.EQ, exp.NEQ, exp.GT, exp.GTE, exp.LT, exp.LTE, exp.In, exp.Between, exp.NullSafeEQ, exp.NullSafeNEQ)
ARITHMETIC = (exp.Add, exp.Sub, exp.Mul, exp.Div, exp.Mod, exp.Neg, exp.Paren)
# These can give a value although one of their parts is blank.
TOLERATE_BLANKS = (
    *(exp.Coalesce, exp.Is, exp.Case, exp.If, exp.Connector, exp.Greatest, exp.Least, exp.Concat, exp.ConcatWs),
    *(exp.Nullif, exp.In, exp.Between, exp.NullSafeEQ, exp.NullSafeNEQ),
)


class Parser:
    def __init__(self, text: str, columns: list[Column], setting: str) -> None:
        self._text, self._columns, self._setting = text, columns, setting
        self._read: dict[str, Column] = {}  # by c0, c1 and so on
        self._unseen: dict[str, str] = {}

    def expression(self, as_condition: bool) -> Expression:
        try:
            root = self._resolved(self._parsed())
            sql, kind = self._settled(root, as_condition)
            sizes = tuple(filter(None, map(_text_size, reversed(list(root.dfs())))))
        except RecursionError:
            raise self._error(TOO_DEEP) from None
        except (duckdb.Error, SqlglotError) as error:
            kinds = [f"{column.name} is {IN_WORDS[value_type(column)]}" for column in self._read.values()]
            cause = str(error).splitlines()[0].split(": ", 1)[-1].rstrip(".")
            raise self._error(
                f"it cannot be worked out: {cause}", hint=f" Here {', '.join(kinds)}." * bool(kinds)
            ) from None
        reads: dict[str, ValueType] = {column.name: value_type(column) for column in self._read.values()}
        return Expression(
            text=self._text,
            sql=sql,
            reads=reads,
            type=kind,
            unseen=self._unseen,
            text_sizes=sizes,
            failed_parts_are_blank=True,
        )

    def _error(self, problem: str, place: int | None = None, hint: str = "") -> BadInput:
        where = "" if place is None else f", at character {place + 1}"
        start = max(0, (place or 0) - 60)
        shown = "".join(letter if letter.isprintable() else " " for letter in self._text[start : start + 110])
        pointer = "" if place is None else f"\n  {' ' * (place - start)}^"
        return BadInput(f"{self._setting}{where}: {problem}.{hint}\n  {shown}{pointer}")

    def _parsed(self) -> exp.Expr:
        if not self._text.strip() or len(self._text) > LONGEST:
            raise self._error(f"an expression must have from 1 to {LONGEST:,} characters")
        hint = " Text goes in 'single quotes', and a name that has spaces or is a word of SQL in \"double quotes\"."
        try:
            tree = sqlglot.parse_one(self._text, read="duckdb")
        except ParseError as error:
            first = error.errors[0] if error.errors else {"line": 1, "col": 1, "highlight": ""}
            before = sum(map(len, self._text.splitlines(keepends=True)[: first["line"] - 1]))
            place = max(0, before + first["col"] - len(first["highlight"]))
            raise self._error("this is not valid SQL", place, hint) from None
        except SqlglotError:
            raise self._error("a quote or a comment is not closed", hint=hint) from None
        for kinds, problem in FORBIDDEN.items():
            if node := tree.find(*kinds):
                raise self._error(f"an expression {problem}", _place(node))
        for word, following in pairwise(sqlglot.tokenize(self._text, read="duckdb")):
            name = word.text.lower()
            is_call = following.token_type == TokenType.L_PAREN and any(map(str.isalpha, name))
            if is_call and name not in FUNCTIONS | SYNTAX:
                problem = f"an expression {NO_CLOCK}" if name == "now" else f"there is no function '{word.text}' here"
                raise self._error(problem, word.start, "" if name == "now" else did_you_mean(name, FUNCTIONS))
        for call in tree.find_all(exp.Anonymous):
            if call.name.lower() == "age" and len(call.expressions) < 2:
                raise self._error(f"an expression {NO_CLOCK}", _place(call))
        for call in tree.find_all(exp.Format):
            if not call.this.is_string or WIDE_FORMAT.search(call.this.name):
                raise self._error("a format must be text in single quotes, with widths under 1,000", _place(call))
        if not isinstance(tree, exp.Condition | exp.Interval) or tree.find(
            exp.CurrentUser, exp.CurrentCatalog, exp.SessionUser
        ):
            raise self._error("this is not a value of the row", hint=hint)
        return tree

    def _resolved(self, tree: exp.Expr) -> exp.Expr:
        """With each column as c0, c1 and so on: DuckDB cannot tell `a` from `A`."""
        root = exp.Paren(this=tree)
        for node in list(root.find_all(exp.Column, bfs=False)):
            column = self._column(node)
            name = next((name for name, known in self._read.items() if known is column), f"c{len(self._read)}")
            self._read[name] = column
            node.replace(exp.column(name))
        return root

    def _column(self, node: exp.Column) -> Column:
        written = ".".join(part.name for part in node.parts)
        spellings = [(column.source_name, column) for column in self._columns if column.built is None]
        spellings += [
            (f"{column.built.table}.{column.built.column}", column)
            for column in self._columns
            if isinstance(column.built, Joined)
        ]
        names = [(column.name, column) for column in self._columns]
        for key, choices in ((str, names), (fold, names), (name_key, names), (name_key, spellings)):
            found = {column.name: column for spelling, column in choices if key(spelling) == key(written)}
            if len(found) > 1:
                raise self._error(
                    f"'{written}' could be {quoted(list(found), 'or')}", _place(node), " Write it exactly."
                )
            if found:
                return found.popitem()[1]
        listed = [column.name for column in self._columns if not column.is_summary]
        hint = did_you_mean(written, (name for name, _ in names)) or f" The columns are {quoted(listed)}."
        if any(fold(written) == fold(level) for column in self._columns for level in column.levels):
            hint = f" Text goes in single quotes: '{written}'."
        raise self._error(f"there is no column '{written}'", _place(node), hint)

    def _settled(self, root: exp.Expr, as_condition: bool) -> tuple[str, ValueType]:
        for node in reversed(list(root.dfs())):  # each after all that is inside it
            if _parts(node) > MOST_PARTS:
                raise self._error(TOO_DEEP)
            if isinstance(node, exp.Func | exp.Binary | exp.Bracket):
                self._round_whole_arguments(node)
            node = node.replace(self._rewritten(node))
            node.replace(self._blank_on_failure(node))
        sql, kind = root.this.sql("duckdb", comments=False), self._type(root)
        if kind == "interval":
            return f"EPOCH({sql}) / 86400", "number"
        if kind == "other":
            raise self._error("it must give a number, a date, text, or yes or no")
        return (f"({sql}) <> 0", "boolean") if as_condition and kind == "number" else (sql, kind)

    def _type(self, node: exp.Expr) -> Any:
        return kind_of(engine_type(node.sql("duckdb", comments=False), map(value_type, self._read.values())))

    def _binds(self, node: exp.Expr) -> bool:
        try:
            self._type(node)
        except duckdb.BinderException:
            return False
        return True

    def _round_whole_arguments(self, call: exp.Expr) -> None:
        """Numbers are held as doubles, and functions such as make_date take only integers."""
        if isinstance(call, (*ARITHMETIC, *COMPARISONS, *TOLERATE_BLANKS, exp.DPipe)) or self._binds(call):
            return
        values = [part for part in call.iter_expressions() if isinstance(part, exp.Condition)]
        numbers = [part for part in values if self._type(part) == "number"]
        for integer in ("BIGINT", "INT"):
            casts = [number.replace(filled(f"CAST(a AS {integer})", a=number)) for number in numbers]
            fits = self._binds(call)
            for cast, number in zip(casts, numbers, strict=True):
                cast.replace(number)
                if fits and not self._binds(call):
                    number.replace(cast)
            if fits:
                return

    def _blank_on_failure(self, node: exp.Expr) -> exp.Expr:
        """A part that has no value is a blank to what is around it, so that coalesce can replace it."""
        parent = node.parent
        if isinstance(node, exp.Column | exp.Literal | exp.Null | exp.Boolean) or _is_branch(node):
            return node
        if node.find(exp.Pow, exp.Exp, exp.Asin, exp.Acos) and self._type(node) == "number":
            if isinstance(parent, exp.Coalesce | exp.Is):
                node = filled("CASE WHEN ISFINITE(a) THEN a END", a=node)
            elif parent and not isinstance(parent, ARITHMETIC):  # DuckDB takes NaN for the largest of all numbers
                node = filled("NULLIF(a, CAST('NaN' AS DOUBLE))", a=node)
        needs_guard = isinstance(parent, TOLERATE_BLANKS) and not isinstance(
            node, exp.Try | exp.Connector | exp.Interval
        )
        return exp.Try(this=node.copy()) if needs_guard else node

    def _rewritten(self, node: exp.Expr) -> exp.Expr:
        """What an analyst means by it, in terms that other databases work out alike."""
        if isinstance(node, exp.Div | exp.IntDiv | exp.Mod):
            form = {exp.Div: "(a / NULLIF(b, 0))", exp.IntDiv: "TRUNC(a / NULLIF(b, 0))", exp.Mod: "(a % NULLIF(b, 0))"}
            return filled(form[type(node)], a=node.this, b=node.expression)
        if isinstance(node, exp.Add | exp.Sub) and self._type(node.this) == "date":
            return self._date_sum(node)
        if isinstance(node, exp.DateFromParts):
            return filled("CASE WHEN YEAR(a) BETWEEN 1 AND 9999 THEN a END", a=node)
        parent = node.parent
        if isinstance(parent, exp.Ln | exp.Log | exp.Sqrt) and not isinstance(node, exp.Literal):
            return filled(f"CASE WHEN a {'>=' if isinstance(parent, exp.Sqrt) else '>'} 0 THEN a END", a=node)
        if isinstance(node, exp.Literal) and node.is_string:
            return self._literal(node)
        is_test = isinstance(parent, exp.Connector | exp.Not) or (
            isinstance(parent, exp.If) and node.arg_key == "this" and _case_subject(parent) is None
        )
        if is_test and not isinstance(node, exp.Predicate | exp.Connector) and self._type(node) == "number":
            return filled("(a <> 0)", a=node)
        is_text = isinstance(parent, exp.DPipe | exp.Concat | exp.ConcatWs) or (
            isinstance(parent, exp.Cast) and parent.to.is_type(*exp.DataType.TEXT_TYPES)
        )
        if is_text and isinstance(node, exp.Column) and self._read[node.name].type == "number":  # 2024, not 2024.0
            return filled(
                "CASE WHEN a = TRUNC(a) THEN CAST(CAST(a AS BIGINT) AS TEXT) ELSE CAST(a AS TEXT) END", a=node
            )
        if isinstance(parent, exp.Add | exp.Sub | exp.Mul | exp.Div) and self._type(node) == "boolean":
            return filled("CAST(a AS INT)", a=node)
        return node

    def _date_sum(self, node: exp.Add | exp.Sub) -> exp.Expr:
        """Dates are held as timestamps, but are added to and subtracted in days, as SQL's dates are."""
        other = self._type(node.expression)
        if other == "number":
            sign, days = "+" if isinstance(node, exp.Add) else "-", node.expression
            span = f"INTERVAL '{days.name}' DAY" if days.is_int else "INTERVAL (CAST(b AS INT)) DAY"
            return filled(f"(a {sign} {span})", a=node.this, b=days)
        user = node.parent
        while isinstance(user, exp.Paren) and user.parent:
            user = user.parent
        wants_interval = isinstance(user, exp.Extract | exp.Anonymous | exp.TimeToUnix | exp.Day) or (
            isinstance(user, COMPARISONS) and any(isinstance(side, exp.Interval) for side in user.iter_expressions())
        )
        if isinstance(node, exp.Sub) and other == "date" and not wants_interval:
            return filled("((EPOCH(a) - EPOCH(b)) / 86400)", a=node.this, b=node.expression)
        return node

    def _literal(self, node: exp.Literal) -> exp.Expr:
        """Text that is compared with a column is read as that column's cells were."""
        parent, subject = node.parent, None
        if isinstance(parent, COMPARISONS):
            subject = parent.expression if node.arg_key == "this" else parent.this
        elif isinstance(parent, exp.If) and node.arg_key == "this":
            subject = _case_subject(parent)
        if not isinstance(subject, exp.Column):
            return node
        column = self._read[subject.name]
        if column.type == "date":
            date = filled("CAST(a AS TIMESTAMP)", a=node)
            if shared_engine().query(f"SELECT TRY({date.sql('duckdb')})").isna().any(axis=None):
                raise self._error(f"'{node.name}' is not a date", _place(node), " Write one as '2024-01-31'.")
            return date
        alike = [level for level in column.levels if fold(level) == fold(node.name)]
        level = node.name if node.name in alike or len(alike) != 1 else alike[0]
        if column.type == "category" and not alike and isinstance(parent, exp.EQ | exp.NEQ | exp.In | exp.If):
            self._unseen[node.name] = column.name
        if column.type == "boolean" and alike:
            return exp.Boolean(this=level == column.levels[-1])
        return exp.Literal.string(level)


def filled(form: str, **parts: exp.Expr) -> exp.Expr:
    """DuckDB's SQL `form`, with each of its columns replaced by that part."""

    def part(node: exp.Expr) -> exp.Expr:
        if not isinstance(node, exp.Column):
            return node
        found = parts[node.name].copy()
        return exp.Paren(this=found) if isinstance(found, exp.Binary | exp.Predicate | exp.Not) else found

    return sqlglot.parse_one(form, read="duckdb").transform(part)


def _parts(node: exp.Expr) -> int:
    """How many parts DuckDB has to plan. It writes out some functions' arguments once for each use."""
    uses = 2 if isinstance(node, exp.Nullif | exp.Between | exp.SplitPart) else 1
    subject = len(node.args["ifs"]) * _parts(node.this) if isinstance(node, exp.Case) and node.this else 0
    return 1 + subject + uses * sum(map(_parts, node.iter_expressions()))


def _text_size(node: exp.Expr) -> str | None:
    """Of a part that can make more text than it is given: SQL for the most bytes that it makes in a row."""

    def size(part: exp.Expr | None) -> str:
        return f"COALESCE(STRLEN(CAST({part.sql('duckdb')} AS TEXT)), 0)" if part else "0"

    match node:
        case exp.Pad():
            return node.expression.sql("duckdb")
        case exp.Replace():
            return f"{size(node.this)} / GREATEST({size(node.expression)}, 1) * {size(node.args.get('replacement'))}"
        case exp.RegexpReplace():
            return f"({size(node.this)} + 1) * {size(node.args.get('replacement'))}"
        case exp.Concat() | exp.ConcatWs():
            return " + ".join(map(size, node.expressions))
        case exp.DPipe() if not node.same_parent:
            return " + ".join(map(size, node.flatten()))
    return None


def _is_branch(node: exp.Expr) -> bool:
    return isinstance(node.parent, exp.Case) and node.arg_key == "ifs"


def _case_subject(branch: exp.If) -> exp.Expr | None:
    """The x of CASE x WHEN."""
    return branch.parent.this if branch.parent and _is_branch(branch) else None


def _place(node: exp.Expr) -> int | None:
    return min((part.meta["start"] for part in node.walk() if "start" in part.meta), default=None)
