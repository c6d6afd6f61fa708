"""Adding a batch of scores to a table in a database: all of it or none, and only to a table that crispflow made."""

import hashlib
import os
import re
import uuid
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from datetime import UTC, datetime
from tempfile import TemporaryFile
from typing import IO, TYPE_CHECKING, Any

import pandas as pd
import pyarrow as pa

from ..schemas.errors import BadInput, SourceUnavailable
from ..schemas.secrets import VARIABLE, hide_password, is_url
from .blocks import as_text, pc
from .formats.database import LASTING_FAULT, MYSQL, open_engine, safe_cause
from .writing import as_arrow

if TYPE_CHECKING:
    from sqlalchemy import Column, Connection, Table

LONGEST_NAME = 63  # bytes: PostgreSQL cuts a longer one short in silence
ROWS_A_STATEMENT = 5000
UNFIT_IN_NAME = re.compile("[\x00-\x1f`\U00010000-\U0010ffff]")  # for MariaDB
STAMPS = ("project", "batch", "scored_at")  # the columns that tell the batches in a table apart
KEY = ("project", "batch", "model_version", "row")


@dataclass(frozen=True)
class BatchKey:
    project: str
    batch: str
    version: int | None = None  # None: the batch counts as written, whichever version scored it
    grew_from: Sequence[str] = ()  # batches that were the first rows of this one


class Addition:
    """The rows of a batch, on their way to a table."""

    def __init__(self, spool: IO[bytes]) -> None:
        self.written: int | None = None  # stays None if the table already had the batch
        self._spool = spool
        self._writer: Any = None
        self._schema: pa.Schema | None = None

    def add(self, chunk: pd.DataFrame) -> None:
        table = _storable(as_arrow(chunk))
        if self._schema is None:
            self._schema, self._writer = table.schema, pa.ipc.new_stream(self._spool, table.schema)
        self._writer.write_table(table.cast(self._schema), ROWS_A_STATEMENT)

    def passing(self, chunks: Iterable[pd.DataFrame]) -> Iterator[pd.DataFrame]:
        """Adds each chunk, and hands it on."""
        for chunk in chunks:
            self.add(chunk)
            yield chunk

    def reader(self) -> pa.RecordBatchReader:
        self._writer.close()
        self._spool.seek(0)
        return pa.ipc.open_stream(self._spool)


def names_database(output: str) -> bool:
    """A URL, or a variable that stands for a whole one."""
    variable = VARIABLE.fullmatch(output)
    return is_url(os.environ.get(variable[1], "://") if variable else output)


