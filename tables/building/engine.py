"""DuckDB, embedded, with no way to a file or the network."""

import os
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd
import pyarrow as pa

from ...schemas.errors import BadInput

MEMORY = "1500MB"  # beyond it, tables and sorts go to a temporary folder
MOST_THREADS = 4  # each needs its own share of that memory
Columns = Mapping[str, Any]


class Engine:
    """A private database. Its tables last as long as it does."""

    def __init__(self) -> None:
        import duckdb

        self._folder = TemporaryDirectory(prefix="crispflow-", ignore_cleanup_errors=True)
        settings = {
            "temp_directory": self._folder.name,
            "memory_limit": MEMORY,
            "threads": min(os.cpu_count() or 1, MOST_THREADS),
            "autoinstall_known_extensions": False,
            "autoload_known_extensions": False,
            "python_enable_replacements": False,
        }
        self._connection = duckdb.connect(config=settings)
        self._connection.execute("SET enable_external_access = false; SET lock_configuration = true")

    def query(self, sql: str, **tables: Columns) -> pd.DataFrame:
        """Run one statement, in which each keyword names a table of the given columns."""
        return self._run(tables, lambda cursor: cursor.execute(sql).df())

    def arrow(self, sql: str, **tables: Columns) -> pa.Table:
        return self._run(tables, lambda cursor: cursor.sql(sql).to_arrow_table())

    def _run(self, tables: Mapping[str, Columns], fetch: Callable[[Any], Any]) -> Any:
        import duckdb

        # In the main thread, DuckDB would notice Ctrl-C only late, and raise an error of its own for it.
        with self._connection.cursor() as cursor, ThreadPoolExecutor(1) as thread:
            for name, columns in tables.items():
                cursor.register(name, pa.table({title: _arrow(values) for title, values in columns.items()}))
            try:
                return thread.submit(fetch, cursor).result()
            except (duckdb.OutOfMemoryException, duckdb.IOException):
                raise BadInput(
                    f"Building the table ran out of memory, or of room in {self._folder.name}. "
                    "Free some space there, or build from fewer rows or columns."
                ) from None
            finally:
                cursor.interrupt()

    def type_of(self, sql: str) -> str:
        """The type of a query's first column, without running it."""
        with self._connection.cursor() as cursor:
            return str(cursor.sql(sql).types[0])


@cache
def shared_engine() -> Engine:
    """For queries that leave no table behind."""
    return Engine()


def _arrow(values: Any) -> Any:
    array = pa.array(values, from_pandas=True)
    if pa.types.is_dictionary(array.type):
        return array.cast(pa.large_string())
    return array.cast(pa.timestamp("us"), safe=False) if pa.types.is_timestamp(array.type) else array
