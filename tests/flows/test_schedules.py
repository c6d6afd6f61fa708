"""The deployed flows, called as their schedules would."""

import os
import sqlite3
from datetime import date

import pandas as pd
import pytest
from prefect.client.orchestration import get_client
from prefect.exceptions import Pause
from prefect.flow_engine import run_flow
from prefect.settings import temporary_settings
from prefect.states import Scheduled

from crispflow.flows import monitor, score
from crispflow.flows.champion import champion as moving
from crispflow.flows.deployments import FLOWS
from crispflow.flows.lifecycle import train
from crispflow.flows.overview import Overview
from crispflow.flows.phase import unrecorded
from crispflow.flows.recovery import runs_in
from crispflow.flows.review import review
from crispflow.flows.serving import deployments_for, serve_briefs
from crispflow.store import Project, champion, load_model
from crispflow.store.history import History
from crispflow.store.status import workspace_status

BRIEF = """
[data]
source = "loans.csv"
target = "status"
[modelling]
models = ["linear"]
effort = "quick"
folds = 3
[schedule]
batch = "new/*.csv"
"""


@pytest.fixture
def bare(loans, tmp_path):
    """A flow as a plain function, which gives its result."""
    loans().to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "brief.toml").write_text(BRIEF)
    (tmp_path / "new").mkdir()

    def call(flow, **more):
        with unrecorded():
            return flow(str(tmp_path / "brief.toml"), str(tmp_path / "runs"), **more)

    return call


@pytest.fixture
def call(server, bare, tmp_path):
    """A flow on the server, which gives its last state."""
    return lambda flow, **more: flow(str(tmp_path / "brief.toml"), str(tmp_path / "runs"), return_state=True, **more)


@pytest.fixture
def name_of(api):
    def find(state):
        return api("/flow_runs/filter", flow_runs={"id": {"any_": [str(state.state_details.flow_run_id)]}})[0]["name"]

    return find


@pytest.fixture
def drop(tmp_path):
    def save(frame, name):
        frame.to_csv(tmp_path / "new" / name, index=False)
        os.utime(tmp_path / "new" / name, (0, 0))

    return save


def test_training_is_skipped_until_something_changes_and_never_undoes_a_rollback(call, bare, loans, tmp_path):
    assert [call(train).name, call(train).name] == ["Go", "Skipped"]
    loans(seed=1).to_csv(tmp_path / "loans.csv", index=False)
    assert bare(train).promoted
    project = Project.find(tmp_path / "runs")
    champion.rollback(project)
    assert (call(train).name, project.registry().champion, project.versions()) == ("Skipped", 1, [1, 2])


def test_a_retraining_with_an_open_question_leaves_the_champion(call, bare, loans, cli, api, eventually, tmp_path):
    (tmp_path / "brief.toml").write_text(f'name = "doubt"{BRIEF}')
    bare(train)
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
    _, used, name = weights_used(parameters={"weights": {"validation": 2}, "promote": True})
    assert (used, name) == (2, "form v4: go, trial, champion"), "a name that no one typed is dropped"


def test_a_trial_does_none_of_the_schedules_work(bare, loans, tmp_path):
    def run(**form):
        result = bare(train, **form)
        return result and result.promoted

    assert (run(), run(weights={"validation": 9}), run()) == (True, False, None)
    loans(seed=1).to_csv(tmp_path / "loans.csv", index=False)
    before = (history := History(Project.find(tmp_path / "runs"))).last_attempt("train")
    assert (run(weights={"validation": 9}), history.last_attempt("train")) == (False, before)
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


def test_a_restart_makes_up_what_was_missed_and_nothing_else(call, bare, drop, loans, api, tmp_path):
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
    bare(train)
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


def test_each_batch_is_scored_once_and_a_bad_one_holds_up_no_other(call, bare, drop, loans, tmp_path):
    assert call(score).message == "There is no champion yet."
    bare(train)
    assert call(score).name == "Skipped"
    drop(loans(100, 1).assign(income=None), "a-wrong.csv")
    drop(loans(100, 2), "b-june.csv")
    assert [call(score).name, call(score).name] == ["Rejected", "Skipped"]
    rejected, scored = sorted((tmp_path / "runs/loans/scores").iterdir())
    assert "income" in rejected.read_text()
    assert len(pd.read_csv(scored)) == 100
    drop(loans(100, 1), "a-wrong.csv")
    assert [scored.rows for scored in call(score).result()] == [100]


