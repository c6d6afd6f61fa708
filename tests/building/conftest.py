import os
import tomllib
import uuid

import duckdb
import numpy as np
import pandas as pd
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
            "shipped": ordered + pd.Timedelta(days=2),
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


@pytest.fixture(scope="session")
def answer():
    """What a real database makes of a query over these tables."""

    def ask(dialect, tables, sql):
        if dialect == "duckdb":
            with duckdb.connect() as connection:
                for name, frame in tables.items():
                    connection.register(name, frame)
                return connection.sql(sql).df()
        url = os.environ.get("CRISPFLOW_TEST_POSTGRES") if dialect == "postgres" else "sqlite://"
        if not url:
            pytest.skip("CRISPFLOW_TEST_POSTGRES is not set")
        with sqlalchemy.create_engine(url, poolclass=sqlalchemy.NullPool).connect() as connection:  # never committed
            if dialect == "postgres":
                schema = f"test_{uuid.uuid4().hex}"
                connection.exec_driver_sql(f"CREATE SCHEMA {schema}; SET search_path = {schema}; SET jit = off")
            for name, frame in tables.items():
                frame.to_sql(name, connection, index=False)
            cursor = connection.connection.cursor()
            cursor.execute(sql)
            return pd.DataFrame(cursor.fetchall(), columns=[column[0] for column in cursor.description])

    return ask
