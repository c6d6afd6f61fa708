"""The three deployed flows, called as their schedules would."""

import os
import sqlite3

import pandas as pd
import pytest
from prefect.client.orchestration import get_client
from prefect.flow_engine import run_flow

from crispflow.flows import monitor, score
from crispflow.flows.attempts import last_attempt
from crispflow.flows.lifecycle import train
from crispflow.flows.phase import unrecorded
from crispflow.flows.serving import deployments_for, serve_briefs
from crispflow.store import Project, champion, load_model

BRIEF = """
[data]
source = "loans.csv"
target = "status"
[modelling]
models = ["linear"]
effort = "quick"
[schedule]
batch = "new/*.csv"
"""


@pytest.fixture
def call(server, loans, tmp_path):
    loans().to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "brief.toml").write_text(BRIEF)
    (tmp_path / "new").mkdir()
    return lambda flow, **more: flow(str(tmp_path / "brief.toml"), str(tmp_path / "runs"), return_state=True, **more)


@pytest.fixture
def drop(tmp_path):
    def save(frame, name):
        frame.to_csv(tmp_path / "new" / name, index=False)
        os.utime(tmp_path / "new" / name, (0, 0))

    return save


def test_training_is_skipped_until_something_changes_and_never_undoes_a_rollback(call, loans, tmp_path):
    assert [call(train).name, call(train).name] == ["Go", "Skipped"]
    loans(seed=1).to_csv(tmp_path / "loans.csv", index=False)
    assert call(train).result().promoted
    project = Project.find(tmp_path / "runs")
    champion.rollback(project)
    assert (call(train).name, project.registry().champion, project.versions()) == ("Skipped", 1, [1, 2])


def test_a_retraining_with_an_open_question_leaves_the_champion(call, loans, cli, api, eventually, tmp_path):
    (tmp_path / "brief.toml").write_text(f'name = "doubt"{BRIEF}')
    call(train)
    later = loans(seed=1)
    later.assign(chased=(later.status == "bad") & (later.index % 10 < 7)).to_csv(tmp_path / "loans.csv", index=False)
    state = call(train)
    assert (state.name, "chased" in state.message, load_model(tmp_path / "runs").version) == ("Review", True, 1)
    assert api("/flow_runs/filter", flow_runs={"name": {"any_": ["doubt v2: review"]}})
    reviews = {"event": {"name": ["crispflow.model.review"]}, "resource": {"id": ["crispflow.project.doubt"]}}
    [event] = eventually(lambda: api("/events/filter", filter=reviews)["events"])
    assert "chased" in event["payload"]["questions"][0]
    assert [cli("promote", 2, "--workspace", "runs", *force).status for force in ([], ["--force"])] == [2, 0]


def test_the_form_starts_from_the_brief_and_a_run_keeps_its_typed_name(call, api, tmp_path):
    brief = tmp_path / "brief.toml"
    brief.write_text(f'name = "form"{BRIEF}[evaluation]\nweights = {{ stability = 1, training = 0, validation = 7 }}')
    deployment = deployments_for(brief, tmp_path / "runs")[0].apply()

    def weights_used(**request):
        with get_client(sync_client=True) as client:
            asked = client.create_flow_run_from_deployment(deployment, **request)
            version = run_flow(train, flow_run=asked, parameters=asked.parameters).version
            used = load_model(tmp_path / "runs", version).brief.evaluation.weights
            return asked.parameters["weights"]["validation"], used.validation, client.read_flow_run(asked.id).name

    brief.write_text(brief.read_text().replace("validation = 7", "validation = 9"))
    assert weights_used(idempotency_key="an alert") == (7, 9, "form v1: go, champion"), "a later edit counts"
    _, used, name = weights_used(name="My try", parameters={"weights": {"validation": 2}})
    assert (used, name) == (2, "My try · form v2: go, trial")
    _, used, name = weights_used(name="As it was")
    assert (used, name) == (7, "As it was · form v3: go, trial"), "the stale defaults are what its form showed"
    assert load_model(tmp_path / "runs").version == 1
    _, used, name = weights_used(name="Keep", parameters={"weights": {"validation": 2}, "promote": True})
    assert (used, name) == (2, "Keep · form v4: go, trial, champion")


