import asyncio
import os
import subprocess
import sys

import httpx
import pytest

from crispflow.flows import server_process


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


def in_a_new_home(script, home):
    environment = {name: value for name, value in os.environ.items() if not name.startswith("PREFECT_")}
    environment["PREFECT_HOME"] = str(home)
    return subprocess.check_output([sys.executable, "-c", script], env=environment, text=True)


def test_a_server_started_ahead_of_prefect_ends_where_a_profile_names_another(tmp_path):
    (tmp_path / "profiles.toml").write_text('active = "a"\n[profiles.a]\nPREFECT_API_URL = "http://127.0.0.1:9/api"')
    script = """
import sys, psutil
from crispflow.flows.server import warm_up

warm_up()
[server] = psutil.Process().children()
print("prefect" in sys.modules, server.wait(100))
"""
    assert in_a_new_home(script, tmp_path) == "False 0\n"
    assert not (tmp_path / "prefect.db").exists()


def test_a_server_with_a_ui_offers_notification_blocks_after_a_temporary_one_made_the_database(tmp_path):
    script = """
import socket, httpx
from crispflow.flows.server import Server

with socket.create_server(("127.0.0.1", 0)) as listener:
    free_port = listener.getsockname()[1]
for port in (None, free_port):
    server = Server(port)
    print(httpx.get(f"{server.address}/api/block_types/slug/slack-webhook").status_code)
    server.stop()
"""
    assert in_a_new_home(script, tmp_path).split() == ["404", "200"]
