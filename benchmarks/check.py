"""Time `crispflow check` on the credit example, and on a million rows beside a plain pandas.read_csv."""

import argparse
import statistics
import sys
import time
from pathlib import Path

import pandas as pd
from large_table import write_large_table
from measure import crispflow, median_of

CREDIT = Path(__file__).resolve().parents[1] / "data" / "credit.csv"
CREDIT_GOAL_SECONDS = 4
GOAL_RATIO = 4


def read_csv_seconds(path: Path) -> float:
    """The call alone, without starting Python and importing pandas."""
    start = time.perf_counter()
    pd.read_csv(path)
    return time.perf_counter() - start


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    credit = median_of(options.runs, crispflow("check", CREDIT, "--target", "Status"))
    print(f"check on credit: {credit} (goal: under {CREDIT_GOAL_SECONDS} s)")

    path = write_large_table(options.rows, seed=0)
    plain = statistics.median(read_csv_seconds(path) for _ in range(options.runs))
    large = median_of(options.runs, crispflow("check", path, "--target", "target"))
    process = median_of(options.runs, [sys.executable, "-c", "import sys, pandas; pandas.read_csv(sys.argv[1])", path])
    print(f"check on {options.rows:,} rows: {large} (goal: at most {GOAL_RATIO} times read_csv)")
    print(f"a process that only calls pandas.read_csv: {process}; ratio {large.seconds / process.seconds:.1f}")
    print(f"that call alone, without start-up: {plain:.2f} s; ratio {large.seconds / plain:.1f}")


if __name__ == "__main__":
    main()