@dataclass(frozen=True)
class ScoreTable:
    """A unique constraint on KEY keeps a batch from being written twice, and its name marks the table as ours."""

    url: str = field(repr=False)
    name: str  # with its schema before a dot, if it has one

    @property
    def label(self) -> str:
        return f"table {self.name} of {hide_password(self.url)}"

    def check(self) -> None:
        """Refuse early what `adding` would refuse."""
        with self._connected() as connection:
            self._columns(connection)

    def rows_of(self, key: BatchKey) -> int:
        with self._connected() as connection:
            return self._count(connection, key) if self._columns(connection) else 0

    @contextmanager
    def adding(self, key: BatchKey) -> Iterator[Addition]:
        """The rows given in the block are added when it ends, unless it fails or the table already has the batch.

        They wait in a temporary file, so that a batch that is rejected after its last row leaves no trace, and the
        transaction holds no lock while they are read, perhaps from the same database.
        """
        from sqlalchemy.exc import IntegrityError

        with TemporaryFile(prefix="crispflow-") as spool:
            yield (addition := Addition(spool))
            rows = addition.reader()
            with self._connected() as connection:
                table = self._fitting(connection, rows.schema)
                try:
                    if not self._count(connection, key):
                        addition.written = self._insert(connection, table, rows, key)
                        connection.commit()
                except IntegrityError:
                    connection.rollback()
                    if not self._count(connection, key):  # else another process wrote it meanwhile
                        raise

    @contextmanager
    def _connected(self) -> Iterator["Connection"]:
        """In a transaction, which is undone unless the caller commits."""
        from sqlalchemy.exc import SQLAlchemyError

        url = VARIABLE.sub(_value_of, self.url)
        engine, connected = open_engine(url, hide_password(self.url)), False
        if engine.name == "sqlite" and engine.url.database in (None, "", ":memory:"):
            raise BadInput(f"{hide_password(self.url)} names no file. Write it as sqlite:///scores.db.")
        try:
            with engine.connect() as connection:
                connected = True
                if engine.name == "sqlite":  # its driver would begin only at the first insert
                    connection.exec_driver_sql("begin immediate")
                yield connection
            return
        except SQLAlchemyError as error:
            cause = safe_cause(error, url)
            is_lost = getattr(error, "connection_invalidated", False) or "locked" in cause
            is_down = not connected and engine.name != "sqlite" and not LASTING_FAULT.search(cause)
            failure = SourceUnavailable if is_lost or is_down else BadInput
        finally:
            engine.dispose()
        # Outside the handler, so that the driver's exception, which may quote rows, is not chained to it.
        raise failure(f"Cannot write to {self.label}: {cause}. No rows were added.")

    @property
    def _parts(self) -> tuple[str, str | None]:
        schema, _, name = self.name.rpartition(".")
        if not name.strip() or name != name.strip() or not name.isprintable() or len(name.encode()) > LONGEST_NAME:
            raise BadInput(f"'{self.name}' cannot name a table. Give NAME or SCHEMA.NAME, in {LONGEST_NAME} letters.")
        return name, schema or None

    @property
    def _mark(self) -> str:
        """A copy of the table under another name is the user's own."""
        return f"crispflow_{_digest(self._parts[0].casefold())}_"

    def _columns(self, connection: "Connection") -> dict[str, Any]:
        """The type of each, by its folded name. Empty if there is no such table yet."""
        from sqlalchemy import inspect
        from sqlalchemy.exc import NoSuchTableError

        inspector = inspect(connection)
        if not inspector.has_table(*self._parts):
            return {}
        try:
            marks = [constraint["name"] or "" for constraint in inspector.get_unique_constraints(*self._parts)]
        except NoSuchTableError:
            raise BadInput(
                f"The {self.label} is there in another letter case. Write its name as it is there."
            ) from None
        if not any(mark.startswith(self._mark) for mark in marks):
            raise BadInput(
                f"The {self.label} was not made by crispflow, which writes only to its own. Name a new table."
            )
        return {column["name"].casefold(): column["type"] for column in inspector.get_columns(*self._parts)}

    def _fitting(self, connection: "Connection", schema: pa.Schema) -> "Table":
        """The table, made or widened to hold these columns. MariaDB commits such a step, but it touches no row."""
        from sqlalchemy import Column, DateTime, MetaData, String, Table, UniqueConstraint

        name, namespace = self._parts
        columns = [
            Column(title, _sql_type(kind), key=f"c{place}")
            for place, (title, kind) in enumerate(zip(_titles(schema.names), schema.types, strict=True))
        ]
        columns += [Column("project", String(100)), Column("batch", String(64)), Column("scored_at", DateTime)]
        keys = {column.name: column.key for column in columns}
        # A renamed table keeps its constraint, whose name PostgreSQL would not allow again.
        unique = UniqueConstraint(*(keys[name] for name in KEY), name=f"{self._mark}{uuid.uuid4().hex[:8]}")
        wanted = {"engine": "InnoDB", "charset": "utf8mb4"}  # transactions, and every script
        options: dict[str, Any] = {f"{backend}_{key}": value for key, value in wanted.items() for backend in MYSQL}
        table = Table(name, MetaData(), *columns, unique, schema=namespace, **options)
        if present := self._columns(connection):
            self._widen(connection, table, present)
        else:
            table.create(connection)
        return table

    def _widen(self, connection: "Connection", table: "Table", present: Mapping[str, Any]) -> None:
        from sqlalchemy.schema import CreateColumn

        for column in table.columns:
            if (held := present.get(column.name.casefold())) is not None and not _can_hold(held, column):
                raise BadInput(
                    f"The {self.label} holds another type of value in its column '{column.name}', as if from "
                    "another model. Name a new table."
                )
        for column in (column for column in table.columns if column.name.casefold() not in present):
            name = connection.dialect.identifier_preparer.format_table(table)
            added = f"alter table {name} add column {CreateColumn(column).compile(connection)}"
            connection.exec_driver_sql(added)

    def _select(self, figure: str, project: str, batches: Sequence[str]) -> Any:
        from sqlalchemy import column, func, select, table

        name, schema = self._parts
        rows = select(getattr(func, figure)(column("row"))).select_from(table(name, schema=schema))
        return rows.where(column("project") == project, column("batch").in_(batches))

    def _count(self, connection: "Connection", key: BatchKey) -> int:
        from sqlalchemy import column

        query = self._select("count", key.project, [key.batch])
        return connection.scalar(query if key.version is None else query.where(column("model_version") == key.version))

    def _insert(self, connection: "Connection", table: "Table", parts: Iterable[pa.RecordBatch], key: BatchKey) -> int:
        done = key.grew_from and connection.scalar(self._select("max", key.project, key.grew_from))
        stamps = dict(zip(STAMPS, (key.project, key.batch, datetime.now(UTC).replace(tzinfo=None)), strict=True))
        keys, written = table.columns.keys()[: -len(STAMPS)], 0
        for part in parts:
            part = part.filter(pc.greater(part["row"], done)) if done else part
            if rows := [row | stamps for row in part.rename_columns(keys).to_pylist()]:
                connection.execute(table.insert(), rows)
            written += len(rows)
        return written


