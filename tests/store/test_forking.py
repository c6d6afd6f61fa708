"""A loaded model in a forked process, as under gunicorn and multiprocessing."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

PROGRAM = """
import os, signal, sys
import pandas as pd
from crispflow.store import load_model

model, rows = load_model(sys.argv[1]), pd.read_csv(sys.argv[2])
expected = model.score(rows)
if not os.fork():
    signal.alarm(60)
    models = model, load_model(sys.argv[1])
    os._exit(not all(each.score(rows[:size]).equals(expected[:size]) for each in models for size in (1, len(rows))))
sys.exit(os.waitstatus_to_exitcode(os.wait()[1]))
"""


@pytest.mark.skipif(not hasattr(os, "fork"), reason="this system cannot fork")
def test_boosting_scores_after_a_fork(reported, loans, tmp_path):
    folder = Path(reported(loans(300), "status", "modelling.models=boosting", "modelling.folds=2").result.report).parent
    loans(2000, seed=1).to_csv(tmp_path / "new.csv", index=False)
    command = [sys.executable, "-c", PROGRAM, folder, tmp_path / "new.csv"]
    done = subprocess.run(command, env=os.environ | {"OMP_NUM_THREADS": "2"}, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
