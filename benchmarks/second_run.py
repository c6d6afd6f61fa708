"""The second run of the credit example in one Python process, beside PyCaret's. The two take turns."""

import statistics
import subprocess
import sys
import tempfile
from pathlib import Path

from compare import PACKAGES, python_with

CREDIT = Path(__file__).resolve().parents[1] / "data" / "credit.csv"
TURNS = 3
TWICE = """
import sys, time, pandas
{imports}
frame = pandas.read_csv(sys.argv[1])
for _ in range(2):
    start = time.perf_counter()
    {run}
print(time.perf_counter() - start)
"""
SCRIPTS = {
    "crispflow": TWICE.format(imports="import crispflow", run="crispflow.run(frame, target='Status')"),
    "pycaret": TWICE.format(
        imports="from pycaret.classification import compare_models, finalize_model, setup",
        run="setup(frame, target='Status', fold=5, session_id=0, verbose=False, html=False); "
        "finalize_model(compare_models(sort='AUC', verbose=False))",
    ),
}


def seconds(tool: str) -> float:
    with tempfile.TemporaryDirectory() as scratch:
        command = [python_with(tool, PACKAGES[tool]), "-c", SCRIPTS[tool], CREDIT]
        return float(subprocess.check_output(command, cwd=scratch, text=True).split()[-1])


if __name__ == "__main__":
    turns = [[seconds(tool) for tool in SCRIPTS] for _ in range(TURNS)]
    ours, theirs = map(statistics.median, zip(*turns, strict=True))
    print(turns, file=sys.stderr)
    print(f"crispflow {ours:.1f} s, PyCaret {theirs:.1f} s; ratio {ours / theirs:.2f}")