def _value_of(variable: re.Match[str]) -> str:
    if variable[1] not in os.environ:
        raise BadInput(f"The output uses {variable[0]}, but the environment variable {variable[1]} is not set.")
    return os.environ[variable[1]]


def _storable(table: pa.Table) -> pa.Table:
    """Without what some database refuses: an infinite number, or the character NUL."""

    def storable(column: pa.ChunkedArray) -> pa.ChunkedArray:
        if pa.types.is_floating(column.type):
            return pc.if_else(pc.is_finite(column), column, None)
        if pa.types.is_timestamp(column.type):
            return column.cast(pa.timestamp("us"), safe=False)
        if pa.types.is_integer(column.type) or pa.types.is_boolean(column.type):
            return column
        return pc.replace_substring(as_text(column), "\0", "\ufffd")

    return pa.table(list(map(storable, table.columns)), names=table.column_names)


def _sql_type(kind: pa.DataType) -> Any:
    from sqlalchemy import BigInteger, Boolean, DateTime, Double, Text

    types = {
        pa.types.is_floating: Double,
        pa.types.is_integer: BigInteger,
        pa.types.is_boolean: Boolean,
        pa.types.is_timestamp: DateTime,
    }
    return next((sql_type for is_it, sql_type in types.items() if is_it(kind)), Text)()


def _can_hold(held: Any, column: "Column[Any]") -> bool:
    """MariaDB keeps a truth value as a whole number."""
    ours, theirs = column.type.python_type, held.python_type
    return ours is theirs or (ours, theirs) == (bool, int) or (ours is float and theirs.__name__ == "Decimal")


def _titles(names: Sequence[str]) -> list[str]:
    """Names that every database tells apart. One that is too long, or differs only by case, ends in a hash."""
    titles: dict[str, str] = {}
    for name in names:
        title = f"input_{name}" if name.casefold() in STAMPS else name
        plain = UNFIT_IN_NAME.sub("_", title).strip()
        if plain != title or title.casefold() in titles or len(title.encode()) > LONGEST_NAME:
            ending = f"_{_digest(name)}"
            title = plain.encode()[: LONGEST_NAME - len(ending)].decode(errors="ignore") + ending
        titles[title.casefold()] = title
    return list(titles.values())


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:8]
