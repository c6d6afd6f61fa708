"""One suite over every candidate: fit, store, load, score and explain."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import r2_score

from crispflow.learners.families import families
from crispflow.schemas.kinds import kind_of

CASES = [
    (name, task)
    for name, family in families().items()
    for task in ("binary", "multiclass", "regression")
    if name != "baseline"
    and isinstance(kind_of({"regression": 0, "binary": 2, "multiclass": 3}[task]), family.predicts)
]


def driven(task, rows, seed):
    """`dose` drives the target. The other columns are noise, with gaps."""
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {
            "weight": np.where(random.random(rows) < 0.1, np.nan, random.normal(70, 9, rows).round(1)),
            "ward": random.choice(["east", "west", "north", None], rows),
            "dose": random.uniform(0, 90, rows).round(1),
        }
    )
    level = frame.dose + random.normal(0, 9, rows)
    if task == "regression":
        return frame.assign(y=level)
    return frame.assign(y=np.array(["low", "mid", "top"])[np.digitize(level, [45] if task == "binary" else [30, 60])])


@pytest.mark.parametrize(("name", "task"), CASES)
def test_a_stored_candidate_scores_new_rows_and_names_its_driver(model_of, name, task):
    model = model_of(driven(task, 500, 0), "y", f"modelling.models={name}", "modelling.folds=2")
    new = driven(task, 200, 1)
    new.loc[0, ["ward", "dose"]] = ["annex", np.nan]
    scores = model.score(new, reasons=2)
    assert model.result.chosen == name
    if task == "regression":
        assert r2_score(new.y, scores.prediction) > 0.75
    else:
        assert (scores.prediction == new.y).mean() > 0.7
        assert scores.filter(like="probability_").sum(axis="columns").to_numpy() == pytest.approx(1)
    extreme = (new.dose < 15) | (new.dose > 75)
    assert scores.reason_1[extreme].str.startswith("dose = ").all()
    pd.testing.assert_frame_equal(
        model.score(new.iloc[[7]], reasons=2).drop(columns="row"), scores.iloc[[7]].drop(columns="row")
    )


def test_a_reason_gives_the_users_value_and_the_direction(model_of):
    model = model_of(driven("binary", 500, 0), "y", "modelling.models=linear", "data.positive=mid")
    high, low = model.score(pd.DataFrame({"weight": 70, "ward": "east", "dose": [85.5, 3]}), reasons=1).reason_1
    assert high.startswith("dose = 85.5 raises the chance of 'mid' by")
    assert low.startswith("dose = 3 lowers the chance of 'mid' by")


def test_linear_bends_only_where_that_scores_better(evaluated):
    x = np.random.default_rng(0).normal(size=(1500, 2))
    bowl = pd.DataFrame({"a": x[:, 0], "y": x[:, 0] ** 2 + 0.5 * x[:, 1]})
    curved, straight = (
        evaluated(bowl, "y", "modelling.models=linear", *more).leaderboard.leader
        for more in ([], ["modelling.params.linear.curves=false"])
    )
    assert curved.settings["curves"]
    assert curved.validation > 0.8 > 0.1 > straight.validation


def test_params_fix_a_setting(model_of, loans):
    model = model_of(
        loans(), "status", "modelling.models=forest", "modelling.params.forest={n_estimators=7, min_samples_leaf=1}"
    )
    assert model.result.description == "a random forest of 7 decision trees"
    assert (model.result.candidates[0].settings_tried, model.result.candidates[0].training > 0.98) == (1, True)


def test_auto_says_which_families_it_left_out(evaluated, loans):
    board = evaluated(loans(), "debt").leaderboard
    assert {row.model for row in board.candidates} == {"baseline", "cart", "linear", "forest", "boosting"}
    assert "classes" in board.left_out["oner"]
    assert "thorough" in board.left_out["svm"]


@pytest.mark.parametrize("name", ["svm", "linear"])
def test_the_forms_for_larger_tables_learn_too(evaluated, name):
    assert (
        evaluated(
            driven("multiclass", 30_000, 0), "y", f"modelling.models={name}", "modelling.folds=2"
        ).evaluation.holdout.figure
        > 0.8
    )
