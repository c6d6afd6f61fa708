"""A model that learned from a built table, given the raw tables."""

import sqlite3
import tomllib
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.flows import crisp_dm
from crispflow.flows.phase import unrecorded
from crispflow.flows.phases import data_understanding
from crispflow.schemas.brief_file import build_brief
from crispflow.schemas.errors import BadInput, RejectedBatch
from crispflow.selection.folds import prepare_folds, prepare_training
from crispflow.store import load_model
from crispflow.tables.building import build_table
from crispflow.tasks.data_preparation.plan import decide_plan

BRIEF = """
data.source = "{folder}/customers.csv"
derive.recent = '"orders in the last 30 days" / "orders so far"'
tables.regions = {{ source = "{folder}/regions.csv", key = "region" }}
outcome = {{ table = "orders", measure = "none", within = "30d" }}
modelling = {{ effort = "quick", models = ["boosting"] }}
compute.workers = 1
[tables.orders]
source = "{folder}/orders.csv"
key = {{ id = "customer_id" }}
time = "ordered"
windows = ["30d", "3mo"]
"""


@pytest.fixture(scope="module")
def brief(files):
    return build_brief(tomllib.loads(BRIEF.format(folder=files.as_posix())))


@pytest.fixture(scope="module")
def model(brief, tmp_path_factory):
    with unrecorded():
        return load_model(Path(crisp_dm(brief, workspace=tmp_path_factory.mktemp("runs")).report).parent)


@pytest.fixture(scope="module")
def rows(shop):
    return shop["customers"][["id"]].assign(as_of=pd.Timestamp("2023-12-20"))


def test_it_is_a_go_on_a_few_summaries_that_raise_no_doubt(model):
    summaries = [column.name for column in model.contract.columns if column.is_summary]
    assert (model.result.decision, model.result.questions) == ("go", ())
    assert "days since the last of the orders" in model.inputs
    assert len(set(summaries) & set(model.inputs)) < 0.6 * len(summaries)
    offered = set(summaries) & set(model.contract.named("input"))
    assert len(offered & set(model.inputs)) < 0.85 * len(offered) < 0.85 * len(summaries)
    assert not [finding for finding in model.result.findings if finding.column in summaries]
    assert {"days from born to as_of", "shops", "recent"} <= set(model.inputs)


def test_raw_rows_score_as_the_rows_that_it_learned_from(model, brief):
    table = build_table(brief)
    built = table.frame.assign(**{"days from born to as_of": (table.frame.as_of - table.frame.born).dt.days})
    scores = model.score(table.frame[["id", "as_of"]])
    assert scores.probability_1.to_numpy() == pytest.approx(model.predictor.outputs(built)[:, 1])


def test_tables_stand_in_for_the_stored_sources_and_reasons_name_summaries(model, rows, shop):
    orders = shop["orders"]
    keen = orders.groupby("customer_id").ordered.max().idxmax()
    idle = orders[(orders.customer_id != keen) | (orders.ordered < "2023-06-01")]
    before, after = (model.score(rows, reasons=1, tables={"orders": events}) for events in (orders, idle))
    changed = before.probability_1 != after.probability_1
    assert rows.id[changed].tolist() == [keen]
    assert (after.probability_1 > before.probability_1)[changed].all()
    assert "orders" in after.reason_1[changed].item()


def test_events_that_have_stopped_reject_the_batch(model, rows, shop):
    stopped = {"orders": shop["orders"].query("ordered < '2023-11-25'")}
    with pytest.raises(RejectedBatch, match="Events have stopped arriving"):
        model.score(rows, tables=stopped)
    assert model.score(rows, tables=stopped, force=True).warnings.str.contains("no orders arrived").all()


@pytest.mark.parametrize("dialect", ["duckdb", "sqlite", "postgres"])
def test_exported_sql_over_the_raw_tables_equals_score(model, rows, shop, answer, dialect):
    found = answer(dialect, {"batch": rows, **shop}, model.to_sql("batch", dialect)).sort_values("id")
    scores = model.score(rows)
    np.testing.assert_allclose(found.probability_1, scores.probability_1, atol=1e-9)
    assert found.prediction.tolist() == scores.prediction.tolist()


