"""The three deployed flows, called as their schedules would."""

import os
import sqlite3

import pandas as pd
import pytest

from crispflow.flows import monitor, score
from crispflow.flows.lifecycle import train
from crispflow.store import Project, champion

BRIEF = """
[data]
source = "loans.csv"
target = "status"
[modelling]
models = ["linear"]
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


def test_the_form_can_start_a_run_with_other_weights(call):
    result = call(train, weights={"stability": 0, "training": 0, "validation": 1}).result()
    assert result.candidates[0].score == result.candidates[0].validation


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
