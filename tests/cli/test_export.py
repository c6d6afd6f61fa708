"""Handing a model over as a workbook or an MLflow folder."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import openpyxl
import pandas as pd
import pytest

from crispflow import load_model

FORMULA = "=SUM(1,2)"
# This process can import neither the installed crispflow, nor any library that the folder does not ask for.
ELSEWHERE = """
import sys
sys.modules.update(dict.fromkeys(sys.argv[1:]))
import mlflow.pyfunc, pandas
model, rows = mlflow.pyfunc.load_model("model"), pandas.read_csv("new.csv")
model.predict(rows, params={"reasons": 2}).to_parquet("theirs.parquet")
print(model.predict(rows.iloc[0].to_dict()).to_json(orient="records"))
"""


@pytest.fixture(scope="module")
def stored(reported, loans, tmp_path_factory):
    frame = loans(500).rename(columns={"debt": FORMULA}).replace({"housing": {"Rent": "#N/A x", "Own": "007"}})
    workspace = tmp_path_factory.mktemp("trained")
    data = reported(frame, "status", "modelling.models=points", "evaluation.grades={A=0.1, B=1}", workspace=workspace)
    return frame.head(40), workspace, data.result


@pytest.fixture
def result(stored, tmp_path):
    frame, workspace, result = stored
    shutil.copytree(workspace, tmp_path / "crispflow-runs")
    frame.to_csv(tmp_path / "new.csv", index=False)
    return result


def cells(book):
    return [cell for sheet in book for row in sheet.iter_rows() for cell in row if cell.value is not None]


def test_the_reports_tables_are_a_workbook_with_figures_as_numbers_and_names_as_text(cli, result):
    assert cli("export", "--format", "xlsx", "--output", "report.xlsx").status == 0
    book = openpyxl.load_workbook("report.xlsx")
    assert (book.sheetnames[0], book.sheetnames[5], len(book.sheetnames)) == ("Summary", "5 Evaluation", 7)
    assert any("fit for use" in cell.value for cell in cells([book["Summary"]]))
    figures = {row[0].value: row[1] for row in book["5 Evaluation"].iter_rows()}
    for title, name, shown in (("ROC AUC", "roc_auc", "0.000"), ("Accuracy", "accuracy", "0.0%")):
        assert (figures[title].value, figures[title].number_format) == (round(result.holdout[name].value, 3), shown)
    assert {FORMULA, "007", "#N/A x"} <= {cell.value for cell in cells(book)}
    assert {cell.data_type for cell in cells(book)} == {"s", "n"}


def test_a_version_of_the_first_format_gives_a_workbook_too(cli):
    workspace = Path(__file__).parents[1] / "store/format1"
    shutil.copytree(workspace / "loans", "crispflow-runs/loans")
    assert cli("export", "--format", "xlsx", "--output", "old.xlsx").status == 0
    assert "ROC AUC" in {cell.value for cell in cells([openpyxl.load_workbook("old.xlsx")["5 Evaluation"]])}


def test_a_workbook_of_scores_is_ready_to_work_from(cli, result):
    cli("score", "new.csv", "--output", "calls.xlsx", "--top", 10, "--reasons", 2, "--carry", "housing")
    scores, legend = book = openpyxl.load_workbook("calls.xlsx")
    header = {cell.value: cell for cell in scores[1]}
    assert (scores.freeze_panes, scores.auto_filter.ref) == ("A2", scores.dimensions)
    assert header["probability_bad"].offset(1).number_format == "0.0%"
    reason = header["reason_1"]
    assert scores.column_dimensions[reason.column_letter].width > len(reason.offset(1).value)
    meanings = dict(legend.iter_rows(values_only=True))
    assert [title for title, meaning in meanings.items() if meaning == "Copied from the batch."] == ["housing"]
    assert (set(header) <= set(meanings), "A up to 10.0%" in meanings["grade"]) == (True, True)
    assert {cell.data_type for cell in cells(book)} == {"s", "n"}


def test_an_export_replaces_only_its_own_unchanged_file(cli, result):
    assert [cli("export", "--format", "sql", "--output", name).status for name in ("q.sql", "q.sql", "new.csv")] == [
        0,
        0,
        2,
    ]
    assert Path("q.sql").read_text() == cli("export", "--format", "sql").out
    bad = (["xlsx"], ["xlsx", "--output", "r.csv"], ["mlflow"], ["mlflow", "--output", "crispflow-runs"])
    assert [cli("export", "--format", *words).status for words in bad] == [2] * 4


def test_mlflow_loads_the_folder_without_crispflow_and_predicts_the_same(cli, result):
    pytest.importorskip("mlflow")
    assert cli("export", "--format", "mlflow", "--output", "model").status == 0
    files = {path.name for path in Path("model").rglob("*") if path.is_file()}
    assert {Path(name).suffix for name in files} == {"", ".py", ".json", ".npz", ".toml", ".txt", ".yaml"}
    asked = Path("model/requirements.txt").read_text()
    absent = ["crispflow", "prefect", "imblearn", "cyclopts", "jinja2"]
    assert [name for name in absent if name in asked] == []
    quiet = os.environ | {"MLFLOW_DISABLE_TELEMETRY": "true"}
    ran = subprocess.run([sys.executable, "-c", ELSEWHERE, *absent], capture_output=True, text=True, env=quiet)
    assert ran.returncode == 0, ran.stderr
    ours = load_model("crispflow-runs").score(pd.read_csv("new.csv"), reasons=2)
    pd.testing.assert_frame_equal(pd.read_parquet("theirs.parquet"), ours, check_dtype=False, check_exact=True)
    assert json.loads(ran.stdout)[0]["points"] == ours.points[0]
