import asyncio
import signal
import socket
import subprocess
import sys

import httpx
import pytest
from prefect.client.orchestration import get_client
from prefect.settings import temporary_settings

from crispflow.flows import server_process
from crispflow.flows.phase import table_flow
from crispflow.flows.recovery import end_killed_runs
from crispflow.flows.server import Server


def post_to_an_app_that_is_busy(times):
    bodies = []

    async def app(scope, receive, send):
        bodies.append((await receive())["body"])
        busy = len(bodies) <= times
        await send({"type": "http.response.start", "status": 503 if busy else 201})
        await send({"type": "http.response.body", "body": b"busy" if busy else b"made"})

    async def post():
        async with httpx.AsyncClient(transport=httpx.ASGITransport(server_process.patient(app))) as client:
            return await client.post("http://127.0.0.1/api/task_runs/", content=b"run")

    response = asyncio.run(post())
    return response.status_code, response.text, bodies


@pytest.mark.parametrize("times", [0, 2])
def test_a_request_is_repeated_whole_only_while_the_database_is_busy(times):
    assert post_to_an_app_that_is_busy(times) == (201, "made", [b"run"] * (times + 1))


def test_a_database_that_stays_busy_is_reported_to_the_client():
    assert post_to_an_app_that_is_busy(100)[:2] == (503, "busy")


def python_in(home, script):
    return subprocess.check_output([sys.executable, "-c", script], env=home.environment, text=True)


def test_a_server_started_ahead_of_prefect_ends_where_a_profile_names_another(bare_home, closed_port):
    bare_home.folder.mkdir()
    profile = f'active = "a"\n[profiles.a]\nPREFECT_API_URL = "http://127.0.0.1:{closed_port}/api"'
    (bare_home.folder / "profiles.toml").write_text(profile)
    script = """
import sys, psutil
from crispflow.flows.server import warm_up

warm_up()
[server] = psutil.Process().children()
print("prefect" in sys.modules, server.wait(100))
"""
    assert python_in(bare_home, script) == "False 0\n"
    assert not (bare_home.folder / "prefect.db").exists()


def test_a_server_with_a_ui_offers_notification_blocks_after_a_temporary_one_made_the_database(server, own_home):
    with socket.create_server(("127.0.0.1", 0)) as listener:
        free_port = listener.getsockname()[1]
    with temporary_settings({"home": own_home.folder}):
        with_ui = Server(free_port)
    try:
        urls = [f"{each.address}/api/block_types/slug/slack-webhook" for each in (server, with_ui)]
        assert [httpx.get(url).status_code for url in urls] == [404, 200]
    finally:
        with_ui.process.communicate()


@pytest.mark.parametrize(("option", "other"), [("--port", "--api-port"), ("--api-port", "--port")])
def test_a_taken_port_is_named(cli, tmp_path, option, other):
    with socket.create_server(("127.0.0.1", 0)) as free:
        free_port = free.getsockname()[1]
    with socket.create_server(("127.0.0.1", 0)) as taken, temporary_settings({"api.url": None}):
        ran = cli("serve", "credit", option, taken.getsockname()[1], other, free_port)
    assert (ran.status, f"with {option}" in ran.err) == (2, True)


@pytest.mark.parametrize(
    ("status", "cause"), [(None, "does not answer"), (401, "wants a login"), (404, "ends in /api")]
)
def test_a_configured_server_that_cannot_be_used_is_named(cli, listener, closed_port, status, cause):
    address = listener(status).address if status else f"http://127.0.0.1:{closed_port}"
    with temporary_settings({"api.url": f"{address}/api"}):
        ran = cli("run", "weather")
    assert (ran.status, cause in ran.err, "Traceback" in ran.err) == (2, True, False)


@pytest.mark.parametrize(("file", "cause"), [("home", "Set PREFECT_HOME"), ("home/prefect.db", "Move it away")])
def test_a_prefect_home_that_cannot_be_used_is_named(cli, tmp_path, file, cause):
    (tmp_path / file).parent.mkdir(exist_ok=True)
    (tmp_path / file).write_text("Not what Prefect expects here. " * 100)
    with temporary_settings({"api.url": None, "home": tmp_path / "home"}):
        ran = cli("run", "weather")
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
    environment = {**own_home.environment, "PREFECT_SERVER_API_AUTH_STRING": "ann:secret"}
    ran = subprocess.run([sys.executable, tmp_path / "twice.py"], env=environment, capture_output=True, text=True)
    assert (ran.stdout.split(), own_home.processes()) == (["1", "2"], []), ran.stderr