def test_a_trial_does_none_of_the_schedules_work(call, loans, tmp_path):
    def run(**form):
        with unrecorded():
            result = train(str(tmp_path / "brief.toml"), str(tmp_path / "runs"), **form)
        return result and result.promoted

    assert (run(), run(weights={"validation": 9}), run()) == (True, False, None)
    loans(seed=1).to_csv(tmp_path / "loans.csv", index=False)
    before = last_attempt(project := Project.find(tmp_path / "runs"), "train")
    assert (run(weights={"validation": 9}), last_attempt(project, "train")) == (False, before)
    (tmp_path / "brief.toml").write_text(f"{BRIEF}[evaluation]\nweights = {{ validation = 9 }}")
    assert run() is True, "the trial's weights, once in the brief, are trained and promoted"


def test_what_has_run_is_known_from_the_workspace(call, api, tmp_path):
    brief, project = tmp_path / "brief.toml", Project.at(tmp_path / "runs", "kept")
    brief.write_text(f'name = "kept"{BRIEF}train = "0 3 1 1 *"')

    def made_up():
        with pytest.raises(ZeroDivisionError):
            serve_briefs([brief], tmp_path / "runs", 0, lambda *_: 1 / 0)
        runs = api("/flow_runs/filter", deployments={"name": {"any_": ["kept-train"]}})
        return sum(not run["auto_scheduled"] for run in runs)

    def trained_long_ago():
        (project.folder / ".attempts/train").write_text("2001-01-01T00:00:00+00:00")

    assert made_up() == 0
    trained_long_ago()
    with unrecorded():  # the server has no trace of this run
        train(str(brief), str(tmp_path / "runs"))
    assert made_up() == 0
    trained_long_ago()
    assert made_up() == 1


def test_a_restart_makes_up_what_was_missed_and_nothing_else(call, drop, loans, api, tmp_path):
    def restart(schedule=""):
        """Serve up to the moment that it is ready. Returns the jobs that then wait to run, and their schedules."""
        (tmp_path / "brief.toml").write_text(f'name = "missed"{BRIEF}{schedule}')
        with pytest.raises(ZeroDivisionError):
            serve_briefs([tmp_path / "brief.toml"], tmp_path / "runs", 0, lambda *_: 1 / 0)
        jobs = api("/deployments/filter", deployments={"tags": {"all_": ["missed"]}})
        runs = [run["deployment_id"] for run in api("/flow_runs/filter", flow_runs={"tags": {"all_": ["missed"]}})]
        waiting = {job["name"]: runs.count(job["id"]) for job in jobs if job["id"] in runs}
        return waiting, [job["name"] for job in jobs if job["schedules"]]

    assert restart() == restart() == ({}, [])
    assert restart('score = "* * * * * *"') == ({"missed-score": 1}, ["missed-score"])
    call(train)
    drop(loans(400, 2).assign(debt=None), "june.csv")
    with unrecorded():  # an alert whose event is lost
        assert monitor(str(tmp_path / "brief.toml"), str(tmp_path / "runs"))[0].alerts
    assert restart() == restart() == ({"missed-score": 1, "missed-train": 1}, [])
    restart("[evaluation]\nweights = { validation = 8 }")
    [waiting] = api("/flow_runs/filter", deployments={"name": {"any_": ["missed-train"]}})
    assert waiting["parameters"]["weights"]["validation"] == 8, "a waiting run follows the brief"


