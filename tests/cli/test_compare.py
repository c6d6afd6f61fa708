import shutil
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import mean_squared_error, roc_auc_score

FIGURES = {
    "status": lambda rows: roc_auc_score(rows.status == "bad", rows.probability_bad),
    "debt": lambda rows: mean_squared_error(rows.debt, rows.prediction) ** 0.5,
}


@pytest.mark.parametrize(("target", "metric"), [("status", "roc_auc"), ("debt", "rmse")])
def test_the_difference_is_b_less_a_on_the_rows_that_both_held_out(cli, reported, loans, tmp_path, target, metric):
    frame = loans().assign(ref=[f"R{number}" for number in range(900)], owed=lambda rows: rows.debt + 9 * rows.noise)
    settings = "modelling.models=linear", "data.id=ref", f"evaluation.metric={metric}"
    worse = "data.drop=['noise', 'owed', 'income']"
    reported(frame, target, *settings, "data.drop=noise", workspace=tmp_path / "crispflow-runs")
    reported(frame.head(800), target, *settings, worse, workspace=tmp_path / "crispflow-runs")
    first, second = (pd.read_parquet(f"crispflow-runs/made-up/v{number}/holdout.parquet") for number in (1, 2))
    first, second = first[first.ref.isin(second.ref)], second[second.ref.isin(first.ref)]

    found = cli("compare", 1, "latest", "--json").json
    difference = found["difference"]
    assert (found["metric"], found["rows"], found["better"]) == (metric, len(first), 1)
    assert difference["value"] == pytest.approx(FIGURES[target](second) - FIGURES[target](first))
    assert difference["low"] < difference["value"] < difference["high"]
    changes = {(change["part"], change["name"]): (change["a"], change["b"]) for change in found["changes"]}
    assert changes["brief", "data.drop"] == (["noise"], ["noise", "owed", "income"])
    assert (changes["data", "rows"], changes["inputs", "owed"]) == ((900, 800), ("used", None))
    assert "Version 1 is clearly better" in cli("compare", 2, 1).out
    assert cli("compare", 1, 1, "--json").json["changes"] == []


def test_versions_of_format_1_say_why_they_cannot_be_paired(cli):
    project = next((Path(__file__).parents[1] / "store/format1").glob("**/registry.json")).parent
    shutil.copytree(project, "crispflow-runs/old")
    found = cli("compare", 1, 2, "--json").json
    assert (found["rows"], found["difference"], "cannot be paired" in found["unpaired"]) == (0, None, True)
    assert "cannot be paired" in cli("compare", 1, 2).out
    assert "no version 99" in cli("compare", 1, 99).err
