import os
import sqlite3
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.flows import crisp_dm
from crispflow.schemas import BadInput, Brief
from crispflow.store import Project

PHASES = [
    "1 Business understanding",
    "2 Data understanding",
    "3 Data preparation",
    "4 Modelling",
    "5 Evaluation",
    "6 Deployment",
]


@pytest.fixture
def flow_run(api):
    def find(name):
        [found] = api("/flow_runs/filter", flow_runs={"name": {"any_": [name]}})
        return found

    return find


@pytest.fixture
def subflows(api):
    def find(parent):
        runs = api(
            "/flow_runs/filter", flow_runs={"parent_flow_run_id": {"any_": [parent["id"]]}}, sort="START_TIME_ASC"
        )
        return [
            {**run, "flow": api("/flows/filter", flows={"id": {"any_": [run["flow_id"]]}})[0]["name"]} for run in runs
        ]

    return find


def server_bytes():
    return b"".join(path.read_bytes() for path in Path(os.environ["PREFECT_HOME"]).rglob("*") if path.is_file())


def test_six_subflows_in_order_each_with_its_artifact_and_no_rows(run, loans, api, flow_run, subflows, eventually):
    frame = loans().assign(
        client_id=[f"KEY-ZQ{number:05}" for number in range(900)], debt=lambda rows: rows.debt.astype(object)
    )
    frame.loc[3, ["debt", "income"]] = ["ZQ-not-a-number", 98765.4321]
    before = frame.copy()
    result = run(frame, "status", "name=six")
    pd.testing.assert_frame_equal(frame, before)

    parent = flow_run("six v1: go, champion")
    phases = subflows(parent)
    assert (result.decision, parent["state_name"], parent["parameters"]["table"]) == ("go", "Go", "<DataFrame>")
    assert [(phase["flow"], phase["state_type"]) for phase in phases] == [(name, "COMPLETED") for name in PHASES]
    keys = [
        [item["key"] for item in api("/artifacts/filter", artifacts={"flow_run_id": {"any_": [phase["id"]]}})]
        for phase in phases
    ]
    assert keys == [
        [f"six-{key}"] for key in ("objectives", "data", "preparation", "leaderboard", "scorecard", "report")
    ]

    assert [phase["name"] for phase in phases] == [f"six: {name[2:].lower()}, v1" for name in PHASES]
    [report] = api("/artifacts/filter", artifacts={"flow_run_id": {"any_": [parent["id"]]}})
    assert report["data"] == Path(result.report).with_suffix(".md").read_text(encoding="utf-8")

    def task_names(phase):
        return {task["name"] for task in api("/task_runs/filter", flow_runs={"id": {"any_": [phase["id"]]}})}

    eventually(
        lambda: (
            task_names(phases[3]) >= {"cart", "linear", "forest", "boosting"}
            and "Store version" in task_names(phases[5])
        )
    )
    stored = server_bytes()
    assert b"six-report" in stored
    assert [secret for secret in (b"KEY-ZQ", b"ZQ-not-a-number", b"98765.4", b"98,765.4") if secret in stored] == []
    assert "ZQ-not-a-number" in Path(result.report).read_text(encoding="utf-8")


def test_shuffled_labels_end_in_a_completed_no_go_with_a_report_and_no_champion(run, loans, flow_run, tmp_path):
    result = run(loans().assign(status=loans(seed=1).status), "status", "name=shuffled", "modelling.models=linear")
    assert (result.decision, result.promoted, Path(result.report).exists()) == ("no-go", False, True)
    assert Project.find(tmp_path / "runs").registry().champion is None
    ended = flow_run("shuffled v1: no-go")
    assert (ended["state_type"], ended["state_name"]) == ("COMPLETED", "No-go")


def test_an_over_fitted_winner_steps_back_to_preparation(run, flow_run, subflows):
    random = np.random.default_rng(0)
    frame = pd.DataFrame(random.normal(size=(400, 90))).add_prefix("x")
    frame["y"] = random.logistic(size=400) < 2.2 * frame.x0 + 1.5 * frame.x1
    result = run(frame, "y", "name=back", "modelling.models=svm")
    assert result.step_back.first_pass[0].fit == "over-fitting"
    assert (result.candidates[0].eligible, result.preparation.reduce, result.decision) == (True, ("forest",), "go")
    assert [phase["flow"] for phase in subflows(subflows(flow_run("back v1: go, champion"))[3])] == [
        "3 Data preparation"
    ]
    assert "over-fitted" in Path(result.report).read_text(encoding="utf-8")


