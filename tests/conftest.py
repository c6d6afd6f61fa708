import gc
import json
import os
import shutil
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import closing
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from filelock import FileLock

# Set before Prefect is imported, so that no test can reach a developer's own server or history.
HOME = tempfile.TemporaryDirectory(prefix="crispflow-tests-", ignore_cleanup_errors=True)
for name in [name for name in os.environ if name.startswith("PREFECT_")]:
    del os.environ[name]
os.environ |= {"PREFECT_HOME": HOME.name, "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL"}
os.environ |= {"OMP_NUM_THREADS": "1", "OPENBLAS_NUM_THREADS": "1"}  # the test processes already fill two cores
# No test waits five seconds for the server to write down its events and task runs.
for service in ("EVENT_PERSISTER", "TASK_RUN_RECORDER"):
    os.environ[f"PREFECT_SERVER_SERVICES_{service}_FLUSH_INTERVAL"] = "1"
os.environ["CRISPFLOW_KEEP_SERVER"] = "0"
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)  # or each command that a test starts would compile the package anew

import crispflow.tasks  # noqa: E402, F401 - turns telemetry off

gc.set_threshold(100_000)  # as the command does: nearly all that the libraries allocate stays alive

COMMAND = str(Path(sys.executable).with_name("crispflow"))


@pytest.fixture(scope="session")
def give_database():
    """Gives a Prefect home an empty database. Making one takes seconds, so that is done once for each release."""
    empty = Path(__file__).parents[1] / ".pytest_cache" / f"prefect-{version('prefect')}.db"
    empty.parent.mkdir(exist_ok=True)
    with FileLock(f"{empty}.lock"), tempfile.TemporaryDirectory() as home:
        if not empty.exists():
            script = "from crispflow.flows.server import Server; server = Server(); server.address; server.stop()"
            subprocess.run([sys.executable, "-c", script], env={**os.environ, "PREFECT_HOME": home}, check=True)
            with closing(sqlite3.connect(Path(home, "prefect.db"))) as made:
                made.execute("vacuum into ?", [f"{home}/empty.db"])
            shutil.copy(f"{home}/empty.db", f"{empty}.new")
            Path(f"{empty}.new").replace(empty)

    def give(home):
        Path(home).mkdir(exist_ok=True)
        if not Path(home, "prefect.db").exists():
            shutil.copy(empty, Path(home, "prefect.db"))

    return give


@pytest.fixture(scope="session")
def server(give_database):
    """The one real Prefect server that the tests share."""
    from crispflow.flows.server import Server, using

    give_database(HOME.name)
    running = Server()
    os.environ["PREFECT_API_URL"] = f"{running.address}/api"
    with using(running):
        yield running
    running.stop()


@pytest.fixture(scope="session")
def brief_of():
    from crispflow.schemas.brief_file import build_brief, parse_setting

    def build(target, *settings):
        values = {"name": "made-up", "data": {"source": "made-up.csv", "target": target}}
        return build_brief(values, map(parse_setting, settings))

    return build


@pytest.fixture
def run(server, brief_of, tmp_path):
    """The real lifecycle on a frame, at quick effort unless a setting says otherwise."""
    from crispflow.flows import crisp_dm

    def lifecycle(frame, target, *settings):
        return crisp_dm(brief_of(target, "modelling.effort=quick", *settings), table=frame, workspace=tmp_path / "runs")

    return lifecycle


@pytest.fixture
def bare_run(brief_of, tmp_path):
    """As `run`, with the flows as plain functions, for tests that do not look at Prefect."""
    from crispflow.flows import crisp_dm
    from crispflow.flows.phase import unrecorded

    def lifecycle(frame, target, *settings):
        with unrecorded():
            return crisp_dm(brief_of(target, "modelling.effort=quick", *settings), frame, tmp_path / "runs")

    return lifecycle


@pytest.fixture
def no_pauses(monkeypatch):
    """A source that is down is tried again as often as ever, but at once."""
    from crispflow.tasks.source import RETRIED

    monkeypatch.setitem(RETRIED, "retry_delay_seconds", 0)


