import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import d2_tweedie_score

from crispflow.schemas import BadInput

LINEAR = "modelling.models=linear"


def claims(rows, seed):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame({"age": random.normal(size=rows), "power": random.normal(size=rows)})
    return frame.assign(y=random.poisson(np.exp(0.7 * frame.power - 0.4 * frame.age - 1)))


def test_counts_are_a_number_whose_predictions_add_up(model_of):
    model, later = model_of(claims(2000, 0), "y"), claims(20_000, 1)
    result = model.result
    assert (result.task, result.loss, result.metric, result.decision) == (
        "regression",
        "poisson",
        "deviance_explained",
        "go",
    )
    assert model.score(later).prediction.sum() == pytest.approx(later.y.sum(), rel=0.1)


@pytest.mark.parametrize(("loss", "power"), [("auto", 1.5), ("poisson", 1), ("gamma", 2)])
def test_the_deviance_explained_agrees_with_scikit_learn(evaluated, loss, power):
    frame = claims(900, 0)
    frame["y"] = (frame.y + (loss == "gamma")) * np.random.default_rng(1).gamma(4, 250, 900)
    holdout = evaluated(frame, "y", LINEAR, f"modelling.loss={loss}").evaluation.holdout
    expected = d2_tweedie_score(holdout.outcome.actual, holdout.outcome.predicted, power=power)
    assert holdout.estimates["deviance_explained"].value == pytest.approx(expected)


def test_a_family_that_cannot_honour_the_loss_or_a_direction_is_left_out_and_named(evaluated):
    models = 'modelling.models=["linear", "svm", "forest"]'
    board = evaluated(claims(600, 0), "y", models, "modelling.loss=poisson", "modelling.monotone.Power=up").leaderboard
    assert ("poisson" in board.left_out["svm"], "monotone" in board.left_out["forest"]) == (True, True)


@pytest.mark.parametrize(
    ("target", "setting", "message"),
    [
        ("status", "modelling.loss=poisson", "has classes"),
        ("noise", "modelling.loss=tweedie", "goes down to -"),
        ("status", "modelling.monotone.housing=up", "only a number has a direction"),
        ("status", "modelling.monotone.incom=up", "Did you mean 'income'"),
    ],
)
def test_a_loss_or_direction_that_does_not_suit_the_table_is_refused(evaluated, loans, target, setting, message):
    with pytest.raises(BadInput, match=message):
        evaluated(loans(200), target, setting)


def test_a_straight_poisson_model_with_exposure_agrees_with_statsmodels(model_of):
    import statsmodels.api as sm

    frame, random = claims(4000, 0), np.random.default_rng(1)
    frame["years"] = random.uniform(0.2, 2, 4000).round(2)
    frame["y"] = random.poisson(frame.years * np.exp(0.7 * frame.power - 0.4 * frame.age - 1))
    model = model_of(frame, "y", LINEAR, "modelling.params.linear.curves=false", "data.exposure=years")
    inputs = sm.add_constant(frame[["age", "power"]])
    expected = sm.GLM(frame.y, inputs, sm.families.Poisson(), exposure=frame.years).fit().fittedvalues
    predicted = model.score(frame).prediction
    assert np.quantile(np.abs(predicted / expected - 1), 0.99) < 0.02
    assert model.score(frame.assign(years=2 * frame.years), force=True).prediction.tolist() == pytest.approx(
        2 * predicted
    )
