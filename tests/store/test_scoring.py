import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from crispflow.schemas import BadInput, RejectedBatch
from crispflow.store import load_model


@pytest.fixture(scope="module")
def model(model_of, loans):
    return model_of(
        loans().assign(loan_id=[f"{number:06}" for number in range(900)]), "status", "modelling.models=linear"
    )


@pytest.fixture
def batch(loans):
    return loans().head(200).assign(loan_id=[f"{number:06}" for number in range(200)])


def test_a_score_has_the_designed_columns_in_order(model, batch):
    scores = model.score(batch, reasons=2)
    assert list(scores) == [
        *("row", "loan_id", "prediction", "probability_good", "probability_bad"),
        *("reason_1", "reason_2", "warnings", "model_version"),
    ]
    assert (scores.row.tolist(), scores.loan_id[7], set(scores.warnings)) == (list(range(1, 201)), "000007", {""})


def test_order_extra_columns_and_letter_case_change_nothing(model, batch):
    untidy = batch.drop(columns="status").iloc[:, ::-1].assign(extra=1, housing=" " + batch.housing.str.upper())
    before = untidy.copy()
    pd.testing.assert_frame_equal(model.score(untidy), model.score(batch))
    pd.testing.assert_frame_equal(untidy, before)


def test_scores_line_up_with_a_filtered_frame(model, batch):
    some = batch.iloc[[9, 3]]
    assert model.score(some).probability_bad.to_dict() == pytest.approx(
        model.score(batch).probability_bad[[9, 3]].to_dict()
    )


def test_dicts_score_as_the_same_rows_of_a_frame_do(model, batch):
    random = np.random.default_rng(0)
    odd = {"income": [None, "1,200.50", -3], "debt": ["lots", np.nan, "30"], "housing": [None, " RENT", "Boat", 1]}
    rows = batch.to_dict("records")[:40]
    for row in rows:
        row |= {name: cells[random.integers(len(cells))] for name, cells in odd.items() if random.random() < 0.3}
    expected = model.score(pd.DataFrame(rows), reasons=2, force=True)
    pd.testing.assert_frame_equal(model.score(rows, reasons=2, force=True), expected)
    alone = pd.concat([model.score(row, reasons=2) for row in rows], ignore_index=True)
    pd.testing.assert_frame_equal(alone.drop(columns="row"), expected.drop(columns="row"))
    pd.testing.assert_frame_equal(model.score(batch.to_dict("list")), model.score(batch))


def test_changing_a_score_changes_neither_the_rows_nor_the_next_score(model, batch):
    row, before = batch.iloc[0].to_dict(), batch.copy()
    first = model.score(row)
    for scores in (model.score(row), model.score(batch)):
        scores.iloc[0] = scores.iloc[0].map(lambda cell: "x" if isinstance(cell, str) else 0)
        scores.columns.name = "mine"
    pd.testing.assert_frame_equal(model.score(row), first)
    pd.testing.assert_frame_equal(batch, before)


def test_a_missing_input_is_named(model, batch):
    with pytest.raises(BadInput, match="'debt'"):
        model.score(batch.drop(columns="debt"))


def test_a_few_odd_cells_are_scored_with_a_warning(model, batch):
    odd = batch.astype({"debt": object})
    odd.loc[0, "income"], odd.loc[1, "debt"], odd.loc[2, "housing"] = np.nan, "lots", "Boat"
    odd.loc[3, ["income", "housing"]] = [1e9, None]
    scores = model.score(odd)
    assert scores.warnings[:5].tolist() == [
        *("income is blank", "debt is unreadable", "housing is an unseen level"),
        *("income is out of range; housing is blank", ""),
    ]
    assert scores.probability_bad.between(0, 1).all()


@pytest.mark.parametrize("factor", [np.nan, 12])
def test_a_blank_column_or_another_unit_rejects_the_batch_unless_forced(model, batch, factor):
    wrong = batch.assign(income=batch.income * factor)
    with pytest.raises(RejectedBatch, match="income"):
        model.score(wrong)
    assert len(model.score(wrong, force=True)) == 200
    with pytest.raises(RejectedBatch):
        model.score(wrong.head(25))
    assert set(model.score(wrong.head(3)).warnings) != {""}


def test_a_column_of_the_costs_in_another_unit_rejects_the_batch(model_of, loans):
    frame = loans().assign(amount=np.random.default_rng(1).lognormal(6, 0.3, 900).round())
    costs = 'evaluation.costs={false_positive=200, false_negative="amount"}'
    model = model_of(frame, "status", "modelling.models=linear", costs)
    with pytest.raises(RejectedBatch, match=r"cost of a miss is about .* share flagged is 100%.*\n  amount is about"):
        model.score(frame.assign(amount=frame.amount * 100))


def test_gaps_that_were_usual_in_training_neither_reject_nor_warn(model_of, loans):
    frame = loans().assign(debt=lambda rows: rows.debt.where(rows.index % 2 == 0))
    assert model_of(frame, "status", "modelling.models=cart").score(frame).warnings.tolist() == [""] * 900


@pytest.mark.parametrize("labels", [(1, 2), (False, True), ("No", "Yes"), (0.5, 1.5)])
def test_labels_come_back_as_typed(model_of, loans, labels):
    frame = loans().assign(status=lambda rows: np.array(labels)[(rows.status == "bad") * 1])
    model = model_of(frame, "status", "modelling.models=linear")
    predicted = model.score(frame).prediction
    assert (predicted.dtype, set(predicted)) == (frame.status.dtype, set(labels))
    assert (predicted == frame.status).mean() > 0.7


def test_a_moved_version_scores_alike_in_a_process_without_prefect(model, batch, tmp_path):
    shutil.copytree(Path(model.result.report).parents[1], tmp_path / "moved")
    batch.to_csv(tmp_path / "batch.csv", index=False)
    program = (
        "import sys, pandas; from crispflow.store import load_model;"
        "print(load_model('moved').score(pandas.read_csv('batch.csv')).probability_bad.sum(), 'prefect' in sys.modules)"
    )
    total, has_prefect = subprocess.check_output([sys.executable, "-c", program], cwd=tmp_path, text=True).split()
    assert (float(total), has_prefect) == (pytest.approx(model.score(batch).probability_bad.sum()), "False")
    assert load_model(tmp_path / "moved", "latest").version == 1
