"""The server that a command at a terminal leaves for the next."""

import asyncio
import json
import os
import subprocess
import sys

import httpx
import psutil
import pytest
from prefect.settings import get_current_settings, temporary_settings

from crispflow.flows import server_process
from crispflow.flows.server import KeptServer

pty = pytest.importorskip("pty", reason="needs a terminal")

COUNT_RUNS = """
from crispflow.cli.options import Common
Common().start_prefect()
from prefect.client.orchestration import get_client
from crispflow.flows.phase import table_flow
print(table_flow("count")(lambda: len(get_client(sync_client=True).read_flow_runs()))())
"""


def at_a_terminal(home):
    """What a command prints, and what it says to the person."""
    ours, theirs = pty.openpty()
    environment = {name: value for name, value in home.environment.items() if name != "CRISPFLOW_KEEP_SERVER"}
    out = subprocess.check_output([sys.executable, "-c", COUNT_RUNS], stdin=theirs, stderr=theirs, env=environment)
    os.write(theirs, b".")
    said = os.read(ours, 100_000).decode()
    os.close(ours), os.close(theirs)
    return out.decode().strip(), said


def test_a_second_command_uses_the_server_of_the_first_and_no_one_else_can(own_home, eventually):
    count, said = at_a_terminal(own_home)
    [server] = own_home.processes()
    assert (count, "idle for 30 minutes" in said) == ("1", True)
    assert (at_a_terminal(own_home), own_home.processes()) == (("2", "."), [server])

    path = own_home.folder / server_process.RECORD
    record = json.loads(path.read_text())
    url, login = f"http://127.0.0.1:{record['port']}/api/flow_runs/count", tuple(record["login"].split(":"))
    assert [httpx.post(url, auth=auth, trust_env=False).status_code for auth in (None, login)] == [401, 200]
    assert (path.stat().st_mode & 0o777, login[1] in " ".join(server.cmdline())) == (0o600, False)
    path.write_text("{}")  # as when `serve`, or a command of another installation, puts its own there
    eventually(lambda: not server.is_running() or server.status() == psutil.STATUS_ZOMBIE)
    assert path.read_text() == "{}"


@pytest.fixture
def visited(tmp_path, monkeypatch):
    """Runs a test against the keeping alone, with no Prefect server behind it."""
    (source := tmp_path / "server_process.py").touch()
    monkeypatch.setattr(server_process, "__file__", str(source))

    def run(test):
        async def main():
            visitors = server_process.Visitors(get_current_settings())
            await visitors.invite(0)
            await test(visitors, lambda: asyncio.to_thread(KeptServer.find, 30))

        with temporary_settings({"home": tmp_path}):
            asyncio.run(main())

    return run


def test_it_stays_for_a_command_that_is_at_work_and_then_only_for_its_idle_time(visited):
    async def test(visitors, find):
        kept = await find()
        staying = asyncio.create_task(visitors.stay(0.01))
        await asyncio.sleep(0.1)
        assert (kept.is_usable(), staying.done()) == (True, False)
        kept.stop()
        await asyncio.wait_for(staying, 60)
        visitors.withdraw()
        assert await find() is None

    visited(test)


@pytest.mark.parametrize("changed", ["server_process.py", "prefect.db"], ids=["an upgrade", "another database"])
def test_it_gives_way_once_its_commands_are_done(visited, tmp_path, changed):
    async def test(visitors, find):
        kept = await find()
        (tmp_path / changed).write_text("new")
        assert (await find(), kept.is_usable()) == (None, True)
        kept.stop()
        await asyncio.wait_for(visitors.stay(3600), 60)

    visited(test)


def test_a_record_that_is_not_this_servers_or_this_installations_is_passed_over(visited, tmp_path, monkeypatch):
    async def test(visitors, find):
        record = json.loads(visitors.record.read_text())
        monkeypatch.setattr(visitors, "is_current", lambda: True)
        for change in ({"greeting": "x"}, {"reply": "y" * 64}, {"python": "/elsewhere"}, {"visits": None}):
            visitors.record.write_text(json.dumps(record | change))
            assert await find() is None
        visitors.record.write_text(json.dumps(record | {"database": "another"}))
        kept = await find()
        assert not kept.is_usable()
        kept.stop()

    visited(test)


@pytest.mark.parametrize(("terminal", "setting", "minutes"), [(False, "5", 0), (True, "5", 5), (True, "0", 0)])
def test_only_a_terminal_keeps_one(cli, monkeypatch, terminal, setting, minutes):
    asked = []
    monkeypatch.setattr("crispflow.flows.server.warm_up", asked.append)
    monkeypatch.setenv("CRISPFLOW_KEEP_SERVER", setting)
    for stream in (sys.stdin, sys.stderr):
        monkeypatch.setattr(stream, "isatty", lambda: terminal)
    cli("run", "nothing")
    assert asked == [minutes]
