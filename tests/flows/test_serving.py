"""`crispflow serve` as a process of its own. The tests of one served project share it, and follow one another."""

import json
import signal

import psutil
import pytest
from filelock import FileLock
from prefect.automations import Automation
from prefect.blocks.notifications import CustomWebhookNotificationBlock
from prefect.events import Event, EventTrigger, SendNotification
from prefect.settings import temporary_settings

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded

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
DOUBT = 'name = "doubt"' + BRIEF.replace("loans.csv", "doubt.csv")


@pytest.fixture(scope="module")
def served(site_to_serve, loans, doubtful):
    """`loans` has a champion, and `doubt` a review."""
    folder = site_to_serve.folder
    (folder / "new").mkdir()
    for name, brief, rows in (("loans", BRIEF, loans()), ("doubt", DOUBT, doubtful())):
        (folder / f"{name}.toml").write_text(brief)
        rows.to_csv(folder / f"{name}.csv", index=False)
        with unrecorded():
            crisp_dm(folder / f"{name}.toml", workspace=folder / "crispflow-runs")
    site_to_serve.start("loans.toml", "doubt.toml")
    return site_to_serve


@pytest.fixture(scope="module")
def lock(served):
    return FileLock(served.folder / "crispflow-runs/loans/.lock")


def test_serve_prints_its_address_and_next_runs(served):
    next_runs = {job["name"]: job["next_run"] for job in served.printed["deployments"]}
    jobs = [f"loans-{job}" for job in ("train", "score", "monitor", "review", "champion")]
    assert (served.printed["ui"], list(next_runs)[:5]) == (served.address, jobs)
    assert served.printed["url"].rstrip("/") == f"http://127.0.0.1:{served.api_port}"
    assert next_runs["loans-train"].endswith("-01-01T03:00:00+00:00")


@pytest.mark.parametrize("workspace", ["crispflow-runs", "another"])
def test_a_second_serve_of_the_project_is_refused(served, cli, workspace):
    with temporary_settings({"home": served.folder / ("home" if workspace == "another" else "other-home")}):
        ran = cli("serve", served.folder / "loans.toml", "--workspace", served.folder / workspace)
    assert (ran.status, "already serving loans" in ran.err, served.deployment("loans-train")["paused"]) == (
        2,
        True,
        False,
    )


def test_each_alert_reaches_a_webhook_and_one_during_training_waits_its_turn(served, lock, listener, loans, eventually):
    webhook = listener(200)
    with temporary_settings({"api.url": f"{served.address}/api"}):
        body = {"title": "{{subject}}", "text": "{{body}}"}
        channel = CustomWebhookNotificationBlock(name="chat", url=webhook.address, json_data=body).save("alerts")
        notify = SendNotification(
            block_document_id=channel,
            subject="{{ event.resource.name }}: alert on {{ event.payload.batch }}",
            body="{{ event.payload.alerts | join(' ') }}",
        )
        Automation(name="Tell", trigger=EventTrigger(expect={"crispflow.model.alert"}), actions=[notify]).create()
    loans(seed=1).to_csv(served.folder / "loans.csv", index=False)
    for seed, name in enumerate(("june", "july"), start=2):
        loans(500, seed).assign(debt=None).to_csv(served.folder / f"new/{name}.csv", index=False)
    served.post(f"/deployments/{served.deployment('loans-monitor')['id']}/create_flow_run", {})
    eventually(lambda: len(list(served.folder.glob("crispflow-runs/loans/monitoring/0*"))) == 2, PATIENCE)
    lock.acquire()  # the retraining cannot store its version, and so stays under way

    eventually(lambda: len(webhook.received) == 2, PATIENCE)
    told = sorted((sent["title"], "debt" in sent["text"]) for sent in map(json.loads, webhook.received))
    assert told == [("loans: alert on july.csv", True), ("loans: alert on june.csv", True)]
    eventually(lambda: "loans: deployment" in [run["name"] for run in served.runs("Running")], PATIENCE)
    alert = {"event": "crispflow.model.alert", "resource": {"prefect.resource.id": "crispflow.project.loans"}}
    served.post("/events", [Event(**alert).model_dump(mode="json")])
    eventually(lambda: served.runs("AwaitingConcurrencySlot"), PATIENCE)
    assert [run["name"] for run in served.runs("Alert")] == ["loans v1: alert on 2 batches"]
    assert (served.runs("Cancelled"), served.proxy.received) == ([], [])


def test_after_a_kill_a_restart_ends_the_dead_runs_and_retrains(served, lock, eventually):
    [review] = eventually(lambda: served.runs("Suspended"), PATIENCE)
    under_way = {run["id"] for run in served.runs("Running")}
    assert len(under_way) == 2, "the training of the test before, and its last phase"
    runs = [child for child in psutil.Process(served.process.pid).children() if "prefect.engine" in child.cmdline()]
    served.process.kill()
    eventually(lambda: runs and not set(runs) & set(served.home.processes()), PATIENCE)
    lock.release()
    (leftover := served.folder / f"crispflow-runs/loans/scores/.{'0' * 32}.part").parent.mkdir()
    leftover.touch()
    served.start("loans.toml", "doubt.toml")
    assert ({run["id"] for run in served.runs("Crashed")}, leftover.exists()) == (under_way, False)
    tasks = served.post("/task_runs/filter", {"flow_runs": {"id": {"any_": list(under_way)}}})
    assert "Running" not in {task["state_name"] for task in tasks}
    [retrained] = eventually(lambda: served.runs("Go"), PATIENCE)
    assert retrained["name"].startswith("loans v2: go")
    reviews = served.post("/flow_runs/filter", {"deployments": {"name": {"any_": ["doubt-review"]}}})
    assert [(run["id"], run["state_name"]) for run in reviews] == [(review["id"], "Suspended")], "it waits on"


def test_a_schedule_fires_by_itself_and_a_stop_during_its_run_leaves_nothing(served, eventually):
    [server] = [child for child in psutil.Process(served.process.pid).children() if str(served.port) in child.cmdline()]
    server.kill()
    assert served.process.wait(PATIENCE) == 1, "serve ends with its server, for a supervisor to start it again"
    (served.folder / "loans.toml").write_text(BRIEF + 'score = "* * * * * */6"')
    served.start("loans.toml")
    assert eventually(lambda: served.runs("Rejected"), PATIENCE)[0]["name"] == "loans v2: rejected 2 batches"
    assert any(run["auto_scheduled"] for run in eventually(lambda: served.runs("Submitting", "Running"), PATIENCE))
    served.process.send_signal(signal.SIGTERM)
    assert served.process.wait(PATIENCE) == 0
    assert served.home.processes() == []


@pytest.mark.parametrize(
    ("schedule", "message"),
    [('train = "every monday"', "not a cron schedule"), ('score = "0 6 * * *"', "need schedule.batch")],
)
def test_a_bad_schedule_is_refused_before_anything_starts(cli, tmp_path, schedule, message):
    (tmp_path / "b.toml").write_text(f'[data]\nsource = "a.csv"\ntarget = "y"\n[schedule]\n{schedule}')
    ran = cli("serve", "b.toml")
    assert (ran.status, message in ran.err) == (2, True)
