import numpy as np
import pandas as pd
import pytest

from crispflow.tasks.evaluation.checks import HoldsUp, NoDearer, NoWorseThanToday

COSTS = "evaluation.costs={false_positive=1, false_negative=5}"
LINEAR = 'modelling.models=["linear"]'


def reasons(run):
    return " ".join(str(check) for check in run.evaluation.checks if not check.passed)


def test_a_perfect_model_on_too_few_rows_is_a_no_go(evaluated):
    frame = pd.DataFrame({"x": np.random.default_rng(0).normal(size=60)}).assign(
        y=lambda rows: 3 * rows.x + rows.x**3, z=np.arange(60) % 7
    )
    assert "60 rows cannot support a go" in reasons(evaluated(frame, "y", "data.keep=x"))


def test_a_go_needs_ten_holdout_rows_of_each_class(evaluated, loans):
    frame = loans()
    few = pd.concat([frame[frame.status == "good"], frame[frame.status == "bad"].head(20)])
    assert "6 rows of 'bad'" in reasons(evaluated(few, "status", LINEAR))


def test_an_unreachable_criterion_is_named(evaluated, loans):
    assert "roc_auc >= 0.99" in reasons(evaluated(loans(), "status", LINEAR, "evaluation.criteria=roc_auc >= 0.99"))


@pytest.mark.parametrize("metric", ["roc_auc", "recall", "accuracy", "log_loss"])
def test_random_labels_are_a_no_go_by_any_metric(evaluated, loans, metric):
    frame = loans().assign(status=lambda rows: np.random.default_rng(1).permutation(rows.status))
    assert "not clearly better than chance" in reasons(
        evaluated(frame, "status", LINEAR, f"evaluation.metric={metric}")
    )


def test_a_loss_enters_the_score_as_one_minus_its_share_of_the_baselines(evaluated, loans):
    frame = loans().assign(limit=lambda rows: rows.debt + 5 * np.random.default_rng(9).normal(size=900))
    run = evaluated(frame, "limit", LINEAR, "evaluation.metric=rmse")
    assert run.leaderboard.leader.validation == pytest.approx(1 - 5 / 125**0.5, abs=0.04)
    assert run.leaderboard.candidates[-1].validation == 0
    assert run.evaluation.decision == "go"


@pytest.mark.parametrize("settings", [[], ["data.time=day"]])
def test_a_relation_that_reverses_is_a_no_go_that_names_time(evaluated, settings):
    random, day = np.random.default_rng(0), pd.date_range("2023-01-01", periods=1500, freq="8h").normalize()
    x = random.normal(size=1500)
    y = random.logistic(size=1500) < np.where(np.arange(1500) < 1150, 3, -3) * x
    run = evaluated(pd.DataFrame({"day": day, "x": x, "y": y}), "y", *settings)
    assert "changes over time (day)" in reasons(run)
    assert run.evaluation.time.in_time > 0.85 > 0.5 > run.evaluation.time.holdout


def test_many_rows_a_customer_with_no_signal_is_a_no_go(evaluated):
    random = np.random.default_rng(0)
    customers = pd.DataFrame(random.normal(size=(150, 3)), columns=list("abc")).assign(
        customer_id=[f"C{number:04}" for number in range(150)], y=random.integers(2, size=150)
    )
    rows = customers.loc[customers.index.repeat(10)].assign(spend=random.normal(size=1500))
    assert evaluated(rows, "y").evaluation.decision == "no-go"


def test_copies_of_rows_neither_lift_the_figure_nor_narrow_its_interval(evaluated, loans):
    def figures(copies):
        tables = (pd.concat([loans(500, seed)] * copies) for seed in range(10))
        found = [
            evaluated(
                table,
                "status",
                'modelling.models=["forest"]',
                "modelling.folds=2",
                "preparation.reduce=none",
                "modelling.params.forest.n_estimators=30",
            ).evaluation.holdout.estimates["roc_auc"]
            for table in tables
        ]
        return np.mean([(auc.value, auc.high - auc.low) for auc in found], axis=0)

    (plain, plain_width), (tripled, tripled_width) = figures(1), figures(3)
    assert tripled < plain + 0.035
    assert tripled_width > 0.85 * plain_width