def test_one_candidates_failure_stops_no_other(run, loans):
    result = run(loans(), "status", 'modelling.models=["forest", "linear"]', "modelling.params.forest.n_estimators=-1")
    [failed] = [candidate for candidate in result.candidates if candidate.error]
    assert (failed.model, failed.eligible, result.decision) == ("forest", False, "go")
    assert "candidate_failed" in [finding.code for finding in result.findings]


def test_one_worker_or_four_give_the_same_model_and_figures(run, bare_run, loans, monkeypatch):
    monkeypatch.setattr("joblib.cpu_count", lambda: 4)  # or a small machine would cap both alike
    one = bare_run(loans(500), "status", "modelling.effort=normal", "modelling.folds=3", "compute.workers=1")
    four = run(loans(500), "status", "modelling.effort=normal", "modelling.folds=3", "compute.workers=4")
    assert (one.candidates, one.holdout) == (four.candidates, four.holdout)


def test_a_class_of_one_row_is_named_and_stops_nothing(reported, loans):
    frame = loans(400)
    frame.loc[frame.noise > 1, "status"] = "late"
    frame.loc[0, "status"] = "fraud"
    result = reported(
        frame,
        "status",
        'modelling.models=["oner", "c45", "cart", "linear", "naive_bayes", "svm", "neural", "adaboost", "vote"]',
        "modelling.folds=2",
    ).result
    assert [candidate.error for candidate in result.candidates if candidate.error] == []
    assert any(finding.code == "rare_class" and "fraud" in finding.message for finding in result.findings)


def test_awkward_headers_work_and_appear_in_the_report(run, loans):
    names = {"income": "收入 [net]", "debt": 'a:b, "c"', "housing": "x<y>", "status": "Ωstatus{0}"}
    result = run(loans().rename(columns=names), "Ωstatus{0}", "name=Prêts {été}", "modelling.folds=2")
    assert result.inputs[:3] == ("收入 [net]", 'a:b, "c"', "x<y>")
    assert "收入 [net]" in Path(result.report).read_text(encoding="utf-8")


@pytest.fixture
def locked_database(loans, tmp_path):
    """A real database that is unavailable while its lock is held."""
    with sqlite3.connect(tmp_path / "loans.db") as connection:
        loans().to_sql("loans", connection, index=False)
    holder = sqlite3.connect(tmp_path / "loans.db", isolation_level=None, check_same_thread=False)
    data = {
        "source": f"sqlite:///{tmp_path / 'loans.db'}?timeout=0",
        "query": "select * from loans",
        "target": "status",
    }
    yield holder, Brief.model_validate({"name": tmp_path.name, "data": data, "modelling": {"models": ["linear"]}})
    holder.close()


def test_a_database_that_is_down_at_first_is_retried(server, no_pauses, locked_database, tmp_path, monkeypatch):
    from crispflow.tables import reading

    holder, brief = locked_database
    holder.execute("begin exclusive")
    attempts, open_parts = [], reading.open_parts

    def counted(request):
        attempts.append(request)
        if len(attempts) == 2:
            holder.execute("rollback")
        return open_parts(request)

    monkeypatch.setattr(reading, "open_parts", counted)
    assert crisp_dm(brief, workspace=tmp_path).decision == "go"
    assert len(attempts) == 2


def test_a_database_that_stays_down_fails_with_the_cause_and_no_password(
    bare_run, no_pauses, loans, flow_run, closed_port, tmp_path
):
    bare_run(loans(), "status", "name=down", "modelling.models=linear")
    data = {"source": f"postgresql://ann:pw-ZQ1@127.0.0.1:{closed_port}/loans", "query": "select 1", "target": "status"}
    with pytest.raises(BadInput, match="refused") as failure:
        crisp_dm(Brief.model_validate({"name": "down", "data": data}), workspace=tmp_path / "runs")
    assert (flow_run("down")["state_type"], Project.find(tmp_path / "runs").registry().champion) == ("FAILED", 1)
    assert "refused" in flow_run("down")["state"]["message"]
    assert b"pw-ZQ1" not in server_bytes() + str(failure.value).encode()
