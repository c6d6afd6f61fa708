import os
import subprocess
import sys
from pathlib import Path

import nbformat
import pandas as pd
import pytest
from nbclient import NotebookClient
from sklearn.metrics import roc_auc_score

import crispflow
from crispflow.store import Project

QUICK = {"modelling.effort": "quick", "modelling": {"models": ["linear"]}}


def test_a_run_on_a_frame_is_brief_and_gives_frames_and_a_model(server, loans, tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    frame = loans()
    run = crispflow.run(frame, "status", settings={**QUICK, "data.drop": frame.columns[3:4]}, note="First try")
    monkeypatch.chdir(tmp_path.parent)
    assert len("".join(capfd.readouterr()).splitlines()) == 6
    assert (run.decision, run.inputs, len(repr(run).splitlines())) == ("go", ("income", "debt", "housing"), 3)
    assert run.leaderboard.query("chosen").model.tolist() == [run.chosen]
    held = run.holdout_scores
    assert held.status.tolist() == frame.status[held.row - 1].tolist()
    assert roc_auc_score(held.status == "bad", held.probability_bad) == pytest.approx(run.holdout["roc_auc"].value)
    assert run.model.predict_proba(frame).shape == (900, 2)
    assert (run.model.brief.data.source, "DataFrame" in Path(run.report).read_text(encoding="utf-8")) == ("", True)
    assert Project.find(tmp_path / "crispflow-runs").registry().notes == {1: "First try"}


def test_every_public_name_is_there():
    assert [getattr(crispflow, name).__name__ for name in crispflow.__all__] == dir(crispflow)


def test_check_takes_a_frame_a_path_or_a_brief(loans, tmp_path):
    frame = loans().assign(outcome=lambda rows: rows.status.str.upper() + "!")
    frame.to_csv(tmp_path / "loans.csv", index=False)
    brief = crispflow.Brief.model_validate({"data": {"source": tmp_path / "loans.csv"}})
    for data in (frame, tmp_path / "loans.csv", brief):
        found = crispflow.check(data, target="status")
        assert (found.summary.role["outcome"], "leak" in repr(found)) == ("dropped", True)


@pytest.mark.parametrize(
    ("data", "settings", "cause"),
    [
        ([[1, 2]], {}, "not list"),
        (pd.DataFrame({"y": [1]}), {"modelling.efort": "quick"}, "Did you mean"),
        (pd.DataFrame({"y": [1]}), {"modelling.models": ["forrest"]}, "forest"),
    ],
)
@pytest.mark.parametrize("call", ["run", "check"])
def test_a_bad_request_names_its_cause(server, call, data, settings, cause):
    with pytest.raises(crispflow.BadInput, match=cause):
        getattr(crispflow, call)(data, "y", settings=settings)


def test_importing_loads_nothing_and_a_model_loads_without_prefect(reported, loans):
    folder = Path(reported(loans(), "status", "modelling.models=linear").result.report).parent
    script = """
import sys, crispflow
print("pandas" in sys.modules, crispflow.load_model(sys.argv[1]).version, "prefect" in sys.modules)
"""
    ran = subprocess.run([sys.executable, "-c", script, folder], capture_output=True, text=True)
    assert ran.stdout.split() == ["False", "1", "False"], ran.stderr


def test_the_example_notebook_runs_in_a_real_kernel(tmp_path, monkeypatch):
    """With no server set, as for a new user. The kernel's own event loop is running all the while."""
    monkeypatch.setenv("PATH", f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}")
    for name in ("PREFECT_API_URL", "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PREFECT_HOME", str(tmp_path / "home"))
    notebook = nbformat.read(Path(__file__).parents[2] / "docs/example.ipynb", as_version=4)
    NotebookClient(notebook, timeout=600, startup_timeout=300, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", ())]
    printed = "".join(output.text for output in outputs if output.output_type == "stream")
    assert len(printed.splitlines()) == 6, printed
    [screen] = [output.data for output in outputs if "<iframe" in output.get("data", {}).get("text/html", "")]
    assert ("ROC AUC" in screen["text/html"], screen["text/plain"].startswith("credit v1: GO")) == (True, True)
    assert "Income" in outputs[-1].data["text/plain"]
