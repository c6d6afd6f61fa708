"""Scoring, explaining, segmenting, exporting and the report: processor time and memory at two sizes.

python benchmarks/outputs.py [--rows 10000] [--tables plain levels classes]

Each figure is of one process, after the libraries have loaded. The larger size has ten times the rows.
The table of 100 classes has a fifth as many, since each of its rows has 100 scores.
"""

import argparse
import contextlib
import importlib
import io
import os
import resource
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from functools import partial
from multiprocessing import get_context

os.environ["OMP_NUM_THREADS"] = "1"

import numpy as np
import pandas as pd
from measure import WORK

from crispflow.cli import main
from crispflow.flows import phases, segment
from crispflow.flows.phase import unrecorded
from crispflow.report import render_html, render_markdown
from crispflow.schemas.brief import Brief
from crispflow.store import Project

FOLDER = WORK / "outputs"
TRAINING_ROWS = 5000
LOADED_FIRST = ("openpyxl", "sqlalchemy", "crispflow.tasks.scoring.scores", "crispflow.tasks.scoring.case")


def table(kind: str, rows: int, seed: int) -> pd.DataFrame:
    """Twelve inputs and a key. `levels` has 5,000 products, and `classes` a target of 100."""
    random = np.random.default_rng(seed)
    group, product = random.integers(100, size=rows), random.zipf(1.2, rows) % (5000 if kind == "levels" else 8)
    centres = np.random.default_rng(0).normal(size=(100, 10))
    frame = pd.DataFrame((centres[group] + 0.5 * random.normal(size=(rows, 10))).round(3)).add_prefix("amount_")
    risk = frame.amount_0 - frame.amount_1 + np.sin(product) + random.logistic(size=rows)
    return frame.assign(
        customer_id=[f"C{row:08}" for row in range(rows)],
        product=[f"P-{code}" for code in product],
        region=random.choice(["north", "south", "east", "west"], rows),
        target=[f"class {code}" for code in group] if kind == "classes" else np.where(risk > 1, "bad", "good"),
    )


def train_and_render(kind: str) -> None:
    modelling = {"models": ["naive_bayes" if kind == "classes" else "linear"], "effort": "quick"}
    brief = Brief.model_validate({"name": kind, "data": {"target": "target", "group": False}, "modelling": modelling})
    with unrecorded():
        understanding = phases.data_understanding(brief, table(kind, TRAINING_ROWS, 0))
        run = phases.up_to_the_decision(brief, phases.business_understanding(brief), understanding)
        report = phases.deployment(brief, run, Project.at("crispflow-runs", kind), kind, time.monotonic())
    start = time.process_time()
    size = len(render_html(report)) + len(render_markdown(report))
    print(f"{kind}: the report takes {time.process_time() - start:.2f} s, for {size / 1000:,.0f} kB", file=sys.stderr)


def command(*words: object) -> None:
    if status := main([*map(str, words), "--model", "latest"]):
        sys.exit(status)


def segments(batch: str) -> None:
    with unrecorded():
        segment(Brief.model_validate({"data": {"source": batch, "target": "target"}}), workspace="segments")


def jobs(kind: str, rows: int) -> Iterator[tuple[str, Callable[[], None]]]:
    batch = f"{rows}.csv"
    score = partial(command, "score", batch, "--output")
    yield "score to CSV", partial(score, "all.csv")
    yield "score, 3 reasons", partial(score, "reasons.csv", "--reasons", 3)
    if kind != "classes":
        yield "score --top 50, 3 reasons", partial(score, "top.csv", "--top", 50, "--reasons", 3)
    if kind == "plain":
        yield "score to a workbook", partial(score, "all.xlsx")
        yield "score to SQLite", partial(score, "sqlite:///scores.db")
    yield "explain the last row", partial(command, "explain", batch, "--row", rows)
    yield "segment", partial(segments, batch)


def cost(job: Callable[[], object]) -> tuple[float, float]:
    """Seconds of processor time, and the peak of resident memory in MB."""
    ours, theirs = get_context("fork").Pipe()

    def run() -> None:
        with contextlib.redirect_stdout(io.StringIO()):
            job()
        theirs.send((time.process_time(), resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024))

    (process := get_context("fork").Process(target=run)).start()
    process.join()
    if process.exitcode:
        sys.exit(process.exitcode)
    return ours.recv()


def measure_table(kind: str, rows: int) -> None:
    shutil.rmtree(FOLDER / kind, ignore_errors=True)
    (FOLDER / kind).mkdir(parents=True)
    os.chdir(FOLDER / kind)
    cost(partial(train_and_render, kind))
    for size in (rows, 10 * rows):
        cost(lambda size=size: table(kind, size, 1).to_csv(f"{size}.csv", index=False))
    for (name, small), (_, large) in zip(jobs(kind, rows), jobs(kind, 10 * rows), strict=True):
        (seconds, memory), (more_seconds, more_memory) = cost(small), cost(large)
        figures = f"{seconds:.2f} s, {memory:.0f} MB | {more_seconds:.2f} s, {more_memory:.0f} MB"
        print(f"| {kind} | {name} | {figures} | {more_seconds / seconds:.1f} |", flush=True)
    for form, output in (("xlsx", "report.xlsx"), ("mlflow", "model")):
        seconds, memory = cost(partial(command, "export", "--format", form, "--output", output))
        print(f"| {kind} | export --format {form} | {seconds:.2f} s, {memory:.0f} MB | | |", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=10_000)
    parser.add_argument("--tables", nargs="+", default=["plain", "levels", "classes"])
    options = parser.parse_args()
    for module in LOADED_FIRST:
        importlib.import_module(module)
    print(f"| Table | Job | {options.rows:,} rows | {10 * options.rows:,} rows | Ratio |\n|---|---|---|---|---|")
    for each in options.tables:
        measure_table(each, options.rows // 5 if each == "classes" else options.rows)
