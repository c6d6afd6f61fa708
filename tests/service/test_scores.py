import json
import shutil
from concurrent.futures import ThreadPoolExecutor
from datetime import UTC, datetime, timedelta
from threading import Event

import httpx
import numpy as np
import pandas as pd
import pytest

from crispflow.schemas.brief import Reading
from crispflow.store import Project, load_model
from crispflow.store.champion import promote, rollback
from crispflow.store.served import KEPT_DAYS, finished_days, served_days
from crispflow.tasks.monitoring.inspection import inspect_source

SCORE = "/projects/loans/score"


def test_the_answers_are_those_of_score(client, workspace, rows):
    rows[0] |= {"debt": None, "loan_id": None}
    rows[1] |= {"housing": "Boat", "income": "1,200.50", "loan_id": 17}
    expected = load_model(workspace).score(pd.DataFrame(rows), reasons=3)
    answer = client.post(SCORE, json=rows, params={"reasons": 3}).json()
    assert (answer["version"], answer["scores"][0]["loan_id"], answer["scores"][2]["loan_id"]) == (2, None, "0002")
    pd.testing.assert_frame_equal(pd.DataFrame(answer["scores"]), expected)
    for row, score in zip(rows[:5], answer["scores"], strict=False):
        assert client.post(SCORE, json=row, params={"reasons": 3}).json()["scores"] == [
            pytest.approx(score | {"row": 1})
        ]


@pytest.mark.parametrize(
    ("change", "cause"),
    [({"debt": "lots"}, "cannot be read as a number"), ({"debt": [1]}, "cannot be read"), ({"income": -5}, '"min":0')],
)
def test_a_cell_that_breaks_the_contract_is_named_unless_forced(client, rows, change, cause):
    rows[1] |= change
    refused = client.post(SCORE, json=rows[:3])
    [detail] = refused.json()["detail"]
    assert (refused.status_code, detail["row"], detail["column"], cause in detail["cause"]) == (422, 2, *change, True)
    assert detail["column"] in client.post(SCORE, json=rows[:3], params={"force": True}).json()["scores"][1]["warnings"]


def test_other_bad_requests_name_their_cause(client, rows):
    missing = client.post(SCORE, json={"income": 1000, "Debts": 20, "housing": "Own", "noise": 0}).json()
    assert (missing["detail"], "Did you mean 'Debts'" in missing["error"]) == (
        [{"column": "debt", "cause": "is missing"}],
        True,
    )
    in_cents = client.post(SCORE, json=[row | {"income": row["income"] * 100} for row in rows])
    assert (in_cents.status_code, "another unit" in in_cents.text, "?force=true" in in_cents.text) == (422, True, True)
    for body in (b"", b"{", b"[]", b"{}", b"[1]", b"null", b'{"income": "\\ud800"}', b"\xff", b"[" * 50_000):
        assert client.post(SCORE, content=body).status_code == 422, body
    for option in ({"reasons": 21}, {"record": "perhaps"}, {"as_of": "2024-01-01"}):
        assert client.post(SCORE, json=rows[0], params=option).status_code == 422
    unknown = client.post("/projects/loan/score", json=rows[0])
    assert (unknown.status_code, "Did you mean 'loans'" in unknown.text) == (404, True)


def test_openapi_has_the_real_columns_of_the_champion_of_the_moment(client, workspace):
    def row():
        body = client.get("/openapi.json").json()["paths"][SCORE]["post"]["requestBody"]
        return body["content"]["application/json"]["schema"]["anyOf"][0]

    columns = row()["properties"]
    assert (columns["income"]["minimum"], columns["housing"]["examples"]) == (0, ["Family", "Own", "Rent"])
    assert ("loan_id" in columns, "loan_id" in row()["required"], "status" in columns) == (True, False, False)
    rollback(Project.find(workspace))
    assert "housing" not in row()["required"]


def test_twenty_changes_of_champion_lose_no_request_and_mix_no_versions(client, workspace, rows):
    project, done = Project.find(workspace), Event()
    expected = {number: load_model(workspace, number).score(rows[:2]).probability_bad.tolist() for number in (1, 2)}

    def version(caller):
        answer = caller.post(SCORE, json=rows[:2]).raise_for_status().json()
        assert [score["probability_bad"] for score in answer["scores"]] == expected[answer["version"]]
        assert {score["model_version"] for score in answer["scores"]} == {answer["version"]}
        return answer["version"]

    def steady_load():
        with httpx.Client(base_url=client.base_url, trust_env=False, verify=False, timeout=120) as caller:
            return [version(caller) for _ in iter(done.is_set, True)]

    with ThreadPoolExecutor(3) as pool:
        loads = [pool.submit(steady_load) for _ in range(3)]
        try:
            for change in range(20):
                champion = (promote(project, 2) if change % 2 else rollback(project)).champion
                assert version(client) == champion
        finally:
            done.set()
    answered = [number for load in loads for number in load.result()]
    assert set(answered) == {1, 2}
    assert sum(len(day.path.read_text().splitlines()) for day in served_days(project)) == 2 * (len(answered) + 20)


