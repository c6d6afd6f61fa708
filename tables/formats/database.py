"""A query's rows, through SQLAlchemy. Nothing is ever written, and no error shows the password."""

import re
import sqlite3
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import quote, unquote

from ...schemas.errors import BadInput, SourceUnavailable
from ...schemas.secrets import MASK, QUERY_PASSWORD, URL_PASSWORD
from ..blocks import Block, Request, block_of_rows, block_rows
from ..names import distinct_names

if TYPE_CHECKING:
    from sqlalchemy import URL, Engine

CONNECT_SECONDS = 15
QUERY_STARTS = {"SELECT", "WITH", "VALUES", "TABLE", "FROM", "L_PAREN"}
WRITES = {"INSERT", "UPDATE", "DELETE", "MERGE", "INTO", "DROP", "CREATE", "ALTER", "TRUNCATE", "COMMIT"}
LASTING_FAULT = re.compile(
    r"authentication|no password|access denied|login failed|does not exist|unknown database", re.I
)


def read_database(url: str, request: Request) -> Iterator[Block]:
    from sqlalchemy.exc import SQLAlchemyError

    engine = _engine(url, request.label)
    connected = False
    try:
        query = _one_query(request, engine.name)
        with engine.connect() as connection:
            connected = True
            options = {"stream_results": True, "no_parameters": True}
            if engine.name == "postgresql":
                connection.execution_options(postgresql_readonly=True)
            result = connection.exec_driver_sql(query, execution_options=options)
            names = distinct_names(list(result.keys()))
            done = 0
            for rows in result.partitions(block_rows(len(names)) // 4):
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


def _engine(text: str, label: str) -> "Engine":
    from sqlalchemy import create_engine, make_url
    from sqlalchemy.exc import ArgumentError, NoSuchModuleError
    from sqlalchemy.pool import NullPool

    try:
        # People paste passwords unescaped, and part of one would then be taken for the host.
        url = make_url(URL_PASSWORD.sub(lambda match: f"{match[1]}{quote(unquote(match[2]), safe='')}@", text))
        if url.get_backend_name() == "sqlite":
            file = _sqlite_file(url, label)
            return create_engine("sqlite://", creator=lambda: _open_sqlite(file), poolclass=NullPool)
        if url.drivername in ("postgres", "postgresql", "postgresql+psycopg"):
            query = {"connect_timeout": str(CONNECT_SECONDS), **url.query}
            url = url.set(drivername="postgresql+psycopg", query=query)
        engine = create_engine(url, poolclass=NullPool)
        if not engine.dialect.is_async:
            return engine
        problem = "it names an asynchronous driver. Name an ordinary one"
    except NoSuchModuleError:
        problem = "SQLAlchemy knows no such database. Check the part before ://, or install its dialect"
    except ImportError as error:
        package = "crispflow[postgres]" if error.name == "psycopg" else error.name or "it"
        problem = f"its driver is missing. Install {package}"
    except (ArgumentError, ValueError):
        problem = "it is not a database URL such as postgresql://user:${PASSWORD}@host/name"
    raise BadInput(f"Cannot open {label}: {problem}.")


def _sqlite_file(url: "URL", label: str) -> Path:
    file = Path((url.database or "").removeprefix("file:")).expanduser()
    if not file.is_file():
        raise BadInput(f"No database file at {label}. Three slashes start a relative path, and four an absolute one.")
    return file.resolve()


def _open_sqlite(file: Path) -> sqlite3.Connection:
    connection = sqlite3.connect(f"{file.as_uri()}?mode=ro", uri=True, check_same_thread=False)
    connection.execute("pragma query_only = on")
    return connection


def _one_query(request: Request, backend: str) -> str:
    """The query, if it is one statement that only reads. Not every database has read-only sessions."""
    from sqlglot import Dialect
    from sqlglot.errors import TokenError

    query = (request.reading.query or "").strip()
    if not query:
        raise BadInput(f'{request.label} is a database: set data.query, such as "select * from loans".')
    dialect = Dialect.get({"postgresql": "postgres", "mssql": "tsql", "mariadb": "mysql"}.get(backend, backend))
    try:
        kinds = [token.token_type.name for token in (dialect or Dialect)().tokenize(query)]
    except TokenError:
        raise BadInput("data.query has a quote or a comment that is never closed.") from None
    while kinds[-1:] == ["SEMICOLON"]:
        kinds.pop()
    forbidden = {"SEMICOLON"} if backend in ("sqlite", "postgresql") else {"SEMICOLON", *WRITES}
    if not kinds or kinds[0] not in QUERY_STARTS or forbidden.intersection(kinds):
        raise BadInput("data.query must be one select statement. Reading never changes a database.")
    return query


def _failure(error: Any, connected: bool, url: str, label: str) -> BadInput:
    from sqlalchemy.exc import DataError

    original = getattr(error, "orig", error)
    # The text of a data error quotes the cell.
    quotes_cell = isinstance(error, DataError) or "Could not decode" in str(original)
    cause = type(original).__name__ if quotes_cell else str(original).strip().split("\n")[0].rstrip(".")
    for match in (*URL_PASSWORD.finditer(url), *QUERY_PASSWORD.finditer(url)):
        cause = cause.replace(match[2], MASK).replace(unquote(match[2]), MASK)
    if not connected and LASTING_FAULT.search(str(original)):
        return BadInput(f"{label} refused the connection: {cause}. Check data.source.")
    if not connected or getattr(error, "connection_invalidated", False) or "database is locked" in cause:
        return SourceUnavailable(f"Cannot reach {label}: {cause}.")
    return BadInput(f"The query failed on {label}: {cause}. Check data.query.")
