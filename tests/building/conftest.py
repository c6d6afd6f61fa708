import os
import sqlite3
import tomllib
from contextlib import closing

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import sqlalchemy

from crispflow.schemas.brief_file import build_brief
from crispflow.tables.building import build_table


@pytest.fixture(scope="session")
def brief():
    return lambda text: build_brief(tomllib.loads(text))


@pytest.fixture(scope="session")
def build(brief):
    return lambda text, frame=None, **tables: build_table(brief(text), frame, tables)


@pytest.fixture(scope="session")
def orders_of():
    """Made-up orders of 2024, with ties, blanks, and times on the stroke of midnight."""

    def make(seed=0, rows=400, keys=12):
        random = np.random.default_rng(seed)
        hours = 24 * random.integers(0, 200, rows) + random.choice([0, 0, 9, 15], rows)
        return pd.DataFrame(
            {
                "customer": random.integers(1, keys + 1, rows),
                "at": pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h"),
                "amount": np.where(random.random(rows) < 0.1, np.nan, random.normal(40, 30, rows).round(2)),
                "kind": random.choice(["sale", "refund", "gift"], rows, p=[0.7, 0.2, 0.1]),
            }
        )

    return make


@pytest.fixture(scope="session")
def rows_of():
    def make(seed=0, rows=40, keys=14):
        random = np.random.default_rng([seed, 1])
        hours = 24 * random.integers(5, 200, rows) + random.choice([0, 9, 12], rows)
        day = pd.Timestamp("2024-01-01") + pd.to_timedelta(hours, "h")
        return pd.DataFrame({"customer": random.integers(1, keys + 1, rows), "day": day})

    return make


@pytest.fixture(scope="session")
def family_of(orders_of, rows_of):
    """Rows, orders, their lines and the products of those. Some lines have no order, and some no product."""

    def make(seed):
        random, orders = np.random.default_rng(seed), orders_of(seed, rows=150, keys=5).assign(order=range(7000, 7150))
        lines = {
            "order_no": random.integers(7000, 7155, 450),
            "product": random.integers(100, 121, 450),
            "quantity": random.integers(1, 6, 450),
        }
        products = {
            "product": range(100, 120),
            "price": random.uniform(1, 30, 20).round(2),
            "shelf": random.choice(["food", "toys"], 20),
        }
        rows = rows_of(seed, rows=12, keys=6).assign(row=range(12))
        return {"rows": rows, "orders": orders, "lines": pd.DataFrame(lines), "products": pd.DataFrame(products)}

    return make


