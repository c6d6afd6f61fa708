"""A query's rows, through SQLAlchemy or DuckDB. Nothing is ever written, and no error shows the password."""

import re
import sqlite3
from collections.abc import Iterator, Sequence
from datetime import UTC
from importlib.util import find_spec
from itertools import pairwise
from os.path import expanduser, isfile
from pathlib import Path, PurePath
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

import pyarrow as pa

from ...schemas.errors import BadInput, SourceUnavailable
from ...schemas.secrets import MASK, QUERY_PASSWORD, URL_PASSWORD
from ..blocks import Block, Request, block_of_rows, block_rows
from ..names import distinct_names, quoted
from .nested import arrow_blocks

if TYPE_CHECKING:
    from sqlalchemy import Engine

CONNECT_SECONDS = 15
QUERY_STARTS = {"SELECT", "WITH", "VALUES", "TABLE", "FROM", "L_PAREN"}
WRITES = {"INSERT", "UPDATE", "DELETE", "MERGE", "INTO", "DROP", "CREATE", "ALTER", "TRUNCATE", "COMMIT"}
MYSQL = ("mysql", "mariadb")
MYSQL_BIT = 16  # the driver's code for the type, whose values it gives as bytes
PACKAGES = {"psycopg": "crispflow[postgres]", "pymysql": "crispflow[mysql]", "MySQLdb": "mysqlclient"}
SQLITE_TABLES = "select name from sqlite_master where type in ('table', 'view') and name not like 'sqlite_%'"
LASTING_FAULT = re.compile(
    r"authentication|no password|access denied|login failed|does not exist|unknown database", re.I
)


def read_database(url: str, request: Request) -> Iterator[Block]:
    scheme, _, rest = url.partition("://")
    read = {"sqlite": read_sqlite, "duckdb": read_duckdb}.get(scheme.partition("+")[0])
    file = Path(expanduser(unquote(rest[1:].partition("?")[0]).removeprefix("file:")))  # noqa: PTH111
    if read and not isfile(file):  # noqa: PTH113 - Path's own methods raise on odd names
        raise BadInput(
            f"No database file at {request.label}. Three slashes start a relative path, and four an absolute one."
        )
    if not (request.reading.query or "").strip():
        raise BadInput(f'{request.label} is a database: set data.query, such as "select * from loans".')
    return read(file, request) if read else _read_engine(open_engine(url, request.label), url, request)


def read_sqlite(file: Path, request: Request) -> Iterator[Block]:
    from sqlalchemy import NullPool, create_engine

    def connect() -> sqlite3.Connection:
        connection = sqlite3.connect(sqlite_uri(file.resolve()), uri=True, check_same_thread=False)
        connection.execute("pragma query_only = on")
        return connection

    return _read_engine(create_engine("sqlite://", creator=connect, poolclass=NullPool), "", request)


def sqlite_uri(file: PurePath) -> str:
    """Not `as_uri`, which makes a host of the server in a Windows share's path. SQLite refuses a host."""
    path = file.as_posix()
    return f"file://{quote(path if path.startswith('/') else f'/{path}', safe='/:')}?mode=ro"


def read_duckdb(file: Path, request: Request) -> Iterator[Block]:
    import duckdb

    query = _one_query(request, "duckdb")
    try:
        with duckdb.connect(file, read_only=True, config={"autoinstall_known_extensions": False}) as connection:
            result = connection.sql(query or _only_table(connection.sql("show tables").fetchall(), request.label))
            reader = pa.RecordBatchReader.from_stream(result)
            if any(getattr(field.type, "tz", None) for field in reader.schema):
                reader = reader.cast(pa.schema(map(_in_utc, reader.schema)))
            yield from arrow_blocks(map(pa.table, reader), reader.schema)
        return
    except (duckdb.Error, pa.ArrowException, OSError) as error:
        if isinstance(error, duckdb.IOException | duckdb.ConnectionException):
            failure = SourceUnavailable if "lock" in str(error) else BadInput
            failure = failure(f"Cannot open {request.label}: {_first_line(error)}.")
        else:  # only the faults found before any row is read quote no cell
            plain = isinstance(error, duckdb.ParserException | duckdb.BinderException | duckdb.CatalogException)
            cause = _first_line(error) if plain else "a value could not be converted or computed"
            failure = BadInput(f"The query failed on {request.label}: {cause}. Check data.query.")
    raise failure


