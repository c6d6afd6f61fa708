"""`crispflow serve` as a process of its own, on loopback ports of its own."""

import json
import os
import socket
import subprocess
import sys
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path

import httpx
import psutil
import pytest

COMMAND = Path(sys.executable).with_name("crispflow")
PATIENCE = 400  # seconds, for a machine that is busy with other work


class Home:
    """A Prefect history of its own, and an environment in which no server is configured."""

    def __init__(self, folder):
        self.folder = folder
        kept = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
        self.environment = {**kept, "PREFECT_HOME": str(folder)}

    def processes(self):
        """Those that were started with it. They are looked for by that, since a kept server has no parent."""
        found = []
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.environ().get("PREFECT_HOME") == str(self.folder):
                    found.append(process)
        return found

    def close(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()


@pytest.fixture
def bare_home(tmp_path):
    yield (home := Home(tmp_path / "home"))
    home.close()


@pytest.fixture
def own_home(bare_home, give_database):
    give_database(bare_home.folder)
    return bare_home


class Listener(HTTPServer):
    """On loopback. It keeps the body of each POST, and answers with `status`."""

    def __init__(self, status):
        self.received, listener = [], self

        class Handler(BaseHTTPRequestHandler):
            def do_POST(self):
                listener.received.append(self.rfile.read(int(self.headers.get("Content-Length", 0))))
                self.do_GET()

            def do_GET(self):
                self.send_response(status)
                self.end_headers()

            def log_message(self, *_):
                pass

        super().__init__(("127.0.0.1", 0), Handler)
        self.address = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, daemon=True).start()


@pytest.fixture(scope="session")
def listener():
    return Listener


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


class Served:
    def __init__(self, folder):
        self.folder, self.home, self.proxy = folder, Home(folder / "home"), Listener(502)
        kept = {name: value for name, value in self.home.environment.items() if not name.lower().endswith("_proxy")}
        self.environment = kept | {
            "HTTP_PROXY": self.proxy.address,
            "PREFECT_RUNNER_POLL_FREQUENCY": "1",
            "PREFECT_SERVER_DEPLOYMENTS_CONCURRENCY_SLOT_WAIT_SECONDS": "1",
            "PREFECT_SERVER_REGISTER_BLOCKS_ON_START": "false",
        }
        self.port, self.api_port = free_port(), free_port()
        self.address = f"http://127.0.0.1:{self.port}"

    def start(self, *briefs):
        command = [COMMAND, "serve", *briefs, "--port", str(self.port), "--api-port", str(self.api_port), "--json"]
        self.process = subprocess.Popen(command, cwd=self.folder, env=self.environment, stdout=subprocess.PIPE)
        lines = []
        while not lines or lines[-1].rstrip() != b"}":
            lines.append(self.process.stdout.readline())
            assert lines[-1], "serve ended before it was ready"
        self.printed = json.loads(b"".join(lines))

    def post(self, path, body):
        answer = httpx.post(f"{self.address}/api{path}", json=body, timeout=PATIENCE, trust_env=False)
        return answer.raise_for_status().content and answer.json()

    def runs(self, *states):
        return self.post("/flow_runs/filter", {"flow_runs": {"state": {"name": {"any_": states}}}})

    def deployment(self, name):
        return self.post("/deployments/filter", {"deployments": {"name": {"any_": [name]}}})[0]


@pytest.fixture(scope="module")
def site_to_serve(tmp_path_factory, give_database):
    served = Served(tmp_path_factory.mktemp("served"))
    give_database(served.home.folder)
    yield served
    served.home.close()


@pytest.fixture(scope="session")
def doubtful(loans):
    """Loans with a column that raises one question."""

    def make(seed=1):
        rows = loans(seed=seed)
        return rows.assign(chased=(rows.status == "bad") & (rows.index % 10 < 7))

    return make
