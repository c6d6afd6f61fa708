import numpy as np
import pandas as pd
import pytest

from crispflow.flows.phase import unrecorded
from crispflow.flows.phases import data_understanding

ROWS = 100_000


@pytest.fixture(scope="module")
def table():
    random = np.random.default_rng(0)
    x, luck = random.normal(size=(2, ROWS))
    return pd.DataFrame(
        {
            "x": x,
            "shop": random.integers(200, size=ROWS),
            "common": np.where(x + 2 * luck > 1, "yes", "no"),
            "rare": np.where(x + 2 * luck > 5.2, "yes", "no"),
            "amount": x + 2 * luck,
            "claim": np.maximum(0, x + 2 * luck - 5.2),
        }
    )


@pytest.mark.parametrize(
    ("target", "rows", "setting", "folds"),
    [
        ("common", ROWS, "data.group=false", 1),
        ("amount", ROWS, "data.group=false", 1),
        ("common", ROWS // 2, "data.group=false", 2),
        ("common", ROWS // 10, "data.group=false", 5),
        ("rare", ROWS, "data.group=false", 5),
        ("claim", ROWS, "data.group=false", 5),
        ("common", ROWS, "data.group=shop", 5),
        ("common", ROWS, "modelling.effort=thorough", 5),
    ],
)
def test_folds_stop_only_once_they_hold_enough_independent_and_rare_cases(
    table, brief_of, target, rows, setting, folds
):
    frame = table[["x", target, *(["shop"] if "shop" in setting else [])]].head(rows)
    with unrecorded():
        assert len(data_understanding(brief_of(target, setting), frame).split.folds) == folds


def test_a_large_table_ends_in_a_go_on_one_fold_with_the_best_possible_figure(table, reported):
    result = reported(table[["x", "amount"]], "amount", "modelling.effort=normal", "evaluation.interval=0.9").result
    assert (result.decision, result.split.folds) == ("go", 1)
    assert result.holdout["r2"].value == pytest.approx(1 / 5, abs=0.015)  # x is a fifth of the variance
