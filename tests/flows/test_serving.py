"""`crispflow serve` as a process of its own. The tests of one served project share it, and follow one another."""

import json
import os
import shutil
import signal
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
from filelock import FileLock
from playwright.sync_api import expect, sync_playwright
from prefect.automations import Automation
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.client.orchestration import get_client
from prefect.events import Event, EventTrigger, SendNotification
from prefect.settings import temporary_settings

from crispflow.flows import crisp_dm
from crispflow.flows.phase import table_flow, unrecorded
from crispflow.flows.recovery import end_killed_runs
from crispflow.flows.server import Server

COMMAND = Path(sys.executable).with_name("crispflow")
PATIENCE = 400  # seconds, for a machine that is busy with other work
BRIEF = """
[data]
source = "loans.csv"
target = "status"
[modelling]
models = ["linear"]
effort = "quick"
[evaluation]
weights = { stability = 6, training = 1, validation = 7 }
[schedule]
train = "0 3 1 1 *"
timezone = "Europe/London"
batch = "new/*.csv"
"""
PHASES = ["business understanding", "data understanding", "data preparation", "modelling", "evaluation", "deployment"]


def processes_under(home):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get("PREFECT_HOME") == str(home):
                found.append(process)
    return found


def apart(folder):
    """An environment with no server configured, and a Prefect history of its own."""
    kept = {name: value for name, value in os.environ.items() if name != "PREFECT_API_URL"}
    return {**kept, "PREFECT_HOME": str(folder / "home")}


@pytest.fixture
def own_home(tmp_path):
    yield apart(tmp_path)
    for process in processes_under(tmp_path / "home"):
        process.kill()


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


class Served:
    def __init__(self, folder):
        self.folder, self.webhook, self.proxy = folder, Listener(200), Listener(502)
        self.project_lock = FileLock(folder / "crispflow-runs/loans/.lock")
        kept = {name: value for name, value in apart(folder).items() if not name.lower().endswith("_proxy")}
        self.environment = {**kept, "HTTP_PROXY": self.proxy.address, "PREFECT_RUNNER_POLL_FREQUENCY": "2"}
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.address = f"http://127.0.0.1:{self.port}"

    def start(self, schedule=""):
        (self.folder / "loans.toml").write_text(BRIEF + schedule)
        command = [COMMAND, "serve", "loans.toml", "--port", str(self.port), "--json"]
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

    def deployment(self, job):
        return self.post("/deployments/filter", {"deployments": {"name": {"any_": [f"loans-{job}"]}}})[0]


@pytest.fixture(scope="module")
def served(tmp_path_factory, loans):
    served = Served(folder := tmp_path_factory.mktemp("served"))
    (folder / "new").mkdir()
    (folder / "loans.toml").write_text(BRIEF)
    loans().to_csv(folder / "loans.csv", index=False)
    with unrecorded():
        crisp_dm(folder / "loans.toml", workspace=folder / "crispflow-runs")
    served.start()
    yield served
    for process in processes_under(folder / "home"):
        process.kill()


def test_serve_prints_its_address_and_next_runs(served):
    next_runs = {job["name"]: job["next_run"] for job in served.printed["deployments"]}
    assert (served.printed["ui"], list(next_runs)) == (served.address, ["loans-train", "loans-score", "loans-monitor"])
    assert next_runs["loans-train"].endswith("-01-01T03:00:00+00:00")


@pytest.mark.parametrize("workspace", ["crispflow-runs", "another"])
def test_a_second_serve_of_the_project_is_refused(served, cli, workspace):
    with temporary_settings({"home": served.folder / ("home" if workspace == "another" else "other-home")}):
        ran = cli("serve", served.folder / "loans.toml", "--workspace", served.folder / workspace)
    assert (ran.status, "already serving loans" in ran.err, served.deployment("train")["paused"]) == (2, True, False)


