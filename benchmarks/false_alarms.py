"""How often monitoring alerts on batches like the training rows, and how often it shows a small shift."""

import tempfile

import numpy as np
import pandas as pd
from large_table import make_table

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.schemas import Brief
from crispflow.store import load_model
from crispflow.store.model import StoredModel
from crispflow.tables import conform
from crispflow.tasks.monitoring.inspection import Inspection, inspect_batches

TRAINING_ROWS = 5000
BATCHES = {50: 100, 200: 100, 1000: 60, 10_000: 30, 50_000: 10}  # rows: how many
SHIFTED_BATCHES = 50


def inspect(model: StoredModel, batch: pd.DataFrame) -> Inspection:
    return inspect_batches(model, [conform(batch, model.contract, model.inputs, ["target"])])


def main() -> None:
    brief = Brief.model_validate({"data": {"source": "made-up", "target": "target"}})
    with tempfile.TemporaryDirectory() as workspace, unrecorded():
        crisp_dm(brief, make_table(TRAINING_ROWS, seed=0)[0], workspace)
        model = load_model(workspace)
    seeds = iter(range(1, 10**6))
    for rows, count in BATCHES.items():
        alerts = sum(bool(inspect(model, make_table(rows, next(seeds))[0]).alerts) for _ in range(count))
        print(f"{rows:,} labelled rows: {alerts} of {count} batches alert")
    caught = []
    for number in range(SHIFTED_BATCHES):
        batch, name = make_table(1000, next(seeds))[0].drop(columns="target"), f"number_{number % 20 + 1}"
        found = inspect(model, batch.assign(**{name: batch[name] + batch[name].std() / 2}))
        caught.append(any(drift.drifted and drift.column == name for drift in found.drift))
    print(f"one input moved by half a deviation in 1,000 rows: {np.sum(caught)} of {len(caught)} shown as drifted")


if __name__ == "__main__":
    main()
