import json
import os
import signal
import subprocess
import sys
from datetime import timedelta
from pathlib import Path

import httpx
import pytest

from crispflow.flows import monitor
from crispflow.flows.phase import unrecorded
from crispflow.store import Project
from crispflow.store.served import served_days

SCORE = "/projects/loans/score"


@pytest.mark.skipif(os.name != "posix", reason="needs SIGTERM")
def test_the_command_prints_its_url_scores_and_ends_when_told(workspace, rows, monkeypatch):
    monkeypatch.delenv("CRISPFLOW_API_TOKEN", raising=False)
    command = [Path(sys.executable).with_name("crispflow"), "api", "--port", "0", "--json", "--workspace", workspace]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as api:
        try:
            url = json.loads("".join(api.stdout.readline() for _ in range(3)))["url"]
            assert httpx.post(url + SCORE, json=rows[0], trust_env=False, timeout=120).json()["version"] == 2
        finally:
            api.send_signal(signal.SIGTERM)
        assert (api.communicate(), api.returncode) == (("", ""), 0)


def test_a_workspace_with_no_model_is_named(cli):
    ran = cli("api", "--port", "0")
    assert (ran.status, "no stored model" in ran.err) == (2, True)


def test_monitor_takes_the_latest_day_and_a_schedule_each_ended_day_once(client, workspace, rows, bare_cli, brief_of):
    client.post(SCORE, json=rows)
    checked = bare_cli("monitor", "--workspace", workspace, "--json").json
    assert (checked["status"], checked["rows"]) == ("healthy", len(rows))
    [served] = served_days(Project.find(workspace))
    yesterday = served.day - timedelta(1)
    with unrecorded():
        assert monitor(brief := brief_of("status", "name=loans"), str(workspace)) == ()
        served.path.rename(served.path.with_name(f"{yesterday}-v2.jsonl"))
        assert [(check.batch, check.rows) for check in monitor(brief, str(workspace))] == [
            (f"served on {yesterday}", 60)
        ]
        assert monitor(brief, str(workspace)) == ()
