from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput
from crispflow.tables import conform
from crispflow.tasks.monitoring.inspection import inspect_batches, monitored_columns

GRADES = "evaluation.grades={A=0.1, B=0.3, C=0.6, D=1}"


def inspect(model, frame):
    return inspect_batches(model, [conform(frame, model.contract, [], monitored_columns(model))])


def report_of(model):
    return Path(model.result.report).with_suffix(".md").read_text()


def sales(rows, seed, noise=1.0):
    """The error grows with the size, and is four times as large at an auction, which does not move the mean."""
    random = np.random.default_rng(seed)
    size, channel = random.uniform(20, 200, rows).round(), random.choice(["shop", "auction"], rows)
    error = noise * size * np.where(channel == "auction", 4, 1) * random.normal(size=rows)
    return pd.DataFrame({"size": size, "channel": channel, "price": (1000 + 30 * size + error).round(2)})


@pytest.fixture(scope="module")
def bounded(model_of):
    return model_of(sales(4000, 0), "price", "modelling.models=linear", "evaluation.interval=0.9")


@pytest.fixture(scope="module")
def graded(model_of, loans):
    return model_of(loans(2000), "status", "modelling.models=linear", GRADES)


def test_bounds_hold_in_every_fifth_and_for_every_kind_of_row(bounded):
    new = sales(10_000, 1)
    scores = bounded.score(new)
    held, width = new.price.between(scores.low, scores.high), scores.high - scores.low
    assert list(scores)[:4] == ["row", "prediction", "low", "high"]
    assert held.groupby(pd.qcut(scores.prediction, 5)).mean().between(0.86, 0.94).all()
    assert held.groupby(new.channel).mean().between(0.86, 0.94).all()
    assert width[new.channel == "auction"].mean() / width[new.channel == "shop"].mean() == pytest.approx(4, rel=0.2)


def test_a_row_has_the_same_bounds_alone(bounded):
    new = sales(100, 1)
    pd.testing.assert_frame_equal(bounded.score(new.head(1)), bounded.score(new).head(1))


def test_the_holdout_checks_the_bounds_and_never_moves_them(model_of):
    frame = sales(1000, 0).assign(day=pd.date_range("2020-01-01", periods=1000))
    wilder = frame.assign(price=frame.price.where(frame.index < 850, sales(1000, 0, noise=4).price))
    calm, wild = (
        model_of(rows, "price", "modelling.models=linear", "evaluation.interval=0.8") for rows in (frame, wilder)
    )
    assert calm.reference.bounds == wild.reference.bounds
    assert (calm.result.interval.too_narrow, wild.result.interval.too_narrow) == (False, True)
    assert "clearly too few" in report_of(wild)


def test_monitoring_alerts_when_the_bounds_stop_holding(bounded):
    calm, wild = inspect(bounded, sales(1000, 2)), inspect(bounded, sales(1000, 2, noise=1.5))
    assert (calm.status, calm.interval.cover.share) == ("healthy", pytest.approx(0.9, abs=0.03))
    assert "The bounds held" in wild.alerts[-1]
    assert inspect(bounded, sales(1000, 2).drop(columns="price")).interval is None


def test_a_case_gets_the_first_grade_that_covers_its_chance(graded, loans):
    scores = graded.score(loans(500, 1))
    wanted = pd.cut(scores.probability_bad, [-1, 0.1, 0.3, 0.6, 1], labels=list("ABCD"))
    assert scores.grade.tolist() == wanted.tolist()


def test_grades_have_their_rates_on_the_holdout_and_in_a_batch(graded, loans):
    assert sum(grade.rows for grade in graded.result.grades) == graded.result.rows.holdout
    assert "How each grade turned out" in report_of(graded)
    batch = loans(3000, 1)
    rates, found = (batch.status == "bad").groupby(graded.score(batch).grade).mean(), inspect(graded, batch)
    assert ({grade.grade: grade.actual for grade in found.grades}, found.alerts) == (pytest.approx(rates.to_dict()), ())


def test_a_grade_far_over_its_limit_is_an_alert(graded, loans):
    batch = loans(3000, 1)
    spoilt = batch.status.mask((graded.score(batch).grade == "A") & (batch.index % 6 == 0), "bad")
    assert "Grade A has a rate of" in inspect(graded, batch.assign(status=spoilt)).alerts[-1]


def test_neither_shows_where_the_brief_does_not_ask(bounded, graded):
    assert ("grade" in report_of(bounded).lower(), "bounds hold" in report_of(graded)) == (False, False)


@pytest.mark.parametrize(
    ("target", "setting", "cause"),
    [
        ("price", GRADES, "needs two classes"),
        ("channel", "evaluation.interval=0.9", "needs a number"),
        ("price", "evaluation.interval=0.999", "Lower it"),
        ("price", "evaluation.interval=90", "interval"),
        ("channel", "evaluation.grades={A=0.1, B=0.5}", "the last must be 1"),
        ("channel", "evaluation.grades={A=0.5, B=0.5, C=1}", "rise"),
    ],
)
def test_a_setting_that_cannot_be_honoured_is_refused(model_of, target, setting, cause):
    with pytest.raises(BadInput, match=cause):
        model_of(sales(200, 0), target, "modelling.models=linear", setting)
