import tomllib

import numpy as np
import pandas as pd
import pytest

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
