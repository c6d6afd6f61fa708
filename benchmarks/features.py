"""Every feature's time and memory, at a usual size and at ten times that. Arguments choose lines by their text.

Each figure comes from a process of its own that has the libraries loaded already, and flows report to no server, so
that the wait at the start hides nothing. Only the lines marked `whole command` pay for both. Runs are at quick effort.
"""

import multiprocessing
import os
import resource
import shutil
import sqlite3
import sys
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from contextlib import ExitStack, redirect_stderr, redirect_stdout
from functools import partial
from io import StringIO
from pathlib import Path
from typing import NamedTuple

import duckdb
import features_tables as made
import httpx
import pandas as pd
from features_tables import Maker
from measure import WORK, Measured, measure

import crispflow
from crispflow.cli import main as command_line
from crispflow.flows import lifecycle, monitoring, scoring, server
from crispflow.flows.phase import unrecorded
from crispflow.service.server import serving
from crispflow.store.model import StoredModel

FOLDER = WORK / "features"
MOST_RATIO = 12
QUICK = ("--set", "modelling.effort=quick")
BOOSTING = ("--set", "modelling.models=boosting")
EVENTS = """[tables.orders]\nsource = "{orders}"\nkey = "customer_id"\ntime = "at"
[outcome]\ntable = "orders"\nmeasure = "none"\nwithin = "60d"\nactive = "180d"\n"""
SPELLS = """[outcome]\nkey = "customer_id"\nstart = "created"\nend = "cancelled"\nwithin = "90d"\n"""

Work = Callable[[], object]
opened = ExitStack()  # what a measured process keeps until it ends


class Feature(NamedTuple):
    name: str
    way: str
    size: int
    unit: str
    prepare: Callable[[int], Work]  # not timed. It keeps what it makes on disk, and is called in two processes


def command(*words: object) -> None:
    with redirect_stdout(StringIO()) as said, redirect_stderr(said):
        status = command_line(list(map(str, words)))
    if status not in (0, 3):
        raise RuntimeError(said.getvalue().strip().splitlines()[-1])


def saved(maker: Maker, size: int, suffix: str = "csv") -> Path:
    if not (path := FOLDER / f"{maker.__name__}{size}.{suffix}").exists():
        table = maker(size)
        if suffix == "sqlite":
            table.to_sql("cases", sqlite3.connect(path), index=False)
        elif suffix == "jsonl":
            table.to_json(path, orient="records", lines=True)
        else:
            {"csv": table.to_csv, "parquet": table.to_parquet, "xlsx": table.to_excel}[suffix](path, index=False)
    return path


def brief(name: str, source: Path, rest: str) -> Path:
    (path := FOLDER / f"{name}.toml").write_text(f'name = "{name}"\n[data]\nsource = "{source.name}"\n{rest}')
    return path


def events_brief(rows: int) -> Path:
    return brief(f"events{rows}", saved(made.customers, rows), EVENTS.format(orders=saved(made.orders, rows).name))


def spells_brief(rows: int) -> Path:
    return brief(f"spells{rows}", saved(made.subscriptions, rows), SPELLS)


def project(maker: Maker = made.plain, rows: int = 2000) -> tuple[str, str]:
    """The options that name a boosting model of this table."""
    name = f"{maker.__name__}{rows}-model"
    if not (FOLDER / "crispflow-runs" / name).exists():
        command("run", saved(maker, rows), "--target", "y", "--name", name, *QUICK, *BOOSTING)
        command("promote", 1, "--force", "--name", name)
    return "--name", name


def model(maker: Maker = made.plain) -> StoredModel:
    return crispflow.load_model(FOLDER / "crispflow-runs" / project(maker)[1])


def checking(maker: Maker, suffix: str = "csv") -> Callable[[int], Work]:
    return lambda size: partial(command, "check", saved(maker, size, suffix), "--target", "y")


def training(maker: Maker, *settings: str) -> Callable[[int], Work]:
    options = [word for setting in settings for word in ("--set", setting)]
    return lambda size: partial(command, "run", saved(maker, size), "--target", "y", *QUICK, *options)


def on_batch(verb: str, *options: object) -> Callable[[int], Work]:
    return lambda rows: partial(command, verb, saved(made.batch, rows), *project(), *options)


def in_python(maker: Maker, reasons: int = 0, trained_on: Maker = made.plain) -> Callable[[int], Work]:
    return lambda rows: partial(model(trained_on).score, pd.read_csv(saved(maker, rows)), reasons, force=True)


