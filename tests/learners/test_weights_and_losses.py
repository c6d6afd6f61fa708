import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import TweedieRegressor

from crispflow.learners.calibration import calibrated, fit_calibration
from crispflow.learners.cross_fitting import Outcomes
from crispflow.learners.families import families
from crispflow.learners.learner import Shape
from crispflow.learners.predictor import Predictor, Rule
from crispflow.learners.preparation import Recipe, fit_preparation
from crispflow.schemas.kinds import kind_of

FAMILIES = {name: family for name, family in families().items() if name != "vote"}
POWERS = {"poisson": 1, "tweedie": 1.5, "gamma": 2}


def fitted(name, frame, y, classes=0, loss="squared", weight=None, fixed=None, **recipe):
    """The family's last recipe at quick effort, at its last stage."""
    inputs = tuple((column, None) for column in frame if column != recipe.get("exposure"))
    preparation, X, _ = fit_preparation(
        Recipe(inputs, **recipe), frame, Outcomes(y, kind_of(classes), np.ones(len(y)), 0)
    )
    family = FAMILIES[name]
    settings = family.recipes(Shape(*X.shape, classes, False, loss), "quick")[-1]
    if family.staged:
        settings[family.staged] = settings[family.staged][-1]
    learner = family(settings | (fixed or {}), preparation.levels, classes, features=preparation.outputs)
    learner.fit(X, y, weight, frame[recipe["exposure"]].to_numpy() if "exposure" in recipe else None)
    return Predictor(preparation, learner, [], Rule())


def policies(rows=1500):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"age": random.uniform(0, 2, rows), "power": random.normal(size=rows)})
    return frame, np.exp(0.4 * frame.power - 0.6 * frame.age).to_numpy(), random


@pytest.mark.parametrize("name", FAMILIES)
def test_weights_move_every_family_to_the_rate_they_stand_for(name):
    frame, _, random = policies(600)
    y = (random.random(600) < 0.5).astype(int)
    weight = np.where(y, 100.0, 1000.0)
    outputs = fitted(name, frame, y, 2, weight=weight).outputs(frame + 0.01)
    assert outputs[:, 1].mean() < 0.2


def test_a_weight_of_two_calibrates_as_two_rows():
    random = np.random.default_rng(0)
    outputs, y, weight = random.dirichlet([1, 1], 4000), random.integers(0, 2, 4000), random.integers(1, 3, 4000)
    weight[y == 1] += 1
    repeated = fit_calibration(outputs.repeat(weight, axis=0), y.repeat(weight))
    assert calibrated(outputs, fit_calibration(outputs, y, weight)) == pytest.approx(
        calibrated(outputs, repeated), abs=1e-3
    )


@pytest.mark.parametrize(
    ("name", "loss"), [(name, loss) for name in FAMILIES for loss in POWERS if loss in FAMILIES[name].losses]
)
def test_predictions_follow_the_exposure_and_add_up_to_the_total(name, loss):
    frame, rate, random = policies()
    frame["years"] = random.uniform(0.1, 3, len(frame))
    mean = rate * frame.years.to_numpy()
    y = random.gamma(3, mean / 3) if loss == "gamma" else random.poisson(mean).astype(float)
    predictor = Predictor.restore(fitted(name, frame, y, loss=loss, exposure="years").state())
    outputs = predictor.outputs(frame)
    assert outputs.sum() == pytest.approx(y.sum(), rel=0.08)
    assert predictor.outputs(frame.assign(years=2 * frame.years)) == pytest.approx(2 * outputs)


@pytest.mark.parametrize("loss", POWERS)
def test_a_straight_linear_model_without_a_penalty_is_the_textbook_one(loss):
    frame, mean, random = policies()
    y = random.gamma(2, mean / 2) if loss == "gamma" else random.poisson(mean).astype(float)
    ours = fitted("linear", frame, y, loss=loss, fixed={"curves": False, "shrinkage": 0})
    textbook = TweedieRegressor(power=POWERS[loss], alpha=0, link="log", tol=1e-8).fit(frame, y)
    assert ours.outputs(frame)[:, 0] == pytest.approx(textbook.predict(frame), rel=2e-3)


@pytest.mark.parametrize("reduce", [(), ("pca",)])
@pytest.mark.parametrize(
    ("name", "classes"),
    [
        (name, classes)
        for name, family in FAMILIES.items()
        for classes in (0, 2)
        if family.honours_monotone and name != "baseline" and isinstance(kind_of(classes), family.predicts)
    ],
)
def test_monotone_holds_for_every_value_against_the_data(name, classes, reduce):
    random = np.random.default_rng(1)
    frame = pd.DataFrame(random.normal(size=(900, 3)), columns=["up", "down", "free"])
    level = (
        frame.up + 2 * np.sin(3 * frame.up) + frame.down**2 * np.sign(frame.free) - frame.down + random.normal(size=900)
    )
    y = (level > 0).to_numpy(int) if classes else level.to_numpy()
    frame = frame.mask(random.random(frame.shape) < 0.05)
    predictor = fitted(name, frame, y, classes, reduce=reduce, monotone=(("up", "up"), ("down", "down")))
    grid = np.r_[-1e9, np.linspace(-4, 4, 200), 1e9]
    rows = frame.iloc[np.arange(60).repeat(len(grid))]
    for column, sign in (("up", 1), ("down", -1)):
        curves = sign * predictor.outputs(rows.assign(**{column: np.tile(grid, 60)}))[:, -1].reshape(60, -1)
        assert np.diff(curves).min() > -1e-12
        assert (curves[:, -1] - curves[:, 0]).mean() > 0.05


@pytest.mark.parametrize("name", ["cart", "c45", "oner"])
def test_rules_count_the_real_rows(name):
    frame, mean, _ = policies(300)
    y = (mean > 0.9).astype(int)
    repeated = np.arange(300).repeat(1 + 4 * y)
    predictor = fitted(name, frame.iloc[repeated], y[repeated], 2)
    root = predictor.finished(predictor.preparation.transform(frame), y).learner.formula().trees[0]
    assert root.rows == sum(leaf.rows for _, leaf in root.leaves()) == 300
