"""Single rows over HTTP, beside `mlflow models serve`; then Python and HTTP at two sizes.

`uv run python benchmarks/api.py [peer] [sizes]`. Both servers run on loopback with one worker, one after the other.
"""

import json
import os
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from functools import partial
from http.client import HTTPConnection
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import psutil
from compare import PEERS, python_with

from crispflow.data import examples
from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.schemas.brief import Reading
from crispflow.store import load_model
from crispflow.tasks.monitoring.inspection import inspect_source

CREDIT = examples()["credit"].with_suffix(".csv")
SCORE = "/projects/credit/score"
REQUESTS = 1000


@contextmanager
def started(command: Sequence[object]) -> Iterator[tuple[int, Callable[[], float]]]:
    """Gives the server's port, and a function for the CPU seconds that its processes have used."""
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    path = f"{Path(str(command[0])).parent}{os.pathsep}{os.environ['PATH']}"
    environment = os.environ | {"PATH": path, "MLFLOW_DISABLE_TELEMETRY": "true", "DO_NOT_TRACK": "true"}
    words = [*map(str, command), "--host", "127.0.0.1", "--port", str(port)]
    server = psutil.Popen(words, env=environment, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    try:
        while True:
            assert server.poll() is None, f"{words} ended"
            with suppress(OSError), socket.create_connection(("127.0.0.1", port)):
                break
            time.sleep(0.2)
        yield port, lambda: sum(sum(each.cpu_times()[:2]) for each in (server, *server.children(recursive=True)))
    finally:
        for process in (*server.children(recursive=True), server):
            with suppress(psutil.NoSuchProcess):
                process.kill()
        server.wait()


def post_each(port: int, path: str, bodies: Sequence[str]) -> list[float]:
    seconds = []
    with closing(HTTPConnection("127.0.0.1", port)) as connection:
        for body in bodies:
            start = time.perf_counter()
            connection.request("POST", path, body.encode(), {"Content-Type": "application/json"})
            answer = connection.getresponse()
            content = answer.read()
            assert answer.status == 200, content
            seconds.append(time.perf_counter() - start)
    return seconds


def load_test(name: str, command: Sequence[object], path: str, bodies: list[str]) -> None:
    with started(command) as (port, cpu):
        post_each(port, path, bodies[:50])
        for clients in (1, 4):
            used, start = cpu(), time.perf_counter()
            with ThreadPoolExecutor(clients) as pool:
                shares = [bodies[first::clients] for first in range(clients)]
                seconds = np.concatenate(list(pool.map(partial(post_each, port, path), shares)))
            rate, (median, slow) = len(bodies) / (time.perf_counter() - start), 1000 * np.quantile(seconds, [0.5, 0.99])
            print(
                f"{name}, {clients} at a time: {rate:.0f} requests a second, median {median:.1f} ms, "
                f"99th percentile {slow:.1f} ms, server CPU {1000 * (cpu() - used) / len(bodies):.1f} ms a request"
            )


def cpu_ms(call: Callable[[], Any], times: int = 3) -> float:
    """The median, after one call that is not counted."""
    call()
    seconds = []
    for _ in range(times):
        start = time.process_time()
        call()
        seconds.append(time.process_time() - start)
    return 1000 * float(np.median(seconds))


def records(frame: pd.DataFrame) -> list[dict[str, Any]]:
    return json.loads(frame.to_json(orient="records"))


def beside_mlflow(api: list[object], rows: pd.DataFrame, scratch: Path) -> None:
    python = python_with("mlflow", ["mlflow", "scikit-learn"], compiled=False)
    quiet = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    subprocess.run([python, PEERS / "api_mlflow.py", CREDIT, scratch / "mlflow"], check=True, env=quiet, cwd=scratch)
    # The pipeline cannot take a null in a row that comes alone.
    single = records(rows.dropna().sample(REQUESTS, random_state=0))
    load_test("crispflow api", api, SCORE, list(map(json.dumps, single)))
    serve = [python.with_name("mlflow"), "models", "serve", "-m", scratch / "mlflow", "--env-manager", "local"]
    load_test(
        "mlflow models serve", serve, "/invocations", [json.dumps({"dataframe_records": [row]}) for row in single]
    )


def at_two_sizes(api: list[object], rows: pd.DataFrame, workspace: Path) -> None:
    model, single = load_model(workspace / "credit"), iter(records(rows))
    print(f"load_model ({model.result.chosen}): {cpu_ms(lambda: load_model(workspace / 'credit')):.0f} ms of CPU")
    print(f"score, one dict: {cpu_ms(lambda: model.score(next(single)), REQUESTS):.2f} ms")
    print(f"score, one dict with 3 reasons: {cpu_ms(lambda: model.score(next(single), 3), 100):.2f} ms")
    print(f"score, a DataFrame of one row: {cpu_ms(partial(model.score, rows.head(1)), 100):.2f} ms")
    for size in (10_000, 100_000):
        batch = rows.sample(size, replace=True, random_state=0)
        batch.to_csv(usual := workspace / "usual.csv", index=False)
        batch.assign(Income=batch.Income * 0.7, Amount=batch.Amount * 1.3).to_csv(moved := workspace / "moved.csv")
        calls = {"score": partial(model.score, batch)} | {
            f"monitor ({path.stem})": partial(inspect_source, model, Reading(source=path)) for path in (usual, moved)
        }
        print(f"{size:,} rows:", ", ".join(f"{name} {cpu_ms(call):.0f} ms" for name, call in calls.items()))
    with started(api) as (port, cpu):
        for size in (1000, 10_000):
            used = cpu()
            post_each(port, SCORE, [json.dumps(records(rows.sample(size, replace=True, random_state=0)))] * 5)
            print(f"HTTP, {size:,} rows in a request: {200 * (cpu() - used):.0f} ms of the server's CPU")
    with unrecorded():
        crisp_dm(examples()["retail"], workspace=workspace)
    retail = load_model(workspace / "retail", "latest")
    keys = iter(retail.score(as_of="2011-09-01").customer_id)
    one_key = cpu_ms(lambda: retail.score({"customer_id": next(keys)}, as_of="2011-09-01"), 100)
    print(f"score, one dict with events (retail): {one_key:.1f} ms")


def main() -> None:
    parts, rows = sys.argv[1:] or ["peer", "sizes"], pd.read_csv(CREDIT).drop(columns="Status")
    with tempfile.TemporaryDirectory() as scratch:
        workspace = Path(scratch) / "runs"
        with unrecorded():
            crisp_dm(examples()["credit"], workspace=workspace)
        api: list[object] = [Path(sys.executable).with_name("crispflow"), "api", "--workspace", workspace]
        if "peer" in parts:
            beside_mlflow(api, rows, Path(scratch))
        if "sizes" in parts:
            at_two_sizes(api, rows, workspace)


if __name__ == "__main__":
    main()
