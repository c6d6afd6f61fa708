import json
import re
import subprocess
import sys
from pathlib import Path

import pandas as pd
import pytest

from crispflow.data import examples
from crispflow.store import load_model

FILES = Path(__file__).parents[3] / "shared" / "files"
MANIFEST = json.loads((FILES / "manifest.json").read_text(encoding="utf-8"))["files"] if FILES.exists() else {}
# Every other real file is a go.
VERDICTS = {"bike-day.csv": "no-go", "lendingclub-dated.csv": "review", "algerian-forest-fires.csv": "review"}
CREDIT = examples()["credit"].with_suffix(".csv")


def test_the_default_run_takes_the_credit_example_to_a_go(server, shell, tmp_path):
    ran = shell("run")
    result = json.loads((tmp_path / "crispflow-runs/credit/v1/result.json").read_text())
    assert (ran.status, result["decision"], result["promoted"]) == (0, "go", True)
    assert result["holdout"]["roc_auc"]["value"] >= 0.80
    assert result["rows"] == {"read": 4454, "development": 3117, "holdout": 1337, "deleted": 0}
    assert [line[:1] for line in ran.err.splitlines()] == list("123456")
    for text in (
        "415 of the 4,454 rows have a gap. They were kept",
        "Scorecard",
        "Decision: GO",
        "credit/v1/report.html",
    ):
        assert text in ran.out


def test_listwise_deletes_training_rows_reports_the_bias_and_scores_every_row(bare_cli, tmp_path):
    result = bare_cli("run", "--set", "preparation.missing=listwise", "--set", "modelling.effort=quick", "--json").json
    assert result == json.loads((tmp_path / "crispflow-runs/credit/v1/result.json").read_text())
    assert 250 < result["rows"]["deleted"] < 330
    assert "deletion_bias" in [finding["code"] for finding in result["findings"]]
    assert bare_cli("score", CREDIT, "--output", "scores.csv").status == 0
    scores = pd.read_csv("scores.csv")
    assert scores.probability_bad.tolist() == pytest.approx(
        load_model("crispflow-runs/credit").score(pd.read_csv(CREDIT)).probability_bad.tolist()
    )
    assert scores.prediction.notna().sum() == 4454


def test_iris_sets_a_pruned_tree_against_a_classic_forest(bare_cli):
    result = bare_cli("run", "iris", "--json").json
    forest = next(own for own in result["candidates"] if own["model"] == "forest")
    assert (result["metric"], result["rows"]["holdout"], result["decision"]) == ("accuracy", 75, "go")
    assert (forest["training"], forest["settings"]["n_estimators"], len(result["inputs"])) == (1.0, 500, 4)


@pytest.mark.parametrize(
    ("example", "root"), [("weather", "outlook is overcast"), ("buys_computer", "age is middle_aged")]
)
def test_the_textbook_tables_show_their_tree_and_rule_and_are_too_small(bare_cli, example, root):
    ran = bare_cli("run", example)
    assert (ran.status, "14 rows cannot support a go" in ran.out) == (3, True)
    assert Path(f"crispflow-runs/{example}/v1/report.md").read_text(encoding="utf-8").replace("\\", "").count(root) >= 2


@pytest.mark.parametrize(
    ("content", "words", "cause"),
    [
        ("x,Status\n1,a\n2,b\n", ["--target", "Staus"], "Did you mean 'Status'?"),
        ("x,y\n1,a\n2,b\n", ["--target", "y", "--set", "modelling.efort=quick"], "Did you mean 'effort'?"),
        ("x,y\n1,a\n2,b\n", ["--targt", "y"], "--targt"),
        ("x,y\n1,a\n2,b\n", [], "--target"),
        (None, ["--target", "y"], "t.csv"),
        ("", ["--target", "y"], "empty"),
        ("x,y\n", ["--target", "y"], "only a header"),
        ("x,y\n" + "1,a\n2,a\n" * 20, ["--target", "y"], "one class"),
    ],
)
def test_bad_input_is_exit_2_with_the_cause_and_no_version(server, cli, tmp_path, content, words, cause):
    if content is not None:
        (tmp_path / "t.csv").write_text(content)
    ran = cli("run", "t.csv", *words, "--json")
    assert (ran.status, list(ran.json)) == (2, ["error"])
    assert cause in ran.json["error"]
    assert "Traceback" not in ran.err
    assert not (tmp_path / "crispflow-runs").exists()


