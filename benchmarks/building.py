"""How `build` grows with the columns and tables of events, and how long a database takes over 1,000 exported trees.

`building.py columns` and `building.py trees`. Times are those of the processor, in this process.
"""

import sys
import time
from collections.abc import Callable
from functools import partial

import duckdb
import numpy as np
import pandas as pd
from measure import WORK

import crispflow
from crispflow.flows.phase import unrecorded
from crispflow.schemas.brief_file import build_brief
from crispflow.tasks.building.output import write_built

EVENTS, KEYS, ROWS = 2000, 200, 5000


def seconds(work: Callable[[], object]) -> float:
    start = time.process_time()
    work()
    return time.process_time() - start


def build(tables: int, columns: int) -> float:
    """Of each table's columns, one in five is a category."""
    random, related = np.random.default_rng(0), {}
    pd.DataFrame({"customer": range(KEYS), "day": "2024-12-01"}).to_csv(WORK / "wide-rows.csv", index=False)
    for table in range(tables):
        at = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(0, 330, EVENTS), "D")
        cells = {
            f"x{place}": random.normal(size=EVENTS).round(2) if place % 5 else random.choice(list("abc"), EVENTS)
            for place in range(columns)
        }
        path = WORK / f"wide-events-{table}.csv"
        pd.DataFrame({"customer": random.integers(0, KEYS, EVENTS), "at": at, **cells}).to_csv(path, index=False)
        related[f"events{table}"] = {"source": str(path), "key": "customer", "time": "at"}
    brief = build_brief({"data": {"source": str(WORK / "wide-rows.csv"), "time": "day"}, "tables": related})
    return seconds(partial(write_built, brief, WORK / "wide-built.csv", workspace=WORK / "runs"))


def columns() -> None:
    build(1, 1)  # loads the libraries
    for tables, width in ((1, 10), (1, 100), (1, 300), (10, 10), (30, 10)):
        print(f"{tables} tables of {width} columns: {build(tables, width):.2f} s", flush=True)


def trees() -> None:
    random = np.random.default_rng(0)
    rows = pd.DataFrame(random.normal(size=(ROWS, 20)).round(3)).add_prefix("x")
    rows = rows.assign(kind=random.choice(list("abcdefgh"), ROWS))
    risk = rows.x0 * rows.x1 + np.sin(3 * rows.x2) + rows.kind.isin(["a", "b"]) + random.logistic(size=ROWS)
    fixed = {"n_estimators": 1000, "num_leaves": 31, "learning_rate": 0.01}
    modelling = {"models": ["boosting"], "effort": "quick", "folds": 2, "params": {"boosting": fixed}}
    with unrecorded():
        settings = {"name": "trees", "data": {"target": "y"}, "modelling": modelling}
        result = crispflow.flows.crisp_dm(build_brief(settings), rows.assign(y=risk > 0), workspace=WORK / "runs")
    model = crispflow.load_model(WORK / "runs" / "trees", result.version)
    query, found = model.to_sql("batch", "duckdb"), list[pd.DataFrame]()
    with duckdb.connect() as database:
        database.register("batch", rows)
        taken = seconds(lambda: found.append(database.sql(query).df()))
    error = np.abs(found[0].iloc[:, -1] - model.score(rows).filter(like="probability").iloc[:, -1]).max()
    print(f"DuckDB, {ROWS:,} rows, {len(query) / 1e6:.1f} MB of SQL: {taken:.1f} s, and at most {error:.0e} from score")


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    {"columns": columns, "trees": trees}[sys.argv[1]]()