@pytest.fixture(scope="session")
def spells_of():
    """Made-up subscriptions up to June 2024, whose keys come back, renew and overlap."""

    def make(seed):
        random, rows = np.random.default_rng(seed), []
        for key in range(60):
            start = random.integers(0, 547)
            while start < 547:
                end = start + random.choice([0, 30, 31, *random.integers(1, 300, 5)])
                rows.append(
                    (f"C{key:02}", start, end if end < 547 else np.nan, random.choice(["basic", "plus"]), key % 7 + 0.5)
                )
                start = random.choice([start, (start + end) // 2, end, end + 1, end + 2, end + 40, end + 90, 999, 999])
        spells = pd.DataFrame(rows, columns=["customer_id", "created", "cancelled", "plan", "fee"])
        dates = {
            name: pd.Timestamp("2023-01-01") + pd.to_timedelta(spells[name], "D") for name in ("created", "cancelled")
        }
        return spells.assign(**dates).sample(frac=1, random_state=seed, ignore_index=True)

    return make


@pytest.fixture(scope="session")
def shop():
    """A made-up shop's customers, and their orders of 2023: each buys at a rate of their own, until they stop."""
    random, keys = np.random.default_rng(0), np.arange(5001, 5401)
    customers = pd.DataFrame(
        {
            "id": keys,
            "region": random.choice(["North", "South", "East"], len(keys)),
            "born": pd.Timestamp("1950-01-01") + pd.to_timedelta(random.integers(0, 18_000, len(keys)), "D"),
        }
    )
    counts = 1 + random.poisson(random.gamma(2, 7, len(keys)))
    last_day = np.repeat(np.minimum(random.uniform(60, 700, len(keys)), 365), counts)
    ordered = pd.Timestamp("2023-01-01") + pd.to_timedelta(random.uniform(0, last_day), "D").round("min")
    orders = pd.DataFrame(
        {
            "customer_id": np.repeat(keys, counts).astype(float),
            "shipped": (ordered + pd.Timedelta(days=2)).where(ordered < "2023-12-22"),
            "ordered": ordered,
            "amount": random.lognormal(3, 1, len(ordered)).round(2),
            "channel": random.choice(["web", "phone"], len(ordered)),
        }
    )
    regions = pd.DataFrame({"region": ["north", "south", "east"], "shops": [3, 8, 5]})
    return {"customers": customers, "orders": orders, "regions": regions}


@pytest.fixture(scope="session")
def files(shop, tmp_path_factory):
    folder = tmp_path_factory.mktemp("shop")
    for name, frame in shop.items():
        frame.to_csv(folder / f"{name}.csv", index=False)
    return folder


SQL_TYPES = {"f": "double precision", "i": "bigint", "b": "boolean", "M": "timestamp"}
ZONE = "America/Denver"  # of every connection


def in_server(connection, quote, tables, sql, types):
    """Through temporary tables. `types` are the server's for a column's dtype, or for its kind."""
    with closing(connection.cursor()) as cursor:
        for name, frame in tables.items():
            table = quote + name.replace(quote, 2 * quote) + quote
            columns = ", ".join(
                f"{quote}{column.replace(quote, 2 * quote)}{quote} "
                + types.get("zoned" if getattr(dtype, "tz", None) else str(dtype), types.get(dtype.kind, "text"))
                for column, dtype in frame.dtypes.items()
            )
            cursor.execute(
                f"DROP {'TEMPORARY TABLE IF EXISTS ' if quote == '`' else 'TABLE IF EXISTS pg_temp.'}{table}"
            )
            cursor.execute(f"CREATE TEMPORARY TABLE {table} ({columns})")
            rows = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
            cursor.executemany(f"INSERT INTO {table} VALUES ({', '.join(['%s'] * frame.shape[1])})", rows)
        cursor.execute(sql)
        return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])


def in_sqlite(tables, sql):
    with closing(sqlite3.connect(":memory:")) as connection:
        for name, frame in tables.items():  # it has no single precision, so an import would hold the digits shown
            frame.astype(dict.fromkeys(frame.select_dtypes("float32"), str)).to_sql(name, connection, index=False)
        return pd.read_sql(sql, connection)


def in_duckdb(tables, sql):
    with duckdb.connect(config={"threads": 1}) as connection:
        connection.execute(f"SET TimeZone = '{ZONE}'")
        for name, frame in tables.items():
            connection.register(name, pa.Table.from_pandas(frame, preserve_index=False))
        return connection.sql(sql).df()


@pytest.fixture(scope="session")
def answer():
    """What a real database makes of a query over these tables, on a connection that is not in UTC."""
    servers = {
        "postgres": ('"', f"SET TIME ZONE '{ZONE}'; SET jit = off", {"float32": "real", "zoned": "timestamptz"}),
        "mariadb": ("`", "SET time_zone = '-07:00'", {"float32": "float", "M": "datetime"}),
    }
    connections = {}

    def ask(dialect, tables, sql):
        if dialect not in servers:
            return (in_sqlite if dialect == "sqlite" else in_duckdb)(tables, sql)
        (quote, settings, types), variable = servers[dialect], f"CRISPFLOW_TEST_{dialect.upper()}"
        if not os.environ.get(variable):
            pytest.skip(f"no {dialect} server: set {variable} to its URL")
        if dialect not in connections:
            engine = sqlalchemy.create_engine(os.environ[variable], poolclass=sqlalchemy.NullPool)
            connections[dialect] = engine.connect().execution_options(isolation_level="AUTOCOMMIT")
            connections[dialect].exec_driver_sql(settings)
        return in_server(connections[dialect].connection, quote, tables, sql, SQL_TYPES | types)

    yield ask
    for connection in connections.values():
        connection.close()
