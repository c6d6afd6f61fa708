"""Whatever the table and the settings, a run ends in a stored version or in a clear refusal."""

from typing import get_args

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput
from crispflow.schemas.brief import Reducer
from crispflow.tables import conform
from crispflow.tasks.monitoring.inspection import inspect_batches

MODELS = [
    "oner",
    "c45",
    "cart",
    "linear",
    "naive_bayes",
    "svm",
    "neural",
    "bagging",
    "forest",
    "adaboost",
    "boosting",
    "vote",
]


def odd_table(random):
    rows = int(random.choice([9, 20, 60, 250]))
    x = random.normal(size=rows)
    columns = {
        "plain": x,
        "huge": random.normal(size=rows) * 10.0 ** random.choice([-12, 12, 60]),
        "spike": np.where(random.random(rows) < 0.04, random.lognormal(8, 2, rows), 0),
        "gappy": np.where(random.random(rows) < 0.85, np.nan, x),
        "kind": random.choice(["a", "b", "c", None], rows, p=[0.85, 0.05, 0.02, 0.08]),
        "many": random.integers(0, max(2, rows // 3), rows).astype(str).astype(object) + " road",
        "flag": random.choice([True, False, None], rows),
        "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(np.sort(random.integers(0, 1500, rows)), unit="D"),
        "shop_id": random.integers(0, max(2, rows // 4), rows),
    }
    frame = pd.DataFrame(
        {name: columns[name] for name in random.choice(list(columns), random.integers(1, 8), replace=False)}
    )
    level = x + random.normal(size=rows)
    targets = [
        level > 0,
        level > 2,
        np.digitize(level, [-2.5, 0, 1, 3]),
        level * 1e7,
        np.exp(2 * level).round(),
        np.arange(rows) > 0.8 * rows,
    ]
    return frame.assign(y=targets[random.integers(len(targets))])


def odd_settings(random):
    options = [
        f"preparation.missing={random.choice(['listwise', 'impute'])}",
        f"preparation.balance={random.choice(['weights', 'over', 'under', 'hybrid'])}",
        f"preparation.reduce={random.choice(get_args(Reducer), 2).tolist()}",
        f"evaluation.metric={random.choice(['f1', 'precision', 'log_loss', 'accuracy', 'mae'])}",
        "evaluation.costs={false_positive=1, false_negative=9}",
        "evaluation.capacity=0.05",
        "evaluation.criteria=recall >= 0.9",
        "preparation.max_inputs=1",
        "evaluation.incumbent=plain",
    ]
    return [
        f"modelling.models={random.choice(MODELS)}",
        "modelling.folds=3",
        *(option for option in options if random.random() < 0.15),
    ]


@pytest.mark.filterwarnings("error::RuntimeWarning")
@pytest.mark.parametrize("seeds", [range(30), range(30, 60)])
def test_most_odd_tables_are_modelled_and_the_rest_refused_clearly(model_of, seeds):
    modelled = 0
    for seed in seeds:
        random = np.random.default_rng(seed)
        frame, settings = odd_table(random), odd_settings(random)
        try:
            model = model_of(frame, "y", *settings)
        except BadInput as refusal:
            assert "damaged" not in str(refusal), seed
        else:
            assert_usable(model, frame)
            modelled += 1
    assert modelled >= len(seeds) / 2


def assert_usable(model, frame):
    scores = model.score(frame, reasons=2, force=True)
    assert scores.filter(regex="^prediction|^probability").notna().all(axis=None)
    assert inspect_batches(model, [conform(frame, model.contract, model.inputs, ["y"])]).rows == len(frame)
    if model.predictor.learner.exportable:
        assert "prediction" in model.to_sql()
        assert model.result.description in model.to_rules()
