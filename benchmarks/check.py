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
    """The call alone: starting Python and importing pandas count against `check`, and not against this."""
    start = time.perf_counter()
    pd.read_csv(path)
    return time.perf_counter() - start


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=1_000_000)
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()

    credit = median_of(options.runs, crispflow("check", CREDIT, "--target", "Status"))
    print(f"check on credit: {credit} (goal: under {CREDIT_GOAL_SECONDS} s)")

    path = write_large_table(options.rows, seed=0)
    plain = statistics.median(read_csv_seconds(path) for _ in range(options.runs))
    large = median_of(options.runs, crispflow("check", path, "--target", "target"))
    ratio = large.seconds / plain
    print(f"pandas.read_csv on {options.rows:,} rows: {plain:.2f} s")
    print(f"check on {options.rows:,} rows: {large}, {ratio:.1f} times read_csv (goal: at most {GOAL_RATIO})")
    return int(credit.seconds >= CREDIT_GOAL_SECONDS or ratio > GOAL_RATIO)


if __name__ == "__main__":
    sys.exit(main())
