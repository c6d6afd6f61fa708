"""Scoring and monitoring with a model that knows the date."""

from datetime import timedelta

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput, RejectedBatch
from crispflow.tasks.monitoring.inspection import inspect_batches, monitored_columns

START = pd.Timestamp("2023-01-02")


def sales(first_week, weeks, seed=0):
    """Each store has a wandering level of its own, and all of them grow quickly."""
    random = np.random.default_rng(seed)
    week, store = (axis.ravel() for axis in np.mgrid[first_week : first_week + weeks, :20])
    walks = np.random.default_rng(9).normal(0, 0.06, (60, 20)).cumsum(axis=0)
    level, offer = 1000 * np.exp(walks[week, store]), random.random(len(week)).round(2)
    amount = level * 1.02**week * (1 + 0.2 * offer) * random.lognormal(0, 0.02, len(week))
    day, names = START + pd.to_timedelta(7 * week, "D"), [f"store {number}" for number in store]
    return pd.DataFrame({"week": day, "store": names, "offer": offer, "sales": amount.round(2)})


def inspect(model, frame):
    return inspect_batches(model, [model.builder.conform(frame, [], monitored_columns(model))])


@pytest.fixture(scope="module")
def model(model_of):
    model = model_of(sales(0, 40), "sales", "modelling.models=linear", "data.time=week")
    assert any("past" in feature for feature in model.predictor.preparation.features), model.result.life
    return model


@pytest.fixture
def rows():
    return sales(40, 2, seed=1).drop(columns="sales")


def test_only_rows_after_the_shelf_life_are_warned_of(model, rows):
    last = pd.Timestamp(model.result.life.retrain_by)
    dates = [last, last + timedelta(hours=23), last + timedelta(days=1), None]
    assert model.score(rows[:4].assign(week=dates)).warnings.tolist() == [
        *("", ""),
        f"later than {last:%Y-%m-%d}, by when the model was to be retrained",
        "week is blank",
    ]


def test_it_needs_the_date_or_as_of_and_only_a_schedule_takes_its_own(model, rows):
    undated, day = rows.drop(columns="week"), (START + timedelta(weeks=43)).date()
    with pytest.raises(BadInput, match=r"'week'.*--as-of"):
        model.score(undated)
    expected = model.score(rows.assign(week=pd.Timestamp(day)))
    pd.testing.assert_frame_equal(model.score(undated, as_of=day), expected)
    pd.testing.assert_frame_equal(model.using(today=day).score(undated), expected)
    pd.testing.assert_frame_equal(model.using(today=day).score(rows), model.score(rows))


def test_growth_that_the_model_expects_is_no_drift_but_a_moved_input_is(model, rows):
    found = inspect(model, rows)
    assert (found.score_drift.drifted, found.score_drift.state) == (True, "calendar")
    assert (found.status, found.cautions, found.retrain_by) == ("healthy", (), model.result.life.retrain_by)
    assert "offer" in inspect(model, rows.assign(offer=rows.offer + 2)).alerts[0]


def test_a_model_past_its_shelf_life_is_said_to_be_and_an_unseen_season_is_named(model):
    found = inspect(model, sales(48, 8, seed=1).drop(columns="sales"))
    late, season = found.cautions
    assert (found.status, "Retrain" in found.advice, "never seen December," in season) == ("healthy", True, True)
    assert f"past its shelf life: it was to be retrained by {model.result.life.retrain_by}" in late


def test_new_keys_reject_no_batch_but_blank_dates_do(model, rows):
    assert model.score(rows.assign(store="new " + rows.store)).prediction.notna().all()
    with pytest.raises(RejectedBatch, match="week is blank"):
        model.score(rows.assign(week=pd.NaT))
