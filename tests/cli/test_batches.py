import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.schemas import Brief
from crispflow.store.model import StoredModel
from crispflow.tables import write_table


@pytest.fixture(scope="module")
def stored(reported, loans, tmp_path_factory):
    frame = loans().assign(ref=[f"={number}+1" for number in range(900)])
    workspace = tmp_path_factory.mktemp("trained")
    reported(frame, "status", "modelling.models=linear", "data.id=ref", workspace=workspace)
    return frame, workspace


@pytest.fixture
def trained(stored, tmp_path):
    frame, workspace = stored
    shutil.copytree(workspace, tmp_path / "crispflow-runs")
    frame.head(120).to_csv(tmp_path / "new.csv", index=False)
    return frame.head(120)


def test_score_writes_reasons_and_keeps_formulas_as_text(cli, trained):
    assert cli("score", "new.csv", "--output", "out.csv", "--reasons", "3", "--json").json["rows"] == 120
    scores = pd.read_csv("out.csv")
    assert (scores.ref[0], scores.reason_1.notna().all(), "reason_3" in scores) == ("'=0+1", True, True)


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
        (["new.csv", "--top", "0"], "--top"),
        (["new.csv", "--carry", "phone"], "phone"),
        (["new.csv", "--workspace", "~no-such-user/x"], "not known here"),
        (["new.csv", "--workspace", "x" * 300], "too long"),
        (["new.csv", "--output", "x" * 300 + ".csv"], "too long"),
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


@pytest.mark.parametrize("name", ["out.csv", "out.tsv.gz", "out.parquet", "out.jsonl", "out.xlsx"])
def test_a_score_file_replaces_an_earlier_one_and_nothing_else(cli, trained, name):
    assert [cli("score", "new.csv", "--output", name, *more).status for more in (["--top", 5], [])] == [0, 0]
    write_table([trained], Path(name))
    before, ran = Path(name).read_bytes(), cli("score", "new.csv", "--output", name, "--force")
    assert (ran.status, "would be lost" in ran.err, Path(name).read_bytes()) == (2, True, before)


def test_a_score_file_that_someone_has_added_to_is_kept(cli, trained):
    cli("score", "new.csv", "--output", "calls.xlsx")
    scores = pd.read_excel("calls.xlsx", engine="openpyxl")
    scores.assign(called="yes").to_csv("calls.csv", index=False)
    with pd.ExcelWriter("calls.xlsx", mode="a") as book:
        scores.head().to_excel(book, sheet_name="Notes")
    assert [cli("score", "new.csv", "--output", name).status for name in ("calls.csv", "calls.xlsx")] == [2, 2]


def test_each_way_of_scoring_has_a_file_of_its_own_that_windows_allows(cli, trained):
    ways = ([], ["--model", "latest"], ["--top", 3])
    names = {Path(cli("score", "n?w*.csv", *way, "--json").json["output"]).name for way in ways}
    assert (len(names), set('<>:"/\\|?*') & set("".join(names))) == (3, set())


def test_top_keeps_the_highest_of_all_chunks_with_the_carried_columns(cli, trained, monkeypatch):
    monkeypatch.setattr("crispflow.store.model.CHUNK_ROWS", 16)
    batch = trained.assign(phone=[f"0{7000 + row}" for row in range(120)], prediction="ours")
    batch.to_csv("new.csv", index=False)
    cli("score", "new.csv", "--output", "all.csv")
    carry = [word for name in ("phone", "Debt", "prediction") for word in ("--carry", name)]
    assert cli("score", "new.csv", "--output", "top.csv", "--top", 10, *carry, "--json").json["written"] == 10
    highest, top = pd.read_csv("all.csv").nlargest(10, "probability_bad"), pd.read_csv("top.csv", dtype={"phone": str})
    assert (list(top["rank"]), list(top.row)) == (list(range(1, 11)), list(highest.row))
    carried = batch.loc[highest.index, ["phone", "debt", "prediction"]]
    assert top[["phone", "debt", "input_prediction"]].to_numpy().tolist() == carried.to_numpy().tolist()


