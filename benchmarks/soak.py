"""Serve a project while batches arrive badly and `serve` is killed: is each batch scored once, at a steady cost?

python benchmarks/soak.py [--batches 220] [--kills 20] [--seed 0]

Each batch has ids of its own, so its rows can be counted across all score files. Exits with 1 if anything is amiss.
"""

import argparse
import hashlib
import os
import random
import socket
import subprocess
import sys
import tempfile
import threading
import time
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

import httpx
import numpy as np
import pandas as pd
import psutil

from crispflow.flows import score
from crispflow.flows.phase import unrecorded
from crispflow.store import Project, load_model

COMMAND = Path(sys.executable).with_name("crispflow")
ROWS = 200
BRIEF = """
[data]
source = "loans.csv"
target = "status"
id = ["id"]
[modelling]
models = ["linear"]
effort = "quick"
[schedule]
score = "* * * * * */20"
batch = "new/*.csv"
"""


def loans(name: str, rows: int, seed: int) -> pd.DataFrame:
    chance = np.random.default_rng(seed)
    income, debt = chance.normal(2000, 400, rows).round(2), chance.normal(30, 10, rows).round(1)
    bad = chance.logistic(size=rows) < (2000 - income) / 300 + (debt - 30) / 8 - 1
    ids = [f"{name}-{row}" for row in range(rows)]
    return pd.DataFrame({"id": ids, "income": income, "debt": debt, "status": np.where(bad, "bad", "good")})


def until(condition: Callable[[], object], seconds: float = 1200) -> None:
    deadline = time.monotonic() + seconds
    while not condition():
        if time.monotonic() > deadline:
            sys.exit("Stuck: the schedules no longer make progress.")
        time.sleep(1)