def failed(run):
    return {type(check) for check in run.evaluation.checks if not check.passed}


def test_noise_that_beats_a_baseline_held_back_by_capacity_is_still_a_no_go(evaluated, loans):
    settings = (LINEAR, COSTS, "evaluation.metric=cost", "evaluation.capacity=0.3")
    frame = loans(3000)
    assert evaluated(frame, "status", *settings).evaluation.decision == "go"
    noise = frame.assign(status=np.random.default_rng(1).permutation(frame.status))
    assert "not clearly better than chance" in reasons(evaluated(noise, "status", *settings))


@pytest.mark.parametrize(("costs", "check"), [([COSTS], NoDearer), ([], NoWorseThanToday)])
def test_a_model_clearly_worse_than_today_is_a_no_go_and_an_equal_one_is_not(evaluated, costs, check):
    random = np.random.default_rng(0)
    seen, unseen = random.normal(size=(2, 3000))
    frame = pd.DataFrame({"seen": seen, "y": random.logistic(size=3000) < seen + 2 * unseen - 1.5})
    worse, equal = (
        evaluated(frame.assign(today=today), "y", LINEAR, "evaluation.incumbent=today", *costs)
        for today in (seen + 2 * unseen, seen)
    )
    assert check in failed(worse)
    assert "today" in reasons(worse)
    assert equal.evaluation.decision == "go"


def test_a_threshold_that_costs_more_than_treating_everyone_alike_is_a_no_go(evaluated, loans):
    assert failed(evaluated(loans(3000), "status", LINEAR, COSTS, "evaluation.threshold=0.95")) == {NoDearer}


def test_a_fall_to_the_holdout_counts_only_beyond_its_error(evaluated, loans):
    runs = [evaluated(loans(260, seed), "status", LINEAR, "evaluation.max_gap=0.02") for seed in range(8)]
    fallen = [run for run in runs if run.evaluation.chosen.validation - run.evaluation.holdout.figure > 0.02]
    assert fallen
    assert not any(HoldsUp in failed(run) for run in fallen)
    frame = loans(4000).assign(day=pd.date_range("2020-01-01", periods=4000, freq="6h"))
    frame.loc[2800::2, "status"] = loans(4000, seed=1).status[2800::2]
    assert HoldsUp in failed(evaluated(frame, "status", LINEAR))


def test_an_open_question_ends_in_review_with_its_figures_and_an_answer_gives_a_go(reported, loans):
    frame = loans(1500)
    frame["later_score"] = (frame.status == "bad") * 4.5 + np.random.default_rng(0).normal(size=1500)
    result = reported(frame, "status", LINEAR).result
    [question] = result.questions
    assert (result.decision, result.promoted, question.column) == ("review", False, "later_score")
    assert question.with_it > 0.99 > 0.85 > question.without_it > 0.7
    for answer in question.answers:
        assert reported(frame, "status", LINEAR, answer).result.promoted


@pytest.mark.parametrize(
    ("growth", "forms", "cautioned"), [(1.0, "none", False), (1.05, "none", True), (1.05, "auto", False)]
)
def test_a_bias_on_the_holdout_is_a_caution_in_the_result(reported, growth, forms, cautioned):
    """A model that may follow the trend has no such bias."""
    random, years = np.random.default_rng(0), np.arange(2000) / 500
    frame = pd.DataFrame({"sold": pd.date_range("2020-01-01", periods=2000, freq="18h").normalize()})
    frame["area"] = random.lognormal(4.5, 0.5, 2000).round()
    frame["price"] = (3000 * frame.area * growth**years * random.lognormal(0, 0.2, 2000)).round()
    result = reported(frame, "price", LINEAR, f"modelling.time={forms}").result
    assert (result.decision, any("too low" in caution for caution in result.cautions)) == ("go", cautioned)