def test_monitoring_skips_without_a_new_batch_and_keeps_the_trend(call, bare, drop, loans, tmp_path):
    bare(train)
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


def test_a_query_is_a_new_batch_when_its_rows_change(call, bare, loans, tmp_path):
    brief = BRIEF.replace('"loans.csv"', '"sqlite:///loans.db"\nquery = "select * from past"').replace(
        "new/*.csv", "select * from new"
    )
    (tmp_path / "brief.toml").write_text(brief)
    with sqlite3.connect(tmp_path / "loans.db") as connection:
        loans().to_sql("past", connection, index=False)
        loans().head(0).to_sql("new", connection, index=False)
        bare(train)
        names = [call(score).name]
        loans(60, 1).to_sql("new", connection, index=False, if_exists="append")
        assert [*names, call(score).name, call(score).name, call(monitor).name] == [
            "Skipped",
            "Scored",
            "Skipped",
            "Healthy",
        ]


def test_scores_go_from_a_database_to_a_database_once(bare, loans, tmp_path):
    brief = BRIEF.replace('"loans.csv"', '"sqlite:///loans.db"\nquery = "select * from past"')
    output = 'output = "sqlite:///crm.db"\ntable = "risk"'
    (tmp_path / "brief.toml").write_text(brief.replace("new/*.csv", "select * from new") + output)
    with sqlite3.connect(tmp_path / "loans.db") as source, sqlite3.connect(tmp_path / "crm.db") as crm:
        loans().to_sql("past", source, index=False)
        bare(train)
        for rows in (60, 70):
            loans(rows, rows).to_sql("new", source, index=False, if_exists="replace")
            assert [len(bare(score)) for _ in range(2)] == [1, 0]
        written = pd.read_sql("select * from risk", crm).probability_bad
    expected = load_model(tmp_path / "runs").score(pd.concat([loans(60, 60), loans(70, 70)])).probability_bad
    assert written.tolist() == pytest.approx(expected.tolist(), abs=1e-6)


def test_a_check_counts_each_kind_of_batch_and_an_idle_run_repeats_an_open_alert(call, bare, drop, name_of, loans):
    bare(train)
    drop(loans(400, 1), "fine.csv")
    drop(loans(5, 2), "few.csv")
    assert name_of(call(monitor)) == "loans v1: healthy, fine.csv; too few to judge, few.csv"
    drop(loans(400, 3).assign(debt=None), "no_debt.csv")
    bare(monitor)
    assert name_of(idle := call(monitor)) == "loans v1: nothing new to check; still open: alert"
    assert "no_debt.csv raised an alert" in idle.message


def test_without_a_batch_there_is_nothing_to_do_and_a_failure_waits_until_a_run_succeeds(call, bare, tmp_path):
    def waiting():
        return [each.kind for each in workspace_status(tmp_path / "runs").projects[0].waiting]

    bare(train)
    (tmp_path / "new").rmdir()
    assert (call(score).is_failed(), waiting()) == (True, ["failed"])
    (tmp_path / "brief.toml").write_text(BRIEF.partition("[schedule]")[0])
    states = [call(score), call(monitor)]
    assert [(state.name, "schedule.batch" in state.message) for state in states] == [("Skipped", True)] * 2
    assert waiting() == []


def test_a_retried_run_keeps_its_typed_name_and_has_one_verdict(server, bare, tmp_path):
    deployment = deployments_for(tmp_path / "brief.toml", tmp_path / "runs")[1].apply()
    with get_client(sync_client=True) as client:
        for name, start in (("My try", "My try · "), (None, "")):
            run = client.create_flow_run_from_deployment(deployment, name=name)
            for _ in range(2):
                client.set_flow_run_state(run.id, Scheduled(), force=True)
                run_flow(score, flow_run=client.read_flow_run(run.id), parameters=run.parameters)
            assert client.read_flow_run(run.id).name == f"{start}loans: no champion to score with"