def test_a_project_that_comes_later_is_served_and_a_damaged_champion_is_not(client_of, workspace, rows, tmp_path):
    client, folder = client_of(tmp_path / "later"), tmp_path / "later" / "loans"
    assert (client.get("/").status_code, client.post(SCORE, json=rows[0]).status_code) == (200, 404)
    shutil.copytree(workspace / "loans", folder, ignore=shutil.ignore_patterns("registry.json"))
    assert client.post(SCORE, json=rows[0]).status_code == 409
    promote(Project(folder), 1)
    assert client.post(SCORE, json=rows[0]).json()["version"] == 1
    promote(Project(folder), 2)
    (folder / "v2" / "model.json").write_text("{}")
    refused = client.post(SCORE, json=rows[0])
    assert (refused.status_code, "damaged" in refused.text) == (503, True)


def test_a_served_day_is_a_batch_that_monitoring_reads(client, workspace, loans):
    batch, project = loans(300, seed=2).drop(columns="status"), Project.find(workspace)
    moved = batch.assign(debt=batch.debt + 10, email="ann@example.org").to_dict("records")
    client.post(SCORE, json=moved[0], params={"record": False})
    client.post(SCORE, json=moved[0] | {"debt": "lots"})
    assert served_days(project) == []
    first = client.post(SCORE, json=moved[:200]).json()["scores"][0]
    client.post(SCORE, json=[{name.upper(): cell for name, cell in row.items()} for row in moved[200:]])
    [served] = served_days(project)
    kept = json.loads(served.path.read_text().splitlines()[0])
    assert (kept["debt"], kept["crispflow"]["probability_bad"]) == (moved[0]["debt"], first["probability_bad"])
    assert "example.org" not in served.path.read_text()
    found = inspect_source(load_model(workspace), Reading(source=served.path))
    assert (found.rows, [drift.column for drift in found.drift if drift.drifted]) == (300, ["debt"])


def test_only_ended_days_are_monitored_and_old_ones_are_deleted(client, workspace, rows):
    project, today = Project.find(workspace), datetime.now(UTC).date()
    (project.folder / "served").mkdir()
    for age in (1, KEPT_DAYS, KEPT_DAYS + 1):
        (project.folder / "served" / f"{today - timedelta(age)}-v2.jsonl").touch()
    client.post(SCORE, json=rows[0])
    assert [(today - served.day).days for served in served_days(project)] == [KEPT_DAYS, 1, 0]
    assert finished_days(project) == served_days(project)[:2]


@pytest.mark.parametrize("ids", [(), ("data.id=loan_id",)])
def test_no_key_that_points_to_a_person_is_recorded(client_of, reported, loans, tmp_path, ids):
    frame = loans(400).assign(loan_id=[f"L{at}" for at in range(400)], email=[f"p{at}@mail.test" for at in range(400)])
    frame = frame.rename(columns={"debt": "crispflow"})
    reported(frame, "status", "name=loans", "modelling.models=linear", *ids, workspace=tmp_path)
    [score] = client_of(tmp_path).post(SCORE, json=frame.iloc[7].to_dict()).json()["scores"]
    [line] = (path.read_text() for path in (tmp_path / "loans" / "served").glob("*.jsonl"))
    assert score["email"] == "p7@mail.test" and "mail.test" not in line
    assert (json.loads(line)["loan_id"], json.loads(line)["crispflow"]) == ("L7", frame.crispflow[7])


def test_a_workspace_that_takes_no_record_still_answers(client, workspace, rows, caplog):
    (workspace / "loans" / "served").touch()
    assert client.post(SCORE, json=rows[0]).status_code == 200
    assert "not recorded" in caplog.text


def test_related_tables_stay_in_memory_until_they_change(client_of, reported, tmp_path):
    random, file = np.random.default_rng(0), tmp_path / "visits.csv"
    visits = pd.DataFrame({"shop": random.integers(60, size=3000) ** 2 // 60, "spent": random.integers(9, size=3000)})
    visits["at"] = pd.Timestamp("2024-01-01") + pd.to_timedelta(random.integers(300, size=3000), "D")
    visits.to_csv(file, index=False)
    past = visits.head(500).drop(columns="spent").query("at > '2024-02-01'").rename(columns={"at": "day"})
    month = pd.Timedelta(days=30)
    recent = [
        ((visits.shop == shop) & visits["at"].between(day - month, day, "left")).sum() for shop, day in past.to_numpy()
    ]
    tables = (f"tables.visits.source={file}", "tables.visits.key=shop", "tables.visits.time=at", "data.time=day")
    settings = ("name=shops", "modelling.models=linear", "modelling.folds=2", "deployment.record=false", *tables)
    reported(past.assign(y=recent + random.normal(0, 2, len(past))), "y", *settings, workspace=tmp_path / "runs")
    project = Project.find(tmp_path / "runs")
    promote(project, 1, force=True)
    client, model, row = client_of(tmp_path / "runs"), load_model(project.folder), {"shop": 0, "day": "2024-10-01"}

    def predicted():
        answer = client.post("/projects/shops/score", json={"shop": 0}, params={"as_of": row["day"]})
        assert answer.json()["scores"][0]["prediction"] == model.score(row).prediction[0]
        return answer.json()["scores"][0]["prediction"]

    before, builder = predicted(), model.current_builder()
    assert (predicted(), model.current_builder()) == (before, builder)
    visits[(visits.shop != 0) | (visits["at"] < "2024-09-01")].to_csv(tmp_path / "new.csv", index=False)
    (tmp_path / "new.csv").replace(file)
    assert predicted() < before - 5
    file.unlink()
    assert (client.post("/projects/shops/score", json=row).status_code, served_days(project)) == (503, [])