def one_by_one(rows: int) -> Work:
    stored, cases = model(), made.batch(rows).to_dict("records")
    return lambda: [stored.score(case) for case in cases]


def contest(rows: int) -> Work:
    """A second version, which meets the champion."""
    options = ("--target", "y", *project(rows=rows), *QUICK, *BOOSTING)
    return partial(command, "run", saved(made.batch, rows), *options)


def in_duckdb(rows: int) -> Work:
    database, query = duckdb.connect(), model().to_sql("cases", "duckdb")
    database.register("cases", made.batch(rows))
    return lambda: database.sql(query).fetchall()


def scheduled(flow: Callable[[str], object], rows: int, files: int = 1) -> Work:
    """The flow that a schedule starts, on files that arrived a while ago."""
    folder = FOLDER / f"incoming-{rows}-{files}"
    folder.mkdir(exist_ok=True)
    for number in range(files):
        made.plain(rows, seed=rows + files + number).to_csv(folder / f"{number}.csv", index=False)
        os.utime(folder / f"{number}.csv", (0, time.time() - 3600))
    schedule = f'target = "y"\n[schedule]\nbatch = "{folder.name}/*.csv"\n'
    return partial(flow, str(brief(project()[1], saved(made.plain, 2000), schedule)))


def retraining(rows: int) -> Work:
    rest = 'target = "y"\n[modelling]\neffort = "quick"\n'
    return partial(lifecycle.train, str(brief(f"weekly{rows}", saved(made.plain, rows), rest)))


def over_http(requests: int, rows: int, reasons: int = 0) -> Work:
    path, body = f"/projects/{project()[1]}/score?reasons={reasons}", made.batch(rows).to_dict("records")
    client = httpx.Client(
        base_url=opened.enter_context(serving(FOLDER / "crispflow-runs", 0)), trust_env=False, timeout=60
    )
    client.post(path, json=body[0]).raise_for_status()  # the first request loads the model
    return lambda: [client.post(path, json=body).raise_for_status() for _ in range(requests)]


def whole(prepare: Callable[[int], Work]) -> Callable[[int], Work]:
    """The same command as a process of its own."""

    def prepared(size: int) -> Work:
        work = prepare(size)
        assert isinstance(work, partial)
        return partial(measure, [Path(sys.executable).with_name("crispflow"), *work.args], allowed=(0, 3))

    return prepared


