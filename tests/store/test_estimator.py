"""A stored model in scikit-learn's tools."""

import warnings

import numpy as np
import pytest
from sklearn.base import is_classifier, is_regressor
from sklearn.inspection import partial_dependence, permutation_importance
from sklearn.metrics import get_scorer, log_loss, roc_auc_score
from sklearn.model_selection import cross_val_score

from crispflow.schemas.errors import RejectedBatch


@pytest.mark.parametrize(("bad", "good"), [("bad", "good"), (1, 0), (2, 10), (True, False)])
def test_scorers_find_the_right_class_however_the_labels_sort(model_of, loans, bad, good):
    past, new = (
        loans(400, seed).assign(status=lambda rows: rows.status.map({"bad": bad, "good": good})) for seed in (0, 1)
    )
    model, rows = model_of(past, "status", "modelling.models=linear"), new.drop(columns="status")
    scores = model.score(rows)
    chance, is_bad = scores[f"probability_{model.target.positive}"], new.status == bad
    assert is_classifier(model)
    assert get_scorer("roc_auc")(model, rows, new.status) == pytest.approx(roc_auc_score(is_bad, chance))
    assert get_scorer("neg_log_loss")(model, rows, new.status) == pytest.approx(-log_loss(is_bad, chance))
    assert model.score(rows, new.status) == pytest.approx((scores.prediction == new.status).mean())


def test_a_number_model_works_in_permutation_importance_and_partial_dependence(model_of, loans):
    past, new = (
        loans(400, seed).assign(status=lambda rows: 3 * rows.debt + rows.income / 100 + 9 * rows.noise)
        for seed in (0, 1)
    )
    model, rows = model_of(past, "status", "modelling.models=linear", "data.drop=noise"), new.drop(columns="status")
    assert is_regressor(model)
    found = permutation_importance(model, rows, new.status, n_repeats=2, random_state=0)
    assert list(rows.columns[np.argsort(-found.importances_mean)[:2]]) == ["debt", "income"]
    curve = partial_dependence(model, rows, ["debt"], grid_resolution=2)
    assert np.diff(curve.average[0]) / np.diff(curve.grid_values[0]) == pytest.approx(3, rel=0.1)
    with pytest.raises(TypeError, match="cannot be fitted again"):
        cross_val_score(model, rows, new.status, error_score="raise")


@pytest.mark.parametrize("method", ["predict", "predict_proba"])
def test_a_batch_that_score_rejects_gives_a_warning_with_the_cause(linear_model, loans, method):
    predict, usual = getattr(linear_model, method), loans(300, seed=1)
    in_cents = usual.assign(income=usual.income * 100)
    with pytest.raises(RejectedBatch):
        linear_model.score(in_cents)
    with pytest.warns(UserWarning, match=r"income is about \d+ times larger") as caught:
        assert len(predict(in_cents)) == 300
    assert caught[0].filename == __file__
    with warnings.catch_warnings(action="error"):
        predict(usual)


@pytest.fixture(scope="module")
def linear_model(model_of, loans):
    return model_of(loans(400), "status", "modelling.models=linear")