def test_each_alert_reaches_a_webhook_and_one_during_training_waits_its_turn(served, loans, eventually):
    with temporary_settings({"api.url": f"{served.address}/api"}):
        body = {"title": "{{subject}}", "text": "{{body}}"}
        channel = CustomWebhookNotificationBlock(name="chat", url=served.webhook.address, json_data=body).save("alerts")
        notify = SendNotification(
            block_document_id=channel,
            subject="{{ event.resource.name }}: alert on {{ event.payload.batch }}",
            body="{{ event.payload.alerts | join(' ') }}",
        )
        Automation(name="Tell", trigger=EventTrigger(expect={"crispflow.model.alert"}), actions=[notify]).create()
    loans(seed=1).to_csv(served.folder / "loans.csv", index=False)
    for seed, name in enumerate(("june", "july"), start=2):
        loans(500, seed).assign(debt=None).to_csv(served.folder / f"new/{name}.csv", index=False)
    served.post(f"/deployments/{served.deployment('monitor')['id']}/create_flow_run", {})
    eventually(lambda: len(list(served.folder.glob("crispflow-runs/loans/monitoring/0*"))) == 2, PATIENCE)
    served.project_lock.acquire()  # the retraining cannot store its version, and so stays under way

    eventually(lambda: len(served.webhook.received) == 2, PATIENCE)
    told = sorted((sent["title"], "debt" in sent["text"]) for sent in map(json.loads, served.webhook.received))
    assert told == [("loans: alert on july.csv", True), ("loans: alert on june.csv", True)]
    eventually(lambda: "loans: deployment" in [run["name"] for run in served.runs("Running")], PATIENCE)
    alert = {"event": "crispflow.model.alert", "resource": {"prefect.resource.id": "crispflow.project.loans"}}
    served.post("/events", [Event(**alert).model_dump(mode="json")])
    eventually(lambda: served.runs("AwaitingConcurrencySlot"), PATIENCE)
    assert (served.runs("Cancelled"), served.proxy.received) == ([], [])


def test_after_a_kill_a_restart_ends_the_dead_runs_and_retrains(served, eventually):
    under_way = {run["id"] for run in served.runs("Running")}
    assert len(under_way) == 2, "the training of the test before, and its last phase"
    runs = [child for child in psutil.Process(served.process.pid).children() if "prefect.engine" in child.cmdline()]
    served.process.kill()
    eventually(lambda: runs and not set(runs) & set(processes_under(served.folder / "home")), PATIENCE)
    served.project_lock.release()
    (leftover := served.folder / f"crispflow-runs/loans/scores/.{'0' * 32}.part").parent.mkdir()
    leftover.touch()
    served.start()
    assert ({run["id"] for run in served.runs("Crashed")}, leftover.exists()) == (under_way, False)
    tasks = served.post("/task_runs/filter", {"flow_runs": {"id": {"any_": list(under_way)}}})
    assert "Running" not in {task["state_name"] for task in tasks}
    [retrained] = eventually(lambda: served.runs("Go"), PATIENCE)
    assert retrained["name"].startswith("loans v2: go")


def test_the_ui_gives_the_verdict_the_report_and_the_briefs_weights(served):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    expect.set_options(timeout=PATIENCE * 1000)
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1400, "height": 2000})
        page.set_default_timeout(PATIENCE * 1000)
        page.route(lambda url: not url.startswith(served.address), lambda route: route.abort())
        page.goto(f"{served.address}/v2/runs")
        expect(page.get_by_text("loans v1: alert on 2 batches")).to_be_visible()
        page.get_by_text("loans v2: go").click()
        page.get_by_text("Subflow Runs", exact=True).last.click()
        for phase in PHASES:
            expect(page.get_by_text(f"loans: {phase}").first).to_be_visible()
        page.get_by_text("Artifacts", exact=True).last.click()
        page.get_by_text("Report of version 2").click()
        expect(page.get_by_text("ROC AUC").first).to_be_visible()
        page.goto(f"{served.address}/v2/deployments/deployment/{served.deployment('train')['id']}/run")
        expect(page.get_by_text("Explainability").first).to_be_visible()
        fields = page.eval_on_selector_all("input", "inputs => inputs.map(input => input.value)")
    assert [value for value in fields if value.isdigit()] == ["6", "1", "7", "0"]


