import numpy as np
import pandas as pd
import pytest

LINEAR = 'modelling.models=["linear"]'


def wide(shift):
    random = np.random.default_rng(0)
    y, values = np.arange(1000) % 2, random.normal(size=(1000, 2000))
    values[:, ::200] += shift * y[:, None]
    return pd.DataFrame(values).add_prefix("x").assign(y=random.permutation(y) if not shift else y)


def test_auto_finds_the_ten_telling_columns_among_2000(reported):
    result = reported(wide(0.6), "y", LINEAR).result
    assert len({f"x{number}" for number in range(0, 2000, 200)} & set(result.inputs)) >= 8
    assert len(result.inputs) <= 100
    assert result.holdout["roc_auc"].value > 0.86


def test_selection_among_2000_noise_columns_flatters_nothing(evaluated):
    run = evaluated(wide(0), "y", LINEAR)
    assert run.leaderboard.leader.validation == pytest.approx(0.5, abs=0.06)
    assert run.evaluation.holdout.figure == pytest.approx(0.5, abs=0.08)
    assert run.evaluation.decision == "no-go"


@pytest.fixture(scope="module")
def redundant(loans):
    frame, random = loans(), np.random.default_rng(5)
    noise = pd.DataFrame(random.normal(size=(900, 12))).add_prefix("n")
    return frame.join(noise).assign(
        owed=frame.debt + random.normal(0, 0.5, 900),
        rare=np.where(random.random(900) < 0.1, random.normal(size=900), np.nan),
    )


def test_a_chain_says_why_each_input_went_and_ranks_the_rest(reported, redundant):
    result = reported(
        redundant, "status", LINEAR, 'preparation.reduce=["missing_ratio", "correlation", "forest"]'
    ).result
    actions = {done.column: done.action for done in result.preparation.treatments if not done.used}
    assert "blank in" in actions["rare"]
    assert "correlated with debt" in actions["owed"]
    assert sum("forest" in action for action in actions.values()) > 13 / 2, "most of the noise"
    assert {done.column for done in result.preparation.treatments[:3]} == {"income", "debt", "housing"}


@pytest.mark.parametrize("reduce", ["auto", "tree", "correlation"])
def test_max_inputs_holds_whatever_the_chain(reported, redundant, reduce):
    result = reported(redundant, "status", LINEAR, f"preparation.reduce={reduce}", "preparation.max_inputs=3").result
    assert len(result.inputs) == 3
    assert "income" in result.inputs


@pytest.mark.parametrize("chain", [["pca"], ["factor"], ["pca", "forest"], ["pca", "factor"]])
def test_components_recover_planted_factors(reported, chain):
    random = np.random.default_rng(0)
    factors = random.normal(size=(800, 2)) * [1.5, 1]
    frame = pd.DataFrame(
        np.repeat(factors, [6, 4], axis=1) + random.normal(0, 0.2, (800, 10)), columns=list("abcdefWXYZ")
    )
    frame["y"] = random.logistic(size=800) < 3 * factors[:, 0]
    frame.loc[::9, "a"] = np.nan
    result = reported(frame, "y", LINEAR, f"preparation.reduce={chain}").result
    assert result.holdout["roc_auc"].value > 0.9
    if chain != ["pca", "factor"]:
        assert {name for name, _ in result.preparation.components[0].loadings} == set("abcdef")