CREDIT = ("modelling.models=points", "data.protected=sex", "evaluation.costs={false_positive=1, false_negative=4}")
FEATURES = [
    Feature("`run`", "whole command", 2000, "rows", whole(training(made.plain))),
    Feature("`score`", "whole command", 20_000, "rows", whole(on_batch("score", "--output", "whole.csv"))),
    Feature("`check`, CSV", "command", 20_000, "rows", checking(made.plain)),
    Feature("`check`, untidy CSV", "command", 20_000, "rows", checking(made.untidy)),
    Feature("`check`, texts", "command", 5000, "rows", checking(made.texts)),
    Feature("`check`, Parquet", "command", 20_000, "rows", checking(made.plain, "parquet")),
    Feature("`check`, workbook", "command", 2000, "rows", checking(made.plain, "xlsx")),
    Feature("`check`, JSON Lines", "command", 5000, "rows", checking(made.plain, "jsonl")),
    Feature("`check`, SQLite", "command", 5000, "rows", checking(made.plain, "sqlite")),
    Feature("`run`, bounds for a number", "command", 2000, "rows", training(made.amounts, "evaluation.interval=0.8")),
    Feature("`run`, card, costs and audit", "command", 2000, "rows", training(made.plain, *CREDIT)),
    Feature("`run`, many classes", "command", 20, "classes", training(made.classes)),
    Feature("`run`, many columns", "command", 50, "columns", training(made.wide)),
    Feature("`run`, many levels", "command", 2000, "rows", training(made.levels)),
    Feature("`run`, texts", "command", 2000, "rows", training(made.texts)),
    Feature("`run`, dated sales", "command", 1560, "rows", training(made.sales)),
    Feature("`run`, against a champion", "command", 2000, "rows", contest),
    Feature("`run`, events", "command", 5000, "events", lambda n: partial(command, "run", events_brief(n), *QUICK)),
    Feature("`run`, spells", "command", 500, "spells", lambda n: partial(command, "run", spells_brief(n), *QUICK)),
    Feature(
        "`build`",
        "command",
        20_000,
        "events",
        lambda n: partial(command, "build", events_brief(n), "--output", "b.csv"),
    ),
    Feature("`segment`", "command", 2000, "rows", lambda n: partial(command, "segment", saved(made.plain, n))),
    Feature("`score`", "command", 20_000, "rows", on_batch("score", "--output", "scores.csv")),
    Feature("`score --reasons 3`", "command", 10_000, "rows", on_batch("score", "--output", "r.csv", "--reasons", 3)),
    Feature(
        "`score --top 50 --reasons 3`",
        "command",
        20_000,
        "rows",
        on_batch("score", "--output", "top.csv", "--top", 50, "--reasons", 3),
    ),
    Feature("`score` to a workbook", "command", 2000, "rows", on_batch("score", "--output", "scores.xlsx")),
    Feature(
        "`score` to SQLite", "command", 10_000, "rows", on_batch("score", "--output", "sqlite:///s.db", "--table", "s")
    ),
    Feature("`explain`, row 2,000", "command", 20_000, "rows", on_batch("explain", "--row", 2000)),
    Feature("`monitor`", "command", 20_000, "rows", on_batch("monitor")),
    Feature(
        "`crispflow.run`",
        "Python",
        2000,
        "rows",
        lambda n: partial(crispflow.run, made.plain(n), "y", settings={"modelling.effort": "quick"}, progress=False),
    ),
    Feature("`model.score`", "Python", 20_000, "rows", in_python(made.batch)),
    Feature("`model.score`, 3 reasons", "Python", 10_000, "rows", in_python(made.batch, 3)),
    Feature("`model.score`, texts", "Python", 2000, "rows", in_python(made.texts, 0, made.texts)),
    Feature("`model.score`, texts, 3 reasons", "Python", 2000, "rows", in_python(made.texts, 3, made.texts)),
    Feature("`model.score`, a dict at a time", "Python", 100, "rows", one_by_one),
    Feature("Exported SQL", "DuckDB", 2000, "rows", in_duckdb),
    Feature("Training", "schedule", 2000, "rows", retraining),
    Feature("Scoring", "schedule", 20_000, "rows", partial(scheduled, scoring.score)),
    Feature("Scoring, files of 500 rows", "schedule", 5, "files", partial(scheduled, scoring.score, 500)),
    Feature("Monitoring", "schedule", 20_000, "rows", partial(scheduled, monitoring.monitor)),
    Feature("A row a request", "HTTP", 100, "requests", lambda n: over_http(n, 1)),
    Feature("A row a request, 3 reasons", "HTTP", 50, "requests", lambda n: over_http(n, 1, 3)),
    Feature("One request", "HTTP", 1000, "rows", partial(over_http, 1)),
]


def in_own_process(place: int, size: int, is_timed: bool) -> Measured | None:
    os.chdir(FOLDER)
    server.warm_up = lambda *_: None
    with unrecorded(), opened:
        work = FEATURES[place].prepare(size)
        if not is_timed:
            return None
        start = time.perf_counter()
        found = work()
        seconds = time.perf_counter() - start
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return found if isinstance(found, Measured) else Measured(seconds, peak)


def measured(place: int, size: int) -> Measured:
    """Prepared once beforehand, so that making a table or a model adds nothing to the peak of memory."""
    context = multiprocessing.get_context("fork")  # this process has started no thread
    for is_timed in (False, True):
        with ProcessPoolExecutor(1, context) as pool:
            found = pool.submit(in_own_process, place, size, is_timed).result()
    assert found
    return found


def main() -> None:
    shutil.rmtree(FOLDER, ignore_errors=True)
    FOLDER.mkdir(parents=True)
    print("| Feature | Way in | Usual size | Time, memory | At ten times | Ratio |\n" + "|---" * 6 + "|")
    failed = False
    for place, feature in enumerate(FEATURES):
        title = f"| {feature.name} | {feature.way} | {feature.size:,} {feature.unit} |"
        if sys.argv[1:] and not any(word in title for word in sys.argv[1:]):
            continue
        try:
            usual, large = measured(place, feature.size), measured(place, 10 * feature.size)
        except Exception as error:  # one feature's fault should not cost the figures of the rest
            print(f"{title} failed: {error!r} | | |", flush=True)
            failed = True
            continue
        ratio = large.seconds / usual.seconds
        print(f"{title} {usual} | {large} | {ratio:.1f}{' (too high)' * (ratio > MOST_RATIO)} |", flush=True)
    sys.exit(failed)


if __name__ == "__main__":
    main()
