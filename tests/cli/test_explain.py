import shutil

import pandas as pd
import pytest

from crispflow.store import load_model


@pytest.fixture(scope="module")
def stored(reported, loans, tmp_path_factory):
    frame = loans().assign(ref=[f"R{number:04}" for number in range(900)])
    workspace = tmp_path_factory.mktemp("trained")
    settings = "modelling.models=linear", "data.id=ref", "derive.burden='debt / income'"
    reported(frame, "status", *settings, workspace=workspace)
    return frame.head(60), workspace


@pytest.fixture
def batch(stored, tmp_path, monkeypatch):
    monkeypatch.setattr("crispflow.store.model.CHUNK_ROWS", 16)
    frame, workspace = stored
    shutil.copytree(workspace, tmp_path / "crispflow-runs")
    pd.concat([frame, frame.tail(1)]).to_csv(tmp_path / "new.csv", index=False)
    return frame


def test_a_case_has_the_answer_and_the_reasons_that_score_gives_it(cli, batch):
    model = load_model("crispflow-runs")
    scores = model.score(batch, reasons=1).iloc[40]
    case = cli("explain", "new.csv", "--row", 41, "--json").json
    assert case == cli("explain", "new.csv", "--id", "R0040", "--json").json
    assert (case["prediction"], case["changed"]) == (scores.prediction, None)
    assert case["probabilities"] == pytest.approx({"bad": scores.probability_bad, "good": scores.probability_good})
    assert sorted(effect["input"] for effect in case["effects"]) == sorted(model.inputs)
    assert any(scores.reason_1.endswith(effect["words"]) for effect in case["effects"])
    assert "the chance of 'bad'" in cli("explain", "new.csv", "--row", 41).out


def test_a_change_is_derived_again_and_answered_as_an_edited_file_would_be(cli, batch):
    case = cli("explain", "new.csv", "--row", 3, "--change", "Income=1,200", "--change", "housing=rent", "--json").json
    edited = load_model("crispflow-runs").score(batch.iloc[[2]].assign(income=1200.0, housing="Rent")).iloc[0]
    assert case["changed"]["probabilities"]["bad"] == pytest.approx(edited.probability_bad)
    [burden] = [effect["value"] for effect in case["changed"]["effects"] if effect["input"] == "burden"]
    assert float(burden) == pytest.approx(batch.debt[2] / 1200, rel=1e-3)


def test_a_blank_and_an_unseen_level_are_shown_as_given(cli, batch):
    case = cli("explain", "new.csv", "--row", 1, "--change", "debt=", "--change", "housing=Boat", "--json").json
    values = {effect["input"]: effect["value"] for effect in case["changed"]["effects"]}
    assert (values["debt"], values["burden"], values["housing"]) == ("blank", "blank", "Boat")


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ([], "--row N or --id KEY"),
        (["--row", 0], "count from 1"),
        (["--row", 62], "61 rows"),
        (["--id", "R9"], "no row with that 'ref'"),
        (["--id", "R0059"], "60, 61"),
        (["--row", 1, "--change", "incme=5"], "Did you mean 'income'"),
        (["--row", 1, "--change", "income=much"], "cannot be read as a number"),
        (["--row", 1, "--change", "burden=1"], "built from"),
        (["--row", 1, "--change", "income"], "COLUMN=VALUE"),
    ],
)
def test_a_bad_request_is_exit_2(cli, batch, words, cause):
    ran = cli("explain", "new.csv", *words)
    assert (ran.status, cause in ran.err) == (2, True)
