"""Models that read the date, in a database, as rules, and as of a date."""

import time
from dataclasses import replace
from datetime import date
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.flows.phase import unrecorded
from crispflow.flows.phases import deployment
from crispflow.learners.predictor import Predictor, Rule
from crispflow.schemas import BadInput
from crispflow.selection.folds import prepare_training
from crispflow.selection.time_forms import TimeForm
from crispflow.store import Project, load_model

TOWNS = ["O'Fallon", "Köln", "Bath"]


def sales(weeks):
    frame = pd.MultiIndex.from_product([weeks, TOWNS, [1, 2]], names=["week", "town", "till"]).to_frame(index=False)
    random, years = np.random.default_rng(0), (frame.week - pd.Timestamp("2021-01-01")).dt.days / 365
    frame = frame.assign(row_id=[f"R{at:05}" for at in frame.index], price=random.normal(5, 1, len(frame)).round(2))
    level = frame.town.str.len() * frame.till * 1.2**years * (1 + np.sin(2 * np.pi * years) / 3)
    return frame.assign(sold=(level * (12 - frame.price) * random.lognormal(0, 0.03, len(frame))).round(1))


@pytest.fixture(scope="module")
def stored(evaluated, tmp_path_factory):
    settings = ("data.time=week", "data.id=row_id", "modelling.models=cart", "modelling.folds=2")
    run = evaluated(sales(pd.date_range("2021-01-04", periods=120, freq="7D")), "sold", *settings)
    with unrecorded():
        project = Project.at(tmp_path_factory.mktemp("runs"), run.brief.project)
        return run, load_model(Path(deployment(run.brief, run, project, "", time.monotonic()).result.report).parent)


@pytest.fixture(scope="module")
def with_form(stored):
    """The stored model, fitted again in a form. A target that is `lowered` below 0 has its shift added."""
    run, model = stored
    plan, rows = run.prepared.plan, run.understanding.split.development

    def fit(past=False, lowered=0, **more):
        form = TimeForm("week", 0.5, past=plan.panel if past else None, **more)
        training = prepare_training(replace(plan, form=form), replace(rows, y=rows.y - lowered), 0)
        learner = training.fit("boosting", {"n_estimators": 8})
        return replace(model, predictor=Predictor(training.preparation, learner, [], Rule()))

    return fit


@pytest.fixture(scope="module")
def batch():
    """From before the training rows to years after them, with blanks, new keys and other spellings."""
    frame = sales(pd.date_range("2020-11-02", "2027-01-01", freq="641h").union(pd.to_datetime(["2022-03-07"])))
    frame.loc[::17, "week"], frame.loc[::13, "town"], frame.loc[::11, "till"] = pd.NaT, "Leeds", 3
    frame.loc[::7, "town"], frame.loc[::19, "town"] = " KÖLN", None
    return frame.drop(columns="sold")


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres", "mariadb"])
@pytest.mark.parametrize(
    "form",
    [{"trend": True, "held": True}, {"trend": True, "lowered": 90}, {"past": True}, {"past": True, "lowered": 90}],
    ids=str,
)
def test_the_query_gives_the_scores_of_each_form(answer, with_form, batch, form, dialect):
    model = with_form(**form)
    assert (model.predictor.preparation.shifts, model.predictor.preparation.multiplies) == (1, "lowered" not in form)
    found = answer(dialect, {"batch": batch}, model.to_sql("batch", dialect)).sort_values("row_id")
    expected = model.predictor.outputs(model.builder.conform(batch, model.inputs).frame)
    np.testing.assert_allclose(found.prediction, expected[:, 0], rtol=1e-9)


def test_the_form_that_a_run_chooses_is_exported(answer, stored, batch):
    model = stored[1]
    found = answer("sqlite", {"batch": batch}, model.to_sql("batch", "sqlite")).sort_values("row_id")
    assert "week" in model.inputs
    np.testing.assert_allclose(found.prediction, model.score(batch, force=True).prediction, rtol=1e-9)


def test_a_database_whose_dates_are_untested_is_refused(with_form):
    with pytest.raises(BadInput, match="reads a date, which can be exported for postgres"):
        with_form(trend=True).to_sql(dialect="snowflake")


def test_rules_give_the_trend_and_each_keys_past(with_form):
    rules = with_form(trend=True, held=True).to_rules()
    assert "Multiply that by the trend over week." in rules
    assert "A date before 2021-01-04 counts as that day" in rules
    model = with_form(past=True, lowered=90)
    past = model.predictor.preparation.features[-1]["past"]
    line = next(line for line in model.to_rules().splitlines() if "Köln" in line and " from 2022-" in line)
    assert any(line.rsplit(", ", 1)[1].startswith(f"{figure:.6g} from") for figure in past["usual"][:, -1])
    assert "Add the past of" in model.to_rules()


def test_as_of_stands_in_for_the_rows_date(stored, batch):
    model, undated = stored[1], batch.drop(columns="week").head(30)
    scores = model.score(undated, as_of="2022-10-03", force=True).prediction
    assert scores.equals(model.score(undated.assign(week="2022-10-03"), force=True).prediction)
    assert scores.mean() < model.score(undated, as_of="2023-10-02", force=True).prediction.mean()
    with pytest.raises(BadInput, match="No column 'week'"):
        model.score(undated)


def test_a_schedules_date_stands_in_only_where_the_batch_has_none(stored, batch):
    model = stored[1]
    builder = model.builder.at(None, today=date(2023, 5, 1))
    assert builder.conform(batch, model.inputs).frame.week.equals(model.builder.conform(batch, ["week"]).frame.week)
    assert (builder.conform(batch.drop(columns="week"), model.inputs).frame.week == "2023-05-01").all()