def test_the_model_that_faces_the_holdout_reads_few_of_the_summaries(brief):
    with unrecorded():
        understood = data_understanding(brief)
    plan = decide_plan(brief, understood.contract, understood.split)
    read = prepare_training(plan, understood.split.development, brief.modelling.seed).preparation.columns
    summaries = {column.name for column in understood.contract.columns if column.is_summary}
    assert len(summaries & set(read)) < 0.6 * len(summaries)


def test_a_misspelt_monotone_column_is_refused_by_its_setting(evaluated, loans):
    with pytest.raises(BadInput, match=r"which modelling\.monotone names"):
        evaluated(loans(), "status", "modelling.monotone={incom='down'}")


def test_only_the_training_rows_of_a_fold_have_a_say_in_its_summaries(brief):
    rows = build_table(brief).frame[["id", "as_of", "outcome"]]
    given = build_brief({"data": {"target": "outcome", "time": "as_of"}, "tables": {"orders": brief.tables["orders"]}})

    def summaries_by_fold(rows):
        with unrecorded():
            understood = data_understanding(given, rows)
        plan, folds = decide_plan(given, understood.contract, understood.split), understood.split.folds
        return folds, [fold.training.preparation.columns for fold in prepare_folds(plan, folds, 0, 1)]

    folds, before = summaries_by_fold(rows)
    others = rows.index.difference(folds[0].training.rows)
    rows.loc[others, "outcome"] = np.random.default_rng(0).permutation(rows.outcome[others])
    after = summaries_by_fold(rows)[1]
    assert after[0] == before[0]
    assert after[-1] != before[-1]


@pytest.fixture(scope="module")
def one_snapshot(brief):
    rows = build_table(brief).frame.loc[lambda rows: rows.as_of == "2023-09-01", ["id", "as_of", "born", "outcome"]]
    data = {"target": "outcome", "time": "as_of"}
    return rows, {"data": data, "tables": {"orders": brief.tables["orders"]}, "modelling": {"effort": "quick"}}


def test_rows_of_one_date_are_split_at_random_and_score_a_later_date(one_snapshot, tmp_path):
    rows, settings = one_snapshot
    with unrecorded():
        model = load_model(Path(crisp_dm(build_brief(settings), rows, workspace=tmp_path).report).parent)
    assert (model.result.decision, model.result.split.kind) == ("go", "random")
    assert [finding.severity for finding in model.result.findings if finding.code == "time_column"] == ["warning"]
    assert {"days from born to as_of", "days since the last of the orders"} <= set(model.inputs)
    later = rows.drop(columns="outcome").assign(as_of=pd.Timestamp("2023-10-01"))
    assert (model.score(later).probability_1 != model.score(rows).probability_1).any()


def test_rows_of_one_date_are_still_asked_about_a_joined_date_from_their_future(one_snapshot, shop, tmp_path):
    rows, settings = one_snapshot
    visits = shop["customers"][["id"]].assign(
        visited=pd.date_range("2023-03-01", periods=400)[np.arange(400) * 7 % 400]
    )
    visits.to_csv(tmp_path / "visits.csv", index=False)
    tables = settings["tables"] | {"visits": {"source": str(tmp_path / "visits.csv"), "key": "id"}}
    with unrecorded():
        questions = data_understanding(build_brief(settings | {"tables": tables}), rows).questions
    assert [question.column for question in questions] == ["visited"]


def test_a_derived_input_scores_from_the_raw_columns(model_of, loans):
    frame = loans(500).assign(late=lambda made: np.where(made.pop("status") == "bad", 120, 3))
    derive = "derive={burden='debt / income', rents=\"housing = 'rent'\", bad='late > 90'}"
    model = model_of(frame, "bad", derive, "data.drop=['income', 'debt', 'housing']", "modelling.models=linear")
    assert set(model.inputs) == {"noise", "burden", "rents"}
    batch = frame.drop(columns="late")
    scores = model.score(batch)
    assert scores.equals(model.score(batch.assign(housing=batch.housing.str.upper())))
    with sqlite3.connect(":memory:") as connection:
        batch.to_sql("loans", connection)
        found = pd.read_sql(model.to_sql("loans", "sqlite"), connection)
    assert found.iloc[:, -1].to_numpy() == pytest.approx(scores.filter(like="probability_").iloc[:, -1])