def test_a_model_reads_its_own_file_by_the_stored_settings(cli, loans):
    frame = loans(300).replace({"Own": "Własne"})
    frame.to_csv("spaced.txt", sep=" ", encoding="cp1250", index=False)
    frame.to_csv("plain.csv", index=False)
    frame.assign(debt=frame.debt.astype(object).mask(frame.index < 9, "later")).to_csv("worded.csv", index=False)
    data = {"source": "spaced.txt", "target": "status", "separator": " ", "encoding": "cp1250"}
    with unrecorded():
        crisp_dm(Brief.model_validate({"data": data, "modelling": {"models": ["linear"], "effort": "quick"}}))
    for name in ("spaced.txt", "plain.csv"):
        assert cli("score", name, "--model", 1, "--output", f"{name}.out.csv", "--json").json["warnings"] == 0
    assert Path("spaced.txt.out.csv").read_bytes() == Path("plain.csv.out.csv").read_bytes()
    cli("score", "worded.csv", "--model", 1, "--output", "out.csv", "--set", "data.na_values=later")
    assert pd.read_csv("out.csv").warnings[0] == "debt is blank"


def test_top_explains_only_its_own_rows_and_as_a_whole_file_would(cli, trained, monkeypatch):
    monkeypatch.setattr("crispflow.store.model.CHUNK_ROWS", 16)
    cli("score", "new.csv", "--output", "all.csv", "--reasons", 2)
    explained, score_batches = [], StoredModel.score_batches

    def counting(model, batches, reasons, force):
        for chunk in score_batches(model, batches, reasons, force):
            explained.append(len(chunk) * bool(reasons))
            yield chunk

    monkeypatch.setattr(StoredModel, "score_batches", counting)
    cli("score", "new.csv", "--output", "top.csv", "--reasons", 2, "--top", 7)
    expected = pd.read_csv("all.csv").nlargest(7, "probability_bad").reset_index(drop=True)
    pd.testing.assert_frame_equal(pd.read_csv("top.csv").drop(columns="rank"), expected, check_dtype=False)
    assert sum(explained) == 7


def test_top_says_how_many_of_its_rows_are_outside_the_filter(cli, reported, loans, tmp_path):
    frame = loans(500).assign(live=["yes", "yes", "no", "yes"] * 125)
    reported(frame, "status", "modelling.models=linear", "data.where=live = 'yes'", workspace="crispflow-runs")
    frame.to_csv("new.csv", index=False)
    ran = cli("score", "new.csv", "--output", "top.csv", "--top", 20)
    outside = frame.live[pd.read_csv("top.csv").row - 1].eq("no").sum()
    assert outside > 0
    assert f"{outside} of those 20 are outside data.where" in ran.out
    frame.query("live == 'yes'").to_csv("new.csv", index=False)
    assert "data.where" not in cli("score", "new.csv", "--output", "top.csv", "--top", 20).out


def test_a_model_that_reads_the_time_takes_a_date_and_says_when_it_is_past_its_shelf_life(cli, reported):
    days = pd.date_range("2021-01-01", periods=800)
    noise = np.random.default_rng(0).normal(size=(2, 800))
    frame = pd.DataFrame({"day": days, "x": noise[0], "sales": 100 + np.arange(800) / 4 + 20 * noise[0] + noise[1]})
    life = reported(frame, "sales", "modelling.models=linear", workspace="crispflow-runs").result.life
    frame[["x"]].head(30).to_csv("new.csv", index=False)
    assert "--as-of" in cli("score", "new.csv").err
    in_time, late = (cli("score", "new.csv", "--as-of", day) for day in (life.retrain_by, "2030-01-01"))
    assert (in_time.status, "shelf life" in in_time.out) == (0, False)
    assert f"it was to be retrained by {life.retrain_by}. Every row is later." in late.out
