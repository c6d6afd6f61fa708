import sqlite3

import numpy as np
import pandas as pd
import pytest

from crispflow.learners.card import card_of

CODES = {-9: 0.7, -8: 0.05}  # no record at the bureau is risky, and never having been late is safe


def applicants(rows, seed):
    random = np.random.default_rng(seed)
    months = random.choice([-9, -8, np.nan, 0], rows, p=[0.2, 0.2, 0.1, 0.5])
    months[months == 0] = random.integers(20, 80, (months == 0).sum())
    chance = pd.Series(months).map(CODES).fillna(pd.Series(0.7 - months / 130)).fillna(0.3)
    frame = pd.DataFrame({"months": months, "noise": random.normal(size=rows).round(2)})
    return frame.assign(status=np.where(random.random(rows) < chance, "bad", "good"))


@pytest.fixture(scope="module", params=["points", "linear", "cart"])
def model(request, model_of):
    return model_of(applicants(2000, 0), "status", f"modelling.models={request.param}", "modelling.folds=2")


def test_models_and_their_reasons_tell_the_codes_apart(model):
    scores = model.score(pd.DataFrame({"months": [-9, -8, np.nan], "noise": 0.0}), reasons=2, force=True)
    assert scores.probability_bad.tolist() == pytest.approx([0.7, 0.05, 0.3], abs=0.1)
    assert scores.reason_1[0].startswith("months = -9 raises")
    assert scores.reason_1[1].startswith("months = -8 lowers")
    assert not scores.reason_2.str.contains("months").any()


def test_the_query_tells_them_apart_too(model):
    frame = applicants(200, 1)
    with sqlite3.connect(":memory:") as connection:
        frame.to_sql("t", connection)
        found = pd.read_sql(model.to_sql("t", "sqlite"), connection)
    assert found.probability_bad.tolist() == pytest.approx(model.score(frame).probability_bad.tolist())


def test_each_code_has_its_own_bin_on_the_card(model_of):
    frame = applicants(2000, 0)
    model = model_of(frame, "status", "modelling.models=points", "modelling.folds=2")
    bins = {line.bin: line for line in card_of(model.predictor, model.contract).bins if line.input == "months"}
    assert [bins[name].rows for name in ("-9", "-8", "blank")] == [
        (frame.months == -9).sum(),
        (frame.months == -8).sum(),
        frame.months.isna().sum(),
    ]
    assert sum(line.rows for line in bins.values()) == len(frame)
    points = model.score(pd.DataFrame({"months": [-9, -8, np.nan, 20], "noise": 0.0}), force=True).points
    assert len(set(points - [bins[name].points for name in ("-9", "-8", "blank", next(iter(bins)))])) == 1
