from pathlib import Path

import pandas as pd
import pytest


@pytest.fixture
def trained(reported, loans, tmp_path):
    frame = loans().assign(ref=[f"={number}+1" for number in range(900)])
    reported(frame, "status", "modelling.models=linear", "data.id=ref", workspace=tmp_path / "crispflow-runs")
    frame.head(120).to_csv(tmp_path / "new.csv", index=False)
    return frame.head(120)


def test_score_writes_reasons_and_keeps_formulas_as_text(cli, trained):
    assert cli("score", "new.csv", "--output", "out.csv", "--reasons", "3", "--json").json["rows"] == 120
    scores = pd.read_csv("out.csv")
    assert (scores.ref[0], scores.reason_3.notna().all()) == ("'=0+1", True)


def test_a_batch_saved_another_way_scores_alike(cli, trained):
    trained.to_csv("german.csv", sep=";", decimal=",", encoding="utf-16", index=False)
    assert [cli("score", name, "--output", f"{name}.out.csv").status for name in ("new.csv", "german.csv")] == [0, 0]
    assert Path("new.csv.out.csv").read_bytes() == Path("german.csv.out.csv").read_bytes()


def test_a_rejected_batch_writes_nothing_unless_forced(cli, trained):
    trained.assign(income=trained.income * 12).to_csv("yearly.csv", index=False)
    ran = cli("score", "yearly.csv", "--output", "out.csv")
    assert (ran.status, "income" in ran.err, list(Path().glob("*out*"))) == (3, True, [])
    assert cli("score", "yearly.csv", "--output", "out.csv", "--force").status == 0


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["new.csv", "--output", "new.csv"], "would be lost"),
        (["absent.csv"], "absent.csv"),
        (["new.csv", "--model", "7"], "no version 7"),
        (["new.csv", "--name", "madeup"], "Did you mean 'made-up'"),
        (["new.csv", "--workspace", "elsewhere"], "no stored model"),
        (["new.csv", "--set", "modelling.seed=1"], "stored contract"),
        (["new.csv", "--reasons", "-1"], "reasons"),
    ],
)
def test_a_bad_request_is_exit_2(cli, trained, words, cause):
    ran = cli("score", *words)
    assert (ran.status, cause in ran.err) == (2, True)


def test_monitor_is_exit_0_when_healthy_and_3_on_an_alert(server, cli, trained):
    healthy = cli("monitor", "new.csv", "--json")
    assert (healthy.status, healthy.json["status"], healthy.json["rows"]) == (0, "healthy", 120)
    assert Path(healthy.json["report"]).exists()
    trained.assign(debt=trained.debt + 20).to_csv("drifted.csv", index=False)
    alert = cli("monitor", "drifted.csv")
    assert (alert.status, "debt has drifted" in alert.out) == (3, True)