class Site:
    def __init__(self, folder: Path, seed: int) -> None:
        self.folder, self.new, self.project = folder, folder / "new", Project(folder / "runs/loans")
        self.chance, self.delivered, self.ways = random.Random(seed), [], Counter()
        self.stalled: list[tuple[Path, bytes]] = []
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
        self.environment |= {"PREFECT_HOME": str(folder / "home"), "PREFECT_RUNNER_POLL_FREQUENCY": "2"}
        self.environment["PREFECT_SERVER_REGISTER_BLOCKS_ON_START"] = "false"  # seconds at each start, and unused here
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.new.mkdir()
        (folder / "loans.toml").write_text(BRIEF)
        loans("past", 900, 0).to_csv(folder / "loans.csv", index=False)
        subprocess.run(self._command("run"), cwd=folder, env=self.environment, check=True, capture_output=True)

    def _command(self, *words: str) -> list[str]:
        return [str(COMMAND), *words, "loans.toml", "--workspace", "runs"]

    def start(self) -> None:
        command = self._command("serve", "--port", str(self.port))
        self.serve = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE, text=True)
        if not any("Ctrl-C" in line for line in self.serve.stdout):
            sys.exit("serve did not start.")

    def post(self, path: str, **body: object) -> list[dict]:
        return httpx.post(f"http://127.0.0.1:{self.port}/api{path}", json=body, timeout=300, trust_env=False).json()

    def runs(self, *types: str) -> list[dict]:
        return self.post("/flow_runs/filter", flow_runs={"state": {"type": {"any_": types}}})

    def processes(self) -> list[psutil.Process]:
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("PREFECT_HOME") == self.environment["PREFECT_HOME"]:
                    found.append(process)
        return found

    def retrain(self) -> None:
        loans("past", 900, len(self.delivered)).to_csv(self.folder / "next", index=False)
        (self.folder / "next").replace(self.folder / "loans.csv")
        [train] = self.post("/deployments/filter", deployments={"name": {"any_": ["loans-train"]}})
        self.post(f"/deployments/{train['id']}/create_flow_run")

    def deliver(self, whole: bool = False) -> None:
        """One more batch: whole, stalled inside a row or between two, or in the place of a file that was taken in."""
        self.delivered.append(name := f"b{len(self.delivered):04}")
        content = loans(name, ROWS, len(self.delivered)).to_csv(index=False).encode()
        way = "whole" if whole else self.chance.choice(["whole", "whole", "cut in a row", "cut between rows", "over"])
        path = self.new / f"{name}.csv"
        if way == "over" and (taken := self.taken_in()):
            path, way = self.chance.choice(taken), "replacing another"
        elif way.startswith("cut"):
            cut = content.index(b"\n", len(content) // 2) + (1 if way == "cut between rows" else 8)
            self.stalled.append((path, content[cut:]))
            content = content[:cut]
        self.ways["whole" if way == "over" else way] += 1
        path.write_bytes(content)

    def finish_copies(self) -> None:
        while self.stalled:
            path, rest = self.stalled.pop()
            with path.open("ab") as file:
                file.write(rest)

    def finished(self) -> list[Path]:
        return sorted(set(self.new.iterdir()) - {path for path, _ in self.stalled})

    def taken_in(self) -> list[Path]:
        """A file that is taken away before any run has seen it was never a batch, so only these are."""
        inbox = self.project.folder / ".inbox/score"
        known = {path.name for path in inbox.glob("*/*")}
        return [path for path in self.finished() if hashlib.sha256(path.read_bytes()).hexdigest()[:12] in known]

    def meddle(self, stop: threading.Event) -> None:
        """Rename files, and move away those that wait to be scored, while runs are at work."""
        while not stop.wait(0.5):
            if files := self.finished():
                self.chance.choice(files).rename(self.new / f"{self.chance.getrandbits(48):x}.csv")
                self.ways["renamed"] += 1
            if self.chance.random() < 0.05 and (taken := self.taken_in()):
                self.chance.choice(taken).rename(self.folder / "archived")
                self.ways["moved away"] += 1

    def times_scored(self) -> Counter[str]:
        ids: Counter[str] = Counter()
        for path in self.project.folder.glob("scores/*.csv"):
            with suppress(FileNotFoundError):
                ids.update(pd.read_csv(path).id)
        return ids

    def cost_of_a_run(self) -> float:
        """Processor seconds to find and score one new batch among all that are there. Start-up is always the same."""
        seconds = []
        for _ in range(6):
            self.deliver(whole=True)
            time.sleep(2.1)
            before = time.process_time()
            with unrecorded():
                score(str(self.folder / "loans.toml"), str(self.folder / "runs"))
            seconds.append(time.process_time() - before)
        return float(np.median(seconds[1:]))


def kill_during_work(site: Site, kill: int) -> str:
    """In turn: at any moment, while batches are being scored, and with every process at once as in a power cut."""
    stop = threading.Event()
    (meddler := threading.Thread(target=site.meddle, args=(stop,))).start()
    if kill % 3:
        done = len(site.times_scored()) // ROWS
        wanted = site.chance.randint(done + 1, max(done + 1, len(site.delivered) - len(site.stalled)))
        until(lambda: len(list(site.project.folder.glob("scores/*.csv"))) >= wanted)
    time.sleep(site.chance.uniform(0, 1 if kill % 3 else 40))
    victims = site.processes() if kill % 3 == 2 else [site.serve]
    for process in victims:
        with suppress(psutil.NoSuchProcess):
            process.kill()
    site.serve.wait()
    stop.set()
    meddler.join()
    return "everything" if kill % 3 == 2 else "serve"


def soak(site: Site, batches: int, kills: int) -> dict[str, bool]:
    first, killed, stored = site.cost_of_a_run(), Counter(), set()
    for kill in range(kills):
        site.start()
        site.finish_copies()
        while len(site.delivered) < 6 + batches * (kill + 1) / kills:
            site.deliver()
        if kill % 5 == 1:
            site.retrain()
        killed[kill_during_work(site, kill)] += 1
        stored |= set(site.project.versions())
        print(f"kill {kill + 1}: {len(site.times_scored()) // ROWS} of {len(site.delivered)} scored", flush=True)
    site.start()
    site.finish_copies()
    until(lambda: len(site.times_scored()) >= ROWS * len(site.delivered))
    for deployment in site.post("/deployments/filter"):
        site.post(f"/deployments/{deployment['id']}/pause_deployment")
    until(lambda: not site.runs("PENDING", "RUNNING", "CANCELLING", "SCHEDULED"))
    crashed, failed, scheduled = len(site.runs("CRASHED")), site.runs("FAILED"), len(site.delivered) - 6
    site.serve.terminate()
    site.serve.wait()
    last, counts, versions = site.cost_of_a_run(), site.times_scored(), site.project.versions()
    leftovers = [
        path for pattern in ("*.part", ".unfinished-*", "waiting/*") for path in site.project.folder.rglob(pattern)
    ]
    print(f"\n{scheduled} scheduled batches. Files: {dict(site.ways)}. Kills: {dict(killed)}.")
    print(f"{crashed} runs marked crashed; versions {versions}; {len(list(site.new.iterdir()))} files in the folder.")
    print(f"Processor time to find and score one batch: {first:.3f} s at first, {last:.3f} s at the end.")
    return {
        "Every row is scored exactly once": set(counts.values()) == {1} and len(counts) == ROWS * len(site.delivered),
        "No batch is rejected": not list(site.project.folder.glob("scores/*.txt")),
        "No run failed": not failed,
        "No version is lost": stored <= {load_model(site.project.folder, version).version for version in versions},
        "Nothing is left over": not leftovers,
        "No process lives on": not site.processes(),
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, default in (("--batches", 220), ("--kills", 20), ("--seed", 0)):
        parser.add_argument(name, type=int, default=default)
    options = parser.parse_args()
    site = Site(Path(tempfile.mkdtemp(prefix="crispflow-soak-")), options.seed)
    print(f"Working in {site.folder}", flush=True)
    try:
        checks = soak(site, options.batches, options.kills)
    finally:
        for process in site.processes():
            process.kill()
    for claim, holds in checks.items():
        print(f"{'yes' if holds else 'NO ':4}{claim}")
    return int(not all(checks.values()))


if __name__ == "__main__":
    sys.exit(main())
