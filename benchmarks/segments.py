"""Segments: the time and memory of the whole command on mixed rows, and how often planted groups are recovered.

python benchmarks/segments.py [--rows 100000] [--tables 100]
"""

import argparse
import shutil
import sys
from pathlib import Path

import numpy as np
import pandas as pd
from measure import WORK, measure
from sklearn.metrics import adjusted_rand_score

from crispflow.learners.segments import Segmenter

FOLDER = WORK / "segments"
MOST_SECONDS, MOST_MEGABYTES, LEAST_AGREEMENT = 60, 2048, 0.9
RECOVERABLE = 0.98  # the agreement of a classifier that knows how the table was made


def planted(
    random: np.random.Generator, rows: int, k: int, numbers: int, categories: int, noise: int
) -> tuple[pd.DataFrame, np.ndarray] | None:
    """Unequal groups in columns of any unit, with gaps and outliers. None if the groups happen to overlap."""
    sizes = random.dirichlet(np.full(k, random.choice([2, 50]))) * (1 - 0.05 * k) + 0.05
    truth = random.choice(k, rows, p=sizes)
    centres = random.normal(size=(k, numbers)) * random.choice([1.5, 3, 5, 8])
    gaps, purity = random.choice([0, 0.03]), random.choice([0.75, 0.9, 0.97, 1])
    values = centres[truth] + random.normal(size=(rows, numbers))
    values[random.random(values.shape) < gaps] = np.nan
    likelihood = np.log(sizes) - np.nansum((values[:, None] - centres) ** 2, axis=2) / 2
    values[: random.choice([0, 3, 6]), : random.choice([1, numbers])] = random.choice([200, 10_000])
    table = pd.DataFrame(values * 10.0 ** random.integers(-2, 5, numbers)).add_prefix("number_")
    for index in range(categories):
        levels = random.choice([2, 3, k, k + 2])
        usual = random.permutation(max(k, levels))[:k] % levels
        codes = np.where(random.random(rows) < purity, usual[truth], random.integers(levels, size=rows))
        likelihood += np.log((codes[:, None] == usual) * purity + (1 - purity) / levels + 1e-9)
        table[f"category_{index}"] = pd.Series(np.array(list("abcdefghij"))[codes]).mask(random.random(rows) < gaps)
    for index in range(noise):
        kinds = [random.normal(size=rows), random.lognormal(size=rows), random.choice(list("xyz"), rows)]
        table[f"noise_{index}"] = kinds[index % (3 if categories else 2)]
    return (table, truth) if adjusted_rand_score(truth, likelihood.argmax(axis=1)) >= RECOVERABLE else None


def recovery(n_tables: int) -> None:
    for kind in ("numeric", "mixed"):
        random, scores = np.random.default_rng(0), []
        while len(scores) < n_tables:
            rows, k, noise = random.choice([300, 600, 1500]), random.integers(2, 9), random.choice([0, 3, 6])
            categories = random.integers(1, 6) if kind == "mixed" else 0
            if made := planted(random, rows, k, random.integers(2, 7), categories, noise):
                scores.append(adjusted_rand_score(made[1], Segmenter().fit_predict(made[0])))
        reached = sum(score >= LEAST_AGREEMENT for score in scores)
        print(f"{kind}: adjusted Rand index of {LEAST_AGREEMENT} or more on {reached} of {n_tables} tables;", end=" ")
        print(f"median {np.median(scores):.3f}, lowest {min(scores):.3f}")


def speed(rows: int) -> bool:
    random, made = np.random.default_rng(0), None
    while made is None:
        made = planted(random, rows, k=5, numbers=8, categories=6, noise=6)
    table, truth = made
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    table.to_csv(FOLDER / "mixed.csv", index=False, float_format="%.6g")
    cost = measure(
        [Path(sys.executable).with_name("crispflow"), "segment", FOLDER / "mixed.csv", "--workspace", FOLDER]
    )
    agreement = adjusted_rand_score(truth, pd.read_csv(next(FOLDER.rglob("assignments.csv")))["segment"])
    print(f"{rows:,} rows x {table.shape[1]} mixed columns: {cost}, adjusted Rand index {agreement:.3f}")
    return cost.seconds < MOST_SECONDS and cost.megabytes < MOST_MEGABYTES and agreement >= LEAST_AGREEMENT


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--rows", type=int, default=100_000, help="of the timed table; 0 skips it")
    parser.add_argument("--tables", type=int, default=100, help="random tables of each kind; 0 skips them")
    arguments = parser.parse_args()
    if arguments.tables:
        recovery(arguments.tables)
    sys.exit(bool(arguments.rows) and not speed(arguments.rows))


if __name__ == "__main__":
    main()
