import numpy as np
import pandas as pd
import pytest

from crispflow.data import examples
from crispflow.report import render_html
from crispflow.schemas import BadInput

LINEAR = 'modelling.models=["linear"]'
COSTS = "evaluation.costs={false_positive=1, false_negative=5}"


def test_on_the_credit_example_costs_save_a_fifth_and_beat_both_blanket_policies(evaluated):
    run = evaluated(pd.read_csv(examples()["credit"].with_suffix(".csv")), "Status", COSTS)
    money = run.evaluation.money
    assert run.evaluation.chosen.rule.threshold == pytest.approx(1 / 6)
    [at_half] = [policy.cost for policy in money.policies if policy.kind == "half"]
    blanket = [policy for policy in money.policies if policy.kind == "blanket"]
    assert money.cost.value <= 0.8 * at_half
    # Refusing everyone costs 1 for each of the 71.8% good loans; accepting everyone 5 for each bad one.
    assert [policy.cost for policy in blanket] == pytest.approx([718, 1408], abs=5)
    assert all(policy.saving.low > 0 for policy in blanket)


def test_a_full_matrix_means_the_same_as_the_two_costs(evaluated, loans):
    short, full = (
        evaluated(loans(), "status", LINEAR, costs) for costs in (COSTS, "evaluation.costs={good.bad=1, Bad.good=5}")
    )
    assert short.evaluation.money == full.evaluation.money


def test_with_many_classes_the_costly_class_is_missed_less(evaluated, loans):
    frame = loans().assign(
        status=lambda rows: rows.status.where(rows.noise < 0.5, "unsure"), noise=lambda rows: rows.noise + rows.debt % 2
    )
    costs = "evaluation.costs={bad={good=20, unsure=20}, good={bad=1, unsure=1}, unsure={bad=1, good=1}}"
    plain, costed = (
        evaluated(frame, "status", LINEAR, *more).evaluation.holdout.outcome.confusion for more in ([], [costs])
    )
    assert costed[0, 1:].sum() < plain[0, 1:].sum() / 3


def test_capacity_caps_the_share_flagged(evaluated, loans):
    outcome = evaluated(loans(4000), "status", LINEAR, COSTS, "evaluation.capacity=0.1").evaluation.holdout.outcome
    assert 0.06 < outcome.predicted.mean() <= 0.10


def test_a_holdout_that_is_flagged_beyond_the_capacity_is_priced_at_it(reported, loans):
    frame = loans(1500).assign(applied=pd.Timestamp("2023") + pd.to_timedelta(np.arange(1500) // 3, "D"))
    later = loans(3000, 1).nlargest(1500, "debt").sample(450, random_state=0)
    frame.loc[1050:, later.columns] = later.to_numpy()
    report = reported(frame, "status", LINEAR, COSTS, "evaluation.capacity=0.1")
    saving = report.rivals[0].saving.value
    # A tenth of 1,000 cases can save at most 5 each, and the model's own flags would claim more.
    assert 300 < saving <= 500 < 1000 * report.chosen_cut.flagged * (6 * report.chosen_cut.precision - 1)
    assert report.result.money.cost.value == pytest.approx(report.chosen_cut.cost)
    assert "at the capacity of 10%" in render_html(report).split("</header>")[0]


def test_a_criterion_moves_the_threshold_far_enough_to_hold_on_new_rows(evaluated, loans):
    runs = [evaluated(loans(2000, seed), "status", LINEAR, "evaluation.criteria=recall >= 0.8") for seed in range(5)]
    assert all(
        run.evaluation.decision == "go" and run.leaderboard.trials["linear"].rule.threshold < 0.4 for run in runs
    )


@pytest.mark.parametrize(("signal", "shift"), [(0.25, -1.0), (1.5, -4.0)], ids=["weak", "rare"])
def test_where_a_half_catches_little_about_the_base_rate_is_flagged(evaluated, signal, shift):
    random = np.random.default_rng(0)
    frame = pd.DataFrame({"x": random.normal(size=6000)})
    frame["y"] = random.logistic(size=6000) < signal * frame.x + shift
    outcome = evaluated(frame, "y", LINEAR).evaluation.holdout.outcome
    assert outcome.predicted.mean() == pytest.approx(frame.y.mean(), abs=4 * frame.y.std() / 1800**0.5)


def test_a_fixed_threshold_is_not_moved_by_costs_or_capacity(evaluated, loans):
    run = evaluated(loans(), "status", LINEAR, COSTS, "evaluation.capacity=0.05", "evaluation.threshold=0.3")
    assert run.evaluation.chosen.rule.threshold == 0.3


def test_gini_is_measured_only_where_the_brief_names_it(evaluated, loans):
    plain, asked = (
        evaluated(loans(), "status", LINEAR, *more).evaluation.holdout.estimates
        for more in ([], ["evaluation.criteria=gini >= 0.3"])
    )
    assert "gini" not in plain
    assert asked["gini"].value == pytest.approx(2 * plain["roc_auc"].value - 1)


@pytest.mark.parametrize("kind", ["score", "decision"])
def test_the_incumbent_is_compared_with_and_never_an_input(reported, loans, kind):
    frame = loans(3000)
    today = {"score": (850 - 8 * frame.debt).round(), "decision": np.where(frame.debt > 35, "decline", "approve")}[kind]
    result = reported(frame.assign(today=today), "status", LINEAR, COSTS, "evaluation.incumbent=today").result
    assert "today" not in result.inputs
    assert 0.55 < result.incumbent.figure.value < 0.8
    assert result.incumbent.lead.low > 0
    assert next(policy for policy in result.money.policies if policy.kind == "incumbent").saving.value > 0


@pytest.mark.parametrize(
    ("target", "setting", "message"),
    [
        ("status", "evaluation.metric=rmse", "two classes, so rmse cannot be measured"),
        ("status", "evaluation.metric=auc", "not a metric"),
        ("status", "evaluation.criteria=recal > 0.5", "Did you mean 'recall'"),
        ("status", "evaluation.criteria=accuracy >= 75", "0.75 or 75%"),
        ("status", "evaluation.metric=cost", "needs evaluation.costs"),
        ("status", "evaluation.costs={bad.god=5}", "Did you mean 'good'"),
        ("status", "evaluation.costs={bad.good=5}", "no cost for predicting 'bad'"),
        ("debt", "evaluation.capacity=0.1", "needs two classes"),
        ("debt", 'modelling.models=["oner"]', "oner: It predicts classes"),
        ("status", 'modelling.models=["forrest"]', "Did you mean 'forest'"),
        ("status", "modelling.params.forest.n_estimator=5", "Did you mean 'n_estimators'"),
    ],
)
def test_a_goal_that_does_not_suit_the_target_is_refused(evaluated, loans, target, setting, message):
    with pytest.raises(BadInput, match=message):
        evaluated(loans(200), target, setting)
