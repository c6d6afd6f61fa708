import json
import os
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import httpx
import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

BRIEF = """
[data]
source = "loans.csv"
target = "status"
[modelling]
models = ["linear"]
[schedule]
train = "0 3 1 1 *"
monitor = "* * * * * */20"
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


@pytest.fixture
def own_home(tmp_path):
    """An environment with no server configured, and a Prefect history of its own."""
    yield {
        **{key: value for key, value in os.environ.items() if key != "PREFECT_API_URL"},
        "PREFECT_HOME": str(tmp_path / "home"),
    }
    for process in processes_under(tmp_path / "home"):
        process.kill()


def test_a_schedule_runs_an_alert_retrains_and_the_ui_shows_it(tmp_path, loans, own_home, shell, eventually):
    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("Chromium is not installed")
    loans().to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "loans.toml").write_text(BRIEF)
    (tmp_path / "new").mkdir()
    assert shell("run", "loans.toml", env=own_home).status == 0
    assert processes_under(tmp_path / "home") == []

    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [Path(sys.executable).with_name("crispflow"), "serve", "loans.toml", "--port", str(port), "--json"]
    serving = subprocess.Popen(command, cwd=tmp_path, env=own_home, stdout=subprocess.PIPE, text=True)
    printed = json.loads("".join(iter(serving.stdout.readline, "}\n")) + "}")
    address, next_runs = printed["ui"], {job["name"]: job["next_run"] for job in printed["deployments"]}
    assert (address, list(next_runs)) == (f"http://127.0.0.1:{port}", ["loans-train", "loans-score", "loans-monitor"])
    assert next_runs["loans-train"].endswith("-01-01T03:00:00+00:00")

    def runs(state):
        return httpx.post(
            f"{address}/api/flow_runs/filter", json={"flow_runs": {"state": {"name": {"any_": [state]}}}}, timeout=30
        ).json()

    assert [run["name"] for run in runs("Go")] == ["loans v1"], "a temporary server's history shows later"
    assert eventually(lambda: runs("Skipped"), 180)[0]["auto_scheduled"]
    loans(seed=1).to_csv(tmp_path / "loans.csv", index=False)
    loans(500, 2).assign(debt=lambda rows: rows.debt + 15).to_csv(tmp_path / "new/june.csv", index=False)
    assert "debt" in eventually(lambda: runs("Alert"), 180)[0]["state"]["message"]
    [retrained] = eventually(lambda: [run for run in runs("Go") if run["name"] == "loans v2"], 240)
    assert retrained["created_by"]["type"] == "AUTOMATION"

    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(viewport={"width": 1400, "height": 2000})
        page.route(lambda url: not url.startswith(address), lambda route: route.abort())
        page.goto(f"{address}/runs/flow-run/{retrained['id']}")
        page.get_by_text("Subflow Runs", exact=True).last.click(timeout=60_000)
        for phase in PHASES:
            expect(page.get_by_text(f"loans: {phase}").first).to_be_visible(timeout=60_000)
        [report] = httpx.post(
            f"{address}/api/artifacts/latest/filter", json={"artifacts": {"key": {"any_": ["loans-report"]}}}
        ).json()
        page.goto(f"{address}/artifacts/artifact/{report['latest_id']}")
        expect(page.get_by_text("ROC AUC").first).to_be_visible(timeout=60_000)

    eventually(lambda: len(psutil.Process(serving.pid).children()) > 1, 120)  # stop it in the middle of a run
    serving.send_signal(signal.SIGTERM)
    assert serving.wait(90) == 0
    assert processes_under(tmp_path / "home") == []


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
        ran = shell("serve", "credit", "--port", taken.getsockname()[1], env=own_home, timeout=120)
    assert (ran.status, "--port" in ran.err) == (2, True)


def test_a_configured_server_that_is_down_is_named(shell, own_home, closed_port):
    ran = shell("run", "weather", env={**own_home, "PREFECT_API_URL": f"http://127.0.0.1:{closed_port}/api"})
    assert (ran.status, "does not answer" in ran.err, "Traceback" in ran.err) == (2, True, False)
