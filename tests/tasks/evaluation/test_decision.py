import numpy as np
import pandas as pd
import pytest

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


@pytest.mark.parametrize("metric", ["roc_auc", "recall", "f1", "accuracy", "log_loss", "ks"])
def test_random_labels_are_a_no_go_by_any_metric(evaluated, loans, metric):
    frame = loans().assign(status=lambda rows: np.random.default_rng(1).permutation(rows.status))
    assert "not clearly better than the baseline" in reasons(evaluated(frame, "status", f"evaluation.metric={metric}"))


def test_a_loss_enters_the_score_as_one_minus_its_share_of_the_baselines(evaluated, loans):
    frame = loans().assign(limit=lambda rows: rows.debt + 5 * np.random.default_rng(9).normal(size=900))
    run = evaluated(frame, "limit", LINEAR, "evaluation.metric=rmse")
    assert run.leaderboard.leader.validation == pytest.approx(1 - 5 / 125**0.5, abs=0.04)
    assert run.leaderboard.candidates[-1].validation == 0
    assert run.evaluation.go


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
    assert not evaluated(rows, "y").evaluation.go


def test_copies_of_rows_neither_lift_the_figure_nor_narrow_its_interval(evaluated, loans):
    def figures(copies):
        tables = (pd.concat([loans(500, seed)] * copies) for seed in range(10))
        found = [
            evaluated(table, "status", 'modelling.models=["forest"]', "modelling.folds=2").evaluation.holdout.estimates[
                "roc_auc"
            ]
            for table in tables
        ]
        return np.mean([(auc.value, auc.high - auc.low) for auc in found], axis=0)

    (plain, plain_width), (tripled, tripled_width) = figures(1), figures(3)
    assert tripled < plain + 0.035
    assert tripled_width > 0.85 * plain_width