def test_each_batch_has_its_own_artifact_and_event(call, drop, loans, api, eventually, tmp_path):
    (tmp_path / "brief.toml").write_text(f'name = "each"{BRIEF}')
    call(train)
    drop(loans(400, 1), "fine.csv")
    drop(loans(400, 2).assign(income=None), "no_income.csv")
    drop(loans(400, 3).assign(debt=None), "no_debt.csv")

    def events():
        found = api("/events/filter", filter={"resource": {"id": ["crispflow.project.each"]}})["events"]
        return len(found) >= 7 and sorted((event["payload"].get("batch", ""), event["event"]) for event in found)

    for flow, name in ((score, "rejected 2 batches, scored fine.csv"), (monitor, "alert on 2 batches")):
        state = call(flow)
        run = {"any_": [str(state.state_details.flow_run_id)]}
        assert api("/flow_runs/filter", flow_runs={"id": run})[0]["name"] == f"each v1: {name}"
        assert ["no_debt.csv: " in state.message, "no_income.csv: " in state.message] == [True, True]
        titles = sorted(
            artifact["description"] for artifact in api("/artifacts/filter", artifacts={"flow_run_id": run})
        )
        assert [title.split(":")[0] for title in titles] == ["fine.csv", "no_debt.csv", "no_income.csv"]
    bad = [(name, event) for name in ("no_debt.csv", "no_income.csv") for event in ("batch.rejected", "model.alert")]
    expected = [("", "model.go"), ("fine.csv", "batch.checked"), ("fine.csv", "batch.scored"), *bad]
    assert eventually(events) == [(name, f"crispflow.{event}") for name, event in expected]


def test_each_batch_is_scored_once_and_a_bad_one_holds_up_no_other(call, drop, loans, tmp_path):
    assert call(score).message == "There is no champion yet."
    call(train)
    assert call(score).name == "Skipped"
    drop(loans(100, 1).assign(income=None), "a-wrong.csv")
    drop(loans(100, 2), "b-june.csv")
    assert [call(score).name, call(score).name] == ["Rejected", "Skipped"]
    rejected, scored = sorted((tmp_path / "runs/loans/scores").iterdir())
    assert "income" in rejected.read_text()
    assert len(pd.read_csv(scored)) == 100
    drop(loans(100, 1), "a-wrong.csv")
    assert [scored.rows for scored in call(score).result()] == [100]


def test_monitoring_skips_without_a_new_batch_and_keeps_the_trend(call, drop, loans, tmp_path):
    call(train)
    assert call(monitor).name == "Skipped"
    drop(loans(400, 1), "may.csv")
    assert [call(monitor).name, call(monitor).name] == ["Healthy", "Skipped"]
    drop(loans(400, 2).assign(debt=lambda rows: rows.debt + 15), "june.csv")
    state = call(monitor)
    assert state.name == "Alert"
    assert "debt" in state.message
    assert "may.csv" in (tmp_path / state.result()[0].report).read_text(encoding="utf-8")
    (tmp_path / "new/empty.csv").touch()
    os.utime(tmp_path / "new/empty.csv", (0, 0))
    assert [call(monitor).name, call(monitor).name] == ["Alert", "Skipped"]


def test_a_query_is_a_new_batch_when_its_rows_change(call, loans, tmp_path):
    brief = BRIEF.replace('"loans.csv"', '"sqlite:///loans.db"\nquery = "select * from past"').replace(
        "new/*.csv", "select * from new"
    )
    (tmp_path / "brief.toml").write_text(brief)
    with sqlite3.connect(tmp_path / "loans.db") as connection:
        loans().to_sql("past", connection, index=False)
        loans().head(0).to_sql("new", connection, index=False)
        call(train)
        names = [call(score).name]
        loans(60, 1).to_sql("new", connection, index=False, if_exists="append")
        assert [*names, call(score).name, call(score).name, call(monitor).name] == [
            "Skipped",
            "Scored",
            "Skipped",
            "Healthy",
        ]
