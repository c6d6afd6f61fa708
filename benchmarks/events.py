"""Building from events, beside featuretools.

`events.py speed` builds from a million made-up events.
`events.py scale` builds from 5 and 50 million.
`events.py accuracy FOLDER...` trains on each folder's train.csv and scores its test.csv. Both hold a key, as_of
and the target; the folder's two other files are a lookup and the events.
"""

import resource
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import pandas as pd
import pyarrow as pa
from compare import python_with
from measure import WORK, crispflow, measure
from pyarrow.parquet import ParquetWriter
from sklearn.metrics import roc_auc_score

PEER = Path(__file__).parent / "peers" / "summarise.py"
KEYS, CHUNK = 100_000, 1_000_000
START, DAYS = pd.Timestamp("2023-01-01"), 730
BRIEF = """
data = { source = "rows.parquet", time = "as_of" }
tables.orders = { source = "%s", key = "customer_id", time = "ordered_at" }
"""


def made_up(events: int) -> Path:
    """The brief of 100,000 customers, each at one of four dates, whose orders have two numbers and a category."""
    random, path = np.random.default_rng(0), WORK / f"orders-{events}.parquet"
    as_of = random.choice(pd.date_range("2024-09-01", periods=4, freq="MS"), KEYS)
    pd.DataFrame({"customer_id": np.arange(KEYS), "as_of": as_of}).to_parquet(WORK / "rows.parquet")
    keenness, writer = random.lognormal(0, 1, KEYS), None
    for _ in range(0 if path.exists() else events // CHUNK):
        chunk = {
            "customer_id": random.choice(KEYS, CHUNK, p=keenness / keenness.sum()),
            "ordered_at": START + pd.to_timedelta(random.integers(0, DAYS * 86_400, CHUNK), "s"),
            "amount": random.lognormal(3, 1, CHUNK).round(2),
            "items": random.integers(1, 9, CHUNK),
            "channel": random.choice(["web", "shop", "phone"], CHUNK, p=[0.6, 0.3, 0.1]),
        }
        writer = writer or ParquetWriter(path, pa.table(chunk).schema)
        writer.write_table(pa.table(chunk))
    if writer:
        writer.close()
    path.with_suffix(".toml").write_text(BRIEF % path.name)
    return path.with_suffix(".toml")


def timed(title: str, command: Sequence[object]) -> float:
    """Prints what the command took, and returns its processor time."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    measured = measure(command)
    used = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{title}: {measured}, {used:.1f} s of processor time", flush=True)
    return used


def build(events: int) -> float:
    return timed(
        f"crispflow, {events:,} events", crispflow("build", made_up(events), "--output", WORK / "built.parquet")
    )


def featuretools() -> Path:
    return python_with(
        "featuretools", ["featuretools==1.31.0", "lightgbm", "pyarrow", "scikit-learn", "pandas<3", "setuptools<80"]
    )


def speed() -> None:
    python = featuretools()
    ours, files = build(CHUNK), (WORK / "rows.parquet", WORK / f"orders-{CHUNK}.parquet")
    theirs = timed("featuretools", [python, PEER, *files, "customer_id", "ordered_at"])
    print(f"featuretools takes {theirs / ours:.1f} times the processor time")


def scale() -> None:
    small, large = build(5 * CHUNK), build(50 * CHUNK)
    print(f"Ten times the events take {large / small:.1f} times the processor time")


def accuracy(*folders: str) -> None:
    python = featuretools()
    for folder in (Path(name).resolve() for name in folders):
        train, test = folder / "train.csv", folder / "test.csv"
        actual = pd.read_csv(test)
        key, _, target = actual.columns
        lookup, events = sorted(set(folder.glob("*.csv*")) - {train, test}, key=lambda file: file.stat().st_size)
        time, brief, scores = pd.read_csv(events, nrows=0).columns[1], WORK / "events.toml", WORK / "scores.csv"
        name = ("--name", folder.name)
        measure(crispflow("init", train, lookup, events, "--target", target, "--output", brief, "--force", *name))
        measure(crispflow("run", brief), allowed=(0, 3))
        measure(crispflow("score", test, "--model", "latest", "--output", scores, *name))
        ours = roc_auc_score(actual[target], pd.read_csv(scores)["probability_1"])
        theirs = float(subprocess.check_output([python, PEER, train, events, key, time, target, test, lookup]))
        print(f"{folder.name}: crispflow {ours:.3f}, featuretools with LightGBM {theirs:.3f}", flush=True)


if __name__ == "__main__":
    WORK.mkdir(exist_ok=True)
    {"speed": speed, "scale": scale, "accuracy": accuracy}[sys.argv[1]](*sys.argv[2:])
