"""Whole commands on everyday tables: --help, the credit example, and 1,000 rows by 2,000 columns."""

import json
import shutil

import numpy as np
import pandas as pd
from measure import WORK, crispflow, measure, median_of

TELLING = [f"x{number}" for number in range(0, 2000, 200)]


def wide_run(shift: float, seed: int) -> None:
    """Ten of the columns differ between the classes by `shift` standard deviations."""
    random = np.random.default_rng(seed)
    table = pd.DataFrame(random.normal(size=(1000, 2000))).add_prefix("x")
    y = random.permutation(1000) % 2
    table[TELLING] += shift * y[:, None]
    pd.concat([table.round(4), pd.Series(y, name="y")], axis="columns").to_csv(WORK / "wide.csv", index=False)
    with (WORK / "wide.json").open("w") as output:
        took = measure(crispflow("run", WORK / "wide.csv", "--target", "y", "--json"), allowed=(0, 3), stdout=output)
    result = json.loads((WORK / "wide.json").read_text())
    kept = f"{len(set(TELLING) & set(result['inputs']))} of the 10 among {len(result['inputs'])} inputs"
    print(f"wide, shift {shift}: {took}; {result['decision']}, AUC {result['holdout']['roc_auc']['value']:.3f}, {kept}")


if __name__ == "__main__":
    shutil.rmtree(WORK / "prefect", ignore_errors=True)
    WORK.mkdir(exist_ok=True)
    print(f"--help: {median_of(9, [crispflow()[0], '--help'])}")
    print(f"credit, first run, which creates Prefect's database: {measure(crispflow('run'))}")
    print(f"credit, later runs: {median_of(3, crispflow('run'))}")
    for arguments in ((0.6, 0), (0.6, 1), (0.6, 2), (0.0, 0)):
        wide_run(*arguments)
