import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput


@pytest.fixture
def policies(rng):
    years, x = rng.uniform(0.05, 3, 1200), rng.normal(size=1200)
    return pd.DataFrame({"years": years, "x": x, "y": rng.poisson(0.5 * years * np.exp(0.6 * x))})


def test_weights_reach_the_rows_and_rows_of_no_weight_are_left_out(understood, loans, said):
    result = understood(loans().assign(cases=np.arange(600) % 4), weight="cases")
    holdout = result.split.holdout
    assert (len(result.split.all_rows), list(holdout.weight)) == (450, list(holdout.column("cases")))
    assert "cases" not in result.contract.named("input")
    assert "cases is 0 in 150 rows" in said(result, "missing_target")


@pytest.mark.parametrize("settings", [{}, {"weight": "cases"}])
def test_the_population_rate_is_the_weighted_share_of_the_positive_class(understood, loans, settings):
    rows = understood(loans().assign(cases=1 + np.arange(600) % 3), population_rate=0.04, **settings).split.all_rows
    assert np.average(rows.y, weights=rows.weight) == pytest.approx(0.04)
    assert len(np.unique(rows.weight.round(9))) == (6 if settings else 2)


def test_predictions_grow_in_proportion_to_exposure(model_of, policies):
    model = model_of(policies, "y", "data.exposure=years", "modelling.models=linear")
    once, twice = (model.score(policies.assign(years=policies["years"] * n), force=True)["prediction"] for n in (1, 2))
    assert list(twice) == pytest.approx(list(2 * once))
    assert once.sum() == pytest.approx(policies["y"].sum(), rel=0.03)


@pytest.mark.parametrize(
    ("change", "settings", "cause"),
    [
        (lambda frame: frame["years"].mask(frame.index == 6), {"exposure": "years"}, r"blank or below 0.*line 7"),
        (lambda frame: frame["years"] - 1, {"weight": "years"}, "blank or below 0"),
        (lambda frame: np.where(frame["x"] > 0, "many", "few"), {"weight": "years"}, "holds no numbers"),
        (lambda frame: frame["years"], {"weight": "y"}, "both data.target and data.weight"),
        (lambda frame: frame["years"], {"exposure": "years", "task": "classification"}, "needs a count"),
        (lambda frame: frame["years"], {"population_rate": 0.1}, "two classes"),
    ],
)
def test_what_cannot_be_a_weight_or_an_exposure_is_refused(understood, policies, change, settings, cause):
    with pytest.raises(BadInput, match=cause):
        understood(policies.assign(years=change(policies)), **settings)