def test_a_misspelt_example_suggests_the_nearest(cli):
    ran = cli("run", "credti")
    assert (ran.status, "Did you mean 'credit'?" in ran.err) == (2, True)


def test_a_broken_rule_shows_its_lines_in_the_terminal_only(cli):
    ran = cli("check", CREDIT, "--set", "data.columns.Age.min=19", "--json")
    assert (ran.status, "Age >= 19" in ran.json["error"], "line " in ran.json["error"]) == (2, True, False)
    assert ": 18" in ran.err


def test_check_describes_the_columns_and_starts_no_server():
    program = f"import sys; from crispflow.cli import main; main(['check', {str(CREDIT)!r}, '--json'])"
    program += "; assert 'prefect' not in sys.modules"
    found = json.loads(subprocess.check_output([sys.executable, "-c", program]))
    income = next(own for own in found["columns"] if own["name"] == "Income")
    expected = {"type": "number", "role": "input", "missing": 381, "distinct": 351, "min": 6, "max": 959}
    assert (found["rows"], {key: income[key] for key in expected}) == (4454, expected)


def test_help_imports_no_heavy_library():
    program = "import sys; from crispflow.cli import main; main(['--help'])"
    program += "; assert not {'pandas', 'prefect', 'pydantic'} & set(sys.modules)"
    assert "rollback" in subprocess.check_output([sys.executable, "-c", program], text=True)


def test_init_writes_a_brief_that_runs_and_replaces_nothing(bare_cli, loans, tmp_path):
    loans().to_csv("loans.csv", index=False)
    (tmp_path / "briefs").mkdir()
    words = ("init", "loans.csv", "--target", "status", "--output", "briefs/a.toml")
    assert [bare_cli(*words).status, bare_cli(*words).status] == [0, 2]
    assert bare_cli("run", "briefs/a.toml", "--set", "modelling.models=linear", "--json").json["positive"] == "bad"


@pytest.mark.parametrize(
    "name", MANIFEST or [pytest.param("", marks=pytest.mark.skip(reason="the shared files are absent"))]
)
def test_a_real_file_goes_through_with_only_its_target(bare_cli, name):
    entry = MANIFEST[name]
    words = ("run", FILES / name, "--target", entry["target"], "--set", "modelling.effort=quick", "--json")
    words += ("--set", "modelling.folds=2", "--set", "preparation.reduce=none")
    ran = bare_cli(*words)
    if entry["target"].startswith("column_"):
        assert (ran.status, "header" in ran.json["error"]) == (2, True)
        ran = bare_cli(*words, "--set", "data.header=false")
    result, reading = ran.json, entry["reading"]
    assert (result["rows"]["read"], result["task"]) == (entry["rows"], entry["task"])
    verdict = VERDICTS.get(name, "go")
    said = [*result["reasons"], *(question["message"] for question in result["questions"])]
    assert (result["decision"], ran.status) == (verdict, 0 if verdict == "go" else 3), said
    assert not set(result["inputs"]) & {name for kind in ("id", "constant", "leak") for name in reading[kind]}
    assert [row["model"] for row in result["candidates"] if row["error"]] == []
    assert (
        bare_cli("score", FILES / name, "--model", "latest", "--output", "s.csv", "--json").json["rows"]
        == entry["rows"]
    )


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("evaluation.metric=rmse", "cannot be measured"),
        ("modelling.monotone.Home=up", "only a number has a direction"),
        ("modelling.loss=gamma", "data.task|has classes|holds text"),
        ("data.favourable=god", "Did you mean 'good'"),
    ],
)
def test_check_refuses_what_run_would(cli, setting, message):
    ran = cli("check", "credit", "--set", setting)
    assert ran.status == 2
    assert re.search(message, ran.err)
