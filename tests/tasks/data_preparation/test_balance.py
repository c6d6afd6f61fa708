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


@pytest.mark.parametrize("balance", ["weights", "over", "hybrid"])
def test_no_balance_lifts_random_labels_above_chance(evaluated, balance):
    settings = (
        f"preparation.balance={balance}",
        "modelling.models=cart",
        "modelling.params.cart.complexity=0.001",
        "preparation.reduce=none",
        "modelling.folds=3",
    )
    figures = [
        evaluated(lopsided(1200, seed, signal=0), "y", *settings).leaderboard.leader.validation for seed in range(10)
    ]
    assert np.mean(figures) < 0.5 + 3 * max(np.std(figures, ddof=1), 1e-3) / 10**0.5


def test_the_training_figure_is_measured_on_real_rows(evaluated):
    run = evaluated(lopsided(3000, 0), "y", "preparation.balance=over", "modelling.models=linear")
    assert [len(fitted.training) for fitted in run.leaderboard.trials["linear"].runs] == [
        len(fold.training) for fold in run.understanding.split.folds
    ]


@pytest.mark.parametrize(
    ("gains", "expected"), [({"weights": 0.01, "under": 0.03}, "under"), ({"under": 0.03}, "none")]
)
def test_auto_takes_the_resampler_that_gains_most_once_weights_show_a_gain(evaluated, monkeypatch, gains, expected):
    """A real table cannot be made to favour one resampler for sure, so the probes' figures are given."""

    def figures(folds, *_):
        training = folds[0].training
        is_under = len(training.real.y[training.drawn]) < len(training.real) / 10
        balance = "weights" if training.class_weight is not None else "under" if is_under else "other"
        return np.array([0.70, 0.72, 0.71]) + gains.get(balance, 0)

    monkeypatch.setattr("crispflow.tasks.data_preparation.balance._probe", figures)
    prepared = evaluated(lopsided(2000, 0), "y", "modelling.models=linear", "modelling.folds=3").prepared
    assert (prepared.plan.balance, prepared.development.is_rebalanced) == (expected, expected != "none")
