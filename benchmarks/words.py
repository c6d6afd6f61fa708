"""Tables of words, names and codes, tested on a random quarter, beside skrub, AutoGluon and CatBoost.

`words.py scale` gives crispflow's time and peak memory on made-up texts.
"""

import json
import os
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from business_runs import ONE_THREAD, Table, fit_command, parser_for, recorded, run_tools, show, show_comparison
from measure import measure
from peers.fit import read_table

PEERS = ("skrub", "autogluon", "catboost")
TEXT_WORDS = 50
VOCABULARY = 50_000
TEST_ROWS = 2000


def write_texts(rows: int, folder: Path) -> None:
    """Words as frequent as by Zipf's law. A tenth of them move the outcome, and so does an amount."""
    random, count = np.random.default_rng(0), rows + TEST_ROWS
    letters = list("abcdefghijklmnopqrstuvwxyz")
    vocabulary = np.array(
        ["".join(random.choice(letters, size)) for size in random.integers(3, 10, VOCABULARY)], object
    )
    effects = random.normal(size=VOCABULARY) * (random.random(VOCABULARY) < 0.1)
    frequencies = 1 / np.arange(1, VOCABULARY + 1)
    words = random.choice(VOCABULARY, (count, TEXT_WORDS), p=frequencies / frequencies.sum())
    amount = random.normal(size=count).round(2)
    leaning = effects[words].sum(axis=1) + amount / 2 + random.logistic(size=count)
    table = pd.DataFrame({"note": [" ".join(text) for text in vocabulary[words]], "amount": amount})
    table["upheld"] = np.where(leaning > np.median(leaning), "yes", "no")
    for name, part in (("train", table[:rows]), ("test", table[rows:])):
        part.to_csv(folder / f"{name}.csv.gz", index=False, compression={"method": "gzip", "compresslevel": 1})
    task = {"target": "upheld", "metric": "roc_auc", "positive": "yes", "time": None}
    (folder / "task.json").write_text(json.dumps(task))


def at_scale(rows: int) -> dict[str, object]:
    with tempfile.TemporaryDirectory() as scratch:
        folder, output = Path(scratch), Path(scratch) / "result.json"
        write_texts(rows, folder)
        command = fit_command(Path(sys.executable), "crispflow", {folder: output})
        process = measure(command, cwd=scratch, env=os.environ | ONE_THREAD, stderr=None)
        result = json.loads(output.read_text())
        table = Table(folder, *read_table(folder, ".csv.gz"), {"crispflow": result})
    figures = {name: result[name] for name in ("decision", "cpu_seconds", "wall_seconds")}
    return figures | {"peak_mb": process.megabytes, "test_auc": table.metric("crispflow")}


def show_scale(sizes: list[int]) -> None:
    runs = pd.DataFrame([at_scale(rows) for rows in sizes], index=sizes)
    print(runs.assign(cpu_against_first=runs.cpu_seconds / runs.cpu_seconds.iloc[0]).round(3).to_string())


def main() -> None:
    parser = parser_for(__doc__, PEERS)
    parser.add_argument("--rows", nargs="+", type=int, default=[20_000, 200_000], help="the sizes for `scale`")
    options = parser.parse_args()
    if options.path == Path("scale"):
        show_scale(options.rows)
        return
    tables = run_tools("words", options)
    show_comparison(tables, PEERS)
    seconds = recorded(tables, "cpu_seconds")
    if "autogluon" in seconds:
        shares = seconds.drop(columns="autogluon").div(seconds.autogluon, axis=0)
        show("Processor time as a share of AutoGluon's", shares, tables)


if __name__ == "__main__":
    main()