def test_a_schedule_fires_by_itself_and_a_stop_during_its_run_leaves_nothing(served, eventually):
    [server] = [child for child in psutil.Process(served.process.pid).children() if str(served.port) in child.cmdline()]
    server.kill()
    assert served.process.wait(PATIENCE) == 1, "serve ends with its server, for a supervisor to start it again"
    served.start('score = "* * * * * */15"')
    assert eventually(lambda: served.runs("Rejected"), PATIENCE)[0]["name"] == "loans v2: rejected 2 batches"
    assert any(run["auto_scheduled"] for run in eventually(lambda: served.runs("Submitting", "Running"), PATIENCE))
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(PATIENCE) == 0
    assert processes_under(served.folder / "home") == []


@pytest.mark.parametrize(
    ("schedule", "message"),
    [('train = "every monday"', "not a cron schedule"), ('score = "0 6 * * *"', "need schedule.batch")],
)
def test_a_bad_schedule_is_refused_before_anything_starts(cli, tmp_path, schedule, message):
    (tmp_path / "b.toml").write_text(f'[data]\nsource = "a.csv"\ntarget = "y"\n[schedule]\n{schedule}')
    ran = cli("serve", "b.toml")
    assert (ran.status, message in ran.err) == (2, True)


def test_a_taken_port_is_named(shell, own_home):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        ran = shell("serve", "credit", "--port", taken.getsockname()[1], env=own_home, timeout=PATIENCE)
    assert (ran.status, "--port" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("status", "cause"), [(None, "does not answer"), (401, "wants a login"), (404, "ends in /api")]
)
def test_a_configured_server_that_cannot_be_used_is_named(cli, closed_port, status, cause):
    address = Listener(status).address if status else f"http://127.0.0.1:{closed_port}"
    with temporary_settings({"api.url": f"{address}/api"}):
        ran = cli("run", "weather")
    assert (ran.status, cause in ran.err, "Traceback" in ran.err) == (2, True, False)


@pytest.mark.parametrize(("file", "cause"), [("home", "Set PREFECT_HOME"), ("home/prefect.db", "Move it away")])
def test_a_prefect_home_that_cannot_be_used_is_named(shell, own_home, tmp_path, file, cause):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("Not what Prefect expects here. " * 100)
    ran = shell("run", "weather", env=own_home, timeout=PATIENCE)
    assert (ran.status, cause in ran.err, "Traceback" in ran.err) == (2, True, False)


def test_a_run_by_hand_that_was_killed_is_marked_crashed_and_a_living_one_is_not(server, api, monkeypatch):
    script = """
import os
from crispflow.flows.phase import table_flow
table_flow("killed by hand")(lambda: os.kill(os.getpid(), 9))()
"""
    assert subprocess.run([sys.executable, "-c", script]).returncode == -signal.SIGKILL
    monkeypatch.setattr("crispflow.flows.liveness.LOCKING_SECONDS", 0)

    @table_flow("alive by hand")
    def sweep():
        end_killed_runs(get_client(sync_client=True))
        runs = api("/flow_runs/filter", flows={"name": {"like_": "by hand"}}, sort="START_TIME_ASC")
        return [run["state_name"] for run in runs]

    assert sweep() == ["Crashed", "Running"]


def test_on_windows_the_server_is_out_of_reach_of_ctrl_c(monkeypatch):
    monkeypatch.setattr(subprocess, "CREATE_NEW_PROCESS_GROUP", 0x200, raising=False)
    monkeypatch.setattr(subprocess, "Popen", lambda *_, creationflags, **__: creationflags)
    assert Server().process == 0x200


def test_a_temporary_server_that_has_died_is_replaced_and_its_history_stays(own_home, tmp_path):
    script = """
import psutil
from prefect.client.orchestration import get_client
from crispflow.flows.phase import table_flow

count_runs = table_flow("count")(lambda: len(get_client(sync_client=True).read_flow_runs()))
print(count_runs())
[server] = psutil.Process().children()
server.kill()
while server.status() != psutil.STATUS_ZOMBIE or server.num_threads() > 1:
    pass
print(count_runs())
"""
    (tmp_path / "twice.py").write_text(script)
    environment = {**own_home, "PREFECT_SERVER_API_AUTH_STRING": "ann:secret"}
    ran = subprocess.run([sys.executable, tmp_path / "twice.py"], env=environment, capture_output=True, text=True)
    assert (ran.stdout.split(), processes_under(tmp_path / "home")) == (["1", "2"], []), ran.stderr
