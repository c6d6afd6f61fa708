"""A default run and `score` on a large table, beside plain pandas and LightGBM: `scale.py [ROWS]`."""

import json
import shutil
import sys
import time
from pathlib import Path

import lightgbm
import pandas as pd
from large_table import write_large_table
from measure import WORK, Measured, crispflow, measure, median_of
from sklearn.metrics import roc_auc_score

PLAIN_SCORING = """
import sys, lightgbm, pandas
model = lightgbm.Booster(model_file=sys.argv[1])
rows = pandas.read_csv(sys.argv[2]).drop(columns="target")
chance = model.predict(rows.astype(dict.fromkeys(rows.select_dtypes("str"), "category")))
scores = {"row": rows.index + 1, "prediction": chance >= 0.5, "probability_no": 1 - chance, "probability_yes": chance}
pandas.DataFrame(scores).to_csv(sys.argv[3], index=False)
"""


def read(path: Path) -> tuple[pd.DataFrame, pd.Series]:
    rows = pd.read_csv(path)
    y = rows.pop("target") == "yes"
    return rows.astype(dict.fromkeys(rows.select_dtypes("str"), "category")), y


def plain_fit(train: Path, test: Path) -> tuple[float, float]:
    """The seconds of the fit alone, and its test AUC."""
    inputs, y = read(train)
    start = time.perf_counter()
    model = lightgbm.LGBMClassifier(verbosity=-1).fit(inputs, y)
    seconds = time.perf_counter() - start
    model.booster_.save_model(WORK / "plain.txt")
    inputs, y = read(test)
    return seconds, roc_auc_score(y, model.predict_proba(inputs)[:, 1])


def run(train: Path) -> Measured:
    shutil.rmtree(WORK / "runs" / "large", ignore_errors=True)  # a champion would add a contest
    with (WORK / "large.json").open("w") as output:
        took = measure(crispflow("run", train, "--target", "target", "--name", "large", "--json"), stdout=output)
    result = json.loads((WORK / "large.json").read_text())
    print(f"run on {result['rows']['read']:,} rows: {took}; {result['seconds']}; {result['description']}")
    return took


def score(batch: Path, runs: int = 1) -> Measured:
    return median_of(
        runs, crispflow("score", batch, "--name", "large", "--model", "latest", "--output", WORK / "scores.csv")
    )


def main(rows: int) -> None:
    small, train, test = write_large_table(rows // 10, 0), write_large_table(rows, 0), write_large_table(rows, 1)
    fit_seconds, plain_auc = plain_fit(train, test)
    print(f"one default LightGBM fit: {fit_seconds:.1f} s, test AUC {plain_auc:.4f}")
    tenth, whole = run(small), run(train)
    print(f"the run is {whole.seconds / fit_seconds:.1f} times that fit")
    slower, larger = whole.seconds / tenth.seconds, whole.megabytes / tenth.megabytes
    print(f"ten times the rows: {slower:.1f} times the time, {larger:.1f} times the memory")
    print(f"score on {rows // 10:,} rows: {score(small)}")
    ours = score(test, runs=3)
    auc = roc_auc_score(read(test)[1], pd.read_csv(WORK / "scores.csv").probability_yes)
    plain = median_of(3, [sys.executable, "-c", PLAIN_SCORING, WORK / "plain.txt", test, WORK / "plain.csv"])
    print(
        f"score on {rows:,} rows: {ours}, test AUC {auc:.4f}; plain: {plain}; ratio {ours.seconds / plain.seconds:.2f}"
    )
    train, test = write_large_table(rows, 0, products=True), write_large_table(rows, 1, products=True)
    fit_seconds, plain_auc = plain_fit(train, test)
    whole, _ = run(train), score(test)
    auc = roc_auc_score(read(test)[1], pd.read_csv(WORK / "scores.csv").probability_yes)
    print(f"products: test AUC {auc:.4f} against {plain_auc:.4f}, in {whole.seconds / fit_seconds:.1f} times that fit")


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 1_000_000)