def test_a_schedule_gives_its_date_to_a_batch_without_one_and_says_when_a_model_is_overdue(
    call, bare, drop, name_of, loans, cli, tmp_path
):
    days = pd.date_range("2020-01-01", periods=900)
    rows = loans().assign(day=days, spend=lambda rows: rows.debt + rows.index / 10 + rows.noise).drop(columns="status")
    rows.to_csv(tmp_path / "loans.csv", index=False)
    (tmp_path / "brief.toml").write_text(BRIEF.replace('"status"', '"spend"'))
    life = bare(train).life
    model, batch = load_model(tmp_path / "runs"), rows.drop(columns="spend").tail(60)
    drop(batch, "dated.csv")
    drop(batch.drop(columns="day"), "undated.csv")
    assert cli("score", "new/undated.csv", "--workspace", "runs", "--output", "s.csv").status != 0, (
        "only a schedule does"
    )
    state = call(score)
    dated, undated = (pd.read_csv(scored.output).prediction.tolist() for scored in state.result())
    assert dated == pytest.approx(model.score(batch).prediction.tolist(), rel=1e-4)
    assert undated == pytest.approx(model.score(batch.assign(day=date.today())).prediction.tolist(), rel=1e-4)
    assert name_of(state) == f"loans v1 (retrain was due {life.retrain_by}): scored 2 batches"


def test_a_review_waits_once_and_ends_when_it_is_answered_elsewhere(server, bare, doubtful, cli, api, tmp_path):
    (brief := tmp_path / "brief.toml").write_text(f'name = "asked"{BRIEF}')
    doubtful().to_csv(tmp_path / "loans.csv", index=False)
    ids = {job: plan.apply() for job, plan in zip(FLOWS, deployments_for(brief, tmp_path / "runs"), strict=True)}

    def reviews():
        return [
            run["state_name"] for run in api("/flow_runs/filter", deployments={"id": {"any_": [str(ids["review"])]}})
        ]

    with get_client(sync_client=True) as client:
        training = client.create_flow_run_from_deployment(ids["train"], idempotency_key="a schedule")
        run_flow(train, flow_run=training, parameters=training.parameters)
        assert reviews() == ["Scheduled"], "a work pool asks too"
        overview = Overview(client, Project.find(tmp_path / "runs"), ids)
        overview.refresh()
        [asking] = runs_in(client, ("SCHEDULED",), deployment_id={"any_": [ids["review"]]})
        with pytest.raises(Pause):
            run_flow(review, flow_run=asking, parameters=asking.parameters)
        overview.refresh()
        assert reviews() == ["Suspended"]
        client.update_flow_run(asking.id, parameters={**asking.parameters, "brief": "/where/it/was.toml"})
        Overview(client, Project.find(tmp_path / "runs"), ids).refresh()
        assert sorted(reviews()) == ["Scheduled", "Skipped"], "after a move, it is asked for the brief that is served"
        [asking] = runs_in(client, ("SCHEDULED",), deployment_id={"any_": [ids["review"]]})
        with pytest.raises(Pause):
            run_flow(review, flow_run=asking, parameters=asking.parameters)
        cli("answer", brief, 1, "--workspace", "runs")
        overview.refresh()
    shown = api("/artifacts/filter", artifacts={"key": {"any_": ["asked-status"]}}, sort="CREATED_DESC")
    assert (reviews(), [each["description"].split()[-1] for each in shown]) == (
        ["Skipped"] * 2,
        ["answered.", "review."],
    )


def test_a_move_by_the_command_leaves_a_run_and_an_event_as_soon_as_there_is_a_server(
    call, bare, loans, cli, api, eventually, tmp_path
):
    (tmp_path / "brief.toml").write_text(f'name = "moved"{BRIEF}')
    bare(train)
    loans(seed=1).to_csv(tmp_path / "loans.csv", index=False)
    bare(train)

    def traces():
        runs = api("/flow_runs/filter", flow_runs={"name": {"like_": "moved v"}}, sort="START_TIME_ASC")
        return [run["name"] for run in runs]

    with temporary_settings({"api.url": None}):
        assert cli("rollback", "--reason", "Too strict.", "--workspace", "runs").status == 0
    assert traces() == []
    assert [cli("promote", 2, "--workspace", "runs").status for _ in range(2)] == [0, 0]
    assert traces() == ["moved v1: rolled back, champion", "moved v2: promoted, champion"]
    moves = {"event": {"name": ["crispflow.model.rolled-back"]}, "resource": {"id": ["crispflow.project.moved"]}}
    assert "Too strict." in eventually(lambda: api("/events/filter", filter=moves)["events"])[0]["payload"]["reason"]
    places = {"brief": str(tmp_path / "brief.toml"), "workspace": str(tmp_path / "runs"), "return_state": True}
    forms = [("roll back", 1), ("promote", 9), ("promote", 0), ("promote", 1)]
    states = [moving(action, version=version, **places).name for action, version in forms]
    assert states == ["Failed", "Failed", "Skipped", "Promoted"]
