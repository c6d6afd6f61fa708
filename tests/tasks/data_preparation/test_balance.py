import numpy as np
import pandas as pd
import pytest

from crispflow.learners.balance import rebalance

BALANCES = ["none", "weights", "over", "under", "hybrid"]


def lopsided(rows, seed, signal=1.5):
    random = np.random.default_rng(seed)
    frame = pd.DataFrame(
        {"a": random.normal(size=rows), "b": random.normal(size=rows), "kind": random.choice(list("xyz"), rows)}
    )
    risk = signal * frame.a + random.logistic(size=rows)
    return frame.assign(y=(risk > np.quantile(risk, 0.98)).astype(int))


@pytest.mark.parametrize(("balance", "counts"), [("over", [400, 400]), ("under", [25, 25]), ("hybrid", [100, 100])])
def test_resampling_repeats_or_leaves_out_whole_rows(balance, counts):
    y = np.repeat([0, 1], [400, 25])
    assert np.bincount(y[rebalance(y, balance, seed=0)[0]]).tolist() == counts


@pytest.mark.parametrize("model", ["linear", "boosting"])
@pytest.mark.parametrize("balance", ["auto", *BALANCES])
def test_probabilities_describe_the_real_class_mix(model_of, balance, model):
    stored = model_of(
        lopsided(5000, 0), "y", f"preparation.balance={balance}", f"modelling.models={model}", "modelling.folds=3"
    )
    assert stored.result.preparation.balance == balance.replace("auto", "none")
    assert stored.score(lopsided(20_000, 1)).probability_1.mean() == pytest.approx(0.02, rel=0.25)


@pytest.mark.parametrize("balance", BALANCES)
def test_no_balance_lifts_random_labels_above_chance(evaluated, balance):
    settings = (f"preparation.balance={balance}", "modelling.models=cart", "modelling.params.cart.complexity=0.001")
    figures = [
        evaluated(lopsided(2000, seed, signal=0), "y", *settings).leaderboard.leader.validation for seed in range(10)
    ]
    assert np.mean(figures) < 0.5 + 3 * max(np.std(figures, ddof=1), 1e-3) / 10**0.5


def test_the_training_figure_is_measured_on_real_rows(evaluated):
    run = evaluated(lopsided(3000, 0), "y", "preparation.balance=over", "modelling.models=linear")
    assert [len(fitted.training) for fitted in run.leaderboard.trials["linear"].runs] == [
        len(fold.training) for fold in run.understanding.split.folds
    ]