def _read_engine(engine: "Engine", url: str, request: Request) -> Iterator[Block]:
    from sqlalchemy.exc import SQLAlchemyError

    connected = False
    try:
        query = _one_query(request, engine.name)
        with engine.connect() as connection:
            connected = True
            if engine.name == "postgresql":
                connection.execution_options(postgresql_readonly=True)
                if engine.driver == "psycopg":
                    _set_date_loaders(connection.connection.driver_connection)
            elif engine.name in MYSQL:
                connection.exec_driver_sql("start transaction read only")
            query = query or _only_table(connection.exec_driver_sql(SQLITE_TABLES).all(), request.label)
            result = connection.exec_driver_sql(
                query, execution_options={"stream_results": True, "no_parameters": True}
            )
            names = distinct_names(list(result.keys()))
            described = result.cursor.description if result.cursor else ()
            bits = [engine.name in MYSQL and column[1] == MYSQL_BIT for column in described]
            done = 0
            for rows in result.partitions(block_rows(len(names)) // 4):
                rows = [_with_bits_as_numbers(row, bits) for row in rows] if any(bits) else rows
                yield block_of_rows(names, rows, range(done + 1, done + len(rows) + 1))
                done += len(rows)
            if not done:
                yield block_of_rows(names, [], [])
        return
    except SQLAlchemyError as error:
        failure = _failure(error, connected, url, request.label)
    finally:
        engine.dispose()
    raise failure  # outside the handler, so that the driver's exception is not chained to it


def _with_bits_as_numbers(row: Sequence[Any], bits: list[bool]) -> list[Any]:
    pairs = zip(row, bits, strict=True)
    return [int.from_bytes(value) if is_bit and isinstance(value, bytes) else value for value, is_bit in pairs]


def open_engine(text: str, label: str) -> "Engine":
    from sqlalchemy import NullPool, create_engine, make_url
    from sqlalchemy.exc import ArgumentError, NoSuchModuleError

    try:
        # People paste passwords unescaped, and part of one would then be taken for the host.
        url = make_url(URL_PASSWORD.sub(lambda match: f"{match[1]}{quote(unquote(match[2]), safe='')}@", text))
        if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
            query = {"connect_timeout": str(CONNECT_SECONDS), **url.query}
            url = url.set(drivername="postgresql+psycopg", query=query)
        elif url.drivername in MYSQL and not find_spec("MySQLdb"):
            url = url.set(drivername="mysql+pymysql")
        engine = create_engine(url, poolclass=NullPool)
        if not engine.dialect.is_async:
            return engine
        problem = "it names an asynchronous driver. Name an ordinary one"
    except NoSuchModuleError:
        problem = "SQLAlchemy knows no such database. Check the part before ://, or install its dialect"
    except ImportError as error:
        problem = f"its driver is missing. Install {PACKAGES.get(error.name or '', error.name or 'it')}"
    except (ArgumentError, ValueError):
        problem = "it is not a database URL such as postgresql://user:${PASSWORD}@host/name"
    raise BadInput(f"Cannot open {label}: {problem}.")


def _only_table(rows: Sequence[Sequence[str]], label: str) -> str:
    """The query for a database file that holds one table."""
    names = [row[0] for row in rows]
    if len(names) != 1:
        held = f"the tables {quoted(names)}" if names else "no table"
        raise BadInput(f'{label} holds {held}. Set data.query, such as "select * from loans".')
    return 'select * from "{}"'.format(names[0].replace('"', '""'))


def _in_utc(field: pa.Field) -> pa.Field:
    """DuckDB labels its instants with the machine's zone."""
    return field.with_type(pa.timestamp(field.type.unit, "UTC")) if getattr(field.type, "tz", None) else field


def _set_date_loaders(connection: Any) -> None:
    """PostgreSQL has dates that Python has not, such as infinity. They are read as blanks.

    A timestamptz is an instant with no clock of its own, so it is read in UTC, whatever the connection's zone.
    """
    from psycopg import DataError
    from psycopg.types.datetime import DateLoader, TimestampLoader, TimestamptzLoader

    for name, loader in (("date", DateLoader), ("timestamp", TimestampLoader), ("timestamptz", TimestamptzLoader)):

        class Lenient(loader):  # pyright: ignore[reportGeneralTypeIssues]
            def load(self, data: Any) -> Any:
                try:
                    value = super().load(data)
                    return value.astimezone(UTC) if getattr(value, "tzinfo", None) else value
                except (DataError, OverflowError):
                    return None

        connection.adapters.register_loader(name, Lenient)


def _one_query(request: Request, backend: str) -> str:
    """The query, if it is one statement that only reads. Not every database has read-only sessions."""
    from sqlglot import Dialect
    from sqlglot.errors import TokenError

    query = (request.reading.query or "").strip()
    if not query:
        return ""
    dialect = Dialect.get({"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}.get(backend, backend))
    try:
        tokens = (dialect or Dialect)().tokenize(query)
    except TokenError:
        raise BadInput("data.query has a quote or a comment that is never closed.") from None
    while tokens and tokens[0].token_type.name == "SEMICOLON":  # SQL Server's habit before `with`
        place = tokens.pop(0).start
        query = f"{query[:place]} {query[place + 1 :]}"
    while tokens and tokens[-1].token_type.name == "SEMICOLON":
        tokens.pop()
    kinds = [token.token_type.name for token in tokens]
    # Before a bracket, truncate and insert are MySQL's functions.
    keywords = {
        kind for kind, after in pairwise([*kinds, ""]) if kind not in ("TRUNCATE", "INSERT") or after != "L_PAREN"
    }
    forbidden = {"SEMICOLON"} if backend in ("sqlite", "postgresql") else {"SEMICOLON", *WRITES}
    if not kinds or kinds[0] not in QUERY_STARTS or forbidden & keywords:
        raise BadInput("data.query must be one select statement. Reading never changes a database.")
    return query


def _first_line(error: Any) -> str:
    return str(error).strip().split("\n")[0].rstrip(".!")


def safe_cause(error: Any, url: str) -> str:
    """What SQLAlchemy's error says, with no password and no cell."""
    from sqlalchemy.exc import DataError, IntegrityError

    original = getattr(error, "orig", error)
    # The text of a data error quotes the cell.
    quotes_cell = isinstance(error, DataError | IntegrityError) or "Could not decode" in str(original)
    cause = type(original).__name__ if quotes_cell else _first_line(original)
    for match in (*URL_PASSWORD.finditer(url), *QUERY_PASSWORD.finditer(url)):
        cause = cause.replace(match[2], MASK).replace(unquote(match[2]), MASK)
    return cause


def _failure(error: Any, connected: bool, url: str, label: str) -> BadInput:
    cause = safe_cause(error, url)
    if not connected and LASTING_FAULT.search(str(getattr(error, "orig", error))):
        return BadInput(f"{label} refused the connection: {cause}. Check data.source.")
    if not connected or getattr(error, "connection_invalidated", False) or "database is locked" in cause:
        return SourceUnavailable(f"Cannot reach {label}: {cause}.")
    return BadInput(f"The query failed on {label}: {cause}. Check data.query.")