@pytest.fixture(scope="session")
def evaluated(brief_of):
    """The first five phases, for tests that need many runs and no server."""
    from crispflow.flows.phase import unrecorded
    from crispflow.flows.phases import business_understanding, data_understanding, up_to_the_decision
    from crispflow.selection.threads import single_threaded_algebra

    def evaluate(frame, target, *settings):
        brief = brief_of(target, "modelling.effort=quick", "compute.workers=1", *settings)
        with unrecorded(), single_threaded_algebra():
            return up_to_the_decision(brief, business_understanding(brief), data_understanding(brief, frame))

    return evaluate


@pytest.fixture(scope="session")
def reported(evaluated, tmp_path_factory):
    """All six phases with no server, as the report's data. The version is stored beside `.result.report`."""
    from crispflow.flows.phase import unrecorded
    from crispflow.flows.phases import deployment
    from crispflow.store import Project
    from crispflow.store.fingerprints import table_fingerprint

    def report(frame, target, *settings, workspace=None):
        run = evaluated(frame, target, *settings)
        project = Project.at(workspace or tmp_path_factory.mktemp("runs"), run.brief.project)
        fingerprint = table_fingerprint(run.understanding.split.all_rows.table)
        with unrecorded():
            return deployment(run.brief, run, project, fingerprint, time.monotonic())

    return report


@pytest.fixture(scope="session")
def model_of(reported):
    from crispflow.store import load_model

    return lambda *args, **kwargs: load_model(Path(reported(*args, **kwargs).result.report).parent)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)


@pytest.fixture
def cli(capsys, tmp_path, monkeypatch):
    """The command, in this process and in an empty folder. Ask for `server` too if it runs a flow."""
    from crispflow.cli import main

    monkeypatch.chdir(tmp_path)

    def call(*words):
        capsys.readouterr()
        return Ran(main([str(word) for word in words]), *capsys.readouterr())

    return call


@pytest.fixture
def bare_cli(cli, monkeypatch):
    """The command with its flows as plain functions, for tests that do not look at Prefect."""
    from crispflow.flows.phase import unrecorded

    monkeypatch.setattr("crispflow.flows.server.warm_up", lambda *_: None)

    def call(*words):
        with unrecorded():
            return cli(*words)

    return call


@pytest.fixture
def shell(tmp_path):
    """The installed command, as a process of its own."""

    def call(*words, **options):
        done = subprocess.run([COMMAND, *map(str, words)], capture_output=True, text=True, cwd=tmp_path, **options)
        return Ran(done.returncode, done.stdout, done.stderr)

    return call


@pytest.fixture(scope="session")
def loans():
    """Made-up loans in which income, debt and housing drive `status`, and `noise` does not."""

    def make(rows=900, seed=0):
        random = np.random.default_rng(seed)
        frame = pd.DataFrame(
            {
                "income": random.lognormal(7.5, 0.4, rows).round(2),
                "debt": random.normal(30, 10, rows).round(1),
                "housing": random.choice(["Own", "Rent", "Family"], rows, p=[0.5, 0.3, 0.2]),
                "noise": random.normal(size=rows).round(3),
            }
        )
        risk = -2.5 * (np.log(frame.income) - 7.5) + 0.1 * (frame.debt - 30) + 1.2 * (frame.housing == "Rent") - 1.2
        return frame.assign(status=np.where(random.logistic(size=rows) < risk, "bad", "good"))

    return make


@pytest.fixture
def closed_port():
    """A port that we hold on loopback and do not listen on."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield held.getsockname()[1]


@pytest.fixture(scope="session")
def api(server):
    """POST to the shared server's REST API."""
    import httpx

    return lambda path, **body: httpx.post(f"{server.address}/api{path}", json=body).raise_for_status().json()


@pytest.fixture(scope="session")
def eventually():
    def wait(condition, seconds=60):
        deadline = time.monotonic() + seconds
        while not (found := condition()):
            assert time.monotonic() < deadline, "it did not happen in time"
            time.sleep(0.25)
        return found

    return wait
